"""Preprocessing of spectra. Each step transforms a seed without knowing its class."""

from typing import Self

import numpy as np
from scipy.signal import savgol_coeffs
from scipy.sparse import csr_array
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import validate_data

from seedscope.core.arrays import Array
from seedscope.features.bands import bin_windows

TINY = 1e-30
"""Added to a sum of squares, so that a flat spectrum gives zeros and no error."""


class _Step(TransformerMixin, BaseEstimator):
    def fit(self, X: Array, y: Array | None = None) -> Self:
        self._learn(validate_data(self, X, dtype=float))
        return self

    def transform(self, X: Array) -> Array:
        return self._apply(validate_data(self, X, dtype=float, reset=False))

    def _learn(self, rows: Array) -> None:
        pass

    def _apply(self, rows: Array) -> Array:
        raise NotImplementedError


class SNV(_Step):
    """The standard normal variate: each spectrum gets a mean of 0 and a standard deviation of 1."""

    def _apply(self, rows: Array) -> Array:
        centred = _centred(rows)
        return np.asarray(centred / np.sqrt((centred**2).sum(axis=1, keepdims=True) / (rows.shape[1] - 1) + TINY))


class MSC(_Step):
    """Multiplicative scatter correction: undoes each spectrum's offset and slope against the training mean."""

    def _learn(self, rows: Array) -> None:
        self.level_, shape = rows.mean(), rows.mean(axis=0) - rows.mean()
        self.slope_ = shape[:, None] / (shape @ shape + TINY)

    def _apply(self, rows: Array) -> Array:
        return np.asarray(_centred(rows) / (_centred(rows) @ self.slope_ + TINY) + self.level_)


class Procrustes(_Step):
    """Shifts, scales and turns each spectrum, as a curve in the plane, onto the mean of all the training spectra.

    Aligning to the mean of a seed's own class would write that class into its spectrum.
    """

    def _learn(self, rows: Array) -> None:
        self.level_, self.shape_ = rows.mean(), rows.mean(axis=0) - rows.mean()
        # The band axis gets the spread of the spectrum, so that a turn means the same in any unit.
        axis = np.linspace(-1, 1, rows.shape[1])
        self.axis_ = axis * np.sqrt((self.shape_ @ self.shape_ + TINY) / (axis @ axis))

    def _apply(self, rows: Array) -> Array:
        curves, target = self.axis_ + 1j * _centred(rows), self.axis_ + 1j * self.shape_
        factors = curves.conj() @ target / (np.abs(curves) ** 2).sum(axis=1)
        return np.asarray((curves * factors[:, None]).imag + self.level_)


class Windowed(_Step):
    """Each new band is a weighted sum of a few old ones: `weights_` on `windows_`, both new bands x width."""

    windows_: Array
    weights_: Array

    def _apply(self, rows: Array) -> Array:
        count, width = self.windows_.shape
        parts = (self.weights_.ravel(), self.windows_.ravel(), np.arange(count + 1) * width)
        return np.ascontiguousarray((csr_array(parts, (count, rows.shape[1])) @ rows.T).T)


class SavitzkyGolay(Windowed):
    """A polynomial through each `window` of bands, or its derivative. At the ends the nearest whole window serves."""

    def __init__(self, window: int = 11, order: int = 2, derivative: int = 0) -> None:
        self.window, self.order, self.derivative = window, order, derivative

    def _learn(self, rows: Array) -> None:
        bands = np.arange(rows.shape[1])
        starts = np.clip(bands - self.window // 2, 0, len(bands) - self.window)
        if len(bands) < self.window:
            raise ValueError(f"A window of {self.window} needs as many bands, and there are {len(bands)}. Narrow it.")
        weights = [
            savgol_coeffs(self.window, self.order, self.derivative, pos=n, use="dot") for n in range(self.window)
        ]
        self.windows_, self.weights_ = starts[:, None] + np.arange(self.window), np.array(weights)[bands - starts]


class Binning(Windowed):
    """The mean of each `width` neighbouring bands."""

    def __init__(self, width: int = 2) -> None:
        self.width = width

    def _learn(self, rows: Array) -> None:
        self.windows_ = bin_windows(rows.shape[1], self.width)
        self.weights_ = np.full(self.windows_.shape, 1 / self.width)


class Leds(Windowed):
    """What a camera would see under each LED: a Gaussian mean of the bands, `width` of its peak wide at half height."""

    def __init__(self, wavelengths_nm: Array, peaks_nm: list[float], width: float = 0.04) -> None:
        self.wavelengths_nm, self.peaks_nm, self.width = wavelengths_nm, peaks_nm, width

    def _learn(self, rows: Array) -> None:
        peaks = np.array(self.peaks_nm)[:, None]
        weights = 0.5 ** ((2 * (self.wavelengths_nm - peaks) / (self.width * peaks)) ** 2)
        self.windows_ = np.tile(np.arange(rows.shape[1]), (len(peaks), 1))
        self.weights_ = weights / weights.sum(axis=1, keepdims=True)


def _centred(rows: Array) -> Array:
    return np.asarray(rows - rows.mean(axis=1, keepdims=True))
