"""How well probabilities agree with labels."""

from pathlib import Path

import numpy as np
from sklearn.metrics import roc_auc_score

from seedscope.core.arrays import Array
from seedscope.model.card import Card
from seedscope.model.saving import fingerprint

Scores = dict[str, float | None]


def score_calls(germinated: Array, probabilities: Array) -> Scores:
    """Accuracy and its kin. A figure that needs a class with no labels is None."""
    right = (probabilities > 0.5) == germinated
    sensitivity, specificity = (float(right[c].mean()) if c.any() else None for c in (germinated, ~germinated))
    scores: Scores = dict.fromkeys(["accuracy", "balanced_accuracy", "roc_area"])
    if len(right):
        scores["accuracy"] = float(right.mean())
    if sensitivity is not None and specificity is not None:
        scores["balanced_accuracy"] = (sensitivity + specificity) / 2
        scores["roc_area"] = float(roc_auc_score(germinated, probabilities))
    return {**scores, "sensitivity": sensitivity, "specificity": specificity}


def roc_area(kinds: Array, probabilities: Array) -> float:
    return score_calls(kinds > 0, probabilities[:, 1])["roc_area"] or 0


def mean_recall(kinds: Array, probabilities: Array) -> float:
    return float(np.mean([(probabilities[kinds == kind].argmax(axis=1) == kind).mean() for kind in np.unique(kinds)]))


def overlap_with_training(card: Card, photos: list[Path]) -> tuple[int, list[str]]:
    """How many of the photos a model was trained on, and a note if any."""
    count = len(set(card.training_photos) & set(map(fingerprint, photos)))
    return count, [f"The model was trained on {count} of these photos, so these scores flatter it."] if count else []
