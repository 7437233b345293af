"""Everything that one photo says about its seeds, with no knowledge of other photos."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from seedscope.core.arrays import Array, Image, Points
from seedscope.core.errors import InputError
from seedscope.core.flags import Flag, raised, raised_each
from seedscope.model.scorer import Scorer
from seedscope.vision import quality
from seedscope.vision.patches import cut_patches
from seedscope.vision.pyramid import Pyramid
from seedscope.vision.radicles import trace_radicles
from seedscope.vision.search import MAX_SEEDS, SMALL_PX, Mapper, View, find_seeds
from seedscope.vision.seeds import Seeds, outlines

_SECOND_LOOKS = 20
_CLUMP_AREA = 1.8
_CONFIDENT = 0.8
_UNSURE_SHARE = 0.15
_CROWDED_SHARE = 0.25
_NOTHING = np.zeros(0, np.uint8)
"""In place of maps that are done with: a dish keeps its latest sighting for weeks."""


@dataclass(frozen=True)
class Sighting:
    """The candidates in a photo, in its own pixels. Only those that are `seeds.sure` count as seeds by themselves."""

    seeds: Seeds
    probabilities: Array
    radicles_px: Array
    seed_flags: Array
    flags: Flag
    contrast: float
    size: tuple[int, int]
    diameter_px: float | None
    photo: Callable[[], Pyramid]
    outlines: Callable[[Array], list[Points]]
    """Of the chosen candidates. Few photos' pixels and outlines are needed, so a stored sighting makes them on call."""


def sight(
    image: Image,
    mapper: Mapper,
    scorer: Scorer,
    *,
    diameter_px: float | None = None,
    region: tuple[int, int, int, int] | None = None,
) -> Sighting:
    """Find, score and measure the seeds in a photo, or in its `region` (left, top, width, height)."""
    height, width = image.shape[:2]
    left, top, wide, high = region or (0, 0, width, height)
    if min((window := image[top : top + high, left : left + wide]).shape[:2]) < 16:
        raise InputError(f"The region lies outside the photo, which is {width} x {height} pixels. Correct --region.")
    photo = Pyramid(image)
    view = find_seeds(Pyramid(window) if region else photo, mapper, diameter_px=diameter_px)
    if len(view.seeds) > MAX_SEEDS:
        raise InputError(f"A photo shows over {MAX_SEEDS:,} seeds, which is the limit. Choose a --region.")
    seeds = view.seeds.enlarged(view.to_photo, origin=np.array([left, top]))
    patches = cut_patches(photo, seeds.centres, seeds.lengths, seeds.angles)
    probabilities, unfamiliar = scorer.score(patches, second_looks=_SECOND_LOOKS)
    radicles, met = trace_radicles(view.seeds, view.labels, view.sprouts)
    sure = seeds.sure
    contrast, edge = quality.clarity(patches[sure])
    room = np.minimum(seeds.centres, [width, height] - seeds.centres).min(axis=1)
    seed_tests = {
        Flag.UNFAMILIAR: unfamiliar,
        Flag.FAINT: seeds.confidence < _CONFIDENT,
        Flag.CLUMP: view.seeds.diameters**2 > _CLUMP_AREA * view.diameter_px**2,
        Flag.AT_EDGE: room < seeds.widths * 0.6,
        Flag.GLARE: quality.washed_out(patches),
    }
    doubtful = (seeds.confidence < _CONFIDENT) & (seeds.confidence > 0.4)
    photo_tests = {
        Flag.DARK: quality.is_dark(window),
        Flag.GLARE: sure.any() and seed_tests[Flag.GLARE][sure].mean() > 0.5,
        Flag.NO_SEEDS: not sure.any(),
        Flag.BLURRED: edge > quality.BLURRED_EDGE,
        Flag.SMALL_SEEDS: sure.any() and view.diameter_px / view.zoom < SMALL_PX,
        Flag.COUNT_UNSURE: view.doubtful or (sure.any() and doubtful.sum() > max(1, _UNSURE_SHARE * sure.sum())),
        Flag.CROWDED: (met[sure] > 0).sum() > max(2, _CROWDED_SHARE * sure.sum()),
    }
    return Sighting(
        seeds=seeds,
        probabilities=probabilities,
        radicles_px=radicles / view.zoom,
        seed_flags=raised_each(seed_tests),
        flags=raised(photo_tests),
        contrast=contrast,
        size=photo.size,
        diameter_px=float(view.diameter_px / view.zoom) if sure.any() else None,
        photo=lambda: photo,
        outlines=partial(_outlines, replace(view, picture=_NOTHING, sprouts=_NOTHING), np.array([left, top])),
    )


def _outlines(view: View, origin: Array, chosen: Array) -> list[Points]:
    return [view.in_photo(outline) + origin for outline in outlines(view.seeds[chosen], view.labels)]
