"""Size and shape, from outlines in any unit of length."""

import numpy as np

from seedscope.core.arrays import Array, Outlines
from seedscope.core.geometry import equivalent_diameter
from seedscope.vision.edges import areas, centroids, xy
from seedscope.vision.faces import long_axes

SIZES = {"area": "mm2", "length": "mm", "width": "mm", "diameter": "mm", "perimeter": "mm"}
"""The features that depend on the scale, with their units once it is known."""

_TURNS = np.linspace(0, np.pi, 24, endpoint=False)
_CALIPERS = np.array([np.cos(_TURNS), np.sin(_TURNS)], np.float32)


def shape_features(outlines: Outlines) -> dict[str, Array]:
    """Length and width are the largest and smallest caliper spans; the diameter is that of a disc of equal area."""
    outlines = np.where(areas(outlines)[:, None] < 0, outlines[:, ::-1], outlines)
    level = (outlines - centroids(outlines)[:, None]) / long_axes(outlines)[:, None]
    area = np.maximum(areas(level), 1e-9)
    perimeter = np.abs(level - np.roll(level, 1, axis=1)).sum(axis=1)
    reach = _CALIPERS.T @ xy(level).astype(np.float32).swapaxes(1, 2)
    corners = np.concatenate([reach.argmax(axis=2), reach.argmin(axis=2)], axis=1)
    hull = np.take_along_axis(level, corners, axis=1)
    spans = ((hull[:, : len(_TURNS)] - hull[:, len(_TURNS) :]) * np.exp(-1j * _TURNS)).real + 1e-9
    length, width, diameter = spans.max(axis=1), spans.min(axis=1), equivalent_diameter(area)
    along, across = spans[:, 0], spans[:, len(_TURNS) // 2]
    # Squeezed to be as wide as it is long, an ellipse is a circle; what is left is the seed's own form.
    squeezed = 2 * (level.real / along[:, None] + 1j * level.imag / across[:, None])
    radii = np.abs(squeezed)
    bearings = squeezed / (radii + 1e-9)
    threefold = (radii * bearings**3).mean(axis=1) - radii.mean(axis=1) * (bearings**3).mean(axis=1)
    return {
        "area": area,
        "length": length,
        "width": width,
        "diameter": diameter,
        "perimeter": perimeter,
        "aspect_ratio": length / width,
        "circularity": 4 * area / (diameter * perimeter),
        "solidity": np.minimum(area / np.maximum(areas(hull), 1e-9), 1),
        "extent": area / (along * across),
        "taper": np.abs(threefold.real),
        "bend": np.abs(threefold.imag),
        "unevenness": radii.std(axis=1),
        "roughness": np.abs(np.diff(radii, 2, axis=1, append=radii[:, :2])).mean(axis=1),
    }
