"""The outcome of a germination run, as reports and programs read it."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from seedscope.core.arrays import Array, Points
from seedscope.core.flags import Flag
from seedscope.germination.calls import Calls
from seedscope.germination.curves import Curve
from seedscope.germination.history import History

_PASSED_TO_DISH = ~(Flag.FOUND_LATE | Flag.HIDDEN)


@dataclass(frozen=True)
class Overlay:
    """A dish in its latest photo: a JPEG of `box` (left, top, width, height), and outlines in that photo's pixels."""

    row: int
    jpeg: bytes
    box: tuple[int, int, int, int]
    rim: Points | None
    seeds: dict[int, Points]


@dataclass(frozen=True)
class Filmstrip:
    """A seed's pictures side by side, from these rows of its dish's history."""

    rows: list[int]
    jpeg: bytes


@dataclass(frozen=True)
class DishResult:
    name: str
    treatment: str
    sheet_name: str | None
    """What the sheet of dishes calls it, if it has a row there."""
    images: list[str]
    hours: Array | None
    history: History
    calls: Calls
    mm_per_px: float | None
    expected: int | None
    own_flags: Flag
    overlay: Overlay
    filmstrips: list[Filmstrip]

    @property
    def count(self) -> int:
        return len(self.calls.first)

    @property
    def time_unit(self) -> str:
        return "frames" if self.hours is None else "hours"

    @property
    def times(self) -> Array:
        """Of each row of the history, in `time_unit`. Frames count from 1."""
        return self.history.frames + 1.0 if self.hours is None else self.hours

    @cached_property
    def flags(self) -> Flag:
        """The dish's own flags, and those of its seeds."""
        differs = Flag.COUNT_DIFFERS * (self.expected not in (None, self.count))
        return self.own_flags | differs | Flag(int(np.bitwise_or.reduce(self.calls.flags))) & _PASSED_TO_DISH

    @cached_property
    def curve(self) -> Curve:
        """Over all the seeds ever found: one taken out ungerminated is a failure."""
        shown = self.history.seen.any(axis=1)
        germinated = self.calls.germinated.sum(axis=1)
        return Curve(self.name, self.treatment, self.times[shown], germinated[shown], self.count, self.flags)

    @property
    def uncertain(self) -> int:
        return int((self.calls.flags & int(Flag.UNCERTAIN) > 0).sum())


@dataclass(frozen=True)
class PhotoResult:
    """A file that was scored, or skipped for `reason`."""

    image: str
    series: str = ""
    time_h: float | None = None
    seeds: int | None = None
    flags: Flag | None = None
    reason: str = ""


@dataclass(frozen=True)
class Run:
    dishes: list[DishResult]
    photos: list[PhotoResult]
    notes: list[str]
    provenance: dict[str, Any]
    """The version, models, settings and photo folder behind the results."""
