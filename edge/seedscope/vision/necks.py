"""Correcting outlines by their form: clumps are cut between their notches, and pieces of a long object are joined."""

from collections.abc import Iterator
from itertools import combinations

import cv2
import numpy as np

from seedscope.core.arrays import Array, Outlines, Points
from seedscope.core.geometry import equivalent_diameter
from seedscope.vision.edges import areas, centroids, xy
from seedscope.vision.seeds import solidity

# Areas are in typical seeds, and lengths in their diameters.
_LARGE = 1.3
_SMALLEST_PART = 0.45
_NOTCH = 0.04
_NOTCH_WIDTH = 0.25
_BOTH_NOTCHES = 0.19
_LONGEST_CUT = 1.5
_SOLID = 0.85
_WAISTED = 0.93
_WAIST = 0.6
_PRESSED, _WHOLE = 0.8, 0.85
"""What is left over beside a whole seed is another object, even if a broken face makes the waist wider."""
_PIECE = 0.65
_WIDEST_GAP = 1.0
_THIN = 3.2
_FILLED = 0.75


def cut_necks(outlines: Outlines, alike: Array) -> tuple[Array, list[Points]]:
    """Which outlines are several seeds, and their parts. Only those that are `alike` the seeds in colour can be."""
    area = areas(outlines)
    typical, cut, parts = float(np.median(area)), np.zeros(len(area), bool), []
    for index in np.flatnonzero((area > _LARGE * typical) & alike):
        found = cut_apart(xy(outlines[index]).astype(np.float32), typical)
        # A sprout makes notches too, but leaves a ragged part.
        if len(found) > 1 and min(map(solidity, found)) > _SOLID:
            cut[index] = True
            parts += found
    return cut, parts


def cut_waists(outline: Points, typical: float) -> list[Points]:
    """Objects of any size that hang together by less than the smaller one is wide, given a typical seed's area."""
    if solidity(outline) > _WAISTED or not (diameter := equivalent_diameter(cv2.contourArea(outline))):
        return [outline]
    cuts = [
        (length * diameter / equivalent_diameter(max(min(map(cv2.contourArea, halves)), 1)), halves)
        for length, _, halves in _cuts(outline, diameter, every_notch=True)
    ]
    waist, halves = min(cuts, key=lambda cut: cut[0], default=(1, []))
    limit = _PRESSED if halves and max(map(cv2.contourArea, halves)) > _WHOLE * typical else _WAIST
    parts = [part for half in halves if waist < limit for part in cut_waists(half, typical)]
    # A stain of the ground's colour makes waists too, but leaves a ragged seed.
    return parts if parts and solidity(max(parts, key=cv2.contourArea)) > _WAISTED else [outline]


def join_lengths(outlines: Outlines, doubtful: Array) -> tuple[Array, list[Points]]:
    """Which outlines continue each other in one thin line, and those lines. One of each pair must be `doubtful`."""
    area, centres = areas(outlines), centroids(outlines)
    reach, typical = np.abs(outlines - centres[:, None]).max(axis=1), float(np.median(area))
    shapes, used, joined = xy(outlines).astype(np.float32), np.zeros(len(area), bool), []
    piece = doubtful | (area < _PIECE * typical)
    for one in np.flatnonzero(piece):
        shape, size, group = shapes[one], area[one], [one]
        gaps = np.abs(centres - centres[one]) - reach - reach[one]
        for other in np.argsort(gaps)[: (gaps < np.sqrt(typical) * _WIDEST_GAP).sum() * (not used[one])]:
            if used[other] or other == one or not (piece[other] or size + area[other] < _LARGE * typical):
                continue
            hull = cv2.convexHull(np.vstack([shape, shapes[other]]))[:, 0]
            width, length = sorted(cv2.minAreaRect(hull)[1])
            if length > _THIN * width and size + area[other] > _FILLED * cv2.contourArea(hull):
                shape, size = hull, size + area[other]
                group.append(other)
        if len(group) > 1:
            used[group] = True
            joined.append(shape)
    return used, joined


def cut_apart(outline: Points, typical: float) -> list[Points]:
    """The seeds in one outline, given the area of a typical one."""
    if cv2.contourArea(outline) < _LARGE * typical:
        return [outline]
    diameter = equivalent_diameter(typical)
    cuts = [
        (length - depth, halves)
        for length, depth, halves in _cuts(outline, diameter)
        if length < _LONGEST_CUT and min(map(cv2.contourArea, halves)) > _SMALLEST_PART * typical
    ]
    if not cuts:
        return [outline]
    return [part for half in min(cuts, key=lambda cut: cut[0])[1] for part in cut_apart(half, typical)]


def _cuts(
    outline: Points, diameter: float, *, every_notch: bool = False
) -> Iterator[tuple[float, float, list[Points]]]:
    """Between any two notches that are deep enough: the cut's length, their summed depth, and the halves."""
    points = outline @ [1, 1j]
    corners = np.sort(cv2.convexHull(outline, returnPoints=False).ravel())
    notches = []
    for start, end in zip(corners, np.append(corners[1:], corners[0] + len(points)), strict=True):
        bay = np.arange(start, end + 1) % len(points)
        chord = points[bay[-1]] - points[bay[0]]
        depths = np.abs(((points[bay] - points[bay[0]]) * chord.conjugate()).imag) / (abs(chord) + 1e-9) / diameter
        peaks = [depths.argmax()]
        if every_notch and depths.max() > _NOTCH:
            # In a row of seeds, one bay may span two necks.
            beside = np.abs(points[bay] - points[bay, None]) < _NOTCH_WIDTH * diameter
            peaks = list(np.flatnonzero(np.where(beside, depths, -1).argmax(axis=1) == np.arange(len(bay))))
        notches += [(bay[peak], depths[peak]) for peak in peaks if depths[peak] > _NOTCH]
    for (one, deep), (other, deeper) in combinations(sorted(notches), 2):
        if deep + deeper > _BOTH_NOTCHES:
            halves = [outline[one : other + 1], np.vstack([outline[other:], outline[: one + 1]])]
            yield abs(points[one] - points[other]) / diameter, deep + deeper, halves
