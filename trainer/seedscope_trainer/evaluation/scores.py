"""How well probabilities agree with labels."""

from sklearn.metrics import roc_auc_score

from seedscope.core.arrays import Array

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
