"""What people have said of a test's seeds, as labels to learn from."""

from pathlib import Path
from typing import Any

import numpy as np

from seedscope.station.review import audited
from seedscope.station.tally import DishTally, tally
from seedscope.store.dishes import locate
from seedscope.store.home import Store

_PHOTOS_PER_DISH = 8
"""Neighbouring frames of a time-lapse teach nearly the same, and each is megabytes."""


def labels_of(store: Store, number: int) -> list[dict[str, Any]]:
    """For each dish with any: its photos, and the labels on them.

    A seed is `fair` if it came to be reviewed whatever the model made of it, so that it can judge a model.
    """
    with store.log.reading():
        test = tally(store, number, with_files=True)
        # Calls by a radicle's length are no labels of emergence.
        dishes = [] if test.plan.radicle_mm else test.dishes
        drawn = {seed.seed.number for _, seed in audited(test)}
        return [labels | {"light": test.plan.light} for dish in dishes if (labels := _dish_labels(store, dish, drawn))]


def _dish_labels(store: Store, dish: DishTally, drawn: set[int]) -> dict[str, Any] | None:
    if not dish.found or not (seeds := [seed for seed in dish.counted if seed.call.timed]):
        return None
    whole = all(seed.call.checked_to is not None for seed in dish.seeds)
    frames = [frame for frame in dish.frames if any(seed.call.said_of(frame.number) is not None for seed in seeds)]
    photos = []
    for row in np.unique(np.linspace(0, len(frames) - 1, _PHOTOS_PER_DISH * bool(frames)).round().astype(int)):
        frame, labels = frames[row], []
        for seed in seeds:
            said = seed.call.said_of(frame.number)
            if said is not None and np.isfinite(place := locate(store.log, seed.seed, frame.number)[0]):
                about = {"seed": seed.seed.number, "x_px": place.real, "y_px": place.imag}
                labels.append(about | {"germinated": said, "fair": whole or seed.seed.number in drawn})
        photos.append(
            {
                "frame": frame.number,
                "sha256": frame.sha256,
                "suffix": Path(frame.files["photo"]).suffix,
                "labels": labels,
            }
        )
    return {
        "id": f"{store.run(dish.found.run).uid} {dish.found.name}",
        "diameter_px": dish.found.diameter_px,
        "photos": photos,
        "shown_in": [frame.sha256[:16] for frame in dish.frames],
    }
