"""The face of each dry seed: a small picture that it fills, with its length along the rows."""

from dataclasses import dataclass

import cv2
import numpy as np

from seedscope.core.arrays import Array, Outlines
from seedscope.vision.edges import centroids, xy
from seedscope.vision.patches import warp_patches
from seedscope.vision.pyramid import Photos

_SIDES_PX = range(32, 129, 8)
_FRACTION_BITS = 4


def face_px(diameter_px: float) -> int:
    """The side of the faces of such seeds: as fine as the photo is, within what is needed and affordable."""
    return max((side for side in _SIDES_PX if side <= diameter_px), default=_SIDES_PX[0])


def long_axes(outlines: Outlines) -> Array:
    """The direction of each outline's length, as a complex number of size 1."""
    offsets = outlines - centroids(outlines)[:, None]
    wedges = (offsets.conj() * np.roll(offsets, -1, axis=1)).imag
    return np.asarray(np.exp(0.5j * np.angle((offsets**2 * wedges).sum(axis=1))))


@dataclass(frozen=True)
class Faces:
    """Where each seed's face lies in a photo. All get the same number of pixels, whatever their size."""

    to_photo: Array
    """N x 2 x 3 affine transforms."""
    masks: Array
    """N x side x side: 255 on the seed and 0 around it."""

    @classmethod
    def of(cls, outlines: Outlines, *, side_px: int) -> "Faces":
        axes = long_axes(outlines)
        level = xy(outlines / axes[:, None])
        low = level.min(axis=1)
        steps = np.maximum(level.max(axis=1) - low, 1) / (side_px - 1)
        columns = np.column_stack([steps[:, 0], 1j * steps[:, 1], low @ [1, 1j]]) * axes[:, None]
        masks = np.zeros((len(outlines), side_px, side_px), np.uint8)
        corners = np.rint((level - low[:, None]) / steps[:, None] * (1 << _FRACTION_BITS)).astype(np.int32)
        for mask, polygon in zip(masks, corners, strict=True):
            cv2.fillPoly(mask, [polygon], 255, shift=_FRACTION_BITS)
        return cls(np.stack([columns.real, columns.imag], axis=1), masks)

    def cut(self, photos: Photos) -> Array:
        """N x side x side, with the photo's channels and depth."""
        return warp_patches(photos, self.to_photo, side_px=self.masks.shape[1])
