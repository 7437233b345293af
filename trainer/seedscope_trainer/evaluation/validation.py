"""Cross-validation of several candidates, without flattering the winner."""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np
from sklearn.pipeline import Pipeline

from seedscope.core.arrays import Array
from seedscope.core.parallel import ordered_map

Merit: TypeAlias = Callable[[Array, Array], float]
"""From true class numbers and probabilities (rows x classes) to a figure that is larger when they agree better."""


def held_out_probabilities(
    fit: Callable[[Array, Array], Pipeline], rows: Array, kinds: Array, folds: list[Array]
) -> Array:
    """Each row's probabilities from a model that never saw its fold; NaN outside the folds."""
    probabilities = np.full((len(rows), kinds.max() + 1), np.nan)
    scored = ordered_map(lambda fold: fit(rows[~fold], kinds[~fold]).predict_proba(rows[fold].astype(float)), folds)
    for fold, values in zip(folds, scored, strict=True):
        probabilities[fold] = values
    return probabilities


def best(probabilities: list[Array], kinds: Array, among: Array, merit: Merit) -> int:
    """The best candidate on some rows; the first, if that cannot be told."""
    return int(np.argmax([merit(kinds[among], one[among]) for one in probabilities])) if among.any() else 0


def chosen_blind(probabilities: list[Array], kinds: Array, folds: list[Array], merit: Merit) -> Array:
    """Each fold's probabilities from the candidate that did best on the other folds.

    The winner's own score is flattered by having been picked for it; this one is not.
    """
    tested, blind = ~np.isnan(probabilities[0][:, 0]), probabilities[0].copy()
    for held_out in folds:
        blind[held_out] = probabilities[best(probabilities, kinds, tested & ~held_out, merit)][held_out]
    return blind
