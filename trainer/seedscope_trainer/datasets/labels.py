"""Germination labels on whole photos: label tables, reviewed observations, Pascal VOC and YOLO."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

import yaml

from seedscope.core.errors import InputError
from seedscope.files.photos import find_photos
from seedscope.files.tables import Table, key

_TABLES = ("truth.csv", "observations.csv")
_NAME_LISTS = ("classes.txt", "obj.names", "data.yaml", "dataset.yaml", "data.yml")
_YES = {"1", "10", "yes", "y", "true", "x"}
_NO = {"0", "00", "no", "n", "false"}
# `_el` and `_im` (elongated, imbibed) are the classes of Genze et al. 2020.
_GERMINATED = re.compile(r"(germ(inated)?|sprout(ed)?|emerged|yes|.*_el)", re.IGNORECASE)
_NOT_GERMINATED = re.compile(r"((un|non|not|no)[-_ ]?(germ(inated)?|sprout(ed)?|emerged)|no|.*_im)", re.IGNORECASE)


@dataclass(frozen=True)
class Label:
    """A seed within `radius` of (x, y): in pixels or, if `relative`, in shares of the photo's width and height."""

    x: float
    y: float
    radius: tuple[float, float] | None
    germinated: bool
    dish: str = ""
    relative: bool = False


Labels = dict[Path, list[Label]]


def has_labels(source: Path) -> bool:
    """Whether a source is a label table, or a folder with one or with boxes on a photo."""
    if not source.is_dir():
        return source.exists() and not find_photos([source])[0]
    files = [path for path in source.rglob("*") if path.is_file()]
    boxed = {path.stem for path in files if path.suffix.lower() in (".xml", ".txt")}
    return any(
        path.name.lower() in _TABLES or (path.stem in boxed and path.suffix.lower() not in (".xml", ".txt"))
        for path in files
    )


def read_labels(source: Path, *, target: str | None = None, group: str | None = None) -> Labels:
    """Read a label table, or every label under a folder. A table outranks the boxes on the same photo.

    `target` names the class of germinated seeds, and `group` the table column that tells dishes apart.
    """
    if not source.exists():
        raise InputError(f"{source}: no such file or folder. Check the path.")
    tables = [source] if source.is_file() else sorted(p for p in source.rglob("*") if p.name.lower() in _TABLES)
    labels: Labels = {}
    for table in tables:
        labels |= _read_table(table, group)
    if source.is_dir():
        photos = [photo.path for photo in find_photos([source])[0] if photo.path.resolve() not in labels]
        labels |= _read_boxes(photos, source, target)
    if not any(labels.values()):
        raise InputError(
            f"{source}: no labels found. Add a truth.csv, Pascal VOC or YOLO files, "
            "or set reviewed to 1 on the rows of observations.csv that you have checked."
        )
    return {photo: seeds for photo, seeds in labels.items() if seeds}


def _read_table(path: Path, group: str | None) -> Labels:
    table = Table(path)
    image, x, y, call = (table.require(name) for name in ("image", "x_px", "y_px", "germinated"))
    radius, reviewed = table.column("radius_px"), table.column("reviewed")
    dish = table.require(group) if group else table.column("dish")
    named = defaultdict(list)
    for row in table.rows:
        # The machine's own calls are never labels.
        if (reviewed is not None and key(row.text(reviewed)) not in _YES) or not row.text(call):
            continue
        if not re.fullmatch(r"[01]([.,]0)?|[a-z]+", row.text(call), re.I) or key(row.text(call)) not in _YES | _NO:
            raise row.error(call, "is neither 0 nor 1. Correct it, or leave it empty if unsure")
        across, down, reach = row.position(x), row.position(y), row.number(radius)
        label = Label(across, down, (reach, reach) if reach else None, key(row.text(call)) in _YES, row.text(dish))
        named[row.text(image)].append(label)
    folders = [path.parent, *_scored_folder(path.parent)]
    labels = {}
    for name, seeds in named.items():
        places = (folder / name.replace("\\", "/") for folder in folders)
        if (photo := next((place for place in places if place.is_file()), None)) is None:
            raise InputError(f"{path}: the photo {name} is missing. Put the table in the folder with its photos.")
        labels[photo.resolve()] = seeds
    return labels


