"""The tray's own colour at every point, and what stands out from it."""

from dataclasses import dataclass

import cv2
import numpy as np

from seedscope.core.arrays import Array, Image, Points
from seedscope.vision.light import difference

_SAMPLES = 3000
_ROUNDS = 5
_NEAR_PX = 25
_GRID = 32
_FAINTEST = 0.25
"""Of the seeds' contrast: what stands out less is a stain or a shadow's edge."""
_STANDS_OUT = (10, 40)
"""Limits on that, in grey levels."""
_LIT = 40
"""A tray darker than this says too little about the light that falls on it."""
_STRONGEST_GAIN = 1.8
_SHADOW_TINT = 0.2


@dataclass(frozen=True)
class Ground:
    """A smooth surface through the tray's colours. Places are shares of the picture's width and height."""

    weights: Array
    noise: float
    colour: Array
    """Around the seeds, as it would be under the light in the middle of the picture."""

    @classmethod
    def fit(cls, picture: Image, covered: Array) -> "Ground":
        """Start from what lies around the `covered` pixels, and spread to whatever continues it."""
        step = max(1, round(np.sqrt(covered.size / _SAMPLES) / 2))
        near = cv2.dilate(covered, np.ones((_NEAR_PX, _NEAR_PX), np.uint8))[::step, ::step]
        y, x = np.nonzero(covered[::step, ::step] == 0 if not covered[::step, ::step].all() else near)
        y, x = (axis[:: len(axis) // _SAMPLES + 1] for axis in (y, x))
        near = near[y, x] > 0 if near[y, x].sum() > 20 else np.ones(len(y), bool)
        terms = _terms(np.column_stack([x, y]) * step / covered.shape[::-1])
        colours = picture[y * step, x * step].astype(float)
        weights = np.zeros((terms.shape[1], 3))
        weights[0] = np.median(colours[near], axis=0)
        ridge = np.diag(np.append(1e-9, np.full(terms.shape[1] - 1, 0.05)))
        for _ in range(_ROUNDS):
            misses = np.abs(colours - terms @ weights).max(axis=1)
            noise = float(np.median(misses[near]))
            trusted = terms * (misses < 3 * noise + 3)[:, None]
            weights = np.linalg.solve(trusted.T @ terms + ridge, trusted.T @ colours)
        lit = terms[near] @ weights
        return cls(weights, noise, np.median(lit * _gains(weights[0], lit)[:, None], axis=0))

    def gains(self, places: Points) -> Array:
        """The factors that give each place the light that falls on the middle, which undoes vignetting."""
        return _gains(self.weights[0], _terms(places) @ self.weights)

    def foreground(self, picture: Image, seeds: Array) -> tuple[Array, Array]:
        """Masks of what stands out: by the measure of the `seeds` mask, and how far each pixel does."""
        places = (np.argwhere(np.ones((_GRID, _GRID)))[:, ::-1] + 0.5) / _GRID
        field = np.clip(_terms(places) @ self.weights, 0, 255).round().astype(np.uint8).reshape(_GRID, _GRID, 3)
        change = difference(picture, cv2.resize(field, picture.shape[1::-1]))
        least = max(np.clip(cv2.mean(change, seeds)[0] * _FAINTEST, *_STANDS_OUT), 4 * self.noise)
        return (change > least).view(np.uint8), change

    def in_shadow(self, colour: Array, place: Array) -> bool:
        """Whether a colour is the tray's own, only darker."""
        lit = np.maximum(_terms(place[None])[0] @ self.weights, 1)
        return bool(
            colour.sum() < lit.sum() and np.abs(colour / (colour.sum() + 1) - lit / lit.sum()).sum() < _SHADOW_TINT
        )


def _terms(places: Points) -> Array:
    x, y = (2 * places - 1).T
    return np.column_stack(
        [np.ones(len(x)), x, y, x * x, x * y, y * y, x**3, x * x * y, x * y * y, y**3, (x * x + y * y) ** 2]
    )


def _gains(middle: Array, colours: Array) -> Array:
    if middle.max() < _LIT:
        return np.ones(len(colours))
    return np.asarray(np.clip(middle.sum() / np.maximum(colours.sum(axis=1), 1), 1 / _STRONGEST_GAIN, _STRONGEST_GAIN))
