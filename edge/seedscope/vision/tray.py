"""From a photo of dry seed to the outline of each object, with references, cards and labels set aside."""

from dataclasses import dataclass, field

import cv2
import numpy as np

from seedscope.core.arrays import Array, Image, Outlines, Points
from seedscope.core.errors import PhotoError
from seedscope.core.flags import Flag, raised_each
from seedscope.core.geometry import equivalent_diameter
from seedscope.vision.colourcard import find_colour_card
from seedscope.vision.crops import outline_crops
from seedscope.vision.discs import find_discs, like_the_rest
from seedscope.vision.dishes import inside, reading_order
from seedscope.vision.edges import areas, centroids, pull_to_edges, to_outlines, xy
from seedscope.vision.mending import look_closer
from seedscope.vision.necks import cut_necks, join_lengths
from seedscope.vision.objects import SMALLEST, gather_objects
from seedscope.vision.patches import cut_patches
from seedscope.vision.pyramid import Pyramid
from seedscope.vision.quality import BLURRED_EDGE, clarity
from seedscope.vision.search import MAX_SEEDS, Mapper, View, find_objects
from seedscope.vision.seeds import solidity
from seedscope.vision.sheet import find_sheet

_GLANCE_PX = 640
_SURE = 0.7
_ODD = 2.2
"""An object is odd if its area or slenderness differs from the median's by this factor."""
_FEWEST_IN_DISH = 5
_SHARE_IN_DISH = 0.12
"""Something round that holds so many of the seeds is a dish, and no coin."""
_CLUMP_AREA = 1.55
_NECKED = 0.93
"""Two seeds in one outline fill less than this share of its hull."""


@dataclass(frozen=True)
class Tray:
    """The objects in a photo, in reading order and in its own pixels."""

    photo: Pyramid
    outlines: Outlines
    flags: Array
    gains: Array
    """The factor for each object's brightness that evens out the light."""
    ground: Array | None = None
    """The tray's colour."""
    correction: Array | None = None
    """From a colour card: the transform from the photo's colours to sRGB."""
    to_mm: Array | None = None
    """From the scale sheet: the perspective transform from the photo's pixels."""
    discs_px: list[float] = field(default_factory=list)
    aside: list[tuple[str, Points]] = field(default_factory=list)
    """What is no part of the sample: its kind and outline."""
    specks: int = 0
    blurred: bool = False
    doubtful: bool = False

    @classmethod
    def plain(cls, photo: Pyramid, outlines: Outlines) -> "Tray":
        """With no flags, in even light."""
        return cls(photo, outlines, np.zeros(len(outlines), int), np.ones(len(outlines)))


def find_crops(images: list[Image]) -> list[Tray]:
    """Pictures of one seed each, as trays that hold only it."""
    photos = [Pyramid(image) for image in images]
    return [Tray.plain(photo, outlines) for photo, (outlines, _) in zip(photos, outline_crops(photos), strict=True)]


def find_tray(image: Image, mapper: Mapper, *, has_disc: bool = False) -> Tray:
    photo = Pyramid(image)
    glance = photo.within(_GLANCE_PX)
    card, sheet = find_colour_card(glance), find_sheet(photo, glance)
    aside = [("colour card", card.outline * photo.size[0] / glance.shape[1])] if card else []
    ignored = np.full(glance.shape[:2], sheet is not None, np.uint8)
    if sheet:
        cv2.fillPoly(ignored, [np.rint(sheet.field * glance.shape[1] / photo.size[0]).astype(np.int32)], 0)
        aside.append(("scale sheet", sheet.field))
    if card:
        cv2.fillPoly(ignored, [np.rint(card.outline).astype(np.int32)], 1)
    view = find_objects(seed_only := _painted_over(photo, glance, ignored), mapper)
    if len(view.seeds) > MAX_SEEDS:
        raise PhotoError(f"over the limit of {MAX_SEEDS:,} seeds. Spread them over several trays")
    if not view.seeds.sure.any():
        return Tray(photo, to_outlines([]), np.zeros(0, int), np.zeros(0), aside=aside)

    view = look_closer(seed_only, mapper, view)
    found = gather_objects(view, cv2.resize(cv2.dilate(ignored, None), view.labels.shape[::-1]))
    rough = to_outlines([*found.contours, *found.round_blobs])
    outlines = pull_to_edges(photo, view.in_photo(xy(rough)) @ [1, 1j], rough_px=1 / view.zoom)
    centres = xy(centroids(outlines))
    x, y = np.clip(xy(centroids(rough)).round().astype(int), 0, np.array(view.labels.shape[::-1]) - 1).T
    colours = cv2.blur(view.picture, (7, 7))[y, x].astype(float)
    kept, discs = np.arange(len(outlines)) < len(found.contours), []
    unclaimed, sure = np.ones(len(outlines), bool), view.in_photo(view.seeds.centres[view.seeds.sure])
    candidates = np.flatnonzero(find_discs(outlines, colours, stated=has_disc)) if len(outlines) else np.zeros(0, int)
    for disc in candidates[np.argsort(-areas(outlines[candidates]))]:
        rim = cv2.convexHull(xy(outlines[disc]).astype(np.float32))[:, 0]
        if inside(rim, sure).sum() >= max(_FEWEST_IN_DISH, _SHARE_IN_DISH * len(sure)):
            unclaimed[disc] = False
        elif unclaimed[disc]:
            unclaimed &= ~inside(rim, centres)
            discs.append(disc)
    aside += [("disc", xy(outlines[disc])) for disc in discs]
    aside += [("label", view.in_photo(label)) for label in found.labels]
    discs_px = equivalent_diameter(areas(outlines[discs])).tolist()
    dust = areas(outlines) < SMALLEST * view.area_px / view.zoom**2
    chosen = np.flatnonzero(kept & unclaimed & ~dust)
    outlines, confidence = _corrected(photo, view, outlines[chosen], found.confidence[chosen], colours[chosen])
    centres = xy(centroids(outlines))
    order = reading_order(centres, row_gap_px=view.diameter_px / view.zoom * 1.5)
    bounds = sheet.field if sheet else np.array([(0, 0), (1, 0), (1, 1), (0, 1)]) * photo.size - 0.5
    return Tray(
        photo=photo,
        outlines=outlines[order],
        flags=_flags(outlines[order], confidence[order], bounds, margin_px=0.7 / view.zoom),
        gains=found.ground.gains(centres[order] / photo.size),
        ground=found.ground.colour,
        correction=_evened(card.correction, found.ground.gains(aside[0][1] / photo.size).mean()) if card else None,
        to_mm=sheet.to_mm if sheet else None,
        discs_px=discs_px,
        aside=aside,
        specks=found.specks + int(dust.sum()),
        blurred=_blurred(photo, view),
        doubtful=view.doubtful,
    )


