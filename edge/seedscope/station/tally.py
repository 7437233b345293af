"""A germination test's results as they stand: the model's calls, people's corrections, and typed counts."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from seedscope.core.flags import NO_FLAGS, Flag
from seedscope.germination.corrections import Call, standing_call
from seedscope.germination.curves import Curve
from seedscope.germination.results import dish_flags
from seedscope.station.counts import standing_counts
from seedscope.station.plans import DishPlan, Plan, dish_series
from seedscope.store.home import Store
from seedscope.store.records import Correction, Count, Dish, Frame, Kind, Run, Seed

DOUBTS = Flag.UNCERTAIN | Flag.UNFAMILIAR | Flag.FAINT | Flag.CLUMP | Flag.MOVED | Flag.FOUND_LATE

_OF_FILES = ("files", "bytes", "sha256", "boot", "monotonic_s", "exposures", "mm_per_px")


@dataclass(frozen=True)
class SeedTally:
    seed: Seed
    label: int
    """Its number within its dish."""
    call: Call
    settled: bool
    """Whether a person's word on it covers the latest photo."""

    @property
    def flags(self) -> int:
        flags, call = self.seed.flags, self.call
        if call.checked_to is not None or self.seed.place is None:
            flags &= ~int(DOUBTS | Flag.LEFT_CENSORED)
            flags |= int(Flag.LEFT_CENSORED) * (call.first is not None and call.last_not is None)
            # The model still says what a person denied, or knows nothing of the seed, and there are newer photos.
            open_ = self.seed.place is None or self.seed.first is not None
            flags |= int(Flag.UNCERTAIN) * (not self.settled and open_)
        return flags


@dataclass(frozen=True)
class DishTally:
    number: int | None
    """In the plan; None for a dish that the photos show and the plan cannot account for."""
    plan: DishPlan
    found: Dish | None
    frames: list[Frame]
    """Those that show it."""
    seeds: list[SeedTally]
    """With the dropped ones."""
    counts: list[Count] = field(default_factory=list)

    @cached_property
    def counted(self) -> list[SeedTally]:
        return [seed for seed in self.seeds if seed.call.counted]

    @property
    def total(self) -> int:
        if self.counts:
            return sum(self.counts[-1].ratings.values()) or self.plan.seeds or len(self.counted)
        return len(self.counted)

    @property
    def germinated(self) -> int:
        return int(self.curve.germinated[-1]) if self.curve else 0

    @cached_property
    def ratings(self) -> dict[str, int] | None:
        """Once every seed has one."""
        if self.counts:
            return self.counts[-1].ratings or None
        ratings = Counter(seed.call.rating for seed in self.counted)
        return ratings if ratings and "" not in ratings else None

    @cached_property
    def flags(self) -> Flag:
        if not self.found or self.counts:
            return NO_FLAGS
        return dish_flags(Flag(self.found.flags), np.array([s.flags for s in self.counted]), expected=self.plan.seeds)

    @property
    def time_unit(self) -> str:
        return "frames" if self.frames and self.frames[0].hours is None else "hours"

    @cached_property
    def curve(self) -> Curve | None:
        """By the photos until the first typed count, and by the typed counts from then on."""
        if not self.total or not (self.frames or self.counts):
            return None
        numbers = np.array([frame.number for frame in self.frames], int)
        firsts = np.minimum([s.call.first for s in self.counted if s.call.first is not None], numbers.max(initial=0))
        times = np.array([n if f.hours is None else f.hours for n, f in enumerate(self.frames, start=1)], float)
        germinated = np.searchsorted(np.sort(firsts), numbers, "right")
        if self.counts:
            before = times < self.counts[0].hours
            times = np.append(times[before], [count.hours for count in self.counts])
            typed = [count.germinated or 0 for count in self.counts]
            germinated = np.append(np.minimum(germinated[before], typed[0]), typed)
        return Curve(self.plan.name, self.plan.treatment, times + self.plan.shift_h, germinated, self.total, self.flags)


@dataclass(frozen=True)
class Tally:
    run: Run
    plan: Plan
    frames: list[Frame]
    dishes: list[DishTally]
    """Those in the totals."""
    strays: list[DishTally]
    """Groups of seeds that belong to none of them."""

    @property
    def waiting(self) -> int:
        """The photos that the results do not reflect yet."""
        return sum(frame.pending for frame in self.frames)

    @property
    def temperatures_c(self) -> list[float]:
        return sorted({frame.temperature_c for frame in self.frames if frame.temperature_c is not None})


def tally(store: Store, number: int, *, with_files: bool = False) -> Tally:
    log = store.log
    with log.reading():
        run, counts = store.run(number), standing_counts(store, number)
        frames = log.select(Frame, "run = ? ORDER BY number", number, without=() if with_files else _OF_FILES)
        found, seeds, corrections = (
            log.select(Dish, "run = ?", number),
            log.of(Seed, number),
            log.of(Correction, number),
        )
    plan, usable = Plan.of(run), {frame.number: frame for frame in frames if not frame.withdrawn}
    said, members = defaultdict(list), defaultdict(list)
    for correction in corrections:
        said[correction.seed].append(correction)
    for seed in seeds:
        if seed.place is not None or (seed.number in said and seed.frame in usable):
            members[seed.dish].append(seed)

    def dish_tally(place: int | None, planned: DishPlan, dish: Dish | None) -> DishTally:
        shown = [usable[frame] for frame in dish.frames if frame in usable] if dish else []
        tallies = []
        own = sorted(members[dish.name], key=lambda seed: (seed.place is None, seed.place)) if dish and shown else []
        for label, seed in enumerate(own, start=1):
            call = standing_call(Call(seed.place is not None, seed.last_not, seed.first), said.get(seed.number, ()))
            final = call.first is not None or not call.counted or bool(call.rating)
            settled = call.checked_to is not None and (final or call.checked_to >= shown[-1].number)
            tallies.append(SeedTally(seed, label, call, settled))
        return DishTally(place, planned, dish, shown, tallies, [count for count in counts if count.dish == place])

    sizes = {name: len(group) for name, group in members.items()}
    dishes = [dish_tally(*entry) for entry in _matched(run, plan, found, sizes)]
    used = {dish.found.name for dish in dishes if dish.found}
    strays = [dish_tally(None, DishPlan(name=dish.name), dish) for dish in found if dish.name not in used]
    return Tally(run, plan, frames, dishes, [dish for dish in strays if dish.frames])


def _matched(
    run: Run, plan: Plan, found: list[Dish], sizes: dict[str, int]
) -> list[tuple[int | None, DishPlan, Dish | None]]:
    """Each planned dish with its number and what the photos show of it."""
    steady = sorted((dish for dish in found if Flag.UNMATCHED not in Flag(dish.flags)), key=lambda d: d.number or 0)
    partners: list[Dish | None]
    if run.kind == Kind.TIMELAPSE:
        if steady and len(steady) != len(plan.dishes):
            # Which is which cannot be told, and a wrong treatment is worse than none.
            return [(None, DishPlan(name=str(dish.number or 1)), dish) for dish in steady]
        partners = [*steady] or [None] * len(plan.dishes)
    elif run.kind == Kind.FOLDER:
        partners = [next((dish for dish in steady if dish.name == planned.name), None) for planned in plan.dishes]
    else:
        groups = ([d for d in steady if d.series == dish_series(n + 1)] for n in range(len(plan.dishes)))
        partners = [max(group, key=lambda dish: sizes.get(dish.name, 0), default=None) for group in groups]
    return [(n, *pair) for n, pair in enumerate(zip(plan.dishes, partners, strict=True), start=1)]
