"""What a run is meant to do."""

from enum import StrEnum
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, StringConstraints

from seedscope.lots.verdict import Limit
from seedscope.rig.description import WHITE
from seedscope.store.records import Run

MAX_DISHES = 48
MAX_DAYS = 400
MAX_PHOTOS = 20_000

Text = Annotated[str, StringConstraints(strip_whitespace=True, max_length=200)]


class Regime(StrEnum):
    DARK = "dark"
    FLASHES = "flashes"
    DAYS = "days"
    LIT = "lit"


class _Checked(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)


class DishPlan(_Checked):
    name: str
    treatment: str = ""
    seeds: int | None = None
    shift_h: float = 0
    """How much earlier than the run's time zero it was sown."""


class Plan(_Checked):
    model: str | None = None
    """Its SHA-256."""
    lights: list[str] = []
    """What its photos are taken by."""
    note: str = ""
    # Germination
    dishes: list[DishPlan] = []
    interval_h: float = Field(default=24, gt=0)
    duration_h: float = Field(default=0, ge=0)
    first_h: float = 0
    """When the first photo is due, from sowing."""
    regime: Regime | None = None
    day_h: float = 0
    dawn_h: float = 0
    """From sowing."""
    temperature: str = ""
    substrate: str = ""
    radicle_mm: float | None = None
    # A logged folder's hints
    dish_mm: float | None = None
    seed_px: float | None = None
    region: tuple[int, int, int, int] | None = None
    # Dry seed
    limits: list[Limit] = []
    scale: dict[str, float | None] = {}
    weighings_g: list[float] = []
    seeds_per_weighing: int = 100
    fractions_g: dict[str, float] = {}
    # Sorting
    belt: dict[str, Any] = {}
    """The belt and its gates as they were set."""

    @classmethod
    def of(cls, run: Run) -> "Plan":
        return cls.model_validate(run.plan)

    def is_day(self, hours: float) -> bool:
        return self.regime == Regime.DAYS and (hours - self.dawn_h) % 24 < self.day_h

    @property
    def light(self) -> str:
        """That of a germination test's photos. A logged folder's are taken as white."""
        return self.lights[0] if self.lights else WHITE

    @property
    def lighting(self) -> str:
        regime = {
            Regime.DARK: "Dark",
            Regime.FLASHES: "Dark between photos",
            Regime.DAYS: f"{self.day_h:g} h light, {24 - self.day_h:g} h dark",
            Regime.LIT: "Light",
            None: "Not recorded",
        }[self.regime]
        return regime + (f"; photos by {', '.join(self.lights)} light" if self.lights else "")


def dish_series(number: int) -> str:
    """Each dish of a bench test is a series of its own."""
    return f"dish-{number}"


def dish_code(run: Run, number: int) -> str:
    return f"{run.uid.rpartition('-')[2]}-{number}"
