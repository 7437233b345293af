"""A photo at any size, without aliasing and without shrinking it twice."""

import math
from typing import TypeAlias

import cv2
import numpy as np

from seedscope.core.arrays import Image

_ALIASING_STEP = 1.7
"""Sampling a picture more sparsely than this many pixels would skip thin roots, so it is halved first."""
_SMALLEST_PX = 16


class Pyramid:
    """A photo and its halvings, made when first needed. Halving is far faster than a general area filter."""

    def __init__(self, image: Image) -> None:
        self._levels = [image]
        self.size = (image.shape[1], image.shape[0])

    def __getitem__(self, level: int) -> Image:
        while len(self._levels) <= level:
            self._levels.append(cv2.resize(self._levels[-1], None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA))
        return self._levels[level]

    def level_for(self, step_px: float) -> int:
        """The level to read from when taking a sample every so many pixels of the photo."""
        return min(math.ceil(math.log2(max(step_px / _ALIASING_STEP, 1))), min(self.size).bit_length() - 1)

    def zoomed(self, zoom: float) -> Image:
        size = [max(_SMALLEST_PX, round(side * zoom)) for side in self.size]
        method = cv2.INTER_CUBIC if zoom > 1 else cv2.INTER_LINEAR
        return np.asarray(cv2.resize(self[self.level_for(1 / zoom)], size, interpolation=method))

    def within(self, long_side_px: int) -> Image:
        return self.zoomed(min(1, long_side_px / max(self.size)))


Photos: TypeAlias = Pyramid | list[Pyramid]
"""The photo that some objects lie in or, for crops, the photo of each."""
