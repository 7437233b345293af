"""Cross-validation folds, and the table of what each class was called."""

from collections.abc import Sequence

import numpy as np

from seedscope.core.arrays import Array

FOLDS = 5


def split(classes: Array, groups: Array | None = None, *, count: int = FOLDS, seed: int = 0) -> list[Array]:
    """Masks of the rows that each fold holds out: whole groups, with the classes spread as evenly as they allow."""
    kinds = np.unique(classes, return_inverse=True)[1]
    members = np.arange(len(classes)) if groups is None else np.unique(groups, return_inverse=True)[1]
    shares = np.zeros((members.max() + 1, kinds.max() + 1))
    np.add.at(shares, (members, kinds), 1 / np.bincount(kinds)[kinds])
    order = np.random.default_rng(seed).permutation(len(shares))
    filled, fold_of = np.zeros((min(count, len(shares)), shares.shape[1])), np.zeros(len(shares), int)
    for group in order[np.argsort(-shares[order].sum(axis=1), kind="stable")]:
        fold_of[group] = np.argmin(filled @ shares[group] + 1e-9 * filled.sum(axis=1))
        filled[fold_of[group]] += shares[group]
    return [fold_of[members] == fold for fold in range(len(filled))] if len(filled) > 1 else []


def learnable(folds: list[Array], classes: Array, *, fewest: int) -> list[Array]:
    """The folds that leave `fewest` seeds of every class to learn from."""
    kinds = np.unique(classes, return_inverse=True)[1]
    return [fold for fold in folds if np.bincount(kinds[~fold], minlength=kinds.max() + 1).min() >= fewest]


def inner_folds(classes: Array, groups: Array | None, *, count: int, fewest: int, seed: int = 0) -> list[Array]:
    """By group if that tests every class, and else by seed. For choices within a training set, never for a figure."""
    for grouping in (groups, None):
        folds = learnable(split(classes, grouping, count=count, seed=seed), classes, fewest=fewest)
        if folds and len(set(classes[np.any(folds, axis=0)])) == len(set(classes)):
            return folds
    return []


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
