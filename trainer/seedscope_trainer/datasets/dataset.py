"""Labelled seeds as every method takes them, whether they came from a table, a cube or a photo."""

from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from seedscope.core.arrays import Array
from seedscope.core.errors import InputError
from seedscope.files.photos import common_folder
from seedscope.lots.folds import learnable, split

MAX_CLASSES = 100


@dataclass(frozen=True, kw_only=True)
class Dataset:
    source: Path
    rows: Array
    classes: Array
    ids: Array
    """What finds each seed again: a table's line, a crop's name, or a place in a photo."""
    origin: Array
    """Each seed's index in what it was read from."""
    groups: Array | None = None
    unit: str = "group"
    """What a group is: a lot, a dish, a photo or a scan."""
    places: Array | None = None
    """For a picture of each seed: its file, its centre as a complex number, and its length."""
    sides: Array | None = None
    known_pct: Array | None = None
    """The germination of each seed's lot, from a test of other seeds."""
    names: list[str] = field(default_factory=list)
    spectral: bool = False
    wavelengths_nm: list[float] | None = None
    label: str = ""
    order: list[str] | None = None
    """Of the classes, where it is not the alphabet's."""
    notes: list[str] = field(default_factory=list)

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, chosen: Array) -> "Dataset":
        values = {one.name: getattr(self, one.name) for one in fields(self)}
        return replace(self, **{name: v[chosen] for name, v in values.items() if isinstance(v, np.ndarray)})  # type: ignore[arg-type]

    @cached_property
    def class_names(self) -> list[str]:
        return self.order or sorted(set(self.classes))

    @cached_property
    def kinds(self) -> Array:
        numbers = {name: number for number, name in enumerate(self.class_names)}
        return np.array([numbers[name] for name in self.classes], int)

    @cached_property
    def twins(self) -> Array:
        """The same number for rows that are copies of each other, which no fold may part."""
        first: dict[bytes, int] = {}
        return np.array([first.setdefault(row.tobytes(), place) for place, row in enumerate(self.rows)])

    def check(self, *, fewest: int) -> None:
        counts = np.bincount(self.kinds, minlength=max(len(self.class_names), 1))
        if not 2 <= len(self.class_names) <= MAX_CLASSES:
            raise InputError(
                f"{self.source}: it has {len(self.class_names)} classes, and 2 to {MAX_CLASSES} can be learned. "
                "Name the labels' column with --label or, for one class, use --method simca."
            )
        if counts.min() < fewest:
            name = self.class_names[counts.argmin()]
            raise InputError(
                f"{self.source}: class {name!r} has {counts.min()} seeds. Give {fewest}, or correct its name."
            )

    def folds(self, count: int, *, seed: int, fewest: int, grouped: bool = True) -> list[Array]:
        """Masks of held-out seeds. By group, there are none unless every class can be tested."""
        groups = self.groups if grouped and self.groups is not None else self.twins
        folds = learnable(split(self.kinds, groups, count=count, seed=seed), self.kinds, fewest=fewest)
        return folds if folds and len(set(self.kinds[np.any(folds, axis=0)])) == len(self.class_names) else []

    def honestly_split(self, count: int, *, seed: int, fewest: int) -> tuple["Dataset", list[Array]]:
        """By group where that can be done. Otherwise by seed, and then without its groups and with a warning."""
        if (folds := self.folds(count, seed=seed, fewest=fewest)) or self.groups is None:
            return self, folds
        note = (
            f"A class lies in too few {self.unit}s to hold any out, so single seeds were held out. The model may have "
            f"learned the {self.unit} and not the class, so the figure may be far too high. Add {self.unit}s."
        )
        return replace(self, groups=None, notes=[*self.notes, note]).honestly_split(count, seed=seed, fewest=fewest)


def place_ids(places: Array, photos: list[Path], *, crops: bool = False) -> Array:
    root = common_folder(photos)
    names = {photo: photo.absolute().relative_to(root).as_posix() for photo in photos}
    return np.array([names[p] + f"@{at.real:.0f},{at.imag:.0f}" * (not crops) for p, at, _ in places], object)
