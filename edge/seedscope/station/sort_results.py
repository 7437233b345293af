"""A sort's results: for its pages, and as files."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from seedscope.core.flags import flag_text
from seedscope.reports.folder import write_csv
from seedscope.reports.pages import render
from seedscope.sorting.judging import CROP_PX
from seedscope.store.home import Store
from seedscope.store.records import Frame, Run, Sorted
from seedscope.store.sorts import COLUMNS, latest_rejects, load_tally

FILES = ("seeds.csv", "run.json", "report.html")

_REJECTS_SHOWN = 24
_BATCH = 5000
_RENAMED = {"number": "seed", "called": "class"}
_HEADING = (
    *("seed", "lane", "x_mm", "length_mm", "width_mm", "class", "probability", "reason", "flags", "bin", "rerun"),
    *("seen_s", "decided_s", "due_s", "fired_s", "crop_image", "crop_left_px", "crop_top_px"),
)


def sort_results(store: Store, run: Run) -> dict[str, Any]:
    tally = load_tally(store, run.id)
    return {"tally": tally, "summary": tally.summary(), "rejects": latest_rejects(store, run, tally, _REJECTS_SHOWN)}


def sort_headline(store: Store, run: Run) -> str:
    summary = load_tally(store, run.id).summary()
    return f"{summary['logged']:,} objects, yield {summary['yield_pct']:.0f}%" if summary["logged"] else ""


def write_sort(store: Store, run: Run, about: dict[str, object], folder: Path) -> None:
    results = sort_results(store, run)
    write_csv(folder / "seeds.csv", _rows(store, run), columns=_HEADING)
    (folder / "run.json").write_text(json.dumps({**about, "results": results["summary"]}, indent=2))
    render("sort.html", folder / "report.html", about=about, **results)


def _rows(store: Store, run: Run) -> Iterator[dict[str, object]]:
    sheets, last = {frame.number: frame.files["photo"] for frame in store.log.of(Frame, run.id)}, 0
    while seeds := store.log.select(Sorted, "run = ? AND number > ? ORDER BY number LIMIT ?", run.id, last, _BATCH):
        last = seeds[-1].number
        for seed in seeds:
            top, left = (None, None) if seed.cell is None else (n * CROP_PX for n in divmod(seed.cell, COLUMNS))
            yield {_RENAMED.get(name, name): value for name, value in vars(seed).items()} | {
                "flags": flag_text(seed.flags),
                "crop_image": sheets.get(seed.frame or 0),
                "crop_left_px": left,
                "crop_top_px": top,
            }
