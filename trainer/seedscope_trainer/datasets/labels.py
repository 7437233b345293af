"""Labels on whole photos, of germination or of classes: tables, reviewed observations, and what was drawn on them."""

import json
import re
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from seedscope.core.errors import InputError
from seedscope.files.photos import find_photos
from seedscope.files.tables import SUFFIXES, Table, key
from seedscope_trainer.datasets.annotations import read_boxes

_TABLES = ("truth.csv", "observations.csv")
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
    germinated: bool | None
    """None for dry seed, which has only its class's `name`."""
    dish: str = ""
    relative: bool = False
    name: str = ""


Labels = dict[Path, list[Label]]


def of_germination(labels: Labels) -> bool:
    kinds = {label.germinated is not None for marks in labels.values() for label in marks}
    if len(kinds) > 1:
        raise InputError(f"{min(labels).parent}: it has labels of germination and of dry seed. Give one kind.")
    return True in kinds


def is_label_table(path: Path) -> bool:
    """Whether a file places labels on photos. A table with measures of its own is data in itself."""
    if not path.is_file() or path.suffix.lower() not in SUFFIXES:
        return False
    if path.name.lower() in _TABLES:
        return True
    table = Table(path, of_measures=True)
    return table.column("image") is not None and table.column("x_px") is not None and table.column("area_px") is None


def find_labels(
    sources: list[Path], *, target: str | None = None, group: str | None = None, dry: bool = False
) -> Labels:
    """Empty if no source has any. Unless `dry`, a `target` names the class of germinated seeds."""
    labels: Labels = {}
    for source in sources:
        if source.is_dir() or is_label_table(source):
            labels |= read_labels(source, target=target, group=group, dry=dry)
    return labels


def read_labels(source: Path, *, target: str | None = None, group: str | None = None, dry: bool = False) -> Labels:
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
        photos = [photo.path for photo in find_photos([source])[0] if not labels or photo.path.resolve() not in labels]
        labels |= _label_boxes(photos, source, target, dry)
    if tables and not any(labels.values()):
        raise InputError(
            f"{source}: no labels found. Fill in its labels, "
            "or set reviewed to 1 on the rows of observations.csv that you have checked."
        )
    return {photo: seeds for photo, seeds in labels.items() if seeds}


def _read_table(path: Path, group: str | None) -> Labels:
    table = Table(path)
    image, x, y, call = (
        *(table.require(name) for name in ("image", "x_px", "y_px")),
        table.require("germinated", "class"),
    )
    of_classes = key(table.headings[call]) == "class"
    radius, reviewed = table.column("radius_px"), table.column("reviewed")
    dish = table.require(group) if group else table.column("lot", "dish") if of_classes else table.column("dish")
    named = defaultdict(list)
    for row in table.rows:
        # The machine's own calls are never labels.
        if (reviewed is not None and key(row.text(reviewed)) not in _YES) or not row.text(call):
            continue
        answer = re.fullmatch(r"[01]([.,]0)?|[a-z]+", row.text(call), re.I) and key(row.text(call)) in _YES | _NO
        if not (answer or of_classes):
            raise row.error(call, "is neither 0 nor 1. Correct it, or leave it empty if unsure")
        across, down, reach = row.position(x), row.position(y), row.number(radius)
        germinated = None if of_classes else key(row.text(call)) in _YES
        label = Label(across, down, (reach, reach) if reach else None, germinated, row.text(dish), name=row.text(call))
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


def _label_boxes(photos: list[Path], root: Path, target: str | None, dry: bool) -> Labels:
    boxes = read_boxes(photos, root)
    meaning = {} if dry else _meanings({box[0] for found, _ in boxes.values() for box in found}, target, root)
    return {
        photo.resolve(): [
            Label(x, y, (w / 2, h / 2) if w and h else None, meaning.get(name), relative=relative, name=name)
            for name, x, y, w, h in found
        ]
        for photo, (found, relative) in boxes.items()
    }


def _meanings(classes: set[str], target: str | None, source: Path) -> dict[str, bool]:
    """Which classes are germinated; empty for those of dry seed. Tools number them either way, so none is guessed."""
    listed = ", ".join(sorted(classes))
    if target is not None:
        if classes and target.casefold() not in map(str.casefold, classes):
            raise InputError(f"{source}: no class is called {target!r}. Choose --target from: {listed}.")
        return {name: name.casefold() == target.casefold() for name in classes}
    telling = {name for name in classes if _GERMINATED.fullmatch(name) or _NOT_GERMINATED.fullmatch(name)}
    if not telling and not any(name.isdecimal() for name in classes):
        return {}
    if telling != classes:
        raise InputError(f"{source}: cannot tell which class is germinated among: {listed}. Name it with --target.")
    return {name: not _NOT_GERMINATED.fullmatch(name) for name in classes}
