"""Counts that a person types: for towel and sand tests, or in place of what a dish's photos show."""

from seedscope.core.errors import InputError
from seedscope.germination.corrections import GREW, RATINGS
from seedscope.station.plans import Plan
from seedscope.store.home import Store
from seedscope.store.records import Act, Count


def standing_counts(store: Store, run: int) -> list[Count]:
    """Those that no later entry has replaced, in order of time."""
    latest = "SELECT max(number) FROM counts WHERE run = ?1 GROUP BY dish, hours"
    return store.log.select(Count, f"run = ?1 AND germinated IS NOT NULL AND number IN ({latest}) ORDER BY hours", run)


def type_count(
    store: Store, run: int, dish: int, act: Act, *, hours: float, germinated: int | None, ratings: dict[str, int]
) -> None:
    """A running total, or the final count as `ratings`. With neither, the count of that time is taken back."""
    with store.log.writing(act):
        dishes = Plan.of(store.run(run)).dishes
        if not 0 < dish <= len(dishes):
            raise InputError(f"Test {run} has no dish {dish}. Reload the page.")
        name, sown = dishes[dish - 1].name, dishes[dish - 1].seeds
        if ratings:
            ratings = {rating: ratings.get(rating, 0) for rating in RATINGS}
            germinated = sum(ratings[rating] for rating in GREW)
            if sum(ratings.values()) != (sown or max(sum(ratings.values()), 1)):
                raise InputError(
                    f"Dish {name}: the ratings add up to {sum(ratings.values())}, and {sown} seeds were sown. "
                    "Count again, or change the number sown under Details."
                )
        if germinated is not None:
            if sown and germinated > sown:
                raise InputError(f"Dish {name}: {germinated} germinated is more than the {sown} sown. Count again.")
            for other in standing_counts(store, run):
                if other.dish == dish and (hours - other.hours) * (germinated - (other.germinated or 0)) < 0:
                    raise InputError(
                        f"Dish {name}: day {other.hours / 24:g} has {other.germinated} germinated. "
                        "Give running totals, with the seedlings taken out before, or correct that day."
                    )
        store.log.append(
            Count(run=run, dish=dish, hours=hours, germinated=germinated, ratings=ratings, who=act.who, at=act.at)
        )
        store.log.change_run(run)
