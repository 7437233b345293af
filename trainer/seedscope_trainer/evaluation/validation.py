"""Cross-validation that holds out whole dishes."""

import numpy as np
from sklearn.model_selection import GroupKFold
from sklearn.pipeline import Pipeline

from seedscope.core.arrays import Array
from seedscope_trainer.evaluation.scores import score_calls
from seedscope_trainer.methods.classifiers import FEWEST_PER_CLASS, Candidate

_MOST_FOLDS = 5


def learnable(germinated: Array) -> bool:
    return bool(np.bincount(germinated, minlength=2).min() >= FEWEST_PER_CLASS)


def fit_candidate(candidate: Candidate, rows: Array, germinated: Array) -> Pipeline:
    return candidate.pipeline(len(rows)).fit(rows.astype(float), germinated.astype(int))


def dish_folds(germinated: Array, dishes: Array) -> list[Array]:
    """Masks of held-out seeds, leaving out any fold without which a class is too rare to learn."""
    if (count := len(set(dishes))) < 2:
        return []
    splits = GroupKFold(min(count, _MOST_FOLDS)).split(germinated, groups=dishes)
    masks = (np.isin(np.arange(len(dishes)), held_out) for _, held_out in splits)
    return [mask for mask in masks if learnable(germinated[~mask])]


def held_out_probabilities(candidate: Candidate, rows: Array, germinated: Array, folds: list[Array]) -> Array:
    """Each seed's probability from a model that never saw its dish; NaN outside the folds."""
    probabilities = np.full(len(rows), np.nan)
    for held_out in folds:
        model = fit_candidate(candidate, rows[~held_out], germinated[~held_out])
        probabilities[held_out] = model.predict_proba(rows[held_out].astype(float))[:, 1]
    return probabilities


def best(probabilities: list[Array], germinated: Array, among: Array) -> int:
    """The candidate with the largest ROC area on some seeds; the first, if that cannot be told."""
    return int(np.argmax([score_calls(germinated[among], p[among])["roc_area"] or 0 for p in probabilities]))


def chosen_blind(probabilities: list[Array], germinated: Array, folds: list[Array]) -> Array:
    """Each fold's probabilities from the candidate that did best on the other folds.

    The winner's own score is flattered by having been picked for it; this one is not.
    """
    tested, blind = ~np.isnan(probabilities[0]), probabilities[0].copy()
    for held_out in folds:
        blind[held_out] = probabilities[best(probabilities, germinated, tested & ~held_out)][held_out]
    return blind
