"""Which pixels to average each seed over."""

import cv2
import numpy as np

from seedscope.core.arrays import Array
from seedscope.vision.edges import xy
from seedscope.vision.light import difference
from seedscope.vision.tray import Tray

_SUBPIXEL_BITS = 4
_EDGE = 0.35
"""Of the seed's mean contrast. A little under a half, since a round seed darkens towards its edge."""
_REACH = np.ones((5, 5), np.uint8)


def whole_seeds(tray: Tray) -> Array:
    """Each pixel's seed from 1, or 0: what stands out from the ground, within or just outside an outline."""
    owners, picture = _filled(tray, list(xy(tray.outlines))), tray.photo[0]
    near = np.where(owners > 0, owners, cv2.dilate(owners.astype(np.float32), _REACH).astype(np.int32))
    if near.all():
        return owners
    change = difference(picture, (*np.median(picture[near == 0], axis=0).tolist(), 0))
    count = len(tray.outlines) + 1
    contrasts = np.bincount(owners.ravel(), change.ravel(), count) / np.maximum(
        np.bincount(owners.ravel(), None, count), 1
    )
    # A dark spot well inside the seed is still the seed.
    inner = cv2.erode((owners > 0).view(np.uint8), _REACH) > 0
    return np.asarray(near * (inner | (change > _EDGE * contrasts[near])))


def inner_ellipses(tray: Tray, share: float) -> Array:
    """The same for ellipses that have this share of each seed's length and width."""
    ellipses, turn = [], np.linspace(0, 2 * np.pi, 64, endpoint=False)
    for outline in xy(tray.outlines):
        centre, (across, along), angle = cv2.fitEllipse(outline.astype(np.float32))
        points = (across * np.cos(turn) + 1j * along * np.sin(turn)) * share / 2 * np.exp(1j * np.radians(angle))
        ellipses.append(xy(points + complex(*centre)))
    return _filled(tray, ellipses)


def _filled(tray: Tray, shapes: list[Array]) -> Array:
    owners = np.zeros(tray.photo.size[::-1], np.int32)
    for number, shape in enumerate(shapes, start=1):
        cv2.fillPoly(owners, [np.rint(shape * 2**_SUBPIXEL_BITS).astype(np.int32)], number, shift=_SUBPIXEL_BITS)
    return owners
