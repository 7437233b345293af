"""Sensitivity and specificity, with intervals that allow for seeds of one lot or scan erring together."""

from typing import Any

import numpy as np
from scipy.special import ndtri, stdtrit

from seedscope.core.arrays import Array
from seedscope.lots.sequential import interval

_LEAST_WORTH = 2.0


def cluster_variance(right: Array, groups: Array) -> float:
    """Of the share that is right, from how the groups differ."""
    misses = np.bincount(np.unique(groups, return_inverse=True)[1], right - right.mean())
    return float(misses @ misses / len(right) ** 2 * len(misses) / max(len(misses) - 1, 1))


def worth(right: Array, groups: Array | None, *, for_new_group: bool = False) -> float:
    """How many independent seeds would fix the rate as well: its mean or, `for_new_group`, the next group's."""
    if groups is None or len(names := np.unique(groups)) < 2 or right.all() or not right.any():
        return float(len(right))
    members = np.searchsorted(names, groups)
    sizes, rate = np.bincount(members), right.mean()
    misses, binomial = np.bincount(members, right) - rate * sizes, rate * (1 - rate)
    variance = cluster_variance(right, groups)
    if for_new_group:
        variance += max((misses**2 / sizes).sum() - binomial * (len(names) - 1), 0) / (
            len(right) - sizes @ sizes / len(right)
        )
    # Few groups tell little of how groups differ (Korn and Graubard 1998).
    doubt = (stdtrit(len(names) - 1, 0.975) / ndtri(0.975)) ** 2
    return float(np.clip(binomial / max(variance * doubt, 1e-12), min(_LEAST_WORTH, len(right)), len(right)))


def rate(right: Array, groups: Array | None) -> tuple[float, float, float]:
    """With its 95% interval."""
    seeds = worth(right, groups)
    return float(right.mean()), *interval(right.mean() * seeds, seeds)


def class_rates(truth: Array, called: Array, groups: Array | None) -> list[dict[str, Any]]:
    """Each class against all the others."""
    rows = []
    for name in np.unique(truth):
        row: dict[str, Any] = {"class": str(name), "seeds": int((truth == name).sum())}
        for title, among in {"sensitivity": truth == name, "specificity": truth != name}.items():
            right = (called[among] == name) == (title == "sensitivity")
            figures = rate(right, None if groups is None else groups[among]) if among.any() else [None] * 3
            row |= dict(zip((title, f"{title}_low", f"{title}_high"), figures, strict=True))
        rows.append(row)
    return rows


def class_worths(truth: Array, called: Array, groups: Array) -> dict[str, float]:
    """For a model's card: what each class's held-out seeds say of a new group."""
    return {
        str(name): round(worth(called[truth == name] == name, groups[truth == name], for_new_group=True), 1)
        for name in np.unique(truth)
    }
