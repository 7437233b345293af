"""The outline of the one seed in a picture that was cut around it."""

import cv2
import numpy as np

from seedscope.core.arrays import Array, Image, Outlines
from seedscope.vision.edges import pull_to_edges, to_outlines
from seedscope.vision.light import difference
from seedscope.vision.pyramid import Pyramid
from seedscope.vision.search import WORKING_DIAMETER_PX
from seedscope.vision.seeds import contour_of

_WORKING_PX = 256
_EDGE = 0.25
"""Of the seed's contrast. Lower than a half, since a round seed darkens towards its edge."""
_LEAST_CONTRAST = 12
_NECK = 0.3
"""Of the seed's width: what hangs on by less is a corner of a neighbour."""


def outline_crop(photo: Pyramid) -> tuple[Outlines, float]:
    """The largest object's outline (none in a blank picture) and its share of all objects."""
    image = photo[0] if max(photo.size) <= _WORKING_PX else photo.within(_WORKING_PX)
    ground = _corner_colour(image)
    change = difference(image, (*ground.tolist(), 0))
    split, _ = cv2.threshold(change, 0, 1, cv2.THRESH_OTSU)
    if (contrast := cv2.mean(change, (change > split).view(np.uint8))[0]) < _LEAST_CONTRAST:
        return to_outlines([]), 0
    mask = np.pad(change > contrast * _EDGE, 1).view(np.uint8)
    filled = cv2.fillPoly(np.zeros_like(mask), [contour_of(mask)], 1)
    share = cv2.countNonZero(filled & mask) / cv2.countNonZero(mask)
    depth = cv2.distanceTransform(filled, cv2.DIST_L2, 5)
    radius = depth.max() * _NECK
    filled &= cv2.distanceTransform((depth <= radius).view(np.uint8), cv2.DIST_L2, 5) <= radius * 1.6 + 1
    # From here on as on a tray, so that a model learned from crops sees the same outlines there.
    rough_px = max(2 * np.sqrt(cv2.countNonZero(filled) / np.pi) / WORKING_DIAMETER_PX, 1)
    margin = int(rough_px * 4)
    framed = Pyramid(cv2.copyMakeBorder(image, *[margin] * 4, cv2.BORDER_CONSTANT, value=ground.tolist()))
    rough = to_outlines([contour_of(filled) + margin - 1], rough_px=rough_px)
    outline = pull_to_edges(framed, rough, rough_px=rough_px) - margin * (1 + 1j)
    return (outline + 0.5 + 0.5j) * photo.size[0] / image.shape[1] - 0.5 - 0.5j, share


def _corner_colour(image: Image) -> Array:
    """Of the four corners, the one most like the others: a seed or a neighbour may fill one or two."""
    side = max(1, min(image.shape[:2]) // 24)
    ends = (slice(side), slice(-side, None))
    corners = np.array([cv2.mean(image[rows, columns])[:3] for rows in ends for columns in ends])
    gaps = np.sort(np.abs(corners - corners[:, None]).sum(axis=2), axis=1)
    return np.asarray(corners[(gaps[:, 1] + gaps[:, 2] / 10).argmin()])
