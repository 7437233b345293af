"""DD-SIMCA as a scikit-learn estimator."""

from typing import Self

import numpy as np
from sklearn.base import BaseEstimator, OutlierMixin
from sklearn.utils.validation import validate_data

from seedscope.core.arrays import Array
from seedscope.lots.simca import Options, fit_simca


class DDSimca(OutlierMixin, BaseEstimator):
    """Fit it to the members of one class. As novelty detectors do, it predicts 1 for those and else -1."""

    def __init__(
        self,
        components: int | None = None,
        alpha: float = 0.05,
        gamma: float = 0.01,
        robust: bool = False,
        remove_outliers: bool = False,
        held_out: bool = False,
    ) -> None:
        self.components, self.alpha, self.gamma, self.robust = components, alpha, gamma, robust
        self.remove_outliers, self.held_out = remove_outliers, held_out

    def fit(self, X: Array, y: Array | None = None) -> Self:
        self.model_ = fit_simca(validate_data(self, X, dtype=float), Options(**self.get_params()))
        return self

    def decision_function(self, X: Array) -> Array:
        return self.model_.limit - self.model_.total(validate_data(self, X, dtype=float, reset=False))

    def predict(self, X: Array) -> Array:
        return np.where(self.decision_function(X) >= 0, 1, -1)
