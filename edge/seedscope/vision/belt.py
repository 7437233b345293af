"""Spotting what lies on a belt, by how it differs from the belt when empty."""

from collections import deque
from dataclasses import dataclass

import cv2
import numpy as np

from seedscope.core.arrays import Array, Image, Points
from seedscope.vision.light import difference
from seedscope.vision.necks import cut_apart, cut_waists
from seedscope.vision.pyramid import Pyramid

_SHADE = (0.6, 1.5)
"""Shadows and sheen change the belt's brightness by up to these factors, and leave its colour."""
_WANDERS_PX = 3
"""In working pixels: how far the belt may stray sideways, with its ribs."""
_LEAST_STEP = 20
_TINT = 0.15
"""Of the belt's own colourfulness. Shade changes a strong colour a little, above all where it burns out."""
_NOISE_STEPS = 4
"""An object differs from the belt by this many times what nine tenths of the belt's own pixels stay under."""
_STEPS = 128
_NARROWEST_PX = 180
_REMEMBERED = 2000


@dataclass(frozen=True)
class Blobs:
    """In the frame's pixels."""

    contours: list[Points]
    centres: Points
    boxes: Array
    """N x 4: left, top, right and bottom."""
    areas: Array
    whole: Array
    """Not cut by the edge where the belt comes in, nor by that where it goes out."""


def working_level(photo: Pyramid) -> int:
    return 2 if photo.size[0] >= 4 * _NARROWEST_PX else 1


class Spotter:
    def __init__(self, empties: list[Image], *, level: int, smallest_px: float) -> None:
        """`empties` are frames of the moving belt, halved `level` times. A few seeds on it do no harm."""
        self.step_px = 2**level
        self._level, self._least_area = level, max(np.pi / 4 * (smallest_px / self.step_px) ** 2, 9)
        self._belt = np.sort(empties, axis=0)[len(empties) // 2]
        self._grey = cv2.max(cv2.cvtColor(self._belt, cv2.COLOR_BGR2GRAY), 1)
        aside = np.ones((1, 2 * _WANDERS_PX + 1), np.uint8)
        self._darkest, self._palest = cv2.erode(self._belt, aside), cv2.dilate(self._belt, aside)
        self.colour = np.median(self._belt[::4, ::4], axis=(0, 1))
        noise = np.percentile([self._departure(empty)[::3, ::3] for empty in empties], 90)
        self._threshold = max(_LEAST_STEP + _TINT * np.ptp(self.colour), _NOISE_STEPS * noise)
        self._areas: deque[float] = deque(maxlen=_REMEMBERED)
        self.typical_area_px = 0.0

    def spot(self, photo: Pyramid) -> Blobs:
        mask = (self._departure(photo[self._level]) > self._threshold).view(np.uint8)
        mask = cv2.morphologyEx(mask, cv2.MORPH_OPEN, cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3)))
        found = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
        typical = self.typical_area_px / self.step_px**2 or np.inf
        contours = [
            part
            for contour in filter(self._large, found)
            for piece in cut_waists(contour[:, 0].astype(np.float32), typical)
            for part in cut_apart(piece, typical)
            if self._large(part)
        ]
        sums = np.array([[m["m00"], m["m10"], m["m01"]] for m in map(cv2.moments, contours)]).reshape(-1, 3) + 1e-9
        boxes = np.array([cv2.boundingRect(contour) for contour in contours], float).reshape(-1, 4)
        boxes[:, 2:] += boxes[:, :2]
        whole = (boxes[:, 1] > 0) & (boxes[:, 3] < len(mask))
        areas, middle = sums[:, 0] * self.step_px**2, (self.step_px - 1) / 2
        self._learn_size(areas[whole])
        return Blobs(
            contours=[contour * self.step_px + middle for contour in contours],
            centres=sums[:, 1:] / sums[:, :1] * self.step_px + middle,
            boxes=boxes * self.step_px - 0.5,
            areas=areas,
            whole=whole,
        )

    def _departure(self, small: Image) -> Array:
        shade = cv2.divide(cv2.cvtColor(small, cv2.COLOR_BGR2GRAY), self._grey, scale=_STEPS)
        shade = cv2.cvtColor(shade.clip(round(_SHADE[0] * _STEPS), round(_SHADE[1] * _STEPS)), cv2.COLOR_GRAY2BGR)
        shaded = difference(small, cv2.multiply(self._belt, shade, scale=1 / _STEPS))
        return np.asarray(cv2.min(shaded, difference(small, cv2.min(cv2.max(small, self._darkest), self._palest))))

    def _large(self, contour: Points) -> bool:
        return bool(cv2.contourArea(contour) + cv2.arcLength(contour, True) / 2 >= self._least_area)

    def _learn_size(self, areas: Array) -> None:
        """A little under the median by area, which neither chaff nor clumps move far."""
        if len(areas):
            self._areas.extend(areas.tolist())
            ordered = np.sort(self._areas)
            self.typical_area_px = float(ordered[np.searchsorted(ordered.cumsum(), 0.4 * ordered.sum())])
