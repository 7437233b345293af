"""When photos and counts are due, in hours from sowing."""

import math

from seedscope.station.counts import standing_counts
from seedscope.station.plans import Plan, dish_series
from seedscope.store.home import Store
from seedscope.store.records import Frame, Kind, Run

_EARLY = 1 / 4
"""Of the interval: a dish that comes back this much early still counts for that day."""


def latest_frame(store: Store, run: Run) -> Frame | None:
    return next(iter(store.log.select(Frame, "run = ? ORDER BY number DESC LIMIT 1", run.id)), None)


def timelapse_due_h(plan: Plan, latest: Frame | None) -> float:
    """Photos keep to the grid of the first, however late one of them was. Infinite after the one at the end."""
    return plan.first_h if latest is None else _next_h(plan, latest.hours or 0, start_h=plan.first_h)


def bench_due_h(store: Store, run: Run) -> list[float]:
    """For each dish; infinite once it has had its final count."""
    plan, log = Plan.of(run), store.log
    photographed = {
        f.series: f.hours or 0 for f in log.select(Frame, "run = ? AND NOT withdrawn ORDER BY hours", run.id)
    }
    counted = {count.dish: count.hours for count in standing_counts(store, run.id)}
    lasts = [max(photographed.get(dish_series(n), -1), counted.get(n, -1)) for n in range(1, len(plan.dishes) + 1)]
    return [0 if last < 0 and run.kind == Kind.BENCH else _next_h(plan, max(last, 0), start_h=0) for last in lasts]


def is_due(plan: Plan, due_h: float, now_h: float) -> bool:
    return now_h >= due_h - _EARLY * min(plan.interval_h, 24)


def _next_h(plan: Plan, last_h: float, *, start_h: float) -> float:
    if is_due(plan, plan.duration_h, last_h):
        return math.inf
    steps = math.floor((last_h - start_h) / plan.interval_h + _EARLY) + 1
    return min(start_h + steps * plan.interval_h, plan.duration_h)
