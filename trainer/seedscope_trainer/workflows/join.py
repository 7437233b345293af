"""Joining seeds imaged dry to their later germination, which makes training data for viability."""

import json
import os
import re
from pathlib import Path
from typing import Any

import numpy as np

from seedscope.core.arrays import Array
from seedscope.core.errors import InputError, PhotoError
from seedscope.core.flags import Flag
from seedscope.core.parallel import ordered_map
from seedscope.files.measures import SeedTable, read_seed_table
from seedscope.files.photos import Photo, find_photos, read_photo
from seedscope.files.tables import key
from seedscope.model.finder import shipped_mapper
from seedscope.reports.folder import refuse_existing, write_csv
from seedscope.vision.pyramid import Pyramid
from seedscope.vision.search import find_seeds
from seedscope.workflows.notes import notes_on
from seedscope_trainer.datasets.positions import same_seeds, well_name, wells_of
from seedscope_trainer.datasets.sources import Data
from seedscope_trainer.datasets.tables import VIABILITY_HEADINGS

VIABLE, NOT_VIABLE = "viable", "not viable"

_ANSWERS = dict.fromkeys(["1", "10", "yes", "y", "true", "x", "viable", "germinated", "normal"], VIABLE)
_ANSWERS |= dict.fromkeys(
    ["0", "00", "no", "n", "false", "notviable", "nonviable", "notgerminated", "abnormal", "dead"], NOT_VIABLE
)
_ANSWERS |= dict.fromkeys(["", "hard", "fresh"], "")
"""Hard and fresh seeds are alive and did not germinate, so they teach neither class."""
_DOUBTS = Flag.UNCERTAIN | Flag.FAINT | Flag.CLUMP | Flag.MOVED | Flag.UNMATCHED
_CONTAINERS = ("plate", "dish", "tray", "image")


def join(
    dry: Data, outcome: Path, out: Path, *, plate: str | None = None, lot: str | None = None, overwrite: bool = False
) -> dict[str, Any]:
    """From spectra, write the same table with a `viable` column. From photos, write a table of labels on them."""
    refuse_existing([out], overwrite=overwrite)
    before, (after, sample) = dry.table() if dry.tabular else _objects(dry, out), _finished(outcome)
    answers = _answers(after)
    pairs = _by_well(before, after, plate) if plate or before.find("well") else _by_position(before, after)
    pairs = {seed: later for seed, later in pairs.items() if answers[later]}
    if not pairs:
        raise InputError(
            f"{outcome}: none of its seeds could be matched. Seeds in wells need --plate or a well column; others "
            "must lie as they did when dry, in no regular grid."
        )
    kept, classes = before[np.array(sorted(pairs))], answers[[pairs[seed] for seed in sorted(pairs)]]
    columns: dict[str, Any] = {n: c for n, c in kept.texts.items() if key(n) not in VIABILITY_HEADINGS}
    if lot or not kept.find("lot"):
        columns = {n: c for n, c in columns.items() if key(n) != "lot"} | {"lot": [lot or sample] * len(classes)}
    columns[VIABLE if dry.tabular else "class"] = classes
    columns |= {kept.names[band]: kept.values[:, band].tolist() for band in kept.spectrum}
    out.parent.mkdir(parents=True, exist_ok=True)
    write_csv(out, (dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)))
    left = [name for seed, name in enumerate(before.ids) if seed not in pairs]
    notes = notes_on({"Left out, with no match or no sure outcome": left})
    return {
        "table": str(out),
        "seeds": len(classes),
        "viable": int((classes == VIABLE).sum()),
        "left_out": len(left),
        "notes": notes,
    }


def _objects(dry: Data, out: Path) -> SeedTable:
    """Where the seeds lie in photos, which are named from the folder of the table to be written."""

    def centres(photo: Photo) -> Array:
        try:
            view = find_seeds(Pyramid(read_photo(photo.path)), shipped_mapper())
        except PhotoError as error:
            raise InputError(f"{photo.path}: {error}. Replace the photo, or leave it out.") from None
        return view.in_photo(view.seeds.centres[view.seeds.sure])

    found = dict(zip(photos := find_photos(dry.sources)[0], ordered_map(centres, photos), strict=True))
    images = np.array([os.path.relpath(p.path, out.absolute().parent) for p, own in found.items() for _ in own], object)
    places = np.vstack([np.zeros((0, 2)), *found.values()]).round(1)
    texts = {"image": images, "x_px": places[:, 0].astype(float), "y_px": places[:, 1].astype(float)}
    ids = np.array(
        [f"{Path(image).name}@{x:.0f},{y:.0f}" for image, (x, y) in zip(images, places, strict=True)], object
    )
    return SeedTable(dry.sources[0], ["x_px", "y_px"], places, texts, ids, [], None, [])


