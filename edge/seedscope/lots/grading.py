"""The grade of a whole sample, from its median seed."""

from collections import Counter
from typing import Any

import numpy as np

from seedscope.core.arrays import Array
from seedscope.lots.sequential import interval
from seedscope.model.classifier import UNKNOWN, Classifier

FEWEST_SEEDS = 20
_ADMIXTURE = 0.05
"""A sample is mixed if its grade holds surely this much less of the seeds than in the pure training samples."""


def grade_sample(model: Classifier, rows: Array, called: Array) -> dict[str, Any]:
    """Screen for defects, then grade. `called` is each seed's own class, which shows what the median hides."""
    grading: dict[str, Any] = model.training.grading or {}
    shares = {name: 100 * count / len(called) for name, count in Counter(called.tolist()).most_common()}
    result: dict[str, Any] = {
        "grade": None,
        "withheld": None,
        "defective": None,
        "distances": {},
        "seed_shares_pct": shares,
    }
    if len(rows) < FEWEST_SEEDS:
        return {**result, "withheld": f"a grade takes {FEWEST_SEEDS} seeds or more"}
    median = np.median(rows, axis=0, keepdims=True)
    (distances,) = model.model.run(median, "grade_distances")[0]
    result["distances"] = dict(zip(model.card.classes, distances.tolist(), strict=True))
    if grading["screens"]:
        result["defective"] = bool(model.model.run(median, "defect_distances")[0].argmin())
    nearest = model.card.classes[distances.argmin()]
    # A seed unlike every grade is foreign matter or damage, which is no mixture of grades.
    known = called[called != UNKNOWN]
    if (
        len(known) > len(called) / 2
        and interval((known == nearest).sum(), len(known))[1] < grading["purest"][nearest] - _ADMIXTURE
    ):
        return {**result, "withheld": "the sample is mixed"}
    if len(known) <= len(called) / 2 or distances.min() > grading["farthest"]:
        return {**result, "withheld": "the sample is unlike every grade"}
    return {**result, "grade": nearest}
