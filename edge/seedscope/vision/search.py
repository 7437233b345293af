"""Finding seeds of unknown size: the photo is mapped at ever finer zooms until seeds stand out."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TypeAlias

import cv2
import numpy as np
from scipy.spatial import KDTree

from seedscope.core.arrays import Array, Image, Points
from seedscope.vision.edges import xy
from seedscope.vision.light import even_out
from seedscope.vision.pyramid import Pyramid
from seedscope.vision.seeds import SURE, Seeds, segment

Mapper: TypeAlias = Callable[[Array], Array]
"""From an evened-out picture to maps of body, core and sprout."""

MAX_SEEDS = 10_000
WORKING_DIAMETER_PX = 15.0
"""The seed diameter at which the maps are best."""

SMALL_PX = 9
"""Under this diameter in the photo, a young radicle is less than a pixel wide, and grain looks like seeds."""

_CERTAIN = 0.97
_MIRRORS = ((), (1,), (2,), (1, 2))
_CLEAN = 0.6
_LEAST_PURITY = 0.2
_FEW = 3
_SPECKS = 0.1
_BRIGHTNESS = 0.1
"""What a difference in brightness counts for beside one in hue: shadows and gloss change the first."""
_ALIKE = 1.3
_CLOSE_ENOUGH = 1.2
_COARSEST_PX = 200
_ZOOM_STEP = 2.0
_MAX_ZOOM = 3.5
_MAX_WORKING_PIXELS = 16e6
_MAX_SEARCH_PIXELS = 7e6
_CONVINCING = 12
"""This many confident seeds of one size end the search; with fewer, a finer zoom may show the real ones."""
_SIZE_RANGE = 1.9
"""Seeds of one lot lie within this factor of their median diameter."""


@dataclass(frozen=True)
class View:
    """The seeds in a photo, at the zoom that they were mapped at."""

    picture: Image
    seeds: Seeds
    labels: Array
    sprouts: Array
    to_photo: Array
    """Photo pixels per pixel of this view, in x and y."""

    @property
    def zoom(self) -> float:
        return float(1 / self.to_photo.mean())

    @cached_property
    def diameter_px(self) -> float:
        """The typical seed's diameter in this view, confident seeds counting most."""
        if not len(self.seeds):
            return WORKING_DIAMETER_PX
        order = np.argsort(self.seeds.areas)
        weights = np.cumsum(self._weights[order])
        return float(self.seeds.diameters[order][np.searchsorted(weights, weights[-1] / 2)])

    @property
    def area_px(self) -> float:
        """The typical seed's area in this view."""
        return np.pi / 4 * self.diameter_px**2

    def in_photo(self, points: Points) -> Points:
        return np.asarray((points + 0.5) * self.to_photo - 0.5)

    @property
    def support(self) -> float:
        """About the number of confident seeds of the typical size."""
        return float(self._weights[self.typical].sum())

    @property
    def purity(self) -> float:
        """The share of candidates that are such seeds. Glints and grit come in every size and confidence."""
        return self.support / max(len(self.seeds), 1)

    @property
    def doubtful(self) -> bool:
        """Whether the finds may be glints, print or gravel, and no lot of seed."""
        return bool(self.seeds.sure.any() and self.purity < _CLEAN)

    @property
    def typical(self) -> Array:
        return np.asarray(np.abs(np.log(self.seeds.diameters / self.diameter_px)) < np.log(_SIZE_RANGE))

    @property
    def _weights(self) -> Array:
        return self.seeds.confidence**8


def find_seeds(photo: Pyramid, mapper: Mapper, *, diameter_px: float | None = None) -> View:
    """Find the seeds of one lot. Whatever is far from their size is not taken for sure."""
    view = find_objects(photo, mapper, diameter_px=diameter_px)
    return _doubted(view, ~view.typical | _of_another_colour(view))


def find_objects(photo: Pyramid, mapper: Mapper, *, diameter_px: float | None = None) -> View:
    """Find what looks like a seed. `diameter_px` is where to look first; a wrong guess only costs time."""
    if diameter_px is not None:
        view = _focus(photo, mapper, view_at(photo, mapper, WORKING_DIAMETER_PX / diameter_px))
        if view.support >= 1:
            return view
    view = _search(photo, mapper)
    credible = _credible(view)
    if _LEAST_PURITY / 4 < view.purity < _CLEAN and view.labels.size < _MAX_SEARCH_PIXELS / len(_MIRRORS):
        view = view_at(photo, _mirrored(mapper), view.zoom * WORKING_DIAMETER_PX / view.diameter_px)
    if _credible(view) or (credible and view.support > _FEW):
        return view
    # Faint finds can still continue the seeds of a series through a poor photo, unless they are legion.
    return _doubted(replace(view, seeds=view.seeds[: 0 if len(view.seeds) > MAX_SEEDS else None]), True)


