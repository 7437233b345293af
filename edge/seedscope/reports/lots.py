"""The files of an inspection, and the acceptance plot of a purity model."""

import json
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from seedscope.core.flags import Flag, flag_text
from seedscope.lots.results import Inspection, TrayResult
from seedscope.lots.summary import size_rows
from seedscope.lots.verdict import overall
from seedscope.model.classifier import OTHER
from seedscope.reports import charts
from seedscope.reports.folder import write_csv
from seedscope.reports.pages import render

if TYPE_CHECKING:
    from seedscope.lots.purity import Taught

FILES = ("seeds.csv", "photos.csv", "shares.csv", "lots.csv", "run.json", "report.html")

_FIRST = ("x_px", "y_px", "area_px", "length_px", "width_px")
_FURTHER = (
    *("length_mm", "width_mm", "area_mm2", "diameter_mm", "perimeter_mm", "diameter_px", "perimeter_px"),
    *("aspect_ratio", "circularity", "solidity", "extent", "lab_l", "lab_a", "lab_b"),
)
COLUMNS = ("image", "seed", *_FIRST, "class", "probability", "flags", "reason", "suspect", "reviewed_class", *_FURTHER)
_WHERE_MEASURED = ("factor_", "height_mm", "volume_mm3", "plumpness")
_MOST_SHOWN = 600


def write_inspection(inspection: Inspection, folder: Path) -> dict[str, Any]:
    """Write every table and the report, and return the summary."""
    trays = inspection.trays
    extra = dict.fromkeys(name for tray in trays for name in tray.measures if name.startswith(_WHERE_MEASURED))
    columns = [*COLUMNS, *extra, *trays[0].noted]
    write_csv(folder / "seeds.csv", chain.from_iterable(_seed_rows(tray, columns) for tray in trays), columns=columns)
    photos = [_photo_row(tray) for tray in trays]
    skipped = [{"image": name, "reason": reason} for name, reason in inspection.skipped.items()]
    unread = ({**dict.fromkeys(photos[0]), "image": file["image"], "skipped": file["reason"]} for file in skipped)
    write_csv(folder / "photos.csv", chain(photos, unread))
    if inspection.shares:
        write_csv(folder / "shares.csv", inspection.shares)
    if inspection.lots:
        write_csv(folder / "lots.csv", inspection.lots)
    summary = {
        "verdict": overall(inspection.judgements),
        "limits": [{"limit": str(one.limit), "verdict": one.verdict, "why": one.why} for one in inspection.judgements],
        "seeds": sum(row["seeds"] for row in photos),
        "counted": sum(row["counted"] for row in photos),
        "suspects": sum(row["suspects"] for row in photos),
        "shares": inspection.shares,
        "lots": inspection.lots,
        "sizes": size_rows(inspection.sizes),
        "thousand_seed_weight": inspection.weight,
        "grade": inspection.grade,
        "photos": len(photos),
        "skipped": skipped,
        "notes": inspection.notes,
    }
    (folder / "run.json").write_text(
        json.dumps({**inspection.provenance, "summary": summary}, indent=2), encoding="utf-8"
    )
    raised = Flag(int(np.bitwise_or.reduce([int(t.flags) | np.bitwise_or.reduce(t.seed_flags) for t in trays])))
    figures = [charts.histogram(values, name) for name, values in inspection.sizes.items()]
    if inspection.acceptance and summary["counted"]:
        distances = np.concatenate([t.calls.distances[t.whole] for t in trays])
        rejected = np.concatenate([t.calls.classes[t.whole] == OTHER for t in trays])
        figures.append(
            charts.acceptance(
                {"accepted": distances[~rejected], "rejected": distances[rejected]}, inspection.acceptance
            )
        )
    render(
        "lot.html",
        folder / "report.html",
        run=inspection,
        summary=summary,
        gallery=_gallery(trays),
        figures=figures,
        raised=raised,
        Flag=Flag,
    )
    return summary


def write_acceptance(taught: "Taught", path: Path) -> None:
    model = taught.model
    roles = model.roles(model.training @ model.freedom)
    sets = {role: model.training[roles == role] for role in ("regular", "extreme", "outlier")}
    plot = charts.acceptance({**sets, "other classes": taught.strangers}, taught.summary)
    explained = np.cumsum(model.space.variances) / model.space.variances.sum()
    path.parent.mkdir(parents=True, exist_ok=True)
    render(
        "acceptance.html",
        path,
        summary=taught.summary,
        plot=plot,
        explained=explained[: 2 * model.components + 2].tolist(),
    )


def _seed_rows(tray: TrayResult, columns: list[str]) -> Iterator[dict[str, object]]:
    values = {
        **{
            name: np.round(tray.measures[name].astype(float), 2 if name.endswith("_px") else 4).tolist()
            for name in columns
            if name in tray.measures
        },
        "seed": range(1, len(tray.seed_flags) + 1),
        "class": tray.calls.classes,
        "probability": tray.calls.probabilities.round(4).tolist(),
        "reason": tray.calls.reasons,
        "flags": [flag_text(flags) for flags in tray.seed_flags.tolist()],
        "suspect": tray.suspects.astype(int).tolist(),
        "reviewed_class": tray.reviewed,
        **tray.noted,
    }
    blank = {**dict.fromkeys(columns), "image": tray.name}
    return ({**blank, **dict(zip(values, row, strict=True))} for row in zip(*values.values(), strict=True))


def _photo_row(tray: TrayResult) -> dict[str, Any]:
    return {
        "image": tray.name,
        "seeds": len(tray.seed_flags),
        "counted": int(tray.whole.sum()),
        "suspects": int(tray.suspects.sum()),
        "specks": tray.specks,
        "mm_per_px": tray.mm_per_px,
        "set_aside": ";".join(kind for kind, _ in tray.aside),
        "flags": flag_text(tray.flags),
        "skipped": None,
    }


def _gallery(trays: list[TrayResult]) -> list[tuple[TrayResult, int]]:
    """The suspects that nobody has reviewed come first."""
    suspects = [(tray, int(index)) for tray in trays for index in np.flatnonzero(tray.suspects) if index in tray.thumbs]
    suspects.sort(key=lambda one: (bool(one[0].reviewed[one[1]]), one[0].suspect_rank(one[1])))
    return suspects[:_MOST_SHOWN]
