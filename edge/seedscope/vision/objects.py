"""Every object on a tray. The finder knows seeds; whatever else stands out from the tray is added here."""

from dataclasses import dataclass

import cv2
import numpy as np

from seedscope.core.arrays import Array, Points
from seedscope.vision.ground import Ground
from seedscope.vision.search import View
from seedscope.vision.seeds import contour_of, outlines, solidity

# Areas are in typical seeds.
SMALLEST = 0.12
"""Anything smaller is dust."""
_SMALLEST_ATTACHED = 0.5
"""Anything smaller that hangs on a seed is its sprout, awn or loose coat."""
_SMALLEST_FURNITURE = 1.6
_SMALLEST_LABEL = 5
_LIKELY = 0.45
"""A candidate with this confidence is a seed if it also stands out from the tray."""
_CERTAIN = 0.75
_WHOLE = 0.95
_TIP = 0.25
"""A seed of the usual size that is this sure can lack no more than its tip."""
_LONG = 2.2
_LONGEST_TIP = 0.18
"""In seed lengths."""
_IN_A_TIP = 0.4
"""Of the seeds' contrast."""
_SEED_COLOURED = 20
"""In grey levels. What is this near the seeds' colour is no shadow, however dark."""
_CONVEX = 0.88
_SHARP = 0.45
"""An object's edge rises by this share of its contrast within three pixels. A stain's or a shadow's does not."""
_HALO = np.ones((3, 3), np.uint8)


@dataclass(frozen=True)
class Objects:
    """Contours in the pixels of the view that they were found in."""

    contours: list[Points]
    confidence: Array
    """The finder's, or 0 for what it did not take for a seed."""
    labels: list[Points]
    """Pieces of paper, and other rectangles that are no part of the sample."""
    round_blobs: list[Points]
    """Whole blobs that may be discs, whatever was found in them."""
    specks: int
    ground: Ground


def gather_objects(view: View, ignored: Array) -> Objects:
    """`ignored` is a mask of the view's pixels that are not tray."""
    seeds, seed_area = view.seeds, view.area_px
    bodies = _mask(view, seeds.sure)
    ground = Ground.fit(view.picture, cv2.dilate(bodies, _HALO, iterations=2) | ignored)
    foreground, change = ground.foreground(view.picture, bodies)
    foreground[ignored > 0] = 0
    x, y = seeds.centres.round().astype(int).T
    standing = (
        np.bincount(view.labels[foreground > 0], minlength=seeds.labels.max() + 1)[seeds.labels] > seeds.areas / 2
    )
    kept = ((seeds.confidence >= _CERTAIN) | (standing & (seeds.confidence >= _LIKELY))) & (ignored[y, x] == 0)
    # What is small and unsure is judged below, by what it hangs on.
    kept &= seeds.areas > np.where(seeds.confidence > _WHOLE, SMALLEST, _SMALLEST_ATTACHED * 0.8) * seed_area

    blobs = cv2.findContours(foreground, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]
    blobs = [b for b in blobs if -cv2.contourArea(b, oriented=True) > _SMALLEST_FURNITURE * seed_area]
    labels = [blob for blob in blobs if _is_label(blob, bodies, view)]
    papers = cv2.dilate(cv2.fillPoly(np.zeros_like(bodies), list(map(cv2.convexHull, labels)), 1), _HALO, iterations=2)
    kept &= papers[y, x] == 0
    round_blobs = [b[:, 0] for b in blobs if cv2.contourArea(b) > 0.85 * np.pi * cv2.minEnclosingCircle(b)[1] ** 2]

    owned = _with_tips(view, kept, change > cv2.mean(change, bodies)[0] * _IN_A_TIP)
    contours = dict(zip(seeds.labels[kept].tolist(), outlines(seeds[kept], owned), strict=True))
    confidence = dict(zip(contours, seeds.confidence[kept].tolist(), strict=True))
    rest = foreground & ~(cv2.dilate((owned > 0).view(np.uint8), _HALO) | papers)
    _, parts, stats, _ = cv2.connectedComponentsWithStats(cv2.morphologyEx(rest, cv2.MORPH_OPEN, np.ones((2, 2))))
    seed_colour = cv2.mean(view.picture, bodies)[:3]
    whole = set(seeds.labels[(seeds.confidence > _WHOLE) & (np.abs(seeds.areas / seed_area - 1) < 2 * _TIP)].tolist())
    specks = 0
    for number, (left, top, wide, high, area) in enumerate(stats[1:].tolist(), start=1):
        if area < SMALLEST * seed_area / 5 or _is_surround(left, top, wide, high, view):
            continue
        margin = int(view.diameter_px * 3)
        origin = np.maximum([left - margin, top - margin], 0)
        box = np.s_[origin[1] : top + high + margin, origin[0] : left + wide + margin]
        part, owners = (parts[box] == number).view(np.uint8), owned[box]
        reach = cv2.dilate(part, _HALO, iterations=2)
        touched = [label for label in np.unique(owners[reach > 0]).tolist() if label in contours]
        place = np.array([left + wide / 2, top + high / 2]) / parts.shape[::-1]
        if ignored[box][reach > 0].any():
            continue
        colour = np.array(cv2.mean(view.picture[box], part)[:3])
        if touched and ground.in_shadow(colour, place) and np.abs(colour - seed_colour).max() > _SEED_COLOURED:
            continue
        # The finder may have taken only a part of something, or missed a seed's tip.
        joined = part | (reach & foreground[box] & (owners == 0))
        groups = [touched] * (len(touched) > 1 and area > _SMALLEST_ATTACHED * seed_area) + [[one] for one in touched]
        if area > _TIP * seed_area:
            groups = [group for group in groups if not whole.intersection(group)]
        fits = [(solidity(contour_of(joined | np.isin(owners, group))), group) for group in groups]
        if fits and max(fits)[0] > _CONVEX:
            group = max(fits)[1]
            owners[(joined > 0) | np.isin(owners, group)] = group[0]
            for label in group[1:]:
                del contours[label], confidence[label]
            contours[group[0]] = contour_of(owners == group[0]) + origin
            confidence[group[0]] *= area < _SMALLEST_ATTACHED * seed_area
        elif area < SMALLEST * seed_area:
            specks += not touched
        elif area >= _SMALLEST_ATTACHED * seed_area * bool(touched) and _is_sharp(change[box], part):
            contours[-number], confidence[-number] = contour_of(part) + origin, 0
    return Objects(
        list(contours.values()),
        np.array(list(confidence.values())),
        [b[:, 0] for b in labels],
        round_blobs,
        specks,
        ground,
    )


