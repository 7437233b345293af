"""Three ways of spoiling data, from a study of tomato seed viability, and what a classifier's response to them says."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.random import Generator
from scipy import stats

from seedscope.core.arrays import Array
from seedscope_trainer.datasets.dataset import Dataset
from seedscope_trainer.evaluation.validation import quick_fit, thinning
from seedscope_trainer.methods.candidates import Candidate

LABELS, NOISE, CUT = "wrong labels", "noise", "data cut"
BEFORE, TRAINING = "before splitting", "training folds only"
LEVELS_PCT = {
    LABELS: (0, 1, 2, 4, 6, 8, 10, 15, 20, 30, 40, 50),
    NOISE: (0, 0.5, 1, 2, 4, 6, 8, 10),
    CUT: (0, 5, 10, 20, 30, 40, 50, 60, 75, 90),
}
_SIGNIFICANT = 0.05
_NEGLIGIBLE = 0.5
"""In points of accuracy, for a fifth of the data."""


def _mislabelled(data: Dataset, share: float, rng: Generator) -> Dataset:
    """That share of each class goes to another, at random."""
    count, names = len(data.class_names), np.array(data.class_names, object)
    wrong = thinning(data.kinds, rng) < share
    return replace(data, classes=names[(data.kinds + wrong * rng.integers(1, count, len(data))) % count])


def _noisy(data: Dataset, share: float, rng: Generator) -> Dataset:
    return replace(data, rows=data.rows * rng.uniform(1 - share, 1 + share, data.rows.shape))


def _thinned(data: Dataset, share: float, rng: Generator) -> Dataset:
    return data[thinning(data.kinds, rng) >= share]


SPOILERS: dict[str, Callable[[Dataset, float, Generator], Dataset]] = {
    LABELS: _mislabelled,
    NOISE: _noisy,
    CUT: _thinned,
}


def accuracies(
    data: Dataset, folds: list[Array], candidates: list[Candidate], manipulation: str, level_pct: float, seed: int
) -> dict[str, list[float]]:
    """In per cent, for each candidate, with the data spoiled before splitting and in the training folds only.

    Both ways train on the same spoiled seeds. They differ in whether the test seeds are spoiled too.
    """
    data = replace(data, order=data.class_names, origin=np.arange(len(data)))
    spoiled = SPOILERS[manipulation](data, level_pct / 100, np.random.default_rng([seed, round(level_pct * 10)]))
    right: dict[str, list[Array]] = {BEFORE: [], TRAINING: []}
    for fold in folds:
        training = spoiled[~fold[spoiled.origin]]
        if len(set(training.kinds)) < 2 or len(training) < 8:
            return dict.fromkeys(right, [np.nan] * len(candidates))
        fits = [quick_fit(candidate, training) for candidate in candidates]
        for way, tested in {BEFORE: spoiled[fold[spoiled.origin]], TRAINING: data[fold]}.items():
            if len(tested):
                called = [fit.predict(one.select(tested.rows)) for fit, one in zip(fits, candidates, strict=True)]
                right[way].append(np.array(called) == tested.kinds)
    return {way: (100 * np.hstack(parts).mean(axis=1)).tolist() for way, parts in right.items()}


def trend(levels: Array, values: Array) -> dict[str, float | None]:
    """A straight line through accuracy against level, both in per cent."""
    if (known := np.isfinite(values)).sum() < 3:
        return dict.fromkeys(["slope", "intercept", "adjusted_r2", "p"])
    if not np.ptp(values[known]):
        return {"slope": 0.0, "intercept": float(values[known][0]), "adjusted_r2": None, "p": 1.0}
    line = stats.linregress(levels[known], values[known])
    adjusted = 1 - (1 - line.rvalue**2) * (known.sum() - 1) / (known.sum() - 2)
    return {
        "slope": float(line.slope),
        "intercept": float(line.intercept),
        "adjusted_r2": float(adjusted),
        "p": float(line.pvalue),
    }


def paired_test(one: Array, other: Array) -> dict[str, Any]:
    """Across the levels."""
    gaps = (one - other)[np.isfinite(one - other)]
    test = stats.ttest_1samp(gaps, 0) if len(gaps) > 1 and np.ptp(gaps) > 1e-9 else None
    figures = {"t": float(test.statistic), "p": float(test.pvalue)} if test else {"t": None, "p": None}
    return {"difference": float(gaps.mean()) if len(gaps) else None, "df": max(len(gaps) - 1, 0), **figures}


def verdict(curves: dict[str, Array], data: Dataset) -> dict[str, Any]:
    """From the curves of data spoiled before splitting, which are all that the study's argument covers."""
    labels, guess = trend(np.array(LEVELS_PCT[LABELS]), curves[LABELS]), np.bincount(data.kinds).max() / len(data)
    # Always calling the commonest class gives a falling curve too, so the clean figure must beat that as well.
    beats = stats.binomtest(round(curves[LABELS][0] / 100 * len(data)), len(data), guess, alternative="greater").pvalue
    learns = bool((labels["slope"] or 0) < 0 and (labels["p"] or 0) < _SIGNIFICANT and beats < _SIGNIFICANT)
    cuts = np.array(LEVELS_PCT[CUT])
    # One small cut is mostly luck, so the loss is read off a line through all cuts up to a half.
    line = trend(np.log(1 - cuts[cuts <= 50] / 100), curves[CUT][cuts <= 50])
    loss = -float(np.log(0.8)) * (line["slope"] or 0)
    helps = loss > _NEGLIGIBLE if learns else None
    words = (
        "Accuracy falls as labels go wrong, and beats guessing: it learns a real difference between the classes."
        if learns
        else "It does no better with right labels than guessing would: it fits noise, or finds nothing. Do not use it."
    )
    if learns:
        gain = "More data would probably help." if helps else "More data of this kind would add little."
        words += f" A fifth less data costs about {max(loss, 0):.1f} points. {gain}"
    return {"overfits": not learns, "more_data_helps": helps, "loss_per_fifth": loss, "verdict": words}
