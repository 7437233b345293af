"""Linear discriminant analysis that answers with distances, for grading whole samples."""

from typing import Self

import numpy as np
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin

from seedscope.core.arrays import Array

_RIDGE = 0.02
"""Of each variance: few samples leave some direction with no spread at all."""


class SampleDiscriminant(ClassifierMixin, BaseEstimator):
    """LDA with equal priors on the `columns` given, or on all."""

    def __init__(self, columns: list[int] | None = None) -> None:
        self.columns = columns

    def fit(self, rows: Array, classes: Array) -> Self:
        self.classes_, kinds = np.unique(classes, return_inverse=True)
        self.means_ = np.array([rows[kinds == kind].mean(axis=0) for kind in range(len(self.classes_))])
        columns = self.columns or list(range(rows.shape[1]))
        within = (rows - self.means_[kinds])[:, columns]
        covariance = within.T @ within / max(len(rows) - len(self.classes_), 1)
        covariance += np.diag(np.diag(covariance) * _RIDGE + 1e-6)
        self.whitening_ = np.zeros((rows.shape[1], len(columns)))
        self.whitening_[columns] = np.linalg.cholesky(np.linalg.inv(covariance))
        return self

    def distances(self, rows: Array) -> Array:
        """The Mahalanobis distance from each row to each class."""
        return np.asarray(np.linalg.norm((rows[:, None] - self.means_) @ self.whitening_, axis=2))

    def predict_proba(self, rows: Array) -> Array:
        return np.asarray(softmax(-(self.distances(rows) ** 2) / 2, axis=1))

    def predict(self, rows: Array) -> Array:
        return np.asarray(self.classes_[self.distances(rows).argmin(axis=1)])
