"""The square picture of each seed that models score."""

import cv2
import numpy as np

from seedscope.core.arrays import Array, Patches, Points
from seedscope.vision.pyramid import Pyramid

PATCH_PX = 64
PATCH_SPAN = 2.0
"""Side of a patch in seed lengths: room for half a length of radicle in any direction."""


def cut_patches(
    photo: Pyramid, centres: Points, lengths_px: Array, angles: Array, *, side_px: int = PATCH_PX
) -> Patches:
    """Cut a patch around each centre, turned so that `angles` run along its rows.

    Past the photo's edge, the edge's colour continues.
    """
    patches = np.empty((len(centres), side_px, side_px, 3), np.uint8)
    steps = lengths_px * PATCH_SPAN / side_px
    levels = photo.level_for(steps)
    shrink = 0.5**levels
    cos, sin = steps * shrink * np.cos(angles), steps * shrink * np.sin(angles)
    x, y = ((centres + 0.5) * shrink[:, None] - 0.5).T
    half = (side_px - 1) / 2
    to_photo = np.column_stack([cos, -sin, x - (cos - sin) * half, sin, cos, y - (sin + cos) * half]).reshape(-1, 2, 3)
    for patch, level, matrix in zip(patches, levels, to_photo, strict=True):
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        cv2.warpAffine(photo[level], matrix, (side_px, side_px), patch, flags, cv2.BORDER_REPLICATE)
    return patches
