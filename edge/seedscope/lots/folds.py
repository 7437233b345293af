"""Cross-validation folds, and the table of what each class was called."""

from collections.abc import Sequence

import numpy as np

from seedscope.core.arrays import Array

FOLDS = 5


def split(classes: Array, groups: Array | None = None) -> list[Array]:
    """Masks of the rows that each fold holds out: whole groups, with the classes spread as evenly as they allow."""
    kinds = np.unique(classes, return_inverse=True)[1]
    members = np.arange(len(classes)) if groups is None else np.unique(groups, return_inverse=True)[1]
    shares = np.zeros((members.max() + 1, kinds.max() + 1))
    np.add.at(shares, (members, kinds), 1 / np.bincount(kinds)[kinds])
    order = np.random.default_rng(0).permutation(len(shares))
    filled, fold_of = np.zeros((min(FOLDS, len(shares)), shares.shape[1])), np.zeros(len(shares), int)
    for group in order[np.argsort(-shares[order].sum(axis=1), kind="stable")]:
        fold_of[group] = np.argmin(filled @ shares[group] + 1e-9 * filled.sum(axis=1))
        filled[fold_of[group]] += shares[group]
    return [fold_of[members] == fold for fold in range(len(filled))] if len(filled) > 1 else []


def confusion(truth: Array, called: Array) -> dict[str, dict[str, int]]:
    """For each true class, how many of its seeds were called what."""
    return {str(kind): _counts(called[truth == kind]) for kind in np.unique(truth)}


def accuracies(table: dict[str, dict[str, int]]) -> dict[str, float | None]:
    """Balanced accuracy takes two classes; with fewer it is None."""
    right: Sequence[int] = [calls.get(kind, 0) for kind, calls in table.items()]
    totals = [sum(calls.values()) for calls in table.values()]
    return {
        "accuracy": sum(right) / sum(totals) if table else None,
        "balanced_accuracy": float(np.mean(np.divide(right, totals))) if len(table) > 1 else None,
    }


def _counts(names: Array) -> dict[str, int]:
    return {str(name): int(count) for name, count in zip(*np.unique(names, return_counts=True), strict=True)}
