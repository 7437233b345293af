"""Deciding which rims are dishes, and which seeds each holds."""

from dataclasses import dataclass

import cv2
import numpy as np

from seedscope.core.arrays import Array, Points
from seedscope.vision.pyramid import Pyramid
from seedscope.vision.rims import find_rims

_WORKING_PX = 512
_SMALLEST_SEED_LENGTHS = 4
_SMALLEST_SHARE = 0.08
"""Of the photo's long side: about ten dishes across."""
_WALL = 1.25
"""Outlines that differ by less than this factor in width are the floor, wall and lid of one dish."""
_WALL_GAP = 0.08
_OFF_CENTRE = 0.02
"""Of the floor's width. A rim farther off has borrowed a side from the next dish."""
_HOLDS = 0.9
_FEWEST_IN_TRAY = 4


@dataclass(frozen=True)
class Dish:
    outline: Points
    shape: str
    """`round` or `square`."""
    width_px: float
    """The outer diameter, or the longer side."""

    def holds(self, points: Points) -> Array:
        return inside(self.outline, points)


def inside(outline: Points, points: Points) -> Array:
    """Which points lie within a convex outline."""
    side = np.roll(outline, -1, axis=0) - outline
    normals = side[:, ::-1] * [1, -1]
    beyond = points @ normals.T - (outline * normals).sum(axis=1)
    return np.asarray((beyond >= -1e-6).all(axis=1) | (beyond <= 1e-6).all(axis=1))


def find_dishes(photo: Pyramid, centres: Points, *, seed_length_px: float) -> list[Dish]:
    """The dishes that hold the seeds at `centres`, in reading order; none where no rim shows."""
    small = photo.within(_WORKING_PX)
    zoom = small.shape[1] / photo.size[0]
    least = max(_SMALLEST_SEED_LENGTHS * seed_length_px * zoom, _SMALLEST_SHARE * max(small.shape))
    found = find_rims(small, centres * zoom, least_px=least)
    rims = [Dish(rim.outline / zoom, rim.name, rim.width_px / zoom) for rim in found]
    rims = [rim for rim in rims if _walls_in(rim, centres, seed_length_px)]
    # By area: a box that takes a crease for one of its sides may be as long as the dish.
    floors = _floors(sorted(rims, key=lambda rim: -cv2.contourArea(rim.outline.astype(np.float32))), centres)
    floors = [floor for floor in floors if floor.width_px * 2 > floors[0].width_px]
    held = sum(floor.holds(centres).sum() for floor in floors)
    # A square around a few of the seeds is likelier to be drawn on the paper; a circle is not.
    if _ruled(floors) or (held < len(centres) / 2 and (held < 2 * _FEWEST_IN_TRAY or floors[0].shape == "square")):
        return []
    dishes = [_outermost(floor, rims, centres) for floor in floors]
    middles = np.array([dish.outline.mean(axis=0) for dish in dishes]).reshape(-1, 2)
    return [dishes[i] for i in reading_order(middles, row_gap_px=min((d.width_px for d in dishes), default=0) / 2)]


def reading_order(points: Points, *, row_gap_px: float) -> list[int]:
    """Indices from the top left, row by row."""
    rows, top = np.zeros(len(points)), -np.inf
    for index in np.argsort(points[:, 1]):
        if points[index, 1] - top > row_gap_px:
            top = points[index, 1]
        rows[index] = top
    return [int(index) for index in np.lexsort((points[:, 0], rows))]


def _walls_in(rim: Dish, centres: Points, seed_length_px: float) -> bool:
    """A rim holds seeds and runs through next to none."""
    middle, margin = rim.outline.mean(axis=0), seed_length_px / rim.width_px / 2
    within, near = (inside(middle + (rim.outline - middle) * (1 + side * margin), centres).sum() for side in (-1, 1))
    return bool(within >= (_FEWEST_IN_TRAY if rim.shape == "square" else 1) and within >= _HOLDS * near)


def _floors(rims: list[Dish], centres: Points) -> list[Dish]:
    """From rims, largest first, the innermost that part the seeds: a tray or a pot gives way to the dishes in it."""
    floors: list[Dish] = []
    while rims:
        rim, *rims = rims
        held = rim.holds(centres)
        inner = _floors([other for other in rims if not (other.holds(centres) & ~held).any()], centres)
        widths = [dish.width_px for dish in inner]
        whole = sum(dish.holds(centres).sum() for dish in inner) >= (_HOLDS if len(inner) > 1 else 1) * held.sum()
        floors += inner if whole and max(widths) < min(widths) * _WALL**2 and not _ruled(inner) else [rim]
        rims = [other for other in rims if not (other.holds(centres) & held).any()]
    return floors


def _ruled(floors: list[Dish]) -> bool:
    """Squares with no room for two walls between them are the cells of ruled paper or of a gridded plate."""
    squares = [floor.outline for floor in floors if floor.shape == "square"]
    grown = [square + (square - square.mean(axis=0)) * _WALL_GAP for square in squares]
    sides = [(square + np.roll(square, 1, axis=0)) / 2 for square in squares]
    return any(inside(one, other).any() for i, one in enumerate(grown) for other in sides[:i])


def _outermost(floor: Dish, rims: list[Dish], centres: Points) -> Dish:
    """The widest rim that is still the wall or lid around this floor."""
    middle, count = floor.outline.mean(axis=0), floor.holds(centres).sum()
    walls = [
        rim
        for rim in rims
        if rim.shape == floor.shape
        and floor.width_px < rim.width_px < floor.width_px * _WALL
        and np.hypot(*(rim.outline.mean(axis=0) - middle)) < floor.width_px * _OFF_CENTRE
        and rim.holds(centres).sum() * _HOLDS <= count
    ]
    return max([floor, *walls], key=lambda rim: rim.width_px)