def is_clump(outlines: Outlines, typical_area: float) -> Array:
    clump = np.asarray(areas(outlines) > _CLUMP_AREA * typical_area)
    for index in np.flatnonzero(clump):
        clump[index] = solidity(xy(outlines[index]).astype(np.float32)) < _NECKED
    return clump


def _corrected(
    photo: Pyramid, view: View, outlines: Outlines, confidence: Array, colours: Array
) -> tuple[Outlines, Array]:
    """The outlines with clumps cut apart and pieces joined, and the confidence in each."""
    if len(outlines) < 3:
        return outlines, confidence
    joined, lengths = join_lengths(outlines, confidence < _SURE)
    cut, parts = cut_necks(outlines, like_the_rest(colours) & ~joined)
    new = pull_to_edges(photo, to_outlines([*lengths, *parts], rough_px=0.5 / view.zoom), rough_px=0.4 / view.zoom)
    kept = ~(cut | joined)
    return np.vstack([outlines[kept], new]), np.concatenate(
        [confidence[kept], np.zeros(len(lengths)), np.ones(len(parts))]
    )


def _blurred(photo: Pyramid, view: View) -> bool:
    seeds = view.seeds[np.flatnonzero(view.seeds.sure)[:: len(view.seeds) // 8 + 1]].enlarged(view.to_photo)
    return clarity(cut_patches(photo, seeds.centres, seeds.lengths, seeds.angles))[1] > BLURRED_EDGE


def _painted_over(photo: Pyramid, glance: Image, ignored: Array) -> Pyramid:
    """A card's patches and a sheet's markers could outvote the seeds in the search for their size."""
    if not ignored.any() or ignored.all():
        return photo
    paint = np.empty_like(photo[0])
    cv2.rectangle(paint, (0, 0), photo.size, np.median(glance[ignored == 0][::7], axis=0).tolist(), cv2.FILLED)
    return Pyramid(cv2.copyTo(photo[0], cv2.resize(1 - ignored, photo.size), paint))


def _evened(correction: Array, gain_at_card: float) -> Array:
    """The card's correction, for colours whose light has been evened out."""
    return np.asarray(correction / [gain_at_card, gain_at_card, gain_at_card, 1])


def _flags(outlines: Outlines, confidence: Array, bounds: Points, *, margin_px: float) -> Array:
    if not len(outlines):
        return np.zeros(0, int)
    corners = bounds @ [1, 1j]
    sides = np.roll(corners, -1) - corners
    room = np.min(
        [((outlines - c) * s.conjugate()).imag.min(axis=1) / abs(s) for c, s in zip(corners, sides, strict=True)],
        axis=0,
    )
    area = areas(outlines)
    ratio, at_edge = area / np.median(area), room < margin_px
    slenderness = np.abs(outlines - outlines.mean(axis=1, keepdims=True)).max(axis=1) ** 2 / area
    departure = np.abs(np.log([ratio, slenderness / np.median(slenderness)])).max(axis=0)
    tests = {
        Flag.AT_EDGE: at_edge,
        Flag.CLUMP: is_clump(outlines, float(np.median(area))),
        Flag.ODD: ((confidence < _SURE) | (departure > np.log(_ODD))) & ~at_edge,
    }
    return raised_each(tests)
