"""Pictures of dry seed as a data set: a folder per class, or whole photos with labels on them."""

import re
from dataclasses import replace
from typing import Any

import numpy as np

from seedscope.core.arrays import Array
from seedscope.core.errors import InputError
from seedscope.features.catalogue import feature_rows
from seedscope.files.photos import read_photo
from seedscope.files.shots import Shot
from seedscope.lots.examples import Examples
from seedscope_trainer.datasets.cache import cached_examples
from seedscope_trainer.datasets.dataset import Dataset, place_ids
from seedscope_trainer.datasets.labels import Labels
from seedscope_trainer.datasets.seeds import seeds_under

_CUT_FROM = re.compile(r"(.+)[_-]\d+")
_FEWEST_PER_PHOTO = 3


def as_dataset(seeds: Examples, names: list[str]) -> Dataset:
    centres, crops = seeds.measures["x_px"] + 1j * seeds.measures["y_px"], len(set(seeds.sources)) == len(seeds.sources)
    places = np.array(
        list(zip(np.array(seeds.photos)[seeds.sources], centres, seeds.measures["length_px"], strict=True)), object
    )
    return Dataset(
        source=seeds.photos[0].parent.parent,
        rows=feature_rows(seeds.measures, names),
        classes=seeds.classes.astype(object),
        ids=place_ids(places, seeds.photos, crops=crops),
        origin=np.arange(len(places)),
        groups=seeds.groups,
        unit="photo",
        places=places,
        names=names,
        notes=seeds.notes,
    )


def grouped_by_name(seeds: Examples) -> Examples:
    """Crops named like `IMG_12_3.jpg` were cut from the photo `IMG_12`, if every class has several such photos."""
    found = [_CUT_FROM.fullmatch(photo.stem) for photo in seeds.photos]
    if seeds.groups is not None or not all(found):
        return seeds
    groups = np.array([name[1] for name in found if name])[seeds.sources]
    several = all(len(set(groups[seeds.classes == name])) > 1 for name in set(seeds.classes))
    if not several or len(groups) < _FEWEST_PER_PHOTO * len(set(groups)):
        return seeds
    note = f"Crops whose names share all but their last number, such as {groups[0]}, are taken as from one photo."
    return replace(seeds, groups=groups, notes=[*seeds.notes, note])


def labelled_on_photos(labels: Labels, **reading: Any) -> Examples:
    """The objects that lie under a label. `reading` is as for `load_examples`."""
    if reading["seed_px"] or reading["crops"]:
        raise InputError("--seed-px and --crops would move the seeds from under their labels. Leave them out.")
    photos, reading["crops"] = sorted(labels), False
    seeds = cached_examples([("seed", Shot(photo.name, {"photo": photo})) for photo in photos], **reading)
    classes, groups = np.full((2, len(seeds.sources)), "", object)
    for source, photo in enumerate(photos):
        own, marks = np.flatnonzero(seeds.sources == source), labels[photo]
        unit = read_photo(photo).shape[1::-1] if marks[0].relative else (1, 1)
        usual = np.median(seeds.measures["width_px"]) / 2
        centres: Array = np.column_stack([seeds.measures["x_px"][own], seeds.measures["y_px"][own]])
        radii = np.array([mark.radius or (usual, usual) for mark in marks]) * unit
        placed, under = seeds_under(np.array([(mark.x, mark.y) for mark in marks]) * unit, radii, centres)
        classes[own[under]], groups[own[under]] = [marks[n].name for n in placed], [marks[n].dish for n in placed]
    if not classes.astype(bool).any():
        raise InputError(
            f"{photos[0]}: no seed lies under any label. Labels must be on the upright photo at full size."
        )
    missed = sum(map(len, labels.values())) - int(classes.astype(bool).sum())
    notes = [*seeds.notes, "The labels are taken as classes of dry seed. For germination, give --target."]
    notes += [f"{missed} labels have no whole, single seed under them, and are left out."] * bool(missed)
    named = not reading["group_pattern"] and groups[classes != ""].all() and len(set(groups) - {""}) > 1
    return replace(seeds, classes=classes.astype(str), groups=groups if named else seeds.groups, notes=notes)[
        classes != ""
    ]
