"""Reading labelled dry seed: a folder per class of crops or of whole trays, or photos of good seed."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath
from typing import Any

import cv2
import numpy as np

from seedscope.core.arrays import Array
from seedscope.core.errors import InputError, PhotoError
from seedscope.core.flags import Flag
from seedscope.features.dry import EVERYTHING, Measures, join
from seedscope.files.names import groups_by_pattern
from seedscope.files.photos import find_photos
from seedscope.files.shots import Pictures, Shot, group_shots
from seedscope.lots.examples import Examples
from seedscope.vision.edges import xy
from seedscope.vision.faces import face_px
from seedscope.workflows.notes import some
from seedscope.workflows.trays import Measured, Measurer, Scale, find, is_crop, typical_px

_GLANCES = 9
_FEWEST_PX = 10
_FILLS_FRAME = 0.93
_LEFT_OUT = Flag.AT_EDGE | Flag.CLUMP


@dataclass(frozen=True)
class _Kept:
    """A shot's measures without its pixels."""

    measures: Measures
    lights: list[str]
    ground: Array | None
    mm_per_px: float | None


def label_shots(sources: list[Path], *, lone_class: str | None = None) -> list[tuple[str, Shot]]:
    """Each shot with its class: the name of its top folder under a source.

    Photos that lie directly in a source are of `lone_class`, unless several folders are given as the classes.
    """
    names = [source.resolve().name for source in sources if source.is_dir()]
    as_classes = len(names) > 1 and (lone_class is None or lone_class.casefold() in map(str.casefold, names))
    labelled = []
    for source in sources:
        shots = group_shots(find_photos([source])[0])[0]
        if not shots:
            raise InputError(f"{source}: no photos found. Give JPEG, PNG, TIFF or HEIC files, in a folder per class.")
        for shot in shots:
            folders = PurePosixPath(shot.name).parts[:-1]
            named = source.resolve().name if as_classes and source.is_dir() else lone_class
            if (name := folders[0] if folders else named) is None:
                raise InputError(
                    f"{shot.path}: no labels found. Put each class of dry seed in a subfolder, use --method simca "
                    "for good seed alone, or add labels (truth.csv, Pascal VOC, YOLO, COCO or Labelme)."
                )
            labelled.append((name, shot))
    return labelled


def load_examples(
    labelled: list[tuple[str, Shot]],
    scale: Scale,
    *,
    crops: bool | None = None,
    group_pattern: str | None = None,
    seed_px: float | None = None,
    side_px: int | None = None,
    wanted: Collection[str] = EVERYTHING,
) -> Examples:
    """Measure every seed. `seed_px` shrinks the pictures until the seeds are that many pixels across."""
    if seed_px is not None and not seed_px >= _FEWEST_PX:
        raise InputError(f"--seed-px is {seed_px}. Give {_FEWEST_PX} or more.")
    shots = [shot for _, shot in labelled]
    glances = list(filter(None, map(_read, shots[:: -(-len(shots) // _GLANCES)])))
    crops = sum(map(is_crop, glances)) > len(glances) / 2 if crops is None else crops
    try:
        trays = [tray for pictures in glances if len((tray := find(pictures, scale, crop=crops)).outlines)]
    except PhotoError as error:
        raise InputError(f"{shots[0].path.parent}: in one photo, {error}.") from None
    diameter = float(np.median([typical_px(tray) for tray in trays])) if trays else 1
    zoom = min(seed_px / diameter, 1) if seed_px else 1
    side = side_px or face_px(diameter * zoom)
    scale = replace(scale, mm_per_px=scale.mm_per_px / zoom) if scale.mm_per_px else scale
    spans = [(np.ptp(xy(tray.outlines[0]), axis=0) / tray.photo.size).min() for tray in trays]
    stretched = crops and len({tray.photo.size for tray in trays}) == 1 and bool(np.median(spans) > _FILLS_FRAME)

    measurer = Measurer(scale, crops, side, wanted)
    results = dict(enumerate(measurer.each(shots, lambda shot: _shrunk(shot.read(crop=crops), zoom), _whole_seeds)))
    failed = [f"{shots[index].name} ({why})" for index, why in results.items() if isinstance(why, str)]
    found = {index: result for index, result in results.items() if isinstance(result, _Kept)}
    if missing := {name for name, _ in labelled} - {labelled[index][0] for index in found}:
        raise InputError(
            f"{shots[0].path.parent}: no seed of class {min(missing)!r} could be measured: {some(failed)}."
        )
    _check_alike(shots, found)
    sources = np.repeat(list(found), [len(one.measures["x_px"]) for one in found.values()])
    groups = (
        np.array(groups_by_pattern([shot.path for shot in shots], group_pattern))[sources] if group_pattern else sources
    )
    grounds = [one.ground for one in found.values() if one.ground is not None]
    scales = [one.mm_per_px for one in found.values() if one.mm_per_px]
    notes = [f"Left out {some(failed)}."] if failed else []
    return Examples(
        measures=join(one.measures for one in found.values()),
        classes=np.array([name for name, _ in labelled])[sources],
        sources=sources,
        photos=[shot.path for shot in shots],
        groups=None if crops and not group_pattern else groups,
        sized=not stretched,
        lights=max((one.lights for one in found.values()), key=lambda lights: "grey" in lights),
        face_px=side,
        mm_per_px=float(np.median(scales)) if scales else None,
        ground=np.median(grounds, axis=0).tolist() if grounds else None,
        notes=notes + ["Each crop was scaled to fill its frame, so size is not used."] * stretched,
    )


def _whole_seeds(shot: Shot, found: Measured) -> _Kept:
    if not (kept := found.tray.flags & int(_LEFT_OUT) == 0).any():
        raise PhotoError("no seed was found")
    measures = found.measures if kept.all() else {name: values[kept] for name, values in found.measures.items()}
    return _Kept(measures, found.lights, found.ground, found.mm_per_px)


def _read(shot: Shot) -> Pictures | None:
    try:
        return shot.read(crop=True)
    except PhotoError:
        return None


def _shrunk(pictures: Pictures, zoom: float) -> Pictures:
    if zoom == 1:
        return pictures
    size = [max(round(side * zoom), 2) for side in pictures.image.shape[1::-1]]
    shrunk: list[Any] = [
        None if picture is None else cv2.resize(picture, size, interpolation=cv2.INTER_AREA)
        for picture in (pictures.image, pictures.heights, *pictures.channels.values())
    ]
    image, heights, *channels = shrunk
    return replace(pictures, image=image, heights=heights, channels=dict(zip(pictures.channels, channels, strict=True)))


def _check_alike(shots: list[Shot], found: dict[int, _Kept]) -> None:
    """Pixels beside millimetres, or other lights, would teach the model the difference between the photos."""
    kinds = {
        index: ", ".join(one.lights).replace("grey", "colour") + (" and a scale" if one.mm_per_px else " and no scale")
        for index, one in found.items()
    }
    usual = Counter(kinds.values()).most_common(1)[0][0]
    if (odd := next((index for index, kind in kinds.items() if kind != usual), None)) is not None:
        raise InputError(f"{shots[odd].path}: it has {kinds[odd]}, and the others {usual}. Take all photos alike.")
