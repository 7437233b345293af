"""From a shot to its measured objects: the one path for inspecting, teaching and evaluating."""

from collections.abc import Collection
from dataclasses import dataclass

import cv2
import numpy as np

from seedscope.core.arrays import Array
from seedscope.core.errors import InputError, PhotoError
from seedscope.features.dry import Measures, measure
from seedscope.files.shots import Pictures
from seedscope.model.finder import shipped_mapper
from seedscope.vision.crops import outline_crop
from seedscope.vision.edges import areas, xy
from seedscope.vision.faces import face_px
from seedscope.vision.pyramid import Pyramid
from seedscope.vision.search import find_objects
from seedscope.vision.sheet import WIDTH_MM
from seedscope.vision.tray import Tray, find_crop, find_tray
from seedscope.workflows.settings import check_positive

_SAME_DISC = 1.05
_ALONE = 0.6
"""A crop's seed is this share of all that is in the picture."""
_A_TRAYFUL = 8


@dataclass(frozen=True, kw_only=True)
class Scale:
    """What the user knows of sizes. The printed sheet needs nothing."""

    mm_per_px: float | None = None
    reference_mm: float | None = None
    """The diameter of a disc or coin in each photo."""
    sheet_mm: float | None = None
    """The width of the scale sheet's frame as it came out of the printer."""
    height_mm: float | None = None
    """What one level of a height image stands for."""

    def __post_init__(self) -> None:
        check_positive(self, "mm_per_px", "reference_mm", "sheet_mm", "height_mm")
        if self.mm_per_px and self.reference_mm:
            raise InputError("--mm-per-px and --reference-mm both set the scale. Give one of them.")


@dataclass(frozen=True)
class Measured:
    tray: Tray
    measures: Measures
    lights: list[str]

    @property
    def mm_per_px(self) -> float | None:
        if "diameter_mm" not in self.measures or not len(self.tray.outlines):
            return None
        return float(np.median(self.measures["diameter_mm"] / self.measures["diameter_px"]))

    @property
    def ground(self) -> Array | None:
        """The tray's colour after any correction, where the photo has colours of its own."""
        if self.tray.ground is None or "lab_l" not in self.measures:
            return None
        return self.tray.ground if self.tray.correction is None else self.tray.correction @ [*self.tray.ground, 1]


def find(pictures: Pictures, scale: Scale, *, crop: bool) -> Tray:
    if crop:
        return find_crop(pictures.image)
    return find_tray(pictures.image, shipped_mapper(), has_disc=scale.reference_mm is not None)


def is_crop(pictures: Pictures) -> bool:
    photo = Pyramid(pictures.image)
    outline, share = outline_crop(photo)
    if share < _ALONE or np.ptp(xy(outline[0]), axis=0).max() < min(photo.size) / 10:
        return False
    return max(photo.size) < 256 or find_objects(photo, shipped_mapper()).support < _A_TRAYFUL


def typical_px(tray: Tray) -> float:
    return float(np.sqrt(4 / np.pi * np.median(np.abs(areas(tray.outlines))))) if len(tray.outlines) else 0


def measure_shot(
    pictures: Pictures, scale: Scale, *, crop: bool, side_px: int | None = None, wanted: Collection[str] = ()
) -> Measured:
    """`side_px` is the size of the faces, which a model fixes."""
    if pictures.heights is not None and scale.height_mm is None:
        raise PhotoError("the unit of its height image is unknown. Give the millimetres per level with --height-mm")
    tray = find(pictures, scale, crop=crop)
    measures = measure(
        tray,
        to_mm=_to_mm(tray, scale),
        face_px=side_px or face_px(typical_px(tray)),
        wanted=wanted,
        channels=pictures.channels,
        heights_mm=None if pictures.heights is None else _above_tray(pictures.heights, tray) * scale.height_mm,
    )
    return Measured(tray, measures, pictures.lights)


def _to_mm(tray: Tray, scale: Scale) -> Array | None:
    factor = scale.mm_per_px
    if tray.to_mm is not None:
        return np.asarray(tray.to_mm * [[1], [1], [WIDTH_MM / (scale.sheet_mm or WIDTH_MM)]])
    if scale.reference_mm and tray.discs_px and max(tray.discs_px) < _SAME_DISC * min(tray.discs_px):
        factor = scale.reference_mm / float(np.mean(tray.discs_px))
    return np.diag([factor, factor, 1]) if factor else None


def _above_tray(heights: Array, tray: Tray) -> Array:
    """Heights from the tray's own level, wherever the sensor has its zero."""
    free = np.ones(heights.shape, np.uint8)
    for outline in tray.outlines:
        cv2.fillPoly(free, [np.column_stack([outline.real, outline.imag]).round().astype(np.int32)], 0)
    heights = np.nan_to_num(heights)
    return np.asarray(heights - (np.median(heights[free > 0][::13]) if free.any() else np.float32(0)))
