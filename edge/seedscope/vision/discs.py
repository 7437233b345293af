"""Telling a coin or a size marker from a round seed."""

import numpy as np

from seedscope.core.arrays import Array, Outlines
from seedscope.vision.edges import areas, centroids

_ROUND = 0.012
"""Four fifths of a made disc's edge lie within this share of its radius from an ellipse; a pea's do not."""
_TILT = 0.03
"""Half the difference between a disc's axes, as a share of its radius: it may be seen from 20 degrees aside."""
_LARGER = 1.3
_FAR_LARGER = 2.0
_OTHER_COLOUR = 40
"""In grey levels of any channel."""


def like_the_rest(colours: Array) -> Array:
    return np.asarray(np.abs(colours - np.median(colours, axis=0)).max(axis=1) <= _OTHER_COLOUR)


def find_discs(outlines: Outlines, colours: Array, *, stated: bool) -> Array:
    """Which objects are discs: round, and set apart from the seeds. Only a `stated` one may be as small as a seed."""
    offsets = outlines - centroids(outlines)[:, None]
    radii = np.abs(offsets)
    size, twice = radii.mean(axis=1), (offsets / (radii + 1e-9)) ** 2
    departures = radii / size[:, None] - 1
    oval = 2 * (departures * twice).mean(axis=1)
    misses = np.sort(np.abs(departures - (oval[:, None] * twice.conj()).real), axis=1)[:, outlines.shape[1] * 4 // 5]
    round_ = (areas(outlines) > 0) & (misses < _ROUND) & (np.abs(oval) < _TILT)
    ratio = size / np.median(size)
    unlike = ~like_the_rest(colours) | (ratio > _FAR_LARGER)
    if np.median(np.abs(oval)) > 2 * _TILT:
        unlike[:] = True
    large = round_ & unlike & (ratio > _LARGER)
    return np.asarray(round_ & unlike if stated and not large.any() else large)
