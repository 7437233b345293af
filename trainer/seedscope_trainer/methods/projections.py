"""The successive projections algorithm (SPA) for choosing bands, and Kennard-Stone for choosing seeds."""

from typing import Self

import numpy as np
from scipy.spatial.distance import cdist
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import validate_data

from seedscope.core.arrays import Array

_STARTS = 48
_AS_GOOD = 1.02
"""Fewer bands are preferred while their error is within this factor of the least."""
_SPENT = 1e-10


class SPA(TransformerMixin, BaseEstimator):
    """From each starting band, add the band least like those so far. Keep the chain that best predicts the classes.

    The error is the leave-one-out RMSE of a linear fit to the classes. It keeps `count`, or `least` to `most`.
    """

    def __init__(self, count: int | None = None, least: int = 1, most: int = 20) -> None:
        self.count, self.least, self.most = count, least, most

    def fit(self, X: Array, y: Array) -> Self:
        rows, y = validate_data(self, X, y, dtype=float, ensure_min_samples=4)
        rows, targets = rows - rows.mean(axis=0), (y[:, None] == np.unique(y)).astype(float)
        length = max(min(self.count or self.most, rows.shape[1], len(rows) - 3), 1)
        gram, starts = rows.T @ rows, np.unique(np.linspace(0, rows.shape[1] - 1, _STARTS).round().astype(int))
        chains = [_chain(gram, start, length) for start in starts]
        errors = np.full((len(chains), length), np.inf)
        for error, chain in zip(errors, chains, strict=True):
            error[: len(chain)] = _errors(rows[:, chain], targets - targets.mean(axis=0)) if chain else np.inf
        self.rmse_ = errors.min(axis=0)
        if not np.isfinite(self.rmse_).any():
            raise ValueError("No band varies between the seeds. Check the data.")
        good = np.flatnonzero(np.isfinite(self.rmse_) if self.count else self.rmse_ <= _AS_GOOD * self.rmse_.min())
        last = good[-1] if self.count else max(good[0], min(self.least, np.isfinite(self.rmse_).sum()) - 1)
        self.bands_ = np.sort(chains[errors[:, last].argmin()][: last + 1])
        return self

    def transform(self, X: Array) -> Array:
        return np.asarray(validate_data(self, X, dtype=float, reset=False)[:, self.bands_])


def _chain(gram: Array, start: int, length: int) -> list[int]:
    """Projecting bands off each other is a pivoted Cholesky factorisation of their products."""
    left, factors, chain, band = gram.diagonal().copy(), np.zeros((length, len(gram))), list[int](), int(start)
    while len(chain) < length and left[band] > _SPENT * gram.diagonal().max():
        factors[len(chain)] = (gram[band] - factors[:, band] @ factors) / np.sqrt(left[band])
        left -= factors[len(chain)] ** 2
        chain.append(band)
        band = int(left.argmax())
    return chain


def _errors(bands: Array, targets: Array) -> Array:
    """With the first band, the first two, and so on."""
    axes = np.linalg.qr(bands)[0]
    slopes, leverages = axes.T @ targets, np.cumsum(axes**2, axis=1) + 1 / len(axes)
    # Each axis changes a seed's squared residual by an amount that needs no residuals per class.
    overlaps = axes @ np.tril(slopes @ slopes.T, -1).T
    changes = axes * (axes * (slopes**2).sum(axis=1) + 2 * overlaps - 2 * targets @ slopes.T)
    squares = np.maximum((targets**2).sum(axis=1, keepdims=True) + np.cumsum(changes, axis=1), 0)
    return np.asarray(np.sqrt((squares / np.maximum(1 - leverages, 1e-6) ** 2).mean(axis=0) / targets.shape[1]))


class KennardStone:
    """A scikit-learn splitter with one split: of each class, the seeds that span it best train, and the rest test."""

    def __init__(self, test_size: float = 0.2) -> None:
        self.test_size = test_size

    def get_n_splits(self, X: object = None, y: object = None, groups: object = None) -> int:
        return 1

    def split(self, X: Array, y: Array | None = None, groups: object = None) -> list[tuple[Array, Array]]:
        rows, classes = np.asarray(X, float), np.zeros(len(X)) if y is None else np.asarray(y)
        train = np.zeros(len(rows), bool)
        for members in (np.flatnonzero(classes == kind) for kind in np.unique(classes)):
            train[members[_spanning(rows[members], round(len(members) * (1 - self.test_size)))]] = True
        return [(np.flatnonzero(train), np.flatnonzero(~train))]


def _spanning(rows: Array, count: int) -> list[int]:
    """The two farthest apart, and then always the one farthest from all chosen."""
    reaches = np.concatenate([cdist(part, rows).max(axis=1) for part in np.array_split(rows, len(rows) // 1000 + 1)])
    chosen, gaps = [int(reaches.argmax())], np.full(len(rows), np.inf)
    while len(chosen) < count:
        gaps = np.minimum(gaps, cdist(rows[chosen[-1:]], rows)[0])
        gaps[chosen[-1]] = -1
        chosen.append(int(gaps.argmax()))
    return chosen