def _finished(outcome: Path) -> tuple[SeedTable, str]:
    """The outcomes, and the name of their lot."""
    path = outcome / "seeds.csv" if outcome.is_dir() else outcome
    about = (
        json.loads(record.read_bytes())
        if (record := path.with_name("run.json")).exists() and path.name == "seeds.csv"
        else {}
    )
    if about.get("test", {}).get("state", "finished") != "finished":
        raise InputError(
            f"{outcome}: the test was not finished, so more seeds may germinate. Finish it, and export it again."
        )
    sample = about.get("sample", {})
    return read_seed_table(path), sample.get("lot") or sample.get("code") or outcome.resolve().stem


def _answers(table: SeedTable) -> Array:
    """Empty where the outcome is unsure. A person's rating outranks emergence."""
    blank = np.full(len(table.ids), "", object)
    called = table.texts[table.find(*VIABILITY_HEADINGS, "rating") or table.require("germinated")]
    ratings, flags = (table.texts.get(table.find(name) or "", blank) for name in ("rating", "flags"))
    for name, rating, call in zip(table.ids, ratings, called, strict=True):
        if key(rating or call) not in _ANSWERS:
            raise InputError(f"{name}: {rating or call!r} is no outcome. Give 1 or 0, or leave it empty.")
    answers = np.array([_ANSWERS[key(rating or call)] for rating, call in zip(ratings, called, strict=True)], object)
    doubted = np.array([bool(set(words.split(";")) & set(_DOUBTS.words)) for words in flags])
    stopped = np.array(["cut_short" in words or "removed" in words for words in flags]) & (answers == NOT_VIABLE)
    return np.where((doubted | stopped) & (ratings == ""), "", answers)


def _containers(table: SeedTable) -> dict[str, Array]:
    names = table.texts.get(table.find(*_CONTAINERS) or "", np.full(len(table.ids), ""))
    return {name: np.flatnonzero(names == name) for name in dict.fromkeys(names)}


def _centres(table: SeedTable) -> Array:
    if not np.isfinite(centres := np.column_stack([table.numbers("x_px"), table.numbers("y_px")])).all():
        raise InputError(f"{table.source}: it has no place for every seed. Give it a well column, or x_px and y_px.")
    return centres


def _by_well(before: SeedTable, after: SeedTable, plate: str | None) -> dict[int, int]:
    wells, several = [], max(len(_containers(table)) for table in (before, after)) > 1
    for table in (before, after):
        if not (plate or table.find("well")):
            raise InputError(f"{table.source}: it has no well column. Add one, or give --plate, such as 8x12.")
        known: dict[tuple[str, str], int] = {}
        for container, seeds in _containers(table).items():
            if column := table.find("well"):
                names = [well_name(text) for text in table.texts[column][seeds]]
            else:
                names = wells_of(_centres(table)[seeds], plate or "", where=f"{table.source}, {container}")
            for seed, name in zip(seeds.tolist(), names, strict=True):
                place = (key(re.sub(r"\.[a-z]{3,4}$", "", Path(container).name, flags=re.I)) * several, name)
                if name and known.setdefault(place, seed) != seed:
                    raise InputError(
                        f"{table.ids[seed]}: well {name} is listed twice. Add a plate column, or correct it."
                    )
        wells.append(known)
    return {seed: wells[1][place] for place, seed in wells[0].items() if place in wells[1]}


def _by_position(before: SeedTable, after: SeedTable) -> dict[int, int]:
    """Each picture of dry seed goes with the one dish whose seeds lie like its own."""
    pairs, (dry, sown) = dict[int, int](), map(_centres, (before, after))
    for seeds in _containers(before).values():
        matches = [(later, same_seeds(dry[seeds], sown[later])) for later in _containers(after).values()]
        if len(matches := [(later, found) for later, found in matches if found[0]]) == 1:
            ((later, (own, others)),) = matches
            pairs |= dict(zip(seeds[own].tolist(), later[others].tolist(), strict=True))
    return pairs
