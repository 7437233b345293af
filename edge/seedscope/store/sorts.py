"""What a sort leaves in the log: a row for each seed, their crops on sheets among the photos, and the totals."""

import json
from dataclasses import asdict
from functools import lru_cache
from pathlib import Path

import cv2
import numpy as np

from seedscope.core.arrays import Image
from seedscope.core.errors import PhotoError
from seedscope.files.photos import read_photo
from seedscope.sorting.judging import CROP_PX, Judged
from seedscope.sorting.layout import RERUN
from seedscope.sorting.tally import Tally
from seedscope.store.archive import DiskFullError
from seedscope.store.home import Store
from seedscope.store.records import Act, Frame, Run, Sorted

COLUMNS = 16

_QUALITY = [cv2.IMWRITE_JPEG_QUALITY, 88]


def save_sorted(store: Store, run: Run, seeds: list[Judged], tally: Tally, *, started_s: float) -> None:
    """In one transaction. Where the crops no longer fit on the disk, the rows are saved before that is raised."""
    full, frame = None, None
    sheet = _sheet([seed.crop for seed in seeds]) if seeds else b""
    with store.log.writing():
        if seeds:
            try:
                record = Frame(run=run.id, series="crops", pending=False, found=len(seeds))
                frame = store.archive.add(run, {"photo": (".jpg", sheet)}, lambda: record, Act("", 0)).number
            except DiskFullError as error:
                full = error
        store.log.put([_row(run.id, seed, started_s, frame, cell) for cell, seed in enumerate(seeds)])
        save_tally(store, run.id, tally)
    if full:
        raise full


def save_tally(store: Store, run: int, tally: Tally) -> None:
    with store.log.writing():
        store.log.put_rows("sorts", ["run", "tally"], [(run, json.dumps(asdict(tally)))])
        store.log.change_run(run)


def load_tally(store: Store, run: int) -> Tally:
    return Tally(**json.loads(store.log.value("SELECT tally FROM sorts WHERE run = ?", run)))


def latest_rejects(store: Store, run: Run, tally: Tally, count: int) -> list[tuple[Sorted, bytes]]:
    """Each with its crop, which is empty if that is gone."""
    kept = json.dumps([*tally.clean_bins, RERUN])
    where = "run = ? AND bin NOT IN (SELECT value FROM json_each(?)) ORDER BY number DESC LIMIT ?"
    rejects = []
    for seed in store.log.select(Sorted, where, run.id, kept, count):
        sheets = store.log.select(Frame, "run = ? AND number = ?", run.id, seed.frame)
        rejects.append((seed, _crop(store.archive.paths(run, sheets[0])["photo"], seed.cell) if sheets else b""))
    return rejects


def _row(run: int, seed: Judged, started_s: float, frame: int | None, cell: int) -> Sorted:
    times = {name: getattr(seed, name) for name in ("seen_s", "decided_s", "due_s", "fired_s")}
    return Sorted(
        run=run,
        number=seed.track.number,
        lane=seed.lane + 1,
        **{name: round(getattr(seed, name), 2) for name in ("x_mm", "length_mm", "width_mm")},
        called=seed.called,
        probability=seed.probability and round(seed.probability, 4),
        reason=seed.reason,
        flags=int(seed.flags),
        bin=seed.bin,
        rerun=str(seed.rerun or ""),
        **{name: at_s and round(float(at_s) - started_s, 5) for name, at_s in times.items()},
        frame=frame,
        cell=cell if frame else None,
    )


def _sheet(crops: list[Image]) -> bytes:
    cells = np.array([*crops, *[np.zeros_like(crops[0])] * (-len(crops) % COLUMNS)])
    rows = cells.reshape(-1, COLUMNS, CROP_PX, CROP_PX, 3).swapaxes(1, 2).reshape(-1, COLUMNS * CROP_PX, 3)
    return bytes(cv2.imencode(".jpg", rows, _QUALITY)[1])


_read_sheet = lru_cache(1)(read_photo)


@lru_cache(128)
def _crop(path: Path, cell: int) -> bytes:
    top, left = (place * CROP_PX for place in divmod(cell, COLUMNS))
    try:
        return bytes(cv2.imencode(".jpg", _read_sheet(path)[top : top + CROP_PX, left : left + CROP_PX], _QUALITY)[1])
    except PhotoError:
        return b""
