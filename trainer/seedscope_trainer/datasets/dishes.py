"""Telling which labelled photos show the same dish, so that no dish is tested on after being trained on."""

from pathlib import Path

import numpy as np

from seedscope.files.photos import Photo
from seedscope.files.series import group_photos
from seedscope.vision.alignment import align
from seedscope.vision.seeds import Seeds

_COMPARED = 30
"""Each photo is compared with this many of the latest dishes, which keeps the cost linear."""


def dishes_by_sight(photos: list[Path], seeds: list[Seeds]) -> list[str]:
    """Photos are of one dish if their seeds lie alike, or if their names put them in one of several series."""
    series = group_photos([Photo(photo, photo.as_posix()) for photo in photos], root_name="")
    names = {
        photo.path: name if len(series) > 1 else photo.name for name, members in series.items() for photo in members
    }
    latest: dict[str, Seeds] = {}
    merged: dict[str, str] = {}
    for photo, found in zip(photos, seeds, strict=True):
        if (name := names[photo]) not in merged:
            known = reversed(list(latest.items())[-_COMPARED:])
            merged[name] = next((dish for dish, layout in known if align(layout, found, np.eye(3)) is not None), name)
        if len(found):
            latest[merged[name]] = found
    return [merged[names[photo]] for photo in photos]
