"""When photos and counts are due, in hours from sowing."""

import math

from seedscope.station.counts import standing_counts
from seedscope.station.plans import Plan, dish_series
from seedscope.store.home import Store
from seedscope.store.records import Frame, Kind, Run

EARLY = 1 / 4
"""Of the interval: a dish that comes back this much early still counts for that day."""


def latest_frame(store: Store, run: Run) -> Frame | None:
    return next(iter(store.log.select(Frame, "run = ? ORDER BY number DESC LIMIT 1", run.id)), None)


def timelapse_due_h(plan: Plan, latest: Frame | None) -> float:
    """Photos keep to the grid of the first, however late one of them was."""
    if latest is None:
        return plan.first_h
    return (
        plan.first_h
        + (math.floor(((latest.hours or 0) - plan.first_h) / plan.interval_h + EARLY) + 1) * plan.interval_h
    )


def bench_due_h(store: Store, run: Run) -> list[float]:
    """For each dish; infinite once it has had its final count."""
    plan, log = Plan.of(run), store.log
    photographed = {
        f.series: f.hours or 0 for f in log.select(Frame, "run = ? AND NOT withdrawn ORDER BY hours", run.id)
    }
    counted = {count.dish: count.hours for count in standing_counts(store, run.id)}
    dues = []
    for number in range(1, len(plan.dishes) + 1):
        last = max(photographed.get(dish_series(number), -1), counted.get(number, -1))
        if last < 0 and run.kind == Kind.BENCH:
            dues.append(0.0)
        elif last >= plan.duration_h - EARLY * min(plan.interval_h, 24):
            dues.append(math.inf)
        else:
            dues.append(
                min((math.floor(max(last, 0) / plan.interval_h + EARLY) + 1) * plan.interval_h, plan.duration_h)
            )
    return dues


def is_due(plan: Plan, due_h: float, now_h: float) -> bool:
    return now_h >= due_h - EARLY * min(plan.interval_h, 24)
