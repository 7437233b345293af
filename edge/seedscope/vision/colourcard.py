"""Finding a 24-patch colour card, and the correction that gives its patches their known colours."""

from dataclasses import dataclass

import cv2
import numpy as np

from seedscope.core.arrays import Array, Image, Points
from seedscope.vision.alignment import carry

CARD_RGB = np.array(
    [
        [(115, 82, 68), (194, 150, 130), (98, 122, 157), (87, 108, 67), (133, 128, 177), (103, 189, 170)],
        [(214, 126, 44), (80, 91, 166), (193, 90, 99), (94, 60, 108), (157, 188, 64), (224, 163, 46)],
        [(56, 61, 150), (70, 148, 73), (175, 54, 60), (231, 199, 31), (187, 86, 149), (8, 133, 161)],
        [(243, 243, 242), (200, 200, 200), (160, 160, 160), (122, 122, 121), (85, 85, 85), (52, 52, 52)],
    ],
    np.uint8,
)
"""The published sRGB values of the ColorChecker Classic layout."""

_KNOWN = CARD_RGB[..., ::-1].reshape(-1, 3) / 255
_CELLS = np.argwhere(np.ones((4, 6)))[:, ::-1].astype(np.float32)
_FEWEST_SQUARES = 10
_FLAT = 14
"""In grey levels between neighbouring pixels. A patch varies less, and its border more."""
_WORST_FIT = 0.085
"""The root mean square miss after correction, of full scale. Other grids of squares miss by far more."""
_FRAME = 0.85
"""How far the card reaches past the middles of its outer patches, in patch spacings."""


@dataclass(frozen=True)
class ColourCard:
    outline: Points
    correction: Array
    """3 x 4, for `cv2.transform`: from the photo's BGR to sRGB."""


def find_colour_card(picture: Image) -> ColourCard | None:
    centres, sides, angles = _squares(picture)
    fits = []
    for start in np.argsort(np.abs(np.log(sides / np.median(sides))))[:6] if len(sides) >= _FEWEST_SQUARES else []:
        alike = np.abs(np.log(sides / sides[start])) < 0.35
        if alike.sum() >= _FEWEST_SQUARES and (lattice := _lattice(centres[alike], centres[start], angles[start])):
            fits += [_fit(picture, placing) for placing in _placings(*lattice)]
            if fits and min(miss for miss, _ in fits) < _WORST_FIT:
                return min(fits, key=lambda fit: fit[0])[1]
    return None


def _squares(picture: Image) -> tuple[Array, Array, Array]:
    """The flat square areas: their centres as complex positions, their sides and their angles."""
    flat = cv2.inRange(cv2.morphologyEx(picture, cv2.MORPH_GRADIENT, np.ones((2, 2), np.uint8)), (0,) * 3, (_FLAT,) * 3)
    found = []
    for contour in cv2.findContours(cv2.erode(flat, None), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]:
        if (area := -cv2.contourArea(contour, oriented=True)) > 16:
            (x, y), (wide, high), degrees = cv2.minAreaRect(contour)
            if area > 0.82 * wide * high and max(wide, high) < 1.5 * min(wide, high):
                found.append((x, y, np.sqrt(area) + 3, np.radians(degrees)))
    x, y, sides, angles = np.array(found).reshape(-1, 4).T
    return x + 1j * y, sides, angles


def _lattice(centres: Array, start: complex, angle: float) -> tuple[Array, Array] | None:
    """The transform from whole-number cells to the picture, grown outwards from one square, and the cells filled."""
    spacing = np.sort(np.abs(centres - start))[1]
    step = spacing * np.exp(1j * angle)
    points = np.column_stack([centres.real, centres.imag]).astype(np.float32)
    matrix = np.array([[step.real, -step.imag, start.real], [step.imag, step.real, start.imag], [0, 0, 1]])
    for reach in (1, 2, 3, 5):
        cells = carry(np.linalg.inv(matrix), points)
        whole = cells.round()
        on = (np.abs(cells - whole).max(axis=1) < 0.25) & (np.abs(whole).max(axis=1) <= reach)
        if on.sum() >= 3 and np.linalg.matrix_rank(whole[on]) == 2:
            matrix[:2] = np.linalg.lstsq(np.column_stack([whole[on], np.ones(on.sum())]), points[on], rcond=None)[0].T
    fitted = cv2.findHomography(whole[on], points[on])[0] if on.sum() >= _FEWEST_SQUARES else None
    return None if fitted is None else (fitted, whole[on])


def _placings(matrix: Array, filled: Array) -> list[Array]:
    """Every way that a card, turned or mirrored, covers nearly all the filled cells."""
    placings = []
    for across, down in [((x, 0), (0, y)) for x in (1, -1) for y in (1, -1)]:
        for turn in (np.array([across, down]), np.array([down, across])):
            cells = filled @ turn
            for shift in np.argwhere(np.ones((5, 5))) - 2 + cells.min(axis=0):
                if ((cells >= shift) & (cells <= shift + _CELLS[-1])).all(axis=1).mean() > 0.85:
                    placings.append(matrix @ np.vstack([np.column_stack([turn, turn @ shift]), [0, 0, 1]]))
    return placings


def _fit(picture: Image, placing: Array) -> tuple[float, ColourCard]:
    spots = _CELLS[:, None] + (np.argwhere(np.ones((5, 5))) - 2) * 0.09
    spots = carry(placing, spots.reshape(-1, 2)).reshape(len(_CELLS), -1, 2).astype(np.float32)
    seen = np.median(cv2.remap(picture, spots, None, cv2.INTER_LINEAR), axis=1) / 255
    terms = np.column_stack([seen, np.ones(len(seen))])
    # A patch that is burnt out has lost its colour.
    usable = seen.max(axis=1) < 0.995
    correction = np.linalg.lstsq(terms[usable], _KNOWN[usable], rcond=None)[0]
    miss = np.sqrt(np.mean((terms @ correction - _KNOWN) ** 2))
    corners = _CELLS[[0, 5, 23, 18]] + np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)]) * _FRAME
    return float(miss), ColourCard(carry(placing, corners), correction.T * [1, 1, 1, 255])
