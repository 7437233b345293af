"""The square picture of each seed that models score."""

import cv2
import numpy as np

from seedscope.core.arrays import Array, Patches, Points
from seedscope.vision.pyramid import Photos, Pyramid

PATCH_PX = 64
PATCH_SPAN = 2.0
"""Side of a patch in seed lengths: room for half a length of radicle in any direction."""

_TO_CORNER = np.array([0, 0, 0.5])


def cut_patches(
    photo: Pyramid, centres: Points, lengths_px: Array, angles: Array, *, side_px: int = PATCH_PX
) -> Patches:
    """Cut a patch around each centre, turned so that `angles` run along its rows.

    Past the photo's edge, the edge's colour continues.
    """
    steps = lengths_px * PATCH_SPAN / side_px
    cos, sin, (x, y), half = steps * np.cos(angles), steps * np.sin(angles), centres.T, (side_px - 1) / 2
    to_photo = np.column_stack([cos, -sin, x - (cos - sin) * half, sin, cos, y - (sin + cos) * half])
    return warp_patches(photo, to_photo.reshape(-1, 2, 3), side_px=side_px)


def warp_patches(photos: Photos, to_photo: Array, *, side_px: int) -> Array:
    """Cut a square patch for each affine transform (N x 2 x 3) from its pixels to the photo's."""
    first = (photos if isinstance(photos, Pyramid) else photos[0])[0]
    each = [photos] * len(to_photo) if isinstance(photos, Pyramid) else photos
    patches = np.empty((len(to_photo), side_px, side_px, *first.shape[2:]), first.dtype)
    steps = np.sqrt(np.abs(np.linalg.det(to_photo[..., :2]))).tolist()
    levels = np.array([photo.level_for(step) for photo, step in zip(each, steps, strict=True)], int)
    to_level = (to_photo + _TO_CORNER) * 0.5 ** levels[:, None, None] - _TO_CORNER
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    for patch, photo, level, matrix in zip(patches, each, levels.tolist(), to_level, strict=True):
        cv2.warpAffine(photo[level], matrix, (side_px, side_px), patch, flags, cv2.BORDER_REPLICATE)
    return patches
