"""Labelled seeds, found and cut by the same code that scores them later."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from seedscope.core.arrays import Array, Patches, Points
from seedscope.core.errors import InputError, PhotoError
from seedscope.core.parallel import ordered_map
from seedscope.files.names import groups_by_pattern
from seedscope.files.photos import natural_order, read_photo
from seedscope.model.card import GERMINATION_CLASSES
from seedscope.model.finder import shipped_mapper
from seedscope.vision.patches import cut_patches
from seedscope.vision.pyramid import Pyramid
from seedscope.vision.search import find_seeds
from seedscope.vision.seeds import Seeds
from seedscope_trainer.datasets.dataset import Dataset, place_ids
from seedscope_trainer.datasets.dishes import dishes_by_sight
from seedscope_trainer.datasets.labels import Label, Labels


@dataclass(frozen=True)
class LabelledSeeds:
    patches: Patches
    germinated: Array
    dishes: Array
    photos: list[Path]
    not_found: int
    """Labels with no seed found under them. Their patches are cut where the label lies."""
    places: Array

    def dataset(self, rows: Array) -> Dataset:
        return Dataset(
            source=self.photos[0].parent,
            rows=rows,
            classes=np.array(GERMINATION_CLASSES, object)[self.germinated.astype(int)],
            ids=place_ids(self.places, self.photos),
            origin=np.arange(len(rows)),
            groups=self.dishes,
            unit="dish",
            places=self.places,
            order=GERMINATION_CLASSES,
        )


def load_seeds(labels: Labels, *, group: str | None = None, group_pattern: str | None = None) -> LabelledSeeds:
    photos = sorted(labels, key=lambda photo: natural_order(str(photo)))
    patches, seeds, missed, places = zip(*ordered_map(lambda photo: _cut(photo, labels[photo]), photos), strict=True)
    shown = groups_by_pattern(photos, group_pattern) if group_pattern else dishes_by_sight(photos, list(seeds))
    # Stills name each dish after its photo, so such a name says nothing about which photos share one.
    dishes = [
        label.dish if label.dish and (group or not (group_pattern or photo.stem in label.dish)) else dish
        for photo, dish in zip(photos, shown, strict=True)
        for label in labels[photo]
    ]
    germinated = np.array([label.germinated for photo in photos for label in labels[photo]])
    return LabelledSeeds(np.concatenate(patches), germinated, np.array(dishes), photos, sum(missed), np.vstack(places))


def _cut(photo: Path, labels: list[Label]) -> tuple[Patches, Seeds, int, Array]:
    """The patch of each label, the photo's seeds, how many labels had none under them, and the labels' places."""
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
    placed, under = seeds_under(centres, radii, seeds.centres, ~seeds.sure)
    centres[placed], lengths[placed], angles[placed] = seeds.centres[under], seeds.lengths[under], seeds.angles[under]
    places = np.array([(photo, complex(*centre), n * 1.6) for centre, n in zip(centres, lengths, strict=True)], object)
    return cut_patches(image, centres, lengths, angles), seeds[seeds.sure], len(labels) - len(placed), places


def seeds_under(
    labels: Points, radii: Array, seeds: Points, penalties: Array | float = 0
) -> tuple[list[int], list[int]]:
    """Pair labels with the seeds within their reach, nearest first."""
    reach = np.abs((seeds - labels[:, None]) / np.maximum(radii, 1)[:, None]).max(axis=2)
    near, pairs = np.argwhere(reach <= 1), dict[int, int]()
    for label, seed in near[np.argsort((reach + penalties)[reach <= 1], kind="stable")].tolist():
        if label not in pairs and seed not in pairs.values():
            pairs[label] = seed
    return list(pairs), list(pairs.values())
