"""Classical features of a seed with its sprouts: 25 object traits and six colour histograms.

They are measured on the seed's patch, so lengths are in seed lengths and areas in squares of that.
"""

from typing import Any

import cv2
import numpy as np

from seedscope.core.arrays import Array, Image, Patches
from seedscope.vision.patches import PATCH_PX, PATCH_SPAN

TRAITS = {
    "area": "seed length squared",
    "perimeter": "seed lengths",
    "box_length": "seed lengths",
    "box_width": "seed lengths",
    "major_axis": "seed lengths",
    "minor_axis": "seed lengths",
    "feret": "seed lengths",
    "reach": "seed lengths",
    "centroid_offset": "seed lengths",
    "mass_offset": "seed lengths",
    "deepest_notch": "seed lengths",
    "circularity": "ratio",
    "aspect_ratio": "ratio",
    "roundness": "ratio",
    "solidity": "ratio",
    "extent": "ratio",
    "grey_mean": "0 to 255",
    "grey_sd": "0 to 255",
    "grey_median": "0 to 255",
    "grey_mode": "0 to 255",
    "grey_min": "0 to 255",
    "grey_max": "0 to 255",
    "grey_skewness": "ratio",
    "grey_kurtosis": "ratio",
    "integrated_density": "grey times seed length squared",
}
"""Each trait's unit."""

_CHANNELS = ("red", "green", "blue", "hue", "saturation", "brightness")
FEATURE_NAMES = [*TRAITS, *(f"{channel}_{level}" for channel in _CHANNELS for level in range(256))]
"""The traits, then the share of the object's pixels at each level of each channel."""

_SEED_PX = PATCH_PX / PATCH_SPAN
_MIDDLE = np.full(2, (PATCH_PX - 1) / 2)
_SPROUT_CONTRAST = 0.6
"""Sprouts are paler than coats, so the object is cut at this share of Otsu's level."""


def describe(patches: Patches) -> Array:
    """One row of `FEATURE_NAMES` for each patch."""
    rows = np.empty((len(patches), len(FEATURE_NAMES)), np.float32)
    for row, patch in zip(rows, patches, strict=True):
        outline = _outline(patch)
        mask = cv2.fillPoly(np.zeros(patch.shape[:2], np.uint8), [outline], 1).astype(bool)
        grey = cv2.cvtColor(patch, cv2.COLOR_BGR2GRAY)
        colours = np.hstack([patch[mask][:, ::-1], cv2.cvtColor(patch, cv2.COLOR_BGR2HSV_FULL)[mask]])
        histograms = np.bincount((colours + 256 * np.arange(6)).ravel(), minlength=6 * 256) / len(colours)
        row[: len(TRAITS)] = [*_shape(outline, mask, grey), *_shade(grey[mask])]
        row[len(TRAITS) :] = histograms
    return rows


def _outline(patch: Image) -> Array:
    """The object at the middle of the patch, thresholded by its colour's distance from the border's."""
    border = np.concatenate([patch[0], patch[-1], patch[:, 0], patch[:, -1]])
    distance = cv2.convertScaleAbs(np.linalg.norm(patch - np.median(border, axis=0), axis=2))
    level, _ = cv2.threshold(distance, 0, 1, cv2.THRESH_OTSU)
    mask = (distance > level * _SPROUT_CONTRAST).astype(np.uint8)
    cv2.circle(mask, (PATCH_PX // 2,) * 2, 3, 1, cv2.FILLED)
    outlines, _ = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
    return np.asarray(max(outlines, key=lambda outline: cv2.pointPolygonTest(outline, _MIDDLE.tolist(), True)))


def _shape(outline: Array, mask: Array, grey: Array) -> list[float]:
    points = np.argwhere(mask)[:, ::-1]
    area, perimeter, hull = len(points), cv2.arcLength(outline, True), cv2.convexHull(outline)
    width, length = sorted(cv2.minAreaRect(outline)[1])
    minor, major = 4 * np.sqrt(np.linalg.eigvalsh(np.cov(points.T)))
    filled_hull = cv2.fillConvexPoly(np.zeros((PATCH_PX + 2,) * 2, np.uint8), hull + 1, 1)
    depth = cv2.distanceTransform(filled_hull, cv2.DIST_L2, 3)[outline[:, 0, 1] + 1, outline[:, 0, 0] + 1]
    lengths = [
        perimeter,
        length,
        width,
        major,
        minor,
        np.linalg.norm(hull - hull[:, 0], axis=2).max(),
        np.linalg.norm(hull[:, 0] - _MIDDLE, axis=1).max(),
        np.linalg.norm(points.mean(axis=0) - _MIDDLE),
        np.linalg.norm(np.average(points, axis=0, weights=grey[mask] + 1.0) - _MIDDLE),
        depth.max(),
    ]
    return [
        area / _SEED_PX**2,
        *(value / _SEED_PX for value in lengths),
        4 * np.pi * area / perimeter**2,
        major / minor,
        4 * area / (np.pi * major**2),
        area / filled_hull.sum(),
        area / ((length + 1) * (width + 1)),
    ]


def _shade(grey: Array) -> list[float]:
    mean, spread = grey.mean(), grey.std()
    scores = (grey - mean) / max(spread, 1)
    middles: list[Any] = [mean, spread, np.median(grey), np.bincount(grey).argmax()]
    tails = [grey.min(), grey.max(), np.mean(scores**3), np.mean(scores**4) - 3]
    return [float(value) for value in (*middles, *tails, grey.sum() / _SEED_PX**2)]
