"""LDA and SVM with probabilities, quick also with more features than seeds."""

import warnings
from itertools import combinations
from typing import Self

import numpy as np
from scipy.linalg import solve
from scipy.sparse import csr_array
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin, TransformerMixin
from sklearn.covariance import ledoit_wolf_shrinkage
from sklearn.svm import SVC
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from seedscope.core.arrays import Array

FARTHEST = 50.0
"""Log odds are cut off here, before they overflow."""

_KERNEL_ROWS = 3000
"""Up to this many, the whole kernel is one matrix product, which is far quicker than libsvm's own loop."""
_MOST_ITERATIONS = 30
"""Per row. A linear machine on classes that overlap would go on for minutes, and gain nothing."""

warnings.filterwarnings("ignore", "Solver terminated early")


class Scored(ClassifierMixin, BaseEstimator):
    """A classifier whose probabilities come from scores times a `steepness`, which `calibration.calibrated` sets."""

    steepness: float

    def fit(self, X: Array, y: Array, groups: Array | None = None) -> Self:
        """`groups` are each seed's lot, scan or photo."""
        rows, y = validate_data(self, X, y, dtype=float)
        check_classification_targets(y)
        self.classes_, kinds = np.unique(y, return_inverse=True)
        self._learn(rows, kinds, groups)
        return self

    def scores(self, X: Array) -> Array:
        check_is_fitted(self)
        return self._scores(validate_data(self, X, dtype=float, reset=False))

    def predict_proba(self, X: Array) -> Array:
        return self.chances(self.steepness * self.scores(X))

    def predict(self, X: Array) -> Array:
        likeliest = self.predict_proba(X).argmax(axis=1)
        return np.asarray(self.classes_[likeliest])

    def _learn(self, rows: Array, kinds: Array, groups: Array | None) -> None:
        raise NotImplementedError

    def _scores(self, rows: Array) -> Array:
        raise NotImplementedError

    def chances(self, scores: Array) -> Array:
        return np.asarray(softmax(scores, axis=1))


class LDA(Scored):
    """Every class weighs the same.

    `shrinkage` is the share of the covariance that is replaced by its mean variance; None is Ledoit and Wolf's.

    With next to none, it is Fisher's discriminant: the nearest class mean in the space of the discriminants.
    Given groups, the scatter between those of one class counts `between` times, so the model leans on what carries
    over from one to the next.
    """

    def __init__(self, shrinkage: float | None = None, between: float = 1, steepness: float = 1) -> None:
        self.shrinkage, self.between, self.steepness = shrinkage, between, steepness

    def _learn(self, rows: Array, kinds: Array, groups: Array | None) -> None:
        means = np.array([rows[kinds == kind].mean(axis=0) for kind in range(len(self.classes_))])
        within = (rows - means[kinds]) / np.sqrt(np.bincount(kinds)[kinds, None] * len(means))
        share = self.shrinkage
        if share is None:
            share = ledoit_wolf_shrinkage(rows - means[kinds], assume_centered=True)
        share = float(np.clip(share, 1e-10, 1 - 1e-10))
        ridge, apart = (
            share / (1 - share) * max((within**2).sum() / rows.shape[1], 1e-12),
            (means - means.mean(axis=0)).T,
        )
        if groups is not None and self.between > 1:
            within = np.vstack([within, np.sqrt(self.between - 1) * _group_means(within, kinds, groups)])
        if len(within) < rows.shape[1]:
            inner = solve(within @ within.T + ridge * np.eye(len(within)), within @ apart, assume_a="pos")
            weights = (apart - within.T @ inner) / ridge
        else:
            weights = solve(within.T @ within + ridge * np.eye(rows.shape[1]), apart, assume_a="pos")
        self.coef_ = weights.T / (1 - share)
        self.intercept_ = -(self.coef_ * (means + means.mean(axis=0))).sum(axis=1) / 2
        self.means_ = means

    def _scores(self, rows: Array) -> Array:
        return np.asarray(rows @ self.coef_.T + self.intercept_)