def _with_tips(view: View, kept: Array, solid: Array) -> Array:
    """The `kept` labels, with each long seed grown along its axis over `solid` pixels: the finder loses thin tips."""
    seeds, labels = view.seeds[kept], np.where(_mask(view, kept), view.labels, 0)
    long = seeds[seeds.lengths > _LONG * seeds.widths]
    axes, centres = np.zeros((2, labels.max() + 1), complex)
    axes[long.labels], centres[long.labels] = np.exp(1j * long.angles) / long.widths, long.centres @ [1, 1j]
    for _ in range(round(np.median(long.lengths) * _LONGEST_TIP) if len(long) > len(seeds) / 4 else 0):
        nearest = cv2.dilate(labels.astype(np.float32), _HALO)
        y, x = np.nonzero((labels == 0) & solid & (nearest > 0))
        owner = nearest[y, x].astype(int)
        place = (x + 1j * y - centres[owner]) * axes[owner].conj()
        ahead = (np.abs(place.imag) < 0.4) & (np.abs(place.real) > 0.7)
        labels[y[ahead], x[ahead]] = owner[ahead]
    return labels


def _mask(view: View, chosen: Array) -> Array:
    lookup = np.zeros(view.labels.max() + 1, np.uint8)
    lookup[view.seeds.labels[chosen]] = 1
    return np.asarray(lookup[view.labels])


def _is_label(blob: Array, bodies: Array, view: View) -> bool:
    """A rectangle, wider than straw and larger than a stone, that is not made of seeds."""
    sides, area = cv2.minAreaRect(blob)[1], cv2.contourArea(blob)
    if area < _SMALLEST_LABEL * view.area_px or min(sides) < view.diameter_px or area < 0.88 * np.prod(sides):
        return False
    covered = cv2.countNonZero(cv2.fillPoly(np.zeros_like(bodies), [blob], 1) & bodies)
    return bool(covered < min(0.3 * area, cv2.countNonZero(bodies) / 2))


def _is_surround(left: int, top: int, wide: int, high: int, view: View) -> bool:
    """Tape, a ruled line, the tray's rim or the table: it runs out of the picture, or along much of it."""
    height, width = view.labels.shape
    room = min(left, top, width - left - wide, height - top - high)
    return room < 2 or max(wide, high) > max(min(height, width) / 2, 12 * view.diameter_px)


def _is_sharp(change: Array, part: Array) -> bool:
    rim = cv2.morphologyEx(part, cv2.MORPH_GRADIENT, _HALO)
    return bool(
        cv2.mean(cv2.morphologyEx(change, cv2.MORPH_GRADIENT, _HALO), rim)[0] > _SHARP * cv2.mean(change, part)[0]
    )
