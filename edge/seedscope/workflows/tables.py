"""Scoring tables of spectra or measures, and cubes."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from seedscope.core.arrays import Array
from seedscope.core.errors import InputError
from seedscope.core.flags import Flag
from seedscope.features.bands import match_bands
from seedscope.files.cubes import find_cubes
from seedscope.files.measures import SeedTable, read_seed_table
from seedscope.files.tables import SUFFIXES, key
from seedscope.lots.results import TrayResult
from seedscope.lots.sample import Assessor
from seedscope.lots.summary import share_rows
from seedscope.model.classifier import Calls
from seedscope.model.tabular import TableClassifier
from seedscope.reports.lots import COLUMNS
from seedscope.reports.pictures import seed_thumbs, whole_picture
from seedscope.vision.edges import xy
from seedscope.workflows.spectra import PLACE, Optics, Scan, scans

LOT_HEADINGS = ("lot", "seed lot", "lot id", "lot no")


def is_tabular(sources: list[Path]) -> bool:
    """Whether these are tables or cubes, and not photos."""
    return bool(find_cubes(sources)) or all(path.suffix.lower() in SUFFIXES and path.is_file() for path in sources)


def model_rows(model: TableClassifier, table: SeedTable) -> Array:
    """The model's input, with NaN for what is missing. Raises `InputError` if the columns do not fit."""
    about = model.training.table or {}
    if about["wavelengths_nm"]:
        if table.wavelengths_nm is None:
            raise InputError(f"{table.source}: the model needs a spectrum. Head each band with its wavelength in nm.")
        try:
            windows = match_bands(np.array(about["wavelengths_nm"]), table.wavelengths_nm)
        except InputError as error:
            raise InputError(f"{table.source}: {error}.") from None
        return np.asarray(table.values[:, table.spectrum][:, windows].mean(axis=2), np.float32)
    if about["bands"] not in (0, len(table.spectrum)) or (about["bands"] and table.wavelengths_nm is not None):
        raise InputError(
            f"{table.source}: the model needs {about['bands']} bands, headed {model.card.features[0]} and so on, "
            f"and this has {len(table.spectrum)}. Use the instrument that the model was trained on."
        )
    places = {key(name): place for place, name in enumerate(table.names)}
    if missing := [name for name in model.card.features if key(name) not in places]:
        raise InputError(f"{table.source}: the model needs a column of numbers headed {missing[0]!r}. Add it.")
    return np.asarray(table.values[:, [places[key(name)] for name in model.card.features]], np.float32)


def optics_for(model: TableClassifier, optics: Optics) -> Optics:
    return replace(optics, ellipse=optics.ellipse or (model.training.table or {})["ellipse"])


def score_tables(
    sources: list[Path], model: TableClassifier, assessor: Assessor, optics: Optics
) -> tuple[list[TrayResult], list[dict[str, Any]], list[str]]:
    """A tray for each file, the shares in each lot if there are several, and notes."""
    found: list[Scan | SeedTable] = (
        [*scans(sources, optics_for(model, optics))] if find_cubes(sources) else [*map(read_seed_table, sources)]
    )
    tables = [one.table if isinstance(one, Scan) else one for one in found]
    trays = [_tray(table, model) for table in tables]
    noted = list(dict.fromkeys(name for tray in trays for name in tray.noted))
    for one, tray in zip(found, trays, strict=True):
        tray.noted = {name: tray.noted.get(name, np.full(len(tray.rows), "", object)) for name in noted}
        if isinstance(one, Scan):
            tray.seed_flags |= one.tray.flags
            tray.flags |= Flag.NO_SEEDS * (not len(tray.rows))
            tray.outlines, tray.jpeg, tray.size = (
                xy(one.tray.outlines[:, ::2]),
                whole_picture(one.tray.photo),
                one.tray.photo.size,
            )
        assessor.classify([tray])
        if isinstance(one, Scan):
            tray.thumbs = seed_thumbs(one.tray.photo, tray.measures, np.flatnonzero(tray.suspects))
    notes = list(dict.fromkeys(note for table in tables for note in table.notes))
    if incomplete := sum(int((tray.seed_flags & int(Flag.INCOMPLETE) > 0).sum()) for tray in trays):
        notes.append(f"{incomplete} seeds lack a value that the model needs, and are not counted.")
    return trays, _lots(tables, trays, assessor), notes


def _tray(table: SeedTable, model: TableClassifier) -> TrayResult:
    rows, count = model_rows(model, table), len(table.ids)
    used = {key(name) for name in (*model.card.features, *PLACE)}
    texts = {name: column for name, column in table.texts.items() if key(name) not in used}
    from_cube = table.source.suffix.lower() == ".hdr"
    noted = (
        {} if from_cube else {"row": table.ids} | {n + "_given" * (n in (*COLUMNS, "row")): c for n, c in texts.items()}
    )
    return TrayResult(
        name=table.texts["image"][0] if from_cube and count else table.source.name,
        measures={name: table.numbers(name) for name in (*PLACE, "diameter_px")},
        seed_flags=np.where(np.isfinite(rows).all(axis=1), 0, int(Flag.INCOMPLETE)),
        outlines=np.zeros((0, 0, 2)),
        rows=rows,
        calls=Calls.blank(count),
        reviewed=np.full(count, "", object),
        suspects=np.zeros(count, bool),
        thumbs={},
        jpeg=b"",
        size=(0, 0),
        aside=[],
        specks=0,
        mm_per_px=None,
        colour_card=False,
        ground=None,
        noted=noted,
    )


def _lots(tables: list[SeedTable], trays: list[TrayResult], assessor: Assessor) -> list[dict[str, Any]]:
    columns = [
        table.texts.get(table.find(*LOT_HEADINGS) or "", np.full(len(table.ids), "", object)) for table in tables
    ]
    lots = np.concatenate([column[tray.whole] for column, tray in zip(columns, trays, strict=True)])
    if len(names := dict.fromkeys(lots)) < 2:
        return []
    sample = assessor.sample(trays)
    return [{"lot": name, **row} for name in names for row in share_rows(sample[lots == name])]
