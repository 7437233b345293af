"""Telling a table's label, groups and features from its bookkeeping."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath

import numpy as np

from seedscope.core.arrays import Array
from seedscope.core.errors import InputError
from seedscope.features.bands import within
from seedscope.files.cubes import find_cubes
from seedscope.files.measures import SeedTable, read_seed_table, stacked
from seedscope.files.tables import key
from seedscope.workflows.notes import some
from seedscope.workflows.spectra import Optics, read_spectra
from seedscope.workflows.tables import LOT_HEADINGS
from seedscope_trainer.datasets.dataset import MAX_CLASSES, Dataset

VIABILITY_HEADINGS = ("viable", "viability", "germinated", "germination")

_VARIETIES = ("variety", "cultivar", "genotype")
_LABELS = (
    "reviewed class",
    *VIABILITY_HEADINGS,
    "class",
    "label",
    "target",
    "category",
    *_VARIETIES,
    "species",
    "grade",
    "type",
    "y",
)
_GROUPS = (*LOT_HEADINGS, "batch", "dish", "scan", "photo", "image", "plate", "tray", "plot", "sample", "file")
_KNOWN = ("known pct", "known germination", "germination pct")
_BOOKKEEPING = {
    *("id", "uid", "uuid", "idx", "index", "no", "nr", "num", "row", "col", "serial", "barcode", "unnamed", "code"),
    *("date", "time", "timestamp", "year", "month", "day", "frame", "rep", "replicate", "block", "run", "fold"),
    *("lot", "batch", "dish", "scan", "plate", "tray", "plot", "well", "side", "position", "split", "operator"),
    *("probability", "confidence", "suspect", "reviewed", "known", "viable", "germinated", "germination"),
}
"""A heading with any of these words in it is no measure of the seed."""
_PLAIN_BOOKKEEPING = {
    "seed",
    "sample",
    "object",
    "number",
    "n",
    "x",
    "xpx",
    "ypx",
    "kernel",
    "grain",
    "obs",
    "seednumber",
    "samplenumber",
}


@dataclass(frozen=True, kw_only=True)
class Columns:
    label: str | None = None
    group: str | None = None
    """`none` holds out single seeds."""
    keep: Sequence[str] = ()
    drop: Sequence[str] = ()
    where: Sequence[str] = ()
    """Each like `variety=A`."""
    bands: str | None = None


def read_table(sources: list[Path], columns: Columns, optics: Optics) -> SeedTable:
    """Of cubes, the class is the top folder that each lies in."""
    if find_cubes(sources):
        table = read_spectra(sources, optics)
        table = table[np.array([not re.search("at_edge|clump", flags) for flags in table.texts["flags"]], bool)]
        if all(folders := [PurePosixPath(image).parts[:-1] for image in table.texts["image"]]):
            table.texts["class"] = np.array([parts[0] for parts in folders], object)
    else:
        table = stacked([read_seed_table(source) for source in sources])
    for condition in columns.where:
        heading, _, value = condition.partition("=")
        cells = table.texts[table.require(heading)]
        if not (chosen := np.array([cell.casefold() == value.strip().casefold() for cell in cells], bool)).any():
            raise InputError(f"{table.source}: no row has {condition}. Choose from: {some(sorted(set(cells)))}.")
        table = table[chosen]
    return table


def find_label(table: SeedTable, asked: str | None) -> str | None:
    if asked:
        return table.require(asked)
    if named := table.find(*_LABELS):
        return named
    words = [name for name in table.texts if name not in table.names and not _is_bookkeeping(name)]
    words = [name for name in words if 1 < len(set(table.texts[name])) <= min(MAX_CLASSES, len(table.ids) // 2)]
    if len(words) > 1:
        raise InputError(f"{table.source}: the class could be {' or '.join(map(repr, words))}. Name it with --label.")
    unnamed = [name for name in table.names if name.startswith("column ") and name in table.texts]
    few = [
        name for name in unnamed[:1] + unnamed[-1:] if _whole(values := table.numbers(name)) and len(set(values)) <= 20
    ]
    return next(iter(words or (few if len(few) == 1 else [])), None)


def labelled(
    table: SeedTable, columns: Columns, *, rows: Array | None = None, lone_class: str | None = None
) -> Dataset:
    """`rows` are a model's input, where the features are settled already. Seeds with no class get `lone_class`."""
    if (label := find_label(table, columns.label)) is None and lone_class is None:
        raise InputError(
            f"{table.source}: no class was found. Name its column with --label, or put cubes in a folder per class."
        )
    classes = _one_spelling(table.texts[label]) if label else np.full(len(table.ids), lone_class, object)
    if (
        key(label or "") in VIABILITY_HEADINGS
        and (variety := table.find(*_VARIETIES))
        and len(kinds := set(table.texts[variety])) > 1
    ):
        raise InputError(
            f"{table.source}: a viability model is for one variety. Choose with --where {variety}={min(kinds)}."
        )
    group, notes = _find_group(table, columns.group, label), list(table.notes)
    places: list[int] = []
    if rows is None:
        places, left_out = _features(table, columns, roles={label, group}, classes=classes)
        rows = table.values[:, places].astype(np.float32)
        notes += [f"Not used as features: {', '.join(left_out)}. --keep uses a column of numbers."] * bool(left_out)
    spectral = bool(places) and set(places) <= set(table.spectrum)
    groups = _one_spelling(table.texts[group]) if group else None
    known = table.find(*_KNOWN)
    data = Dataset(
        source=table.source,
        rows=rows,
        classes=classes,
        ids=table.ids,
        origin=np.arange(len(rows)),
        groups=groups,
        unit="scan" if table.source.suffix.lower() == ".hdr" else (group or "").casefold(),
        sides=_one_spelling(table.texts[side]) if (side := table.find("side", "embryo side", "embryo")) else None,
        known_pct=table.numbers(known) if known else None,
        names=[table.names[place] for place in places],
        spectral=spectral,
        wavelengths_nm=table.wavelengths_nm[places].tolist() if spectral and table.wavelengths_nm is not None else None,
        label=label or "",
    )
    lacking = {"a value": ~np.isfinite(rows).all(axis=1), "a class": (classes == "") & (lone_class is None)}
    lacking |= {f"a {data.unit}": groups == ""} if groups is not None else {}
    notes += [
        f"Left out for lack of {what}: {some(list(data.ids[which]))}." for what, which in lacking.items() if which.any()
    ]
    if not (usable := ~np.any(list(lacking.values()), axis=0)).any():
        raise InputError(
            f"{table.source}: no row is complete. {notes[-1] if notes else ''} Fill it in, or --drop the column."
        )
    return replace(data[usable], notes=notes)


