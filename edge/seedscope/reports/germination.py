"""The files of a germination run or of a count table."""

import json
from collections.abc import Iterable
from itertools import chain
from pathlib import Path
from typing import Any

from seedscope.core.flags import Flag
from seedscope.files.counts import CountTable
from seedscope.germination.curves import Curve, by_treatment, dish_band, treatment_band
from seedscope.germination.results import Run
from seedscope.reports import charts, rows
from seedscope.reports.folder import write_csv
from seedscope.reports.pages import render
from seedscope.reports.pictures import THUMB_PX
from seedscope.reports.rows import Row

_LINES_PER_CHART = 6


def write_run(run: Run, folder: Path) -> dict[str, Any]:
    """Write every table and the report, and return the summary."""
    for name, make, columns in [
        ("observations", rows.observation_rows, rows.OBSERVATION_COLUMNS),
        ("seeds", rows.seed_rows, rows.SEED_COLUMNS),
        ("counts", rows.count_rows, rows.COUNT_COLUMNS),
    ]:
        write_csv(folder / f"{name}.csv", chain.from_iterable(map(make, run.dishes)), columns=columns)
    write_csv(folder / "photos.csv", map(rows.photo_row, run.photos))
    typed = {curve.dish for curve in run.typed}
    dishes = [(dish.curve, dish.time_unit, dish.uncertain) for dish in run.dishes if dish.name not in typed]
    dishes += [(curve, "hours", 0) for curve in run.typed]
    indices = [rows.index_row(curve, time_unit=unit, labels={"uncertain": n}) for curve, unit, n in dishes]
    curves = {wanted: [curve for curve, unit, _ in dishes if unit == wanted] for wanted in ("hours", "frames")}
    summary = _write_indices(folder, indices, curves)
    (folder / "run.json").write_text(json.dumps(run.provenance, indent=2), encoding="utf-8")
    raised = Flag(0)
    for flags in chain((dish.flags for dish in run.dishes), (photo.flags for photo in run.photos)):
        raised |= flags or 0
    _render("run.html", folder, run=run, summary=summary, curves=curves, raised=raised, seed_rows=rows.seed_rows)
    skipped = [{"image": photo.image, "reason": photo.reason} for photo in run.photos if photo.reason]
    return {**summary, "photos": len(run.photos) - len(skipped), "skipped": skipped, "notes": run.notes}


def write_counts(table: CountTable, folder: Path, *, source: str, notes: list[str]) -> dict[str, Any]:
    pairs = zip(table.curves, table.labels, strict=True)
    indices = [rows.index_row(curve, time_unit=table.time_unit, labels=labels) for curve, labels in pairs]
    curves = {table.time_unit: table.curves}
    summary = _write_indices(folder, indices, curves)
    _render("counts.html", folder, source=source, summary=summary, curves=curves, notes=notes)
    return {**summary, "notes": notes}


def _write_indices(folder: Path, indices: list[Row], curves: dict[str, list[Curve]]) -> dict[str, Any]:
    treatments = [
        rows.treatment_row(name, members, time_unit=unit)
        for unit, dishes in curves.items()
        for name, members in by_treatment(dishes).items()
    ]
    write_csv(folder / "indices.csv", indices, columns=() if indices else ["dish"])
    if treatments:
        write_csv(folder / "treatments.csv", treatments)
    return {"dishes": indices, "treatments": treatments}


def curve_charts(curves: Iterable[Curve], time_unit: str, *, pooled: bool) -> list[charts.Chart]:
    """Charts of treatments or of single dishes. Per cent and seed counts never share an axis."""
    timed = [curve for curve in curves if len(curve.times) > 1]
    made = []
    for per_cent in (True, False):
        alike = [curve for curve in timed if bool(curve.sown) == per_cent]
        if pooled:
            bands = [(name, treatment_band(members)) for name, members in by_treatment(alike).items()]
        else:
            bands = [(curve.dish, dish_band(curve)) for curve in alike]
        for start in range(0, len(bands), _LINES_PER_CHART):
            shown = dict(bands[start : start + _LINES_PER_CHART])
            made.append(charts.chart(shown, time_unit=time_unit, per_cent=per_cent))
    return made


def _render(template: str, folder: Path, **values: object) -> None:
    render(template, folder / "report.html", helpers={"charts": curve_charts, "THUMB": THUMB_PX}, **values)
