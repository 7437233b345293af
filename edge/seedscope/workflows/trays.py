"""From a shot to its measured objects: the one path for inspecting, teaching and evaluating."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from itertools import chain
from typing import TypeVar

import cv2
import numpy as np

from seedscope.core.arrays import Array
from seedscope.core.errors import InputError, PhotoError
from seedscope.core.geometry import equivalent_diameter
from seedscope.core.parallel import ordered_map
from seedscope.features.dry import Measures, measure
from seedscope.files.shots import Pictures, Shot
from seedscope.model.finder import shipped_mapper
from seedscope.vision.crops import outline_crops
from seedscope.vision.edges import areas, xy
from seedscope.vision.faces import face_px
from seedscope.vision.pyramid import Pyramid
from seedscope.vision.search import find_objects
from seedscope.vision.sheet import WIDTH_MM
from seedscope.vision.tray import Tray, find_crops, find_tray
from seedscope.workflows.settings import check_positive

Result = TypeVar("Result")

_BATCH, _BATCH_BYTES = 48, 1_000_000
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
        return find_crops([pictures.image])[0]
    return find_tray(pictures.image, shipped_mapper(), has_disc=scale.reference_mm is not None)


def is_crop(pictures: Pictures) -> bool:
    ((outline, share),) = outline_crops([photo := Pyramid(pictures.image)])
    if share < _ALONE or np.ptp(xy(outline[0]), axis=0).max() < min(photo.size) / 10:
        return False
    return max(photo.size) < 256 or find_objects(photo, shipped_mapper()).support < _A_TRAYFUL


def typical_px(tray: Tray) -> float:
    return float(equivalent_diameter(np.median(np.abs(areas(tray.outlines))))) if len(tray.outlines) else 0


@dataclass(frozen=True)
class Measurer:
    scale: Scale
    crops: bool = False
    side_px: int | None = None
    """The size of the faces, which a model fixes."""
    wanted: Collection[str] = ()

    def __call__(self, pictures: Pictures, tray: Tray | None = None) -> Measured:
        scale = self.scale
        if pictures.heights is not None and scale.height_mm is None:
            raise PhotoError("the unit of its height image is unknown. Give the millimetres per level with --height-mm")
        tray = tray or find(pictures, scale, crop=self.crops)
        measures = measure(
            tray,
            to_mm=_to_mm(tray, scale),
            face_px=self._side_for(tray),
            wanted=self.wanted,
            channels=pictures.channels,
            heights_mm=None if pictures.heights is None else _above_tray(pictures.heights, tray) * scale.height_mm,
        )
        return Measured(tray, measures, pictures.lights)

    def each(
        self, shots: list[Shot], read: Callable[[Shot], Pictures], finish: Callable[[Shot, Measured], Result]
    ) -> Iterator[Result | str]:
        """What `finish` makes of each shot, or the `PhotoError` that it met; in order, on all cores."""

        def work(batch: list[Shot]) -> list[Result | str]:
            pictures = [_tried(read, shot) for shot in batch]
            found = iter(self._together([one for one in pictures if isinstance(one, Pictures)]))
            measured = [one if isinstance(one, str) else next(found) for one in pictures]
            pairs = zip(batch, measured, strict=True)
            return [one if isinstance(one, str) else _tried(finish, shot, one) for shot, one in pairs]

        return chain.from_iterable(ordered_map(work, list(_batches(shots) if self.crops else ([s] for s in shots))))

    def _together(self, pictures: list[Pictures]) -> list[Measured | str]:
        """One seed is measured in little more time than it takes to ask for it, so crops share their calls."""
        if not self.crops:
            return [_tried(self, one) for one in pictures]
        trays, groups = find_crops([one.image for one in pictures]), defaultdict(list)
        results: dict[int, Measured | str] = {}
        for place, (one, tray) in enumerate(zip(pictures, trays, strict=True)):
            if one.channels or one.heights is not None or "factor_red" in self.wanted or not len(tray.outlines):
                results[place] = _tried(self, one, tray)
            else:
                groups[self._side_for(tray)].append(place)
        for side_px, places in groups.items():
            photos = [trays[place].photo for place in places]
            tray = Tray.plain(photos[0], np.vstack([trays[place].outlines for place in places]))
            measures = measure(tray, to_mm=_to_mm(tray, self.scale), face_px=side_px, wanted=self.wanted, crops=photos)
            for row, place in enumerate(places):
                own = {name: values[row : row + 1] for name, values in measures.items()}
                results[place] = Measured(trays[place], own, pictures[place].lights)
        return [results[place] for place in range(len(pictures))]

    def _side_for(self, tray: Tray) -> int:
        return self.side_px or face_px(typical_px(tray))


def _batches(shots: list[Shot]) -> Iterator[list[Shot]]:
    """Small files go together, and a large one by itself, which bounds the memory."""
    batch, size = [], 0
    for shot in shots:
        batch.append(shot)
        size += shot.path.stat().st_size if shot.path.exists() else 0
        if len(batch) == _BATCH or size > _BATCH_BYTES or shot is shots[-1]:
            yield batch
            batch, size = [], 0


def _tried(step: Callable[..., Result], *arguments: object) -> Result | str:
    try:
        return step(*arguments)
    except PhotoError as error:
        return str(error)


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
