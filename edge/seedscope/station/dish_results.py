"""Dishes from the log, in the form that the report writers take, with every correction in them."""

from dataclasses import replace

import numpy as np

from seedscope.core.arrays import Array
from seedscope.core.flags import Flag
from seedscope.germination import results
from seedscope.germination.calls import Calls, call_seeds
from seedscope.germination.history import OBSERVATION, History
from seedscope.station.tally import DishTally, Tally
from seedscope.store.dishes import load_history, load_overlay, locate
from seedscope.store.home import Store
from seedscope.store.records import Dish, Seed

_ADDED = np.iinfo(np.int32).max
"""Stands for the candidate of a seed that only a person has seen."""


def dish_results(store: Store, test: Tally) -> list[results.DishResult]:
    """Without filmstrips. Call it in the reading that gave `test`."""
    return [_dish_result(store, test, d, d.found) for d in (*test.dishes, *test.strays) if d.found and d.counted]


def _dish_result(store: Store, test: Tally, dish: DishTally, record: Dish) -> results.DishResult:
    history, (overlay, _) = load_history(store.log, record), load_overlay(store.log, record)
    numbers, by_number = history.frames, {frame.number: frame for frame in test.frames}
    columns = [
        _added(store, seed.seed, numbers) if seed.seed.place is None else history.observations[:, seed.seed.place]
        for seed in dish.counted
    ]
    series = [frame.number for frame in test.frames if frame.series == record.series and not frame.withdrawn]
    history = replace(history, frames=np.searchsorted(series, numbers), observations=np.stack(columns, axis=1))
    calls = _calls(dish, history, numbers)
    places = [seed.seed.place for seed in dish.counted]
    frames = [by_number[number] for number in numbers.tolist()]
    return results.DishResult(
        name=dish.plan.name,
        series=record.series,
        number=record.number,
        treatment=dish.plan.treatment,
        sheet_name=None,
        images=[frame.files["photo"] for frame in frames],
        hours=None if dish.time_unit == "frames" else np.array([f.hours for f in frames]) + dish.plan.shift_h,
        history=history,
        calls=calls,
        mm_per_px=record.mm_per_px,
        expected=dish.plan.seeds,
        own_flags=Flag(record.flags),
        overlay=replace(overlay, seeds={i: overlay.seeds[p] for i, p in enumerate(places) if p in overlay.seeds}),
        seed_numbers=[seed.label for seed in dish.counted],
        reviewed=np.array([[s.call.said_of(n) is not None for s in dish.counted] for n in numbers.tolist()]),
        ratings=[seed.call.rating for seed in dish.counted],
    )


def _added(store: Store, seed: Seed, numbers: Array) -> Array:
    column = np.zeros(len(numbers), OBSERVATION)
    places = np.array([locate(store.log, seed, number)[0] for number in numbers.tolist()])
    column["centre"], column["candidate"] = np.column_stack([places.real, places.imag]), _ADDED
    column["probability"] = column["radicle_px"] = np.nan
    return column


def _calls(dish: DishTally, history: History, numbers: Array) -> Calls:
    """The calls are the log's. Only the radicles' lengths are worked out again."""
    found = np.array([seed.seed.place is not None for seed in dish.counted])
    radicles = np.full(history.observations.shape, np.nan, np.float32)
    radicles[:, found] = call_seeds(replace(history, observations=history.observations[:, found])).radicles_px
    last_not = np.searchsorted(numbers, [seed.call.last_not or 0 for seed in dish.counted], "right") - 1
    firsts = np.array([seed.call.first or 0 for seed in dish.counted])
    first = np.where(firsts > 0, np.minimum(np.searchsorted(numbers, firsts), len(numbers) - 1), -1)
    confidence = np.array([1 if seed.settled else seed.seed.confidence or np.nan for seed in dish.counted])
    return Calls(last_not, first, confidence, np.array([seed.flags for seed in dish.counted]), radicles)
