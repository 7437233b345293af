"""Boxes and outlines drawn on photos: Pascal VOC, YOLO, COCO and Labelme."""

import json
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from pathlib import Path, PureWindowsPath
from typing import Any
from xml.etree import ElementTree

import numpy as np
import yaml

from seedscope.core.errors import InputError

Box = tuple[str, float, float, float, float]
"""A class, a centre, and a width and height, which are 0 for a point."""

_NAME_LISTS = ("classes.txt", "obj.names", "data.yaml", "dataset.yaml", "data.yml")
_BESIDE = {
    "Pascal VOC": (".xml", ("Annotations", "annotations")),
    "Labelme": (".json", ("Annotations", "annotations")),
    "YOLO": (".txt", ("labels",)),
}
_FAULTS = (AttributeError, ValueError, IndexError, KeyError, TypeError, ElementTree.ParseError, yaml.YAMLError)


def read_boxes(photos: list[Path], root: Path) -> dict[Path, tuple[list[Box], bool]]:
    """For each photo that has any, its boxes, and whether they are in shares of its size and not in pixels."""
    boxes = {photo: (found, False) for photo, found in _coco_boxes(photos, root).items()}
    files_of = cache(_label_files)
    for photo in photos:
        if photo in boxes or not (file := files_of(photo.parent).get(photo.stem)):
            continue
        kind, path = file
        try:
            found = (
                _read_yolo(path, root) if kind == "YOLO" else (_read_labelme if kind == "Labelme" else _read_voc)(path)
            )
            boxes[photo] = list(found), kind == "YOLO"
        except _FAULTS as error:
            raise InputError(f"{path}: not {kind} labels ({error}). Export them again.") from None
    for photo, (marks, _) in boxes.items():
        if not np.isfinite([box[1:] for box in marks]).all():
            raise InputError(f"{photo}: one of its labels has a place that is not a number. Export them again.")
    return boxes


def _coco_boxes(photos: list[Path], root: Path) -> dict[Path, list[Box]]:
    boxes: dict[Path, list[Box]] = defaultdict(list)
    named, stems = defaultdict(list), {photo.stem for photo in photos}
    for photo in photos:
        named[photo.name].append(photo)
    for path in sorted(path for path in root.rglob("[!.]*.json") if path.stem not in stems):
        try:
            content = json.loads(path.read_bytes())
            if not (isinstance(content, dict) and "annotations" in content):
                continue
            names = {category["id"]: category["name"].strip() for category in content["categories"]}
            files = {image["id"]: image["file_name"] for image in content["images"]}
            for seed in (seed for seed in content["annotations"] if not seed.get("iscrowd")):
                left, top, width, height = map(float, seed["bbox"])
                box = (names[seed["category_id"]], left + width / 2, top + height / 2, width, height)
                boxes[_photo_named(files[seed["image_id"]], named, path)].append(box)
        except _FAULTS as error:
            raise InputError(f"{path}: not COCO labels ({error}). Export them again.") from None
    return boxes


def _photo_named(name: str, named: dict[str, list[Path]], listing: Path) -> Path:
    """Tools write the name with folders of their own. Among photos of one name, the folders must tell."""
    parts = PureWindowsPath(name).parts
    found = named.get(parts[-1], [])
    found = [photo for photo in found if photo.parts[-len(parts) :] == parts] or found
    found = [photo for photo in found if photo.is_relative_to(listing.absolute().parent)] or found
    if len(found) != 1:
        raise InputError(f"{listing}: {len(found)} photos are named {parts[-1]}. Put the one that it labels beside it.")
    return found[0]


def _read_labelme(path: Path) -> Iterator[Box]:
    content: Any = json.loads(path.read_bytes())
    for shape in content.get("shapes", []):
        points = np.array(shape["points"], float)
        if shape.get("shape_type") == "circle":
            points = points[0] + np.hypot(*(points[1] - points[0])) * np.array([[-1], [1]])
        (x, y), (width, height) = (points.min(axis=0) + points.max(axis=0)) / 2, np.ptp(points, axis=0)
        yield shape["label"].strip(), x, y, width, height


def _label_files(folder: Path) -> dict[str, tuple[str, Path]]:
    """For the photos of a folder, by their stems: next to them, or in the same place under a sibling of a folder."""
    found: dict[str, tuple[str, Path]] = {}
    for kind, (suffix, names) in _BESIDE.items():
        siblings = [up.parent / name / folder.relative_to(up) for up in (folder, folder.parent) for name in names]
        for place in filter(Path.is_dir, [folder, *siblings]):
            for path in place.iterdir():
                if path.suffix.lower() == suffix:
                    found.setdefault(path.stem, (kind, path))
    return found


def _read_voc(path: Path) -> Iterator[Box]:
    for seed in ElementTree.parse(path).iter("object"):
        left, top, right, bottom = (
            float(seed.findtext(f"bndbox/{side}", "")) for side in ("xmin", "ymin", "xmax", "ymax")
        )
        yield seed.findtext("name", "").strip(), (left + right) / 2, (top + bottom) / 2, right - left, bottom - top


def _read_yolo(path: Path, root: Path) -> Iterator[Box]:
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
