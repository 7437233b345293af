"""Classical features of a seed with its sprouts: 25 object traits and six colour histograms.

They are measured on the seed's patch, so lengths are in seed lengths and areas in squares of that.
"""

import cv2
import numpy as np

from seedscope.core.arrays import Array, Patches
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
    "shade_mean": "coat contrasts",
    "shade_median": "coat contrasts",
    "shade_sd": "coat contrasts",
    "shade_darkest": "coat contrasts",
    "shade_palest": "coat contrasts",
    "red_green_sd": "coat contrasts",
    "yellow_blue_sd": "coat contrasts",
    "other_colour_share": "ratio",
    "pale_area": "seed length squared",
}
"""Each trait's unit. A coat contrast is the CIELAB distance between the seed and the ground."""

_CHANNELS = ("red", "green", "blue", "hue", "saturation", "brightness")
FEATURE_NAMES = [*TRAITS, *(f"{channel}_{level}" for channel in _CHANNELS for level in range(256))]
"""The traits, then the share of the object's pixels at each level of each channel."""

_SEED_PX = PATCH_PX / PATCH_SPAN
_MIDDLE = np.full(2, (PATCH_PX - 1) / 2)
_CORE = np.s_[PATCH_PX * 7 // 16 : PATCH_PX * 9 // 16, PATCH_PX * 3 // 8 : PATCH_PX * 5 // 8]
_NOISE_MULTIPLE = 3.5
_FAINTEST_SPROUT = 0.2
"""Of the coat's own contrast: a white root on white paper shows about this much."""
_OTHER_COLOUR = 0.6
"""Of the coat's contrast: a pixel this far from the coat's colour is something else."""


def describe(patches: Patches) -> Array:
    """One row of `FEATURE_NAMES` for each patch."""
    rows = np.empty((len(patches), len(FEATURE_NAMES)), np.float32)
    for row, patch in zip(rows, patches, strict=True):
        lab = cv2.cvtColor(cv2.GaussianBlur(patch, (0, 0), 0.8), cv2.COLOR_BGR2LAB).astype(np.float32)
        border = np.concatenate([lab[0], lab[-1], lab[:, 0], lab[:, -1]])
        ground, coat = np.median(border, axis=0), np.median(lab[_CORE], axis=(0, 1))
        contrast = max(float(np.linalg.norm(coat - ground)), 1)
        outline = _outline(lab - ground, contrast, noise=float(np.median(np.linalg.norm(border - ground, axis=1))))
        mask = cv2.fillPoly(np.zeros(patch.shape[:2], np.uint8), [outline], 1).astype(bool)
        colours = np.hstack([patch[mask][:, ::-1], cv2.cvtColor(patch, cv2.COLOR_BGR2HSV_FULL)[mask]])
        row[: len(TRAITS)] = [*_shape(outline, mask, lab[..., 0]), *_shade((lab[mask] - coat) / contrast)]
        row[len(TRAITS) :] = np.bincount((colours + 256 * np.arange(6)).ravel(), minlength=6 * 256) / len(colours)
    return rows


def _outline(change: Array, contrast: float, *, noise: float) -> Array:
    """The object at the middle of a patch, from each pixel's CIELAB difference to the ground."""
    # Merely darker is a shadow unless it is as plain as the coat; paler or of another hue is a sprout.
    sprout = np.linalg.norm(np.maximum(change, [0, -np.inf, -np.inf]), axis=2)
    mask = sprout > np.clip(noise * _NOISE_MULTIPLE, contrast * _FAINTEST_SPROUT, contrast * _OTHER_COLOUR)
    mask = (mask | (np.linalg.norm(change, axis=2) > contrast * _OTHER_COLOUR)).astype(np.uint8)
    mask[_CORE] = 1
    outlines, _ = cv2.findContours(
        cv2.morphologyEx(mask, cv2.MORPH_CLOSE, None), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE
    )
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


def _shade(change: Array) -> list[float]:
    """From each pixel's CIELAB difference to the coat, so that a dark lot and a pale one can be compared."""
    light, distance = change[:, 0], np.linalg.norm(change, axis=1)
    other = distance > _OTHER_COLOUR
    shades = [light.mean(), np.median(light), light.std(), *np.percentile(light, [2, 98])]
    return [*shades, change[:, 1].std(), change[:, 2].std(), other.mean(), (other & (light > 0)).sum() / _SEED_PX**2]
