"""Statistics of every seed's pixels at once, through one histogram per seed."""

import cv2
import numpy as np

from seedscope.core.arrays import Array

MOST_SEEDS = 256
"""So that a seed's number fits in a byte, like the levels that it is counted against."""
_LEVELS = np.arange(256, dtype=np.float32)


class Tally:
    """Counts 8-bit planes that hold the faces of some seeds, one below another, within their masks."""

    def __init__(self, masks: Array) -> None:
        self._seeds = len(masks)
        self._owners = np.repeat(np.arange(len(masks), dtype=np.uint8), masks[0].size).reshape(-1, masks.shape[2])
        self._mask = masks.reshape(self._owners.shape)

    def __call__(self, plane: Array) -> Array:
        """The share of each seed's pixels at each of the 256 levels."""
        counts = cv2.calcHist([self._owners, plane], [0, 1], self._mask, [self._seeds, 256], [0, self._seeds, 0, 256])
        counts = counts.reshape(self._seeds, 256)
        return np.asarray(counts / np.maximum(counts.sum(axis=1, keepdims=True), 1))


def mean_and_sd(shares: Array) -> tuple[Array, Array]:
    mean = shares @ _LEVELS
    return mean, np.sqrt(np.maximum(shares @ _LEVELS**2 - mean**2, 0))


def percentiles(shares: Array, *percents: float) -> Array:
    """One row for each percent, interpolated within the levels."""
    seeds = np.arange(len(shares))
    # Each seed's running total is raised above the one before, so that one search serves them all.
    totals = (np.cumsum(shares, axis=1) + 2.0 * seeds[:, None]).ravel()
    wanted = np.array(percents)[:, None] / 100 + 2 * seeds
    found = np.minimum(np.searchsorted(totals, wanted), seeds * 256 + 255)
    return np.asarray(found - seeds * 256 + 0.5 - (totals[found] - wanted) / np.maximum(shares.ravel()[found], 1e-9))
