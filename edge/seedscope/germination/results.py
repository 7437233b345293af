"""The outcome of a germination run, as reports and programs read it."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from seedscope.core.arrays import Array, Points
from seedscope.core.flags import Flag
from seedscope.germination.calls import Calls
from seedscope.germination.curves import Curve
from seedscope.germination.history import History

_PASSED_TO_DISH = ~(Flag.FOUND_LATE | Flag.HIDDEN)


def dish_flags(own: Flag, seed_flags: Array, *, expected: int | None) -> Flag:
    """A dish's own flags, and those of its seeds."""
    differs = Flag.COUNT_DIFFERS * (expected not in (None, len(seed_flags)))
    return own | differs | Flag(int(np.bitwise_or.reduce(seed_flags.astype(int)))) & _PASSED_TO_DISH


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
    series: str
    number: int | None
    """Its place in reading order, where its photos show several."""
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
    strays: int = 0
    """Seed-like objects of its series that lie in no dish."""
    filmstrips: list[Filmstrip] = field(default_factory=list)
    seed_numbers: list[int] | None = None
    """Where a person has dropped seeds, so that the others keep their numbers."""
    reviewed: Array | None = None
    """Photos x seeds: the calls that a person has vouched for."""
    ratings: list[str] | None = None

    @property
    def numbers(self) -> list[int]:
        return self.seed_numbers or list(range(1, self.count + 1))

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
        return dish_flags(self.own_flags, self.calls.flags, expected=self.expected)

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
    typed: list[Curve] = field(default_factory=list)
    """Counts that a person typed, which take the place of the curve of the dish of that name."""
