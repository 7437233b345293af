"""Reviewed labels as an instrument sends them. Names that become paths here are held to plain patterns."""

from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

from pydantic import BaseModel, Field

from seedscope.reports.folder import write_csv
from seedscope_trainer.datasets.labels import Label, Labels

Sha256 = Annotated[str, Field(pattern=r"^[0-9a-f]{64}$")]

_REACH = 0.75


class Mark(BaseModel):
    seed: int
    x_px: float
    y_px: float
    germinated: bool
    fair: bool


class Photo(BaseModel):
    frame: int
    sha256: Sha256
    suffix: str = Field(pattern=r"^\.\w{1,5}$")
    labels: list[Mark]

    @property
    def file(self) -> str:
        return self.sha256 + self.suffix


class Dish(BaseModel):
    id: str
    light: str
    diameter_px: float
    photos: list[Photo]
    shown_in: list[str]
    """The fingerprints of all its photos, labelled or not."""

    @property
    def fair(self) -> bool:
        return any(mark.fair for photo in self.photos for mark in photo.labels)


class Reviewed(BaseModel):
    uid: str = Field(pattern=r"^[\w-]{1,40}$")
    revision: int
    species: str
    dishes: list[Dish] = []


class InUse(BaseModel):
    name: str
    sha256: Sha256
    rolled_back: list[str]


def as_labels(dishes: Iterable[Dish], photos: Path, *, fair_only: bool = False) -> Labels:
    """Each label's name is its seed's number."""
    labels: Labels = {}
    for dish in dishes:
        reach = (_REACH * dish.diameter_px,) * 2
        for photo in dish.photos:
            for mark in (mark for mark in photo.labels if mark.fair or not fair_only):
                label = Label(mark.x_px, mark.y_px, reach, mark.germinated, dish.id, name=str(mark.seed))
                labels.setdefault(photos / photo.file, []).append(label)
    return labels


def write_labels(dishes: Iterable[Dish], path: Path) -> None:
    """As a table that `fit` takes, in a folder beside the photos'."""
    rows = (
        {"image": photo.as_posix(), "dish": one.dish, "x_px": one.x, "y_px": one.y}
        | {"radius_px": one.radius and one.radius[0], "germinated": int(bool(one.germinated))}
        for photo, labels in as_labels(dishes, Path("../photos")).items()
        for one in labels
    )
    write_csv(path, rows, columns=["image", "dish", "x_px", "y_px", "radius_px", "germinated"])