def _scored_folder(results: Path) -> list[Path]:
    """Where the photos behind a folder of results lie."""
    try:
        return [results / json.loads((results / "run.json").read_bytes())["photos"]]
    except (OSError, ValueError, KeyError):
        return []


_Box = tuple[str, float, float, float, float]
"""A class, a centre, and a width and height."""


def _read_boxes(photos: list[Path], root: Path, target: str | None) -> Labels:
    boxes: dict[Path, tuple[list[_Box], bool]] = {}
    for photo in photos:
        voc, yolo = _beside(photo, ".xml", "Annotations", "annotations"), _beside(photo, ".txt", "labels")
        try:
            if voc:
                boxes[photo] = list(_read_voc(voc)), False
            elif yolo:
                boxes[photo] = list(_read_yolo(yolo, root)), True
        except (ValueError, IndexError, KeyError, ElementTree.ParseError, yaml.YAMLError) as error:
            kind = "Pascal VOC" if voc else "YOLO"
            raise InputError(f"{voc or yolo}: not {kind} labels ({error}). Export them again.") from None
    meaning = _meanings({box[0] for found, _ in boxes.values() for box in found}, target, root)
    return {
        photo.resolve(): [Label(x, y, (w / 2, h / 2), meaning[name], relative=relative) for name, x, y, w, h in found]
        for photo, (found, relative) in boxes.items()
    }


def _beside(photo: Path, suffix: str, *folders: str) -> Path | None:
    """A photo's label file: next to it, or in the same place under a sibling of one of its folders."""
    places = [photo, *(up.parent / name / photo.relative_to(up) for up in photo.parents[:2] for name in folders)]
    files = (place.with_suffix(ending) for place in places for ending in (suffix, suffix.upper()))
    return next((file for file in files if file.is_file()), None)


def _read_voc(path: Path) -> Iterator[_Box]:
    for seed in ElementTree.parse(path).iter("object"):
        left, top, right, bottom = (
            float(seed.findtext(f"bndbox/{side}", "")) for side in ("xmin", "ymin", "xmax", "ymax")
        )
        yield seed.findtext("name", "").strip(), (left + right) / 2, (top + bottom) / 2, right - left, bottom - top


def _read_yolo(path: Path, root: Path) -> Iterator[_Box]:
    names = _yolo_names(path, root)
    for number, *cells in filter(None, map(str.split, path.read_text(encoding="utf-8-sig").splitlines())):
        values = list(map(float, cells))
        if len(values) > 5:  # An outline instead of a box.
            xs, ys = values[::2], values[1::2]
            values = [(min(xs) + max(xs)) / 2, (min(ys) + max(ys)) / 2, max(xs) - min(xs), max(ys) - min(ys)]
        x, y, width, height = values[:4]
        if not (0 <= x <= 1 and 0 <= y <= 1):
            raise ValueError("positions must lie from 0 to 1")
        yield names[int(number)] if names else number, x, y, width, height


def _yolo_names(path: Path, root: Path) -> dict[int, str]:
    folders = [up for up in path.parents if up.is_relative_to(root.absolute().parent)]
    for listing in (folder / name for folder in folders for name in _NAME_LISTS):
        if listing.is_file():
            text = listing.read_text(encoding="utf-8-sig")
            names = yaml.load(text, yaml.BaseLoader)["names"] if listing.suffix.startswith(".y") else text.splitlines()
            return {
                int(n): name.strip() for n, name in (names.items() if isinstance(names, dict) else enumerate(names))
            }
    return {}


def _meanings(classes: set[str], target: str | None, source: Path) -> dict[str, bool]:
    """Which classes are germinated. A bare number is never guessed at: tools number classes either way."""
    listed = ", ".join(sorted(classes))
    if target is not None:
        if classes and target.casefold() not in map(str.casefold, classes):
            raise InputError(f"{source}: no class is called {target!r}. Choose --target from: {listed}.")
        return {name: name.casefold() == target.casefold() for name in classes}
    if any(not (_GERMINATED.fullmatch(name) or _NOT_GERMINATED.fullmatch(name)) for name in classes):
        raise InputError(f"{source}: cannot tell which class is germinated among: {listed}. Name it with --target.")
    return {name: not _NOT_GERMINATED.fullmatch(name) for name in classes}
