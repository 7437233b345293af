"""Following objects across frames, so that each is known once.

The belt moves up the picture. An object keeps its place on the belt: its row in the picture plus the belt's travel.
"""

from dataclasses import dataclass

import numpy as np

from seedscope.core.arrays import Array
from seedscope.core.flags import NO_FLAGS, Flag
from seedscope.core.geometry import equivalent_diameter
from seedscope.vision.alignment import pair
from seedscope.vision.belt import Blobs

# In heights of the picture, from its top.
_TAKEN_UP = 0.75
"""An object is taken up once its centre has come this far, which is well clear of the dim edge."""
ALL_KNOWN = 0.5
"""Everything that reaches this far has been taken up, however long it is."""

# In diameters of a typical seed, or their squares.
_ROLLS = 1.2
_SLIPS = 0.06
_BESIDE = 0.15
_ANOTHER_SEED = 0.6
_PIECE, _CRUMB = 0.45, 0.15
"""A piece well within a seed's box, or a crumb right beside it, is cut off by a stain of the belt's colour."""
_SAME_AREA = 1.4
_NEW = 0.35
"""An object is new if known ones cover less than this share of its box."""


@dataclass(eq=False)
class Track:
    number: int
    centre: Array
    """On the belt, in pixels. It is the mean over the looks."""
    box: Array
    """On the belt: left, front, right and back."""
    area_px: float
    flags: Flag = NO_FLAGS
    looks: int = 1
    misses: int = 0
    first: Array | None = None


class Tracker:
    def __init__(self, size: tuple[int, int], *, tolerance_px: float) -> None:
        self._size, self._tolerance = size, tolerance_px
        self._tracks: list[Track] = []
        self._count = 0

    def follow(self, blobs: Blobs, travel_px: float, *, typical_area_px: float) -> dict[int, Track]:
        """Returns the tracks that begin in this frame, under their places in `blobs`."""
        height, diameter = self._size[1], equivalent_diameter(typical_area_px)
        self._tracks = [track for track in self._tracks if track.box[3] > travel_px - diameter]
        centres, boxes = blobs.centres + np.array([0, travel_px]), blobs.boxes + np.array([0, travel_px] * 2)
        # A piece waits for the seed that it may belong to.
        waiting = blobs.whole & (blobs.centres[:, 1] < _TAKEN_UP * height) & (blobs.areas >= _PIECE * typical_area_px)
        waiting |= blobs.boxes[:, 1] < ALL_KNOWN * height
        inside = [track for track in self._tracks if track.box[1] > travel_px + self._tolerance]
        whole, places = np.flatnonzero(blobs.whole), np.array([track.centre for track in inside])
        missed = set(inside)
        for one, other in zip(*pair(places, centres[whole], _ROLLS * diameter), strict=True):
            track, index = inside[one], whole[other]
            if 1 / _SAME_AREA < blobs.areas[index] / track.area_px < _SAME_AREA:
                self._look(track, centres[index], boxes[index], diameter)
                missed.remove(track)
                waiting[index] = False
        new: dict[int, Track] = {}
        for index in sorted(np.flatnonzero(waiting).tolist(), key=lambda index: -blobs.areas[index]):
            size = blobs.areas[index] / (typical_area_px or 1)
            known = self._tracks + [*new.values()] * bool(size < _PIECE)
            shares = _overlaps(boxes[index] + np.array([-1, -1, 1, 1]) * _BESIDE * diameter * (size <= _CRUMB), known)
            under = [track for track, share in zip(known, shares, strict=True) if share > _NEW / 3 * (size > _CRUMB)]
            missed.difference_update(under)
            if not shares.any() or (shares.sum() < _NEW and size > _CRUMB and blobs.boxes[index, 1] > 0):
                flags = Flag.AT_EDGE * (not blobs.whole[index] or self._at_side(boxes[index]))
            elif lumps := [
                one
                for one in under
                if one.flags & (Flag.CLUMP | Flag.AT_EDGE) or (size < _PIECE and blobs.whole[index])
            ]:
                lumps[0].box = _around(lumps[0].box, boxes[index])
                lumps[0].flags = lumps[0].flags or Flag.CLUMP
                continue
            elif (1 - shares.sum()) * size > _ANOTHER_SEED:
                # Something has joined a known seed, and must not ride into its bin unseen.
                flags = Flag.CLUMP
            else:
                continue
            self._count += 1
            new[index] = Track(self._count, centres[index], boxes[index], float(blobs.areas[index]), Flag(flags))
        for track in missed:
            track.misses += 1
            track.flags |= Flag.HIDDEN * (track.misses > track.looks)
        self._tracks += new.values()
        return new

    def _look(self, track: Track, centre: Array, box: Array, diameter: float) -> None:
        track.looks += 1
        track.first = track.centre if track.first is None else track.first
        if abs(centre[1] - track.first[1]) > max(_SLIPS * diameter, self._tolerance):
            # It rolls or bounces, so there is no telling when it reaches a gate.
            track.flags |= Flag.MOVED
            track.centre, track.box = centre, _around(track.box, box)
        else:
            track.centre = track.centre + (centre - track.centre) / track.looks
            track.box = np.where(
                bool(track.flags), _around(track.box, box), track.box + (box - track.box) / track.looks
            )

    def _at_side(self, box: Array) -> bool:
        return bool(box[0] < 0 or box[2] > self._size[0] - self._tolerance)


def _overlaps(box: Array, tracks: list[Track]) -> Array:
    """The share of a box that each track's covers."""
    known = np.array([track.box for track in tracks]).reshape(-1, 4)
    sides = np.minimum(known[:, 2:], box[2:]) - np.maximum(known[:, :2], box[:2])
    return np.asarray(np.maximum(sides, 0).prod(axis=1) / (box[2:] - box[:2]).prod())


def _around(one: Array, other: Array) -> Array:
    return np.append(np.minimum(one[:2], other[:2]), np.maximum(one[2:], other[2:]))
