"""Making a pipeline's probabilities as steep as held-out seeds bear out."""

import numpy as np
from scipy.optimize import minimize_scalar
from sklearn.base import clone
from sklearn.pipeline import Pipeline

from seedscope.core.arrays import Array
from seedscope.lots.folds import inner_folds
from seedscope_trainer.methods.discriminants import Scored

_MOST_ROWS = 1500


def fitted(pipeline: Pipeline, rows: Array, classes: Array, groups: Array | None) -> Pipeline:
    name, last = pipeline.steps[-1]
    return pipeline.fit(rows, classes, **({f"{name}__groups": groups} if isinstance(last, Scored) else {}))


def calibrated(pipeline: Pipeline, rows: Array, classes: Array, groups: Array | None = None) -> Pipeline:
    """Fit it. Every step is fitted again for each held-out part, and `groups`, such as scans, are held out whole."""
    classifier = fitted(pipeline, rows, classes, groups)[-1]
    few = np.random.default_rng(0).permutation(len(rows))[:_MOST_ROWS]
    rows, kinds = rows[few], np.searchsorted(classifier.classes_, classes[few])
    groups = None if groups is None else groups[few]
    folds = inner_folds(kinds, groups, count=3, fewest=2)
    if not isinstance(classifier, Scored) or not folds or len(set(kinds)) < len(classifier.classes_):
        return pipeline
    fits = [fitted(clone(pipeline), rows[~f], kinds[~f], None if groups is None else groups[~f]) for f in folds]
    scores = np.vstack([one[-1].scores(one[:-1].transform(rows[f])) for one, f in zip(fits, folds, strict=True)])
    truth = np.concatenate([kinds[fold] for fold in folds])
    # As in Platt's method, no seed is taken as certain, so classes that part cleanly give a finite slope.
    doubt, count = 1 / (len(truth) + 2), len(classifier.classes_)
    targets = (np.eye(count)[truth] * (1 - doubt) + doubt / count) / np.bincount(truth)[truth, None]

    def loss(log_steepness: float) -> float:
        return float(-(targets * np.log(classifier.chances(np.exp(log_steepness) * scores) + 1e-300)).sum())

    classifier.steepness = float(np.exp(minimize_scalar(loss, bounds=(-12, 3), options={"xatol": 0.01}).x))
    return pipeline
