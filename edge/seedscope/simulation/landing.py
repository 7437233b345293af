"""Where each simulated seed really lands, from its own place and the pins' history alone."""

import math
from array import array
from collections import Counter, deque
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from seedscope.core.arrays import Array
from seedscope.sorting.layout import RERUN, Gate, Layout
from seedscope.sorting.schedule import MARGIN_S

_ALONG = np.linspace(-8 / 9, 8 / 9, 9)
_CHORDS = np.sqrt(1 - _ALONG**2) / np.sqrt(1 - _ALONG**2).sum()
_PAST_MM = 30
_SAME_SEED_MM = 1.5


@dataclass
class Drive:
    """The belt's motion: its speed swings around the set one, until it `halts_s`."""

    start_s: float
    speed_mm_s: float
    drift: float = 0.03
    period_s: float = 40
    halts_s: float = math.inf

    def travel_mm(self, at_s: Any) -> Any:
        seconds, turn = np.minimum(at_s, self.halts_s) - self.start_s, math.tau / self.period_s
        return self.speed_mm_s * (seconds + self.drift / turn * (1 - np.cos(turn * seconds)))

    def speed_at(self, at_s: float) -> float:
        return self.speed_mm_s * (1 + self.drift * math.sin(math.tau / self.period_s * (at_s - self.start_s)))


@dataclass(eq=False)
class Laid:
    kind: str
    lane: int
    centre_mm: float
    """The belt's travel when it is in the middle of the picture."""
    length_mm: float
    needs: float
    """The share of a steady jet's push that lifts it off the belt."""
    clings: bool
    """Whether a seed that it touches takes it along."""
    touches: list["Laid"] = field(default_factory=list)


class Bins:
    def __init__(self, layout: Layout, drive: Drive) -> None:
        """`layout` is the machine as it was built, which the rig file may have wrong."""
        self._layout, self._drive = layout, drive
        self._gates = sorted(layout.gates, key=lambda gate: gate.distance_mm)
        self._wired = {pin: (gate, lane) for gate in layout.gates for lane, pin in enumerate(gate.pin)}
        self._open: dict[int, deque[list[float]]] = {pin: deque(maxlen=40) for pin in self._wired}
        self._lanes: list[deque[Laid]] = [deque() for _ in range(layout.lanes)]
        self._names = [RERUN, *(gate.name for gate in layout.gates)]
        self._landed = [(array("d"), array("b")) for _ in range(layout.lanes)]
        self._errors_ms = array("f")
        self.held: Counter[tuple[str, str]] = Counter()
        """By bin and true class."""

    def lay(self, seed: Laid) -> None:
        self._lanes[seed.lane].append(seed)

    def follow(self, changes: list[tuple[float, int, bool]], travel_mm: float) -> None:
        """Take in what the pins did, and let the seeds land that are past the gates."""
        for at_s, pin, level in changes:
            if pin in self._wired:
                self._switch(pin, at_s, level)
        for seeds, (centres, bins) in zip(self._lanes, self._landed, strict=True):
            while seeds and seeds[0].centre_mm + self._gates[-1].distance_mm + _PAST_MM < travel_mm:
                seed = seeds.popleft()
                pushed = [seed, *seed.touches * seed.clings]
                name = next((g.name for g in self._gates if any(self._lifts(g, one) for one in pushed)), RERUN)
                centres.append(seed.centre_mm)
                bins.append(self._names.index(name))
                self.held[name, seed.kind] += 1
                seed.touches = []

    def audit(self, lanes: Array, seen_s: Array, bins: Array) -> dict[str, Any]:
        """Hold the log's rows against the truth. A row speaks of the seed that was where and when it says."""
        missed = doubled = invented = wrong = 0
        for lane, landed in enumerate(self._landed):
            centres, truth = np.array(landed[0]), np.array(self._names)[np.array(landed[1], int)]
            said, claimed = self._drive.travel_mm(seen_s[lanes == lane]), bins[lanes == lane].astype(str)
            nearest = np.searchsorted((centres[1:] + centres[:-1]) / 2, said)
            real = np.abs(centres[nearest] - said) < _SAME_SEED_MM if len(centres) else np.zeros(len(said), bool)
            rows = np.bincount(nearest[real], minlength=len(centres))
            missed, doubled = missed + (rows == 0).sum(), doubled + (rows > 1).sum()
            invented += (~real).sum()
            wrong += (truth[nearest[real]] != claimed[real]).sum() + ((rows == 0) & (truth != RERUN)).sum()
        counts = {"missed": missed, "doubled": doubled, "invented": invented, "wrong_bin": wrong}
        errors = np.percentile(self._errors_ms, [99, 100]).round(3).tolist() if self._errors_ms else [None, None]
        return {
            "fed": sum(self.held.values()),
            **{name: int(count) for name, count in counts.items()},
            "gate_error_p99_ms": errors[0],
            "gate_error_max_ms": errors[1],
            "true_bins": {
                name: {kind: count for (where, kind), count in sorted(self.held.items()) if where == name}
                for name in self._names
            },
        }

    def _switch(self, pin: int, at_s: float, level: bool) -> None:
        """An edge's error is its distance from where it would be best for the nearest seed."""
        gate, lane = self._wired[pin]
        place = float(self._drive.travel_mm(at_s + gate.delay_ms / 1000)) - gate.distance_mm
        if level:
            self._open[pin].append([place, math.inf])
        else:
            self._open[pin][-1][1] = place
        speed = self._drive.speed_at(at_s)
        aimed = place + (self._layout.belt.reach_mm / 2 + speed * MARGIN_S) * (1 if level else -1)
        self._errors_ms.append(min((abs(s.centre_mm - aimed) for s in self._lanes[lane]), default=speed) / speed * 1000)

    def _lifts(self, gate: Gate, seed: Laid) -> bool:
        reach, half = self._layout.belt.reach_mm, seed.length_mm / 2
        pulses = self._open[gate.pin[seed.lane]]
        near = [p for p in pulses if p[0] < seed.centre_mm + half + reach and p[1] > seed.centre_mm - half - reach]
        if not near:
            return False
        parts, (opens, closes) = seed.centre_mm + half * _ALONG, np.array(near).T[..., None]
        blown = np.maximum(np.minimum(closes, parts + reach / 2) - np.maximum(opens, parts - reach / 2), 0)
        return bool(blown.sum(axis=0) @ _CHORDS / reach > seed.needs)
