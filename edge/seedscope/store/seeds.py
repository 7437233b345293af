"""Keeping each seed's number, and so its corrections, through every new scoring."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from seedscope.core.arrays import Points
from seedscope.store.log import Log
from seedscope.store.records import Correction, Seed
from seedscope.vision.alignment import pair

REACH = 0.75
"""In seed diameters: how far from a person's tap, or from another model's centre, the same seed may be found."""


def merge_seeds(
    log: Log, run: int, series: str, found: list[Seed], centres_in: Callable[[int], Points], *, diameter_px: float
) -> None:
    """Store the seeds now `found` in a series. `centres_in` gives their places in a frame, NaN where they have none."""
    groups: dict[tuple[bool, bool, int], list[Seed]] = defaultdict(list)
    corrected = {correction.seed for correction in log.of(Correction, run)}
    for seed in log.select(Seed, "run = ? AND series = ?", run, series):
        groups[seed.place is None, seed.number not in corrected, seed.frame].append(seed)
    free, merged, dishes = np.ones(len(found), bool), [], {seed.dish for seed in found}
    # Seeds that were found before choose first, so that one added beside them does not take their place.
    # Then come those that a person counts, so that they are not counted twice.
    for (*_, frame), known in sorted(groups.items()):
        centres, anchors = centres_in(frame), np.array([(seed.x_px, seed.y_px) for seed in known])
        shown = np.isfinite(centres[:, 0])
        offered = np.flatnonzero(free & shown)
        partners = dict(zip(*pair(anchors, centres[offered], REACH * diameter_px), strict=True))
        for index, seed in enumerate(known):
            if index in partners:
                free[match := offered[partners[index]]] = False
                merged.append(replace(found[match], number=seed.number, frame=frame, x_px=seed.x_px, y_px=seed.y_px))
            else:
                moved = seed.dish not in dishes and shown.any()
                dish = found[np.nanargmin(np.hypot(*(centres - anchors[index]).T))].dish if moved else seed.dish
                merged.append(replace(seed, dish=dish, place=None, last_not=None, first=None, confidence=None, flags=0))
    first = log.next_number("seeds", run)
    log.put([*merged, *(replace(found[i], number=n) for n, i in enumerate(np.flatnonzero(free), start=first))])
