"""The outline of the one seed in a picture that was cut around it."""

from dataclasses import dataclass

import cv2
import numpy as np

from seedscope.core.arrays import Array, Image, Outlines, Points
from seedscope.core.geometry import equivalent_diameter
from seedscope.vision.edges import pull_to_edges, to_outlines
from seedscope.vision.light import difference
from seedscope.vision.pyramid import Pyramid
from seedscope.vision.search import WORKING_DIAMETER_PX
from seedscope.vision.seeds import contour_of, solidity

_WORKING_PX = 256
_EDGE = 0.25
"""Of the seed's contrast. Lower than a half, since a round seed darkens towards its edge."""
_LEAST_CONTRAST = 12
_PLAIN = 0.98
"""An outline that fills this much of its hull has nothing hanging on it."""
_NECK = 0.3
"""Of the seed's width: what hangs on by less is a corner of a neighbour."""


@dataclass(frozen=True)
class _Rough:
    framed: Pyramid
    """The picture within a margin of its ground, so that a seed that fills it still has an edge."""
    contour: Points
    rough_px: float
    margin_px: int
    zoom: float
    share: float


def outline_crops(photos: list[Pyramid]) -> list[tuple[Outlines, float]]:
    """In each picture, the largest object's outline (none in a blank one) and its share of all objects."""
    roughs = [_rough(photo) for photo in photos]
    found = [rough for rough in roughs if rough]
    # From here on as on a tray, so that a model learned from crops sees the same outlines there.
    rough_px = np.array([rough.rough_px for rough in found])
    outlines = to_outlines([rough.contour for rough in found], rough_px=rough_px)
    pulled = iter(pull_to_edges([rough.framed for rough in found], outlines, rough_px=rough_px))
    return [
        ((next(pulled)[None] + (0.5 - one.margin_px) * (1 + 1j)) / one.zoom - 0.5 - 0.5j, one.share)
        if one
        else (to_outlines([]), 0)
        for one in roughs
    ]


def _rough(photo: Pyramid) -> _Rough | None:
    image = photo[0] if max(photo.size) <= _WORKING_PX else photo.within(_WORKING_PX)
    ground = _corner_colour(image).tolist()
    change = difference(image, (*ground, 0))
    split, _ = cv2.threshold(change, 0, 1, cv2.THRESH_OTSU)
    if (contrast := cv2.mean(change, (change > split).view(np.uint8))[0]) < _LEAST_CONTRAST:
        return None
    mask = cv2.copyMakeBorder((change > contrast * _EDGE).view(np.uint8), 1, 1, 1, 1, cv2.BORDER_CONSTANT)
    contour = contour_of(mask)
    filled = cv2.fillPoly(np.zeros_like(mask), [contour], 1)
    share = cv2.countNonZero(filled & mask) / cv2.countNonZero(mask)
    if solidity(contour) < _PLAIN:
        depth = cv2.distanceTransform(filled, cv2.DIST_L2, 5)
        radius = depth.max() * _NECK
        filled &= cv2.distanceTransform((depth <= radius).view(np.uint8), cv2.DIST_L2, 5) <= radius * 1.6 + 1
        contour = contour_of(filled)
    rough_px = max(float(equivalent_diameter(cv2.countNonZero(filled))) / WORKING_DIAMETER_PX, 1)
    margin = int(rough_px * 4)
    framed = Pyramid(cv2.copyMakeBorder(image, *[margin] * 4, cv2.BORDER_CONSTANT, value=ground))
    return _Rough(framed, contour + margin - 1, rough_px, margin, image.shape[1] / photo.size[0], share)


def _corner_colour(image: Image) -> Array:
    """Of the four corners, the one most like the others: a seed or a neighbour may fill one or two."""
    side = max(1, min(image.shape[:2]) // 24)
    ends = (slice(side), slice(-side, None))
    corners = np.array([cv2.mean(image[rows, columns])[:3] for rows in ends for columns in ends])
    gaps = np.sort(np.abs(corners - corners[:, None]).sum(axis=2), axis=1)
    return np.asarray(corners[(gaps[:, 1] + gaps[:, 2] / 10).argmin()])