def _mirrored(mapper: Mapper) -> Mapper:
    """The mean of the maps of four mirror images. Seeds show in all of them, and most creases and glints do not."""
    return lambda planes: np.mean([np.flip(mapper(np.flip(planes, axes)), axes) for axes in _MIRRORS], axis=0)


def _credible(view: View) -> bool:
    """The best view of an empty dish or of another picture still has finds, but few sure ones among many."""
    certain = (view.seeds.confidence[view.typical] > _CERTAIN).sum()
    if view.diameter_px / view.zoom < SMALL_PX:
        return bool(certain >= _FEW and view.purity > (_LEAST_PURITY if view.support > 2 * _CONVINCING else _CLEAN))
    return bool(view.purity > (_LEAST_PURITY / 2 if certain >= _FEW else _LEAST_PURITY if certain else _CLEAN))


def _doubted(view: View, which: Array | bool) -> View:
    confidence = np.minimum(view.seeds.confidence, np.where(which, SURE * 0.9, 1))
    return replace(view, seeds=replace(view.seeds, confidence=confidence))


def _of_another_colour(view: View) -> Array:
    """The less certain finds whose colour is nearer the ground's than any certain seed's: creases, drops and glints."""
    certain = view.seeds.confidence > _CERTAIN
    if certain.sum() < _FEW or certain.all():
        return np.zeros(len(certain), bool)
    around = np.append([0, 0, 0], np.full(16, 1.3 * view.diameter_px)) * np.exp(
        2j * np.pi * np.arange(19) / 16
    ) + np.append([-1.5, 1.5, 1.5j], np.zeros(16))
    places = xy((view.seeds.centres @ [1, 1j])[:, None] + around).astype(np.float32)
    logs = np.log(cv2.remap(view.picture, places, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE) + 12.0)
    change = np.median(logs[:, :3], axis=1) - np.median(logs[:, 3:], axis=1)
    change -= change.mean(axis=1, keepdims=True) * (1 - _BRIGHTNESS)
    gaps = KDTree(change[certain]).query(change)[0]
    return np.asarray(gaps > _ALIKE * np.linalg.norm(change, axis=1))


def _search(photo: Pyramid, mapper: Mapper) -> View:
    pixels = photo.size[0] * photo.size[1]
    zoom = _COARSEST_PX / max(photo.size)
    views: list[View] = []
    while not views or (zoom <= _MAX_ZOOM and pixels * zoom**2 <= _MAX_SEARCH_PIXELS):
        view = view_at(photo, mapper, zoom)
        if _convincing(view):
            view = _focus(photo, mapper, view)
        views.append(view)
        if _convincing(view):
            break
        zoom *= _ZOOM_STEP
    return _focus(photo, mapper, max(views, key=_merit))


def _convincing(view: View) -> bool:
    return view.support >= _CONVINCING and view.purity > 0.5


def _merit(view: View) -> float:
    """Specks outnumber seeds at a fine zoom, so large and clear finds count for more, and a lone one for less."""
    size = view.diameter_px / view.zoom
    support = view.support if view.purity > _LEAST_PURITY else min(view.support, _CONVINCING)
    return float(support**2 / (support + 2) * view.purity**2 * size**1.5 * (_SPECKS if size < SMALL_PX else 1))


def _focus(photo: Pyramid, mapper: Mapper, view: View) -> View:
    """Map again at the zoom that brings the seeds to the working size."""
    for _ in range(2):
        zoom = _limited(photo, view.zoom * WORKING_DIAMETER_PX / view.diameter_px)
        if not view.seeds.sure.any() or abs(np.log(zoom / view.zoom)) < np.log(_CLOSE_ENOUGH):
            break
        view = view_at(photo, mapper, zoom)
    return view


def _limited(photo: Pyramid, zoom: float) -> float:
    return min(zoom, _MAX_ZOOM, float(np.sqrt(_MAX_WORKING_PIXELS / (photo.size[0] * photo.size[1]))))


def view_at(photo: Pyramid, mapper: Mapper, zoom: float) -> View:
    small = photo.zoomed(_limited(photo, zoom))
    body, core, sprouts = mapper(even_out(small))
    return View(small, *segment(body, core), sprouts, np.divide(photo.size, small.shape[1::-1]))
