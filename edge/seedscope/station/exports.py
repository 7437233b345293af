"""A run's results as the files that the folder commands write, with every correction in them."""

import json
from collections.abc import Sequence
from dataclasses import asdict, replace
from datetime import UTC, datetime
from pathlib import Path

import numpy as np

from seedscope.core.arrays import Patches
from seedscope.core.errors import PhotoError
from seedscope.core.flags import Flag, flag_text
from seedscope.files.bands import read_rows
from seedscope.germination import results
from seedscope.germination.corrections import RATINGS
from seedscope.germination.history import History
from seedscope.reports.folder import write_csv
from seedscope.reports.germination import write_run
from seedscope.reports.lots import write_inspection
from seedscope.reports.pictures import THUMB_DIAMETERS, THUMB_PX, dish_thumbs, filmstrips
from seedscope.station.dish_results import dish_results
from seedscope.station.lots import lot_tally
from seedscope.station.replicates import cautions, pools
from seedscope.station.sort_results import write_sort
from seedscope.station.tally import Tally, tally
from seedscope.store.home import Store
from seedscope.store.records import DRY_KINDS, Correction, Count, Event, Frame, Kind, Record, Run, Scoring, Seed
from seedscope.vision.pyramid import Pyramid


def write_results(store: Store, number: int, folder: Path) -> None:
    """The photos are taken to lie in `folder`/photos."""
    with store.log.reading():
        run = store.run(number)
        about = _provenance(store, run)
        for kind in (Correction, Count, Event, Frame, Seed):
            _write_records(folder, store.log.of(kind, number))
        if run.kind == Kind.SORT:
            return write_sort(
                store, run, {k: v for k, v in about.items() if k not in ("criterion", "settings")}, folder
            )
        inspection = lot_tally(store, number).inspection if run.kind in DRY_KINDS else None
        test = None if run.kind in DRY_KINDS else tally(store, number, with_files=True)
        dishes = dish_results(store, test) if test else []
    if test:
        _write_test(store, test, dishes, about, folder)
    elif inspection:
        names = {f"tray {frame.number}": min(frame.files.values()) for frame in store.log.of(Frame, number)}
        trays = [replace(tray, name=names[tray.name]) for tray in inspection.trays]
        notes = [*["These photos are simulated."] * run.simulated, *inspection.notes]
        write_inspection(replace(inspection, trays=trays, notes=notes, provenance=about), folder)


def _write_test(
    store: Store, test: Tally, dishes: list[results.DishResult], about: dict[str, object], folder: Path
) -> None:
    photos = store.archive.folder(test.run)
    dishes = [replace(d, filmstrips=filmstrips(d.history, d.calls, _Thumbs(photos, d.images).cut)) for d in dishes]
    files = [
        results.PhotoResult(f.files["photo"], f.series, f.hours, f.found, Flag(f.flags), f.problem)
        for f in test.frames
        if not f.withdrawn
    ]
    notes = ["These photos are simulated."] * test.run.simulated + cautions(test)
    notes += [f"{test.waiting} photos wait to be scored, and may change these results."] * bool(test.waiting)
    typed = [dish.curve for dish in test.dishes if dish.counts and dish.curve]
    write_run(results.Run(dishes, files, notes, about, typed), folder)
    rows = [
        {
            "treatment": pool.treatment,
            "measure": pool.measure,
            "seeds": pool.seeds,
            "pct": pool.pct,
            **{name: (pool.ratings or {}).get(name) for name in RATINGS},
            "replicates_pct": ";".join(f"{pct:.1f}" for pct in pool.agreement.replicates_pct),
            "range": pool.agreement.spread,
            "tolerated_range": pool.agreement.tolerated,
            "tolerance": pool.agreement.verdict,
        }
        for pool in pools(test)
    ]
    write_csv(folder / "replicates.csv", rows, columns=() if rows else ["treatment"])


class _Thumbs:
    def __init__(self, folder: Path, images: list[str]) -> None:
        self._paths = [folder / image for image in images]

    def cut(self, history: History, row: int, seeds: list[int]) -> Patches:
        centres, diameter = history.observations["centre"][row, seeds], history.diameter_px * history.zooms[row]
        reach = THUMB_DIAMETERS * diameter
        try:
            band, top = read_rows(self._paths[row], centres[:, 1].min() - reach, centres[:, 1].max() + reach)
        except (PhotoError, OSError):
            return np.zeros((len(seeds), THUMB_PX, THUMB_PX, 3), np.uint8)
        return dish_thumbs(Pyramid(band), centres - [0, top], diameter_px=diameter)


def _provenance(store: Store, run: Run) -> dict[str, object]:
    """Of the scoring behind the results, which is not the latest while that is under way."""
    used = "SELECT scoring FROM dishes WHERE run = ?1 UNION SELECT scoring FROM trays WHERE run = ?1"
    behind = store.log.value(f"SELECT min(scoring) FROM ({used})", run.id)
    scoring = store.log.one(Scoring, "run = ? AND number = ?", run.id, behind or run.scoring).provenance
    length = scoring["settings"]["radicle_mm"]
    return {
        **scoring,
        "photos": "photos",
        "criterion": f"a radicle of {length:g} mm" if length else "visible emergence",
        "times_from": {"all": "the instrument's log"},
        "sample": asdict(store.sample(run)),
        "test": {**asdict(run), "sown_at": _moment(run.sown_at)},
    }


def _write_records(folder: Path, records: Sequence[Record]) -> None:
    def cell(column: str, value: object) -> object:
        if column == "at" and isinstance(value, float):
            return _moment(value)
        if column == "flags" and isinstance(value, int):
            return flag_text(value)
        return json.dumps(value) if isinstance(value, dict) else value

    if records:
        rows = ({column: cell(column, value) for column, value in vars(record).items()} for record in records)
        write_csv(folder / f"log_{records[0].table}.csv", rows)


def _moment(at: float) -> str:
    return datetime.fromtimestamp(at, UTC).isoformat(timespec="seconds")
