"""The pictures of a report: each dish or tray, a filmstrip of each seed, and each suspect."""

import tempfile
from collections import defaultdict
from collections.abc import Callable

import cv2
import numpy as np

from seedscope.core.arrays import Array, Image, Patches, Points
from seedscope.features.dry import Measures
from seedscope.germination.calls import Calls
from seedscope.germination.following import Followed
from seedscope.germination.history import History
from seedscope.germination.results import Filmstrip, Overlay
from seedscope.germination.sighting import Sighting
from seedscope.vision.alignment import carry
from seedscope.vision.patches import PATCH_SPAN, cut_patches
from seedscope.vision.pyramid import Pyramid

THUMB_PX = 64
THUMB_DIAMETERS = 3.4
_THUMB_SPAN = 1.1
"""Relative to a scored patch: a little more room, to show where a root comes from."""
_SUSPECT_PX = 128
_SUSPECT_SPAN = 0.65
_PER_ROW = 32
_STRIP_LENGTH = 7
_OVERLAY_PX = 1400
_QUALITY = 85


def jpeg(image: Image) -> bytes:
    return bytes(cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, _QUALITY])[1])


def contact_sheet(sighting: Sighting) -> bytes:
    """A JPEG with a thumbnail of every candidate, all at one scale."""
    seeds = sighting.seeds
    lengths = np.full(len(seeds), np.median(seeds.lengths) * _THUMB_SPAN if len(seeds) else 1)
    thumbs = cut_patches(sighting.photo(), seeds.centres, lengths, np.zeros(len(seeds)), side_px=THUMB_PX)
    across = min(len(seeds), _PER_ROW) or 1
    sheet = np.zeros((max(-(-len(seeds) // across), 1) * across, THUMB_PX, THUMB_PX, 3), np.uint8)
    sheet[: len(thumbs)] = thumbs
    return jpeg(sheet.reshape(-1, across, THUMB_PX, THUMB_PX, 3).swapaxes(1, 2).reshape(-1, across * THUMB_PX, 3))


def dish_thumbs(
    photo: Pyramid, centres: Points, *, diameter_px: float, turn: float = 0, side_px: int = THUMB_PX
) -> Patches:
    """Pictures of seeds in a dish that has turned by `turn` radians, as they lay before."""
    lengths, angles = np.full(len(centres), diameter_px * THUMB_DIAMETERS / PATCH_SPAN), np.full(len(centres), turn)
    return cut_patches(photo, centres, lengths, angles, side_px=side_px)


def seed_thumbs(photo: Pyramid, measures: Measures, chosen: Array) -> dict[int, bytes]:
    """A JPEG of each chosen object, at one scale unless it would not fit."""
    if not len(chosen):
        return {}
    lengths = np.maximum(measures["length_px"][chosen], np.median(measures["length_px"])) * _SUSPECT_SPAN
    centres = np.column_stack([measures["x_px"], measures["y_px"]])[chosen]
    thumbs = cut_patches(photo, centres, lengths, np.zeros(len(chosen)), side_px=_SUSPECT_PX)
    return dict(zip(chosen.tolist(), map(jpeg, thumbs), strict=True))


def whole_picture(photo: Pyramid) -> bytes:
    return jpeg(photo.within(_OVERLAY_PX))


class Spool:
    """Contact sheets kept on disk until the calls say which photos each filmstrip needs."""

    def __init__(self) -> None:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        self._places: dict[int, tuple[int, int]] = {}

    def close(self) -> None:
        self._file.close()

    def add(self, frame: int, sheet: bytes) -> None:
        self._places[frame] = (self._file.seek(0, 2), self._file.write(sheet))

    def thumbs(self, history: History, row: int, seeds: list[int]) -> Patches:
        offset, size = self._places[history.frames[row]]
        self._file.seek(offset)
        sheet = cv2.imdecode(np.frombuffer(self._file.read(size), np.uint8), cv2.IMREAD_COLOR)
        thumbs = sheet.reshape(len(sheet) // THUMB_PX, THUMB_PX, -1, THUMB_PX, 3)
        down, across = np.divmod(history.observations["candidate"][row, seeds], thumbs.shape[2])
        return np.asarray(thumbs[down, :, across])


def filmstrips(history: History, calls: Calls, thumbs: Callable[[History, int, list[int]], Patches]) -> list[Filmstrip]:
    """`thumbs` gives the pictures of some seeds in one row of the history."""
    chosen, wanted = [], defaultdict(list)
    for seed, seen in enumerate(history.seen.T):
        rows = np.flatnonzero(seen)
        around = [row for row in (calls.last_not[seed], calls.first[seed]) if row >= 0]
        spread = rows[np.linspace(0, len(rows) - 1, _STRIP_LENGTH - len(around)).round().astype(int)]
        chosen.append(sorted({int(row) for row in (*around, *spread)}))
        for row in chosen[-1]:
            wanted[row].append(seed)
    strips = [np.empty((THUMB_PX, len(rows), THUMB_PX, 3), np.uint8) for rows in chosen]
    for row, seeds in wanted.items():
        for seed, thumb in zip(seeds, thumbs(history, row, seeds), strict=True):
            strips[seed][:, chosen[seed].index(row)] = thumb
    return [Filmstrip(rows, jpeg(strip.reshape(THUMB_PX, -1, 3))) for rows, strip in zip(chosen, strips, strict=True)]


def overlay(dish: Followed, history: History) -> Overlay:
    row = int(np.searchsorted(history.frames, dish.frame))
    seen = np.flatnonzero(history.seen[row])
    outlines = dish.sighting.outlines(history.observations["candidate"][row, seen])
    rim = carry(dish.tracker.pose, dish.rim.outline) if dish.rim else None
    start, end = np.zeros(2, int), np.array(dish.sighting.size)
    if rim is not None:
        margin = np.ptp(rim, axis=0).max() * 0.03
        start, end = np.clip([rim.min(axis=0) - margin, rim.max(axis=0) + margin], 0, end).astype(int)
    window = dish.sighting.photo()[0][start[1] : end[1], start[0] : end[0]]
    left, top, wide, high = map(int, (*start, *(end - start)))
    picture = whole_picture(Pyramid(window))
    return Overlay(row, picture, (left, top, wide, high), rim, dict(zip(seen.tolist(), outlines, strict=True)))
