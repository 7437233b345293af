"""Colour factors under single lights, and height."""

import numpy as np

from seedscope.core.arrays import Array
from seedscope.vision.faces import Faces
from seedscope.vision.pyramid import Pyramid

_RAISED = 0.3
"""Of a seed's greatest height. Lower pixels lie in its own shadow, and dividing by their height would magnify noise."""


def channel_features(faces: Faces, channels: dict[str, Array], heights_mm: Array | None) -> dict[str, Array]:
    """Each channel's median over the seed, of each pixel divided by its height where that is known."""
    within = faces.masks > 0
    features, heights = {}, np.ones(within.shape, np.float32)
    if heights_mm is not None:
        heights = np.maximum(faces.cut(Pyramid(heights_mm)), 1e-3) * within
        features["mean_height_mm"] = heights.sum(axis=(1, 2)) / np.maximum(within.sum(axis=(1, 2)), 1)
        within = heights >= _RAISED * heights.max(axis=(1, 2), keepdims=True)
        features["height_mm"] = _medians(heights, within)
    for name, levels in channels.items():
        features[f"factor_{name}"] = _medians(faces.cut(Pyramid(levels)) / np.maximum(heights, 1e-3), within)
    return features


def _medians(values: Array, within: Array) -> Array:
    ordered = np.sort(np.where(within, values, np.inf).reshape(len(values), values.shape[1] ** 2), axis=1)
    return np.asarray(ordered[np.arange(len(values)), within.sum(axis=(1, 2)) // 2])
