"""Finding a gate's distance and delay from how many seeds it catches, since the camera cannot see it.

In each round, one edge of a long pulse is moved a step further for each seed. The number in the bin then says where
that edge stops catching. The gate lies halfway between the two edges, and seems nearer by its delay times the speed.
"""

from dataclasses import dataclass, field

import numpy as np

from seedscope.core.errors import InputError
from seedscope.sorting.dispatch import Aim
from seedscope.sorting.judging import Judged, Sight
from seedscope.sorting.layout import Gate
from seedscope.sorting.schedule import Rerun

SEEDS = 30
ROUNDS = ("coarse", "opening", "closing", "other speed")

_RULER_MM = 12
"""How far the first guess may be out."""
_FINE_MM = 4
_LEAST_CHANGE = 0.3
"""Of the speed, for the last round."""


@dataclass
class Aiming:
    gate: Gate
    reach_mm: float
    edges: list[tuple[float, float]] = field(default_factory=list)
    """From each round so far: where its edge lay, in mm from the middle of the picture, and the belt's speed."""
    speeds: list[float] = field(default_factory=list)
    """Of this round: the belt's speed at each pulse that fired."""
    _steps: list[float] = field(default_factory=list)
    _given: dict[int, float] = field(default_factory=dict)

    @property
    def round(self) -> str | None:
        return ROUNDS[len(self.edges)] if len(self.edges) < len(ROUNDS) else None

    @property
    def complete(self) -> bool:
        return len(self.speeds) == SEEDS

    def begin(self) -> Aim:
        """Start this round, or start it again."""
        low, high = self._range()
        self._steps, self._given, self.speeds = np.linspace(low, high, 2 * SEEDS + 1)[1::2].tolist(), {}, []
        length = high - low + 3 * self.reach_mm

        def window(seed: Judged) -> tuple[float, float] | None:
            if not self._steps:
                return None
            step = self._given[seed.track.number] = self._steps.pop()
            return (step - length, step) if self.round == "closing" else (step, step + length)

        return Aim(room_mm=high - low + length, window=window)

    def judge(self, sight: Sight) -> list[Judged]:
        seeds, _ = sight.measure(face_px=32)
        for seed in seeds:
            seed.gate, seed.rerun = self.gate, None
        return seeds

    def note(self, done: list[Judged], speed_mm_s: float) -> None:
        """A step whose pulse did not fire is given to another seed."""
        for seed in done:
            if (step := self._given.pop(seed.track.number, None)) is None:
                continue
            if seed.rerun == Rerun.DUTY and speed_mm_s * self.gate.longest_ms / 1000 < 2 * self._span_mm:
                raise InputError(f"the pulses are too long for gate {self.gate.name}. Run the belt faster")
            if seed.fired_s is None:
                self._steps.append(step)
            else:
                self.speeds.append(speed_mm_s)

    def count(self, caught: int) -> None:
        if not self.complete or not 0 <= caught <= SEEDS:
            raise InputError(f"A round catches 0 to {SEEDS} seeds, and must have run to its end. Run it again.")
        (low, high), speed, self.speeds = self._range(), float(np.mean(self.speeds)), []
        if caught in (0, SEEDS):
            raise InputError(
                f"With {'all' if caught else 'no'} seeds caught, the gate lies outside the range that was tried. "
                "Check that it fires, measure its distance_mm again, and start anew."
            )
        change = abs(speed / self.edges[0][1] - 1) if self.edges else 0
        if (change < _LEAST_CHANGE) == (self.round == "other speed"):
            wanted = "at half or twice" if self.round == "other speed" else "at"
            raise InputError(f"The belt ran at {speed:.0f} mm/s. Run the round {wanted} {self.edges[0][1]:.0f} mm/s.")
        share = 1 - caught / SEEDS if self.round == "closing" else caught / SEEDS
        self.edges.append((low + (high - low) * share, speed))

    def result(self) -> tuple[float, float]:
        """The distance in mm and the delay in ms. Without the last round, the gate keeps the delay that it had."""
        _, (opening, speed), (closing, _), *other = self.edges
        delay_s = self.gate.delay_ms / 1000
        if other:
            delay_s = max(delay_s + (other[0][0] - opening) / (speed - other[0][1]), 0)
        seems_mm = (opening + closing) / 2 - speed * self.gate.delay_ms / 1000
        return round(seems_mm + speed * delay_s, 2), round(delay_s * 1000, 2)

    @property
    def _span_mm(self) -> float:
        low, high = self._range()
        return high - low

    def _range(self) -> tuple[float, float]:
        if not self.edges:
            return self.gate.distance_mm - _RULER_MM, self.gate.distance_mm + _RULER_MM
        opening = self.edges[min(len(self.edges) - 1, 1)][0]
        if self.round == "closing":
            return opening - 2 * _FINE_MM - 2 * self.reach_mm, opening + _FINE_MM / 2
        reach = _FINE_MM * (1.5 if self.round == "other speed" else 1)
        return opening - reach, opening + reach
