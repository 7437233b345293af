"""The rows of the log. Frames, seeds and the like are numbered from 1 within their run."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, ClassVar


class Kind(StrEnum):
    TIMELAPSE = "time-lapse"
    BENCH = "bench test"
    TYPED = "typed counts"
    FOLDER = "folder"
    LOT = "lot check"
    TEACHING = "good seed"
    SORT = "sorting"


DRY_KINDS = (Kind.LOT, Kind.TEACHING)


class State(StrEnum):
    RUNNING = "running"
    PAUSED = "paused"
    FINISHED = "finished"


@dataclass(frozen=True)
class Act:
    """Who does something, and when. A request that comes again with the same `token` is not carried out twice."""

    who: str
    at: float
    token: str | None = None


@dataclass(frozen=True, kw_only=True)
class Record:
    table: ClassVar[str]


@dataclass(frozen=True, kw_only=True)
class Installed(Record):
    table = "models"
    sha256: str
    name: str
    task: str
    facts: dict[str, Any]
    listed: bool
    """False for one that is kept only because a run used it."""
    who: str
    at: float


@dataclass(frozen=True, kw_only=True)
class Sample(Record):
    table = "samples"
    id: int | None = None
    code: str
    lot: str = ""
    species: str = ""


@dataclass(frozen=True, kw_only=True)
class Run(Record):
    table = "runs"
    id: int
    uid: str
    """Names its folder of photos, and stays the same in a backup."""
    kind: str
    sample: int
    plan: dict[str, Any]
    state: str
    simulated: bool
    who: str
    sown_at: float
    boot: str
    time_known: bool
    """Whether the clock had been set when `sown_at` was read off it."""
    retest_of: str | None = None
    scoring: int = 1
    revision: int = 0
    headline: str | None = None
    """Its result in a few words; None until worked out again after a change."""


@dataclass(frozen=True, kw_only=True)
class Scoring(Record):
    table = "scorings"
    run: int
    number: int
    provenance: dict[str, Any]
    who: str
    at: float


@dataclass(frozen=True, kw_only=True)
class Frame(Record):
    table = "frames"
    run: int
    number: int = 0
    series: str
    files: dict[str, str] = field(default_factory=dict)
    """Names within the run's folder, under `photo` or under each light."""
    bytes: int = 0
    sha256: str = ""
    hours: float | None = None
    """From sowing."""
    boot: str = ""
    monotonic_s: float | None = None
    time_known: bool = True
    """False while a power cut of unknown length lies between the sowing and this frame."""
    exposures: dict[str, Any] = field(default_factory=dict)
    mm_per_px: float | None = None
    temperature_c: float | None = None
    gap: str = ""
    """Why photos are missing before this one."""
    withdrawn: bool = False
    pending: bool = True
    """The results do not reflect it yet."""
    flags: int = 0
    found: int | None = None
    problem: str = ""


@dataclass(frozen=True, kw_only=True)
class Dish(Record):
    """A dish as the photos show it, which need not be as it was planned."""

    table = "dishes"
    run: int
    name: str
    series: str
    number: int | None
    scoring: int
    frames: list[int]
    """Those that show any of its seeds."""
    flags: int
    diameter_px: float
    mm_per_px: float | None
    strays: int


@dataclass(frozen=True, kw_only=True)
class Seed(Record):
    """A seed is known by where it lay in one frame, so it keeps its number and corrections when scored again."""

    table = "seeds"
    run: int
    number: int = 0
    series: str
    dish: str
    place: int | None = None
    """Its index in the dish's observations, or in the tray. None if the latest scoring did not find it."""
    frame: int
    x_px: float
    y_px: float
    last_not: int | None = None
    first: int | None = None
    called: str = ""
    confidence: float | None = None
    flags: int = 0


@dataclass(frozen=True, kw_only=True)
class Correction(Record):
    table = "corrections"
    run: int
    number: int = 0
    seed: int
    kind: str
    seen: int
    """The latest frame that the person had before them."""
    last_not: int | None = None
    first: int | None = None
    value: str = ""
    who: str
    at: float


@dataclass(frozen=True, kw_only=True)
class Count(Record):
    """Typed. A later count of the same dish and time replaces an earlier one, and None takes it back."""

    table = "counts"
    run: int
    number: int = 0
    dish: int
    hours: float
    germinated: int | None
    ratings: dict[str, int]
    who: str
    at: float


@dataclass(frozen=True, kw_only=True)
class Event(Record):
    table = "events"
    run: int
    number: int = 0
    text: str
    who: str
    at: float


@dataclass(frozen=True, kw_only=True)
class Sorted(Record):
    """An object on the belt. Times are seconds since the feeder came on."""

    table = "sorted"
    run: int
    number: int
    lane: int
    x_mm: float
    length_mm: float
    width_mm: float
    called: str
    probability: float | None
    reason: str
    flags: int
    bin: str
    rerun: str
    seen_s: float
    decided_s: float
    due_s: float | None
    fired_s: float | None
    frame: int | None
    cell: int | None
    """Where its crop lies: a sheet among the run's photos, and a place on it in reading order."""