def _find_group(table: SeedTable, asked: str | None, label: str | None) -> str | None:
    if asked:
        return None if asked.casefold() == "none" else table.require(asked)
    spelt = (table.find(heading, f"{heading} id", f"{heading} no", f"{heading} name") for heading in _GROUPS)
    return next((n for n in spelt if n and n != label and 1 < len(set(table.texts[n])) < len(table.ids)), None)


def _features(
    table: SeedTable, columns: Columns, *, roles: set[str | None], classes: Array
) -> tuple[list[int], list[str]]:
    """Their places among the table's numbers, and the headings of the columns left out. A spectrum stands alone."""
    keep, drop = ({table.require(name) for name in names} for names in (columns.keep, columns.drop))
    if wrong := (keep - set(table.names)) | (keep & roles):
        raise InputError(
            f"{table.source}: {min(wrong)!r} is the class, the group or no number, so cannot be a feature."
        )
    bands = np.array(table.spectrum, int)
    places = (bands[within(table.wavelengths_nm, columns.bands)] if columns.bands else bands).tolist()
    for place, name in list(enumerate(table.names))[len(bands) :]:
        values = table.values[:, place]
        doubtful = len(bands) or _is_bookkeeping(name) or _counts_rows(values) or _mirrors(values, classes)
        if name in keep or not (doubtful or name in drop | roles or np.isnan(values).all()):
            places.append(place)
    if not places:
        raise InputError(f"{table.source}: no column of measures was found. Check the file, or name one with --keep.")
    return places, [name for name in table.texts if name not in {*roles, *(table.names[place] for place in places)}]


def _is_bookkeeping(heading: str) -> bool:
    words = re.findall(r"[a-z]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", heading).casefold())
    return key(heading) in _PLAIN_BOOKKEEPING or not words or bool(_BOOKKEEPING & set(words))


def _counts_rows(values: Array) -> bool:
    """Whole numbers that go up by one, or that never fall, or that name each row once, whatever their heading."""
    if not _whole(values) or len(values) < 8:
        return False
    steps, distinct = np.diff(values), len(set(values))
    dense = distinct == len(values) and np.ptp(values) < 1.5 * len(values)
    return bool(dense or (steps == 1).mean() > 0.8 or ((steps >= 0).all() and distinct > 1))


def _mirrors(values: Array, classes: Array) -> bool:
    """Whether a column is the class again, as a number."""
    return 1 < len(set(classes)) == len(set(zip(values.tolist(), classes, strict=True))) and len(set(values)) > 1


def _whole(values: Array) -> bool:
    return bool((values % 1 == 0).all())


def _one_spelling(texts: Array) -> Array:
    """`Kecimen` and `kecimen` are one class, and so are `1` and `1.0`."""
    spellings: dict[str, str] = {}
    plain = (re.sub(r"^(\d+)[.,]0+$", r"\1", " ".join(text.split())) for text in texts)
    return np.array([spellings.setdefault(text.casefold(), text) for text in plain], object)
