"""A test's dishes pooled by treatment, and what a reader must know before trusting the totals."""

from dataclasses import dataclass
from itertools import pairwise

from seedscope.core.flags import Flag
from seedscope.germination.corrections import RATINGS
from seedscope.germination.tolerances import Agreement, check_replicates
from seedscope.station.tally import DishTally, Tally
from seedscope.store.records import Kind
from seedscope.workflows.notes import notes_on

EMERGENCE = "radicle emergence"
GERMINATION = "germination"

_SAME_COUNT_H = 12


@dataclass(frozen=True)
class Pool:
    treatment: str
    dishes: list[DishTally]
    agreement: Agreement
    ratings: dict[str, int] | None

    @property
    def measure(self) -> str:
        """Only seedlings rated normal count as germination."""
        return GERMINATION if self.ratings else EMERGENCE

    @property
    def seeds(self) -> int:
        return sum(dish.total for dish in self.dishes)

    @property
    def good(self) -> int:
        return self.ratings["normal"] if self.ratings else sum(dish.germinated for dish in self.dishes)

    @property
    def pct(self) -> float:
        return 100 * self.good / self.seeds


def pools(tally: Tally) -> list[Pool]:
    """A test is of one sample, so its dishes without a treatment are replicates. Those of a folder need not be."""
    groups: dict[str, list[DishTally]] = {}
    for dish in tally.dishes:
        known = dish.number is not None or not any(planned.treatment for planned in tally.plan.dishes)
        alone = not dish.plan.treatment and (tally.run.kind == Kind.FOLDER or not known)
        groups.setdefault(f"Dish {dish.plan.name}" if alone else dish.plan.treatment, []).append(dish)
    return [_pool(name, dishes) for name, dishes in groups.items() if any(dish.curve for dish in dishes)]


def _pool(treatment: str, planned: list[DishTally]) -> Pool:
    dishes = [dish for dish in planned if dish.curve]
    rated = [dish.ratings for dish in dishes if dish.ratings]
    ratings = {name: sum(one.get(name, 0) for one in rated) for name in RATINGS} if len(rated) == len(planned) else None
    good = [one.get("normal", 0) for one in rated] if ratings else [dish.germinated for dish in dishes]
    agreement = check_replicates(good, [dish.total for dish in dishes], [dish.plan.seeds for dish in dishes])
    ends = [dish.curve.times[-1] for dish in dishes if dish.curve]
    if len(dishes) < len(planned) or (not ratings and max(ends) - min(ends) > _SAME_COUNT_H):
        agreement = Agreement(agreement.replicates_pct, None, "not every dish has had the latest count")
    return Pool(treatment, dishes, agreement, ratings)


def cautions(tally: Tally) -> list[str]:
    frames = [frame for frame in tally.frames if not frame.withdrawn]
    notes = []
    if any(dish.number is None for dish in tally.dishes):
        notes.append(
            f"The photos show {len(tally.dishes)} dishes and the plan has {len(tally.plan.dishes)}, so no dish has its "
            "treatment or its expected count. Compare the pictures, and correct the dishes under Details."
        )
    if unsure := [frame for frame in frames if not frame.time_known]:
        notes.append(
            f"The length of a power cut before photo {unsure[0].number} is not known, so the times of {len(unsure)} "
            "photos are lower limits. Setting the clock mends those taken since the last start."
        )

    def dishes(flag: Flag) -> list[DishTally]:
        return [dish for dish in tally.dishes if flag in dish.flags]

    gaps = [(a.hours or 0, b.hours or 0, b.gap) for a, b in pairwise(tally.frames) if b.gap]
    scored = {frame.series for frame in frames if not frame.pending}
    return notes + notes_on(
        {
            "No photos were taken": [f"from {start:.1f} to {end:.1f} h ({why})" for start, end, why in gaps],
            "The count is not the one sown. Add missed seeds or drop false ones in dish": [
                f"{dish.plan.name} ({dish.total} found, {dish.plan.seeds} sown)" for dish in dishes(Flag.COUNT_DIFFERS)
            ],
            "The latest photo does not match the earlier ones, so the totals stop early for dish": [
                dish.plan.name for dish in dishes(Flag.CUT_SHORT)
            ],
            "Seeds that match no dish are left out of the totals. If it shows the wrong dish, withdraw photo": [
                str(dish.frames[0].number) for dish in tally.strays
            ],
            "Seed-like objects outside every dish are left out": [
                f"{count} in {series}"
                for series, count in {d.found.series: d.found.strays for d in tally.dishes if d.found}.items()
                if count
            ],
            "A typed count stands in for newer photos of dish": [
                dish.plan.name
                for dish in tally.dishes
                if dish.counts and dish.frames and (dish.frames[-1].hours or 0) > dish.counts[-1].hours + _SAME_COUNT_H
            ],
            "No seeds were found in photo": [str(frame.number) for frame in frames if frame.found == 0],
            "These photos could not be read": [f"{f.number} ({f.problem})" for f in frames if f.problem],
            "The totals leave out dish": [
                dish.plan.name
                for dish in tally.dishes
                if not dish.curve and (scored or any(d.curve for d in tally.dishes))
            ],
        }
    )
