"""Labelled seeds, found and cut by the same code that scores them later."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from seedscope.core.arrays import Array, Patches
from seedscope.core.errors import InputError, PhotoError
from seedscope.core.parallel import ordered_map
from seedscope.files.names import groups_by_pattern
from seedscope.files.photos import natural_order, read_photo
from seedscope.model.finder import shipped_mapper
from seedscope.vision.patches import cut_patches
from seedscope.vision.pyramid import Pyramid
from seedscope.vision.search import find_seeds
from seedscope.vision.seeds import Seeds
from seedscope_trainer.datasets.dishes import dishes_by_sight
from seedscope_trainer.datasets.labels import Label, Labels, read_labels


@dataclass(frozen=True)
class LabelledSeeds:
    patches: Patches
    germinated: Array
    dishes: Array
    photos: list[Path]
    not_found: int
    """Labels with no seed found under them. Their patches are cut where the label lies."""


def load_seeds(
    sources: Iterable[Path], *, target: str | None = None, group: str | None = None, group_pattern: str | None = None
) -> LabelledSeeds:
    labels: Labels = {}
    for source in sources:
        labels |= read_labels(source, target=target, group=group)
    photos = sorted(labels, key=lambda photo: natural_order(str(photo)))
    patches, seeds, missed = zip(*ordered_map(lambda photo: _cut(photo, labels[photo]), photos), strict=True)
    shown = groups_by_pattern(photos, group_pattern) if group_pattern else dishes_by_sight(photos, list(seeds))
    # Stills name each dish after its photo, so such a name says nothing about which photos share one.
    dishes = [
        label.dish if label.dish and (group or not (group_pattern or photo.stem in label.dish)) else dish
        for photo, dish in zip(photos, shown, strict=True)
        for label in labels[photo]
    ]
    germinated = np.array([label.germinated for photo in photos for label in labels[photo]])
    return LabelledSeeds(np.concatenate(patches), germinated, np.array(dishes), photos, sum(missed))


def _cut(photo: Path, labels: list[Label]) -> tuple[Patches, Seeds, int]:
    """The patch of each label, the photo's seeds, and how many labels had none under them."""
    try:
        image = Pyramid(read_photo(photo))
    except PhotoError as error:
        raise InputError(f"{photo}: {error}. Replace the photo or remove its labels.") from None
    view = find_seeds(image, shipped_mapper())
    seeds = view.seeds.enlarged(view.to_photo)
    size = np.array(image.size)
    units = np.array([size if label.relative else (1, 1) for label in labels])
    centres = np.array([(label.x, label.y) for label in labels]) * units
    if ((centres < -1) | (centres > size)).any():
        raise InputError(f"{photo}: a label lies outside the photo. Labels must be on the upright photo at full size.")
    if not seeds.sure.any() and not all(label.radius for label in labels):
        raise InputError(f"{photo}: no seed was found, so the seeds' size is unknown. Add a radius_px column.")
    usual = np.median(seeds.lengths[seeds.sure]) if seeds.sure.any() else None
    radii = np.array([label.radius or (usual, usual) for label in labels]) * units
    lengths, angles = np.full(len(labels), usual or np.median(radii.min(axis=1)) * 2), np.zeros(len(labels))
    reach = np.abs((seeds.centres - centres[:, None]) / np.maximum(radii, 1)[:, None]).max(axis=2)
    cost = np.where(reach <= 1, reach + ~seeds.sure, np.inf)
    missed = len(labels)
    while np.isfinite(cost).any():
        label, seed = np.unravel_index(cost.argmin(), cost.shape)
        centres[label], lengths[label], angles[label] = seeds.centres[seed], seeds.lengths[seed], seeds.angles[seed]
        cost[label] = cost[:, seed] = np.inf
        missed -= 1
    return cut_patches(image, centres, lengths, angles), seeds[seeds.sure], missed
