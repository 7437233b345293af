"""When each solenoid goes on and off.

Pulses are ordered by the belt's travel, not by time, so each new measurement of the belt times them all anew.
"""

import heapq
import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple, Protocol, TypeAlias

from seedscope.core.hardware import Output
from seedscope.sorting.layout import Gate, Layout

MARGIN_S = 0.003
"""A pulse opens this much early and closes this much late. One that would open later still has expired."""
SILENCE_S = 1.0
"""Each process takes the other for dead after this long without a word."""

_STALE_S = 0.5
"""No pulse is timed from an older measurement of the belt."""
_POLL_S = 0.005


class Rerun(StrEnum):
    """Why a seed fell through."""

    UNSURE = "unsure"
    CROWDED = "crowded"
    LATE = "late"
    DUTY = "duty"
    NO_BIN = "no bin"
    STOPPED = "stopped"


class Ending(StrEnum):
    DONE = "done"
    ASKED = "stopped by a person"
    BUTTON = "the stop button is pressed, or its wire is broken"
    SORTER = "the gates heard nothing from the sorter"
    GATES = "the gate process died"
    BELT = "the belt stopped"
    IDLE = "no seed came: the hopper is empty, or the belt stands still"


class Motion(NamedTuple):
    at_s: float
    travel_mm: float
    speed_mm_s: float

    def time_at(self, travel_mm: float) -> float:
        return self.at_s + (travel_mm - self.travel_mm) / self.speed_mm_s if self.speed_mm_s > 0 else math.inf


class Pulse(NamedTuple):
    open_mm: float
    close_mm: float
    pin: int
    seed: int


class Feeder(NamedTuple):
    on: bool


class Outcome(NamedTuple):
    seed: int
    due_s: float | None
    fired_s: float | None
    rerun: Rerun | None


class Overrun(NamedTuple):
    """A gate closed late, and may have taken the next seed too."""

    pin: int


Order: TypeAlias = Motion | Pulse | Feeder | Ending
Report: TypeAlias = Outcome | Overrun | Ending


class Gates(Protocol):
    """The sorter's line to a `Keeper`."""

    def exchange(self, orders: list[Order]) -> list[Report]:
        """Returns what has happened since the last call, without waiting."""

    def close(self) -> list[Report]:
        """Returns once the gates and the feeder are off."""


@dataclass
class _Coil:
    gate: Gate
    output: Output
    waiting: list[Pulse] = field(default_factory=list)
    on_since: float | None = None
    close_mm: float = -math.inf
    heat_s: float = 0
    """Time on, less what the duty allows. It may reach the length of the longest pulse."""
    heat_at: float = 0

    def warm(self, now: float) -> None:
        self.heat_s = max(self.heat_s + (now - self.heat_at) * ((self.on_since is not None) - self.gate.duty), 0)
        self.heat_at = now

    def must_close_by(self) -> float:
        longest_s, since = self.gate.longest_ms / 1000, self.heat_at if self.on_since is None else self.on_since
        return min(since + longest_s, self.heat_at + (longest_s - self.heat_s) / max(1 - self.gate.duty, 1e-9))


class Keeper:
    """Works the pins. Once it has halted, nothing switches them on again."""

    def __init__(
        self, layout: Layout, outputs: Mapping[int, Output], *, stopped: Callable[[], bool], now: Callable[[], float]
    ) -> None:
        self._coils = {pin: _Coil(gate, outputs[pin]) for gate in layout.gates for pin in gate.pin}
        self._feeder, self._stopped, self._now = outputs[layout.belt.feeder_pin], stopped, now
        self._motion = Motion(now(), 0, 0)
        self._heard: float | None = None
        self._reports: list[Report] = []
        self.ending: Ending | None = None

    def take(self, orders: Iterable[Order]) -> None:
        self._watch()
        self._heard = self._now()
        for order in orders:
            if isinstance(order, Pulse):
                heapq.heappush(self._coils[order.pin].waiting, order)
            elif isinstance(order, Motion):
                self._motion = order
            elif isinstance(order, Ending):
                self.halt(order)
            else:
                (self._feeder.on if order.on and not self.ending else self._feeder.off)()
        if self.ending:
            self.halt(self.ending)

    def step(self) -> float:
        """Do what is due, and return when to be called again."""
        self._watch()
        busy = [(pin, coil) for pin, coil in self._coils.items() if coil.waiting or coil.on_since is not None]
        return min([self._now() + _POLL_S, *(self._work(pin, coil) for pin, coil in busy)])

    def halt(self, why: Ending) -> None:
        self._feeder.off()
        for coil in self._coils.values():
            coil.output.off()
            self._reports += [Outcome(pulse.seed, None, None, Rerun.STOPPED) for pulse in coil.waiting]
            coil.waiting, coil.on_since = [], None
        if not self.ending:
            self.ending = why
            self._reports.append(why)

    def reports(self) -> list[Report]:
        reports, self._reports = self._reports, []
        return reports

    def _watch(self) -> None:
        if not self.ending and self._stopped():
            self.halt(Ending.BUTTON)
        if not self.ending and self._heard is not None and self._now() - self._heard > SILENCE_S:
            self.halt(Ending.SORTER)

    def _work(self, pin: int, coil: _Coil) -> float:
        def time_at(travel_mm: float) -> float:
            return self._motion.time_at(travel_mm) - coil.gate.delay_ms / 1000

        coil.warm(now := self._now())
        while coil.waiting and (due := time_at(coil.waiting[0].open_mm)) <= now:
            pulse = heapq.heappop(coil.waiting)
            opened = now if coil.on_since is None else max(coil.on_since, due)
            if opened - due > MARGIN_S or now - self._motion.at_s > _STALE_S:
                self._reports.append(Outcome(pulse.seed, due, None, Rerun.LATE))
            elif time_at(pulse.close_mm) > coil.must_close_by():
                self._reports.append(Outcome(pulse.seed, due, None, Rerun.DUTY))
            else:
                if coil.on_since is None:
                    coil.output.on()
                    coil.on_since = now
                coil.close_mm = max(coil.close_mm, pulse.close_mm)
                self._reports.append(Outcome(pulse.seed, due, opened, None))
        closing = math.inf if coil.on_since is None else min(time_at(coil.close_mm), coil.must_close_by())
        if closing <= now:
            coil.output.off()
            self._reports += [Overrun(pin)] * (now - closing > MARGIN_S)
            coil.on_since, coil.close_mm, closing = None, -math.inf, math.inf
        return min(closing, time_at(coil.waiting[0].open_mm) if coil.waiting else math.inf)
