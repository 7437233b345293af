"""Telling a seed unlike any class."""

from typing import Self

import numpy as np
from sklearn.base import BaseEstimator

from seedscope.core.arrays import Array
from seedscope.lots.purity import fit_seeds
from seedscope.lots.simca import Options
from seedscope.model.classifier import unlike_any

_MARGIN = 1.15
"""A class's limit is this many times the distance of all but one in a hundred of its held-out members."""


class Strangers(BaseEstimator):
    """A DD-SIMCA model of each class, with a limit that few members pass."""

    def __init__(self, names: list[str]) -> None:
        self.names = names

    def fit(self, rows: Array, classes: Array) -> Self:
        self.models_ = [
            fit_seeds(rows[classes == kind], self.names, Options(held_out=True)) for kind in np.unique(classes)
        ]
        self.limits_ = [_MARGIN * np.quantile(model.training @ model.freedom, 0.99) for model in self.models_]
        return self

    def predict(self, rows: Array) -> Array:
        ratios = [model.total(rows) / limit for model, limit in zip(self.models_, self.limits_, strict=True)]
        return unlike_any(np.min(ratios, axis=0))
