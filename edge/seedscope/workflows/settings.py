"""The options of a germination run."""

import math
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from seedscope.core.errors import InputError


def check_positive(options: object, *names: str) -> None:
    for name in names:
        if (value := getattr(options, name)) is not None and not 0 < value < math.inf:
            raise InputError(f"--{name.removesuffix('_h').replace('_', '-')} is {value}. Give a number above 0.")


@dataclass(frozen=True, kw_only=True)
class Settings:
    stills: bool = False
    interval_h: float | None = None
    """The time per unit of the last number in each file name."""
    sown: datetime | float | None = None
    """The moment of sowing, or the hours from it to the first photo."""
    sheet: Path | None = None
    model: Path | None = None
    radicle_mm: float | None = None
    mm_per_px: float | None = None
    dish_mm: float | None = None
    seeds: int | None = None
    """The count expected in each dish. A count that differs is reported, never forced."""
    seed_px: float | None = None
    region: tuple[int, int, int, int] | None = None
    """Left, top, width and height in pixels."""

    def __post_init__(self) -> None:
        check_positive(self, "interval_h", "radicle_mm", "mm_per_px", "dish_mm", "seeds", "seed_px")
        if self.mm_per_px and self.dish_mm:
            raise InputError("--mm-per-px and --dish-mm both set the scale. Give one of them.")
        if self.radicle_mm and not (self.mm_per_px or self.dish_mm):
            raise InputError("--radicle-mm needs the scale. Add --mm-per-px or --dish-mm.")
        if self.region and min(self.region) < 0:
            raise InputError("--region has a negative number. Give left, top, width and height in pixels.")
