"""Measuring the objects on a tray."""

from collections.abc import Collection, Iterable
from typing import TypeAlias

import cv2
import numpy as np

from seedscope.core.arrays import Array, Patches
from seedscope.core.parallel import ordered_map
from seedscope.features.channels import channel_features
from seedscope.features.histograms import MOST_SEEDS
from seedscope.features.shape import SIZES, shape_features
from seedscope.features.surface import PATTERN, Surfaces
from seedscope.vision.alignment import carry
from seedscope.vision.edges import centroids, xy
from seedscope.vision.faces import Faces
from seedscope.vision.pyramid import Pyramid
from seedscope.vision.tray import Tray

Measures: TypeAlias = dict[str, Array]
"""A value for each object, under each name."""

EVERYTHING = (PATTERN[0], "glcm_energy")

_BATCH_PIXELS = 120_000
"""Faces are filtered this many pixels at a time, which stay in the processor's cache."""


def measure(
    tray: Tray,
    *,
    to_mm: Array | None,
    face_px: int,
    wanted: Collection[str] = (),
    channels: dict[str, Array] | None = None,
    heights_mm: Array | None = None,
    crops: list[Pyramid] | None = None,
) -> Measures:
    """Position, size, shape and colour, and whatever costlier features are `wanted`.

    `channels` are the pictures under single lights, where the tray's photo was only put together from them.
    `crops` are the photos of its objects, where each has its own.
    """
    centres = centroids(tray.outlines)
    shape = shape_features(tray.outlines)
    measures = {"x_px": centres.real, "y_px": centres.imag, **{f"{name}_px": shape[name] for name in SIZES}}
    if to_mm is not None:
        outlines = (carry(to_mm, xy(tray.outlines.ravel())) @ [1, 1j]).reshape(tray.outlines.shape)
        shape = shape_features(outlines)
        measures |= {f"{name}_{unit}": shape[name] for name, unit in SIZES.items()}
    measures |= {name: values for name, values in shape.items() if name not in SIZES}
    if not len(centres):
        return measures
    faces = Faces.of(tray.outlines, side_px=face_px)
    if not channels:
        pictures = faces.cut(crops or tray.photo)
        if tray.correction is not None or (tray.gains != 1).any():
            correction = np.eye(3, 4) if tray.correction is None else tray.correction
            matrices = correction * np.where([1, 1, 1, 0], tray.gains[:, None, None], 1)
            for picture, matrix in zip(pictures, matrices, strict=True):
                cv2.transform(picture, matrix, picture)
        step = min(_BATCH_PIXELS // face_px**2, MOST_SEEDS)
        parts = [slice(start, start + step) for start in range(0, len(pictures), step)]
        measures |= join(ordered_map(lambda part: _surface_features(pictures[part], faces.masks[part], wanted), parts))
    if channels or heights_mm is not None or "factor_red" in wanted:
        colours = channels or dict(zip(("blue", "green", "red"), cv2.split(tray.photo[0]), strict=True))
        found = channel_features(faces, colours, heights_mm)
        measures |= {name: values * (tray.gains if "factor" in name else 1) for name, values in found.items()}
    if heights_mm is not None and to_mm is not None:
        measures["volume_mm3"] = measures["mean_height_mm"] * measures["area_mm2"]
        measures["plumpness"] = measures["height_mm"] / measures["diameter_mm"]
    return measures


def join(parts: Iterable[Measures]) -> Measures:
    """One after another, under the names that all have."""
    parts = list(parts)
    if len(parts) < 2:
        return parts[0] if parts else {}
    shared = set(parts[0]).intersection(*parts)
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0] if name in shared}


def _surface_features(pictures: Patches, masks: Array, wanted: Collection[str]) -> Measures:
    surfaces = Surfaces(pictures, masks)
    features = surfaces.colour()
    if "glcm_energy" in wanted:
        features |= surfaces.grey()
    if PATTERN[0] in wanted:
        features["pattern"] = surfaces.pattern()
    return features