class Discriminants(TransformerMixin, BaseEstimator):
    """A seed's place along Fisher's discriminants, on which the scatter within classes is alike in all directions."""

    def __init__(self, shrinkage: float | None = None) -> None:
        self.shrinkage = shrinkage

    def fit(self, X: Array, y: Array) -> Self:
        model = LDA(self.shrinkage).fit(*validate_data(self, X, y, dtype=float))
        self.centre_ = model.means_.mean(axis=0)
        sizes, axes = np.linalg.eigh((model.means_ - self.centre_) @ model.coef_.T)
        kept = sizes >= 1e-9 * sizes[-1]
        self.scalings_ = model.coef_.T @ axes[:, kept] / np.sqrt(np.maximum(sizes[kept], 1e-300))
        return self

    def transform(self, X: Array) -> Array:
        return np.asarray((validate_data(self, X, dtype=float, reset=False) - self.centre_) @ self.scalings_)


class SVM(Scored):
    """A machine for each pair of classes, coupled into probabilities after Price et al. (1995).

    The RBF kernel's gamma is `reach` over the total variance of the features, and the linear kernel is divided by it.
    With a `balance` of 1 every class weighs the same, and with 0 every seed.
    """

    def __init__(
        self, kernel: str = "rbf", C: float = 8, reach: float = 0.4, balance: float = 1, steepness: float = 1
    ) -> None:
        self.kernel, self.C, self.reach, self.balance, self.steepness = kernel, C, reach, balance, steepness

    def _learn(self, rows: Array, kinds: Array, groups: Array | None) -> None:
        self.mean_ = rows.mean(axis=0)
        self.gamma_, rows = self.reach / max(rows.var(axis=0).sum(), 1e-12), rows - self.mean_
        shares = np.bincount(kinds) / len(kinds) * len(self.classes_)
        options = {
            "C": self.C,
            "class_weight": dict(enumerate(shares**-self.balance)),
            "max_iter": _MOST_ITERATIONS * len(rows) + 10_000,
        }
        if self.kernel not in ("rbf", "linear"):
            raise ValueError(f"There is no kernel {self.kernel!r}. Choose rbf or linear.")
        if len(rows) <= _KERNEL_ROWS:
            machine = SVC(kernel="precomputed", **options).fit(self._kernel(rows, rows), kinds)
        else:
            machine = SVC(kernel=self.kernel, gamma=1.0, **options).fit(rows * np.sqrt(self.gamma_), kinds)
        pairs, owners = list(combinations(range(len(self.classes_)), 2)), kinds[machine.support_]
        # libsvm keeps a vector's weight against each other class in one row; scikit-learn flips the sign for two.
        sign, weights = -1 if len(pairs) == 1 else 1, np.zeros((len(owners), len(pairs)))
        self.sides_ = np.zeros((2, len(pairs), len(self.classes_)))
        for pair, (one, other) in enumerate(pairs):
            weights[:, pair] = (owners == one) * machine.dual_coef_[other - 1] + (owners == other) * machine.dual_coef_[
                one
            ]
            self.sides_[0, pair, one] = self.sides_[1, pair, other] = 1
        self.vectors_, self.weights_, self.intercept_ = (
            rows[machine.support_],
            sign * weights,
            sign * machine.intercept_,
        )
        if self.kernel == "linear":
            self.vectors_, self.weights_ = self.weights_.T @ self.vectors_, np.eye(len(pairs))

    def _kernel(self, rows: Array, known: Array) -> Array:
        products = rows @ known.T
        products *= self.gamma_
        if self.kernel == "linear":
            return np.asarray(products)
        products *= 2
        products -= self.gamma_ * (rows**2).sum(axis=1, keepdims=True)
        products -= self.gamma_ * (known**2).sum(axis=1)
        return np.asarray(np.exp(products, out=products))

    def _scores(self, rows: Array) -> Array:
        parts = np.array_split(rows - self.mean_, len(rows) // 1000 + 1)
        return np.asarray(
            np.vstack([self._kernel(part, self.vectors_) @ self.weights_ for part in parts]) + self.intercept_
        )

    def chances(self, scores: Array) -> Array:
        odds = np.exp(np.clip(scores, -FARTHEST, FARTHEST))
        chances = 1 / (1 + (1 / odds) @ self.sides_[0] + odds @ self.sides_[1])
        return np.asarray(chances / chances.sum(axis=1, keepdims=True))


def _group_means(deviations: Array, kinds: Array, groups: Array) -> Array:
    """A row for each class in each group, whose products add up to the scatter between the groups."""
    cells = np.unique(np.unique(groups, return_inverse=True)[1] * (kinds.max() + 1) + kinds, return_inverse=True)[1]
    weights = 1 / np.sqrt(np.bincount(cells)[cells])
    return np.asarray(csr_array((weights, (cells, np.arange(len(cells))))) @ deviations)
