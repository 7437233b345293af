"""The variety study's comparison: four ways to reduce a spectrum, with and without Procrustes alignment."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.pipeline import Pipeline

from seedscope.core.arrays import Array
from seedscope.core.errors import InputError
from seedscope.reports import charts
from seedscope.reports.folder import result_folder, write_csv
from seedscope.reports.pages import render
from seedscope_trainer.datasets.corrections import corrected
from seedscope_trainer.datasets.dataset import Dataset
from seedscope_trainer.datasets.sources import Data
from seedscope_trainer.datasets.tables import labelled
from seedscope_trainer.evaluation.validation import Progress, spread
from seedscope_trainer.methods.candidates import FEWEST_PER_CLASS, REDUCED_METHODS, for_table
from seedscope_trainer.methods.projections import KennardStone
from seedscope_trainer.reports.validation import PACKAGE

_FILES = ("table.csv", "report.html")
_FOLDS = 5
_FEWEST = 5
_NAMES = dict(zip(REDUCED_METHODS, ("PCA+FDA", "KPCA+FDA", "LLE+FDA", "t-SNE+FDA"), strict=True))
_ALIGNMENTS = {"None": "spa", "Procrustes": "procrustes,spa"}


def spectra_by_side(source: Data) -> Iterator[tuple[str, Dataset]]:
    """The embryo's side of a seed has another spectrum, so where the side is recorded each is a study of its own."""
    data = corrected(labelled(source.table(), source.columns), source.corrections) if source.tabular else None
    if data is None or not data.spectral:
        raise InputError(f"{source.sources[0]}: it holds no spectra. Give cubes, or a table with a column per band.")
    for side in sorted(set(data.sides) - {""}) if data.sides is not None else [""]:
        (part := data[np.asarray(data.sides == side)] if side else data).check(fewest=_FEWEST)
        yield side, part


def variety(
    source: Data, out: Path, *, seed: int = 0, overwrite: bool = False, progress: Progress | None = None
) -> dict[str, Any]:
    with result_folder(out, overwrite=overwrite, replaces=_FILES) as folder:
        rows, plots, notes = [], {}, list[str]()
        for side, whole in spectra_by_side(source):
            data, folds = whole.honestly_split(_FOLDS, seed=seed, fewest=FEWEST_PER_CLASS)
            tested = np.isin(np.arange(len(data)), KennardStone().split(data.rows, data.kinds)[0][1])
            shuffled = replace(data, classes=np.random.default_rng(seed).permutation(data.classes))
            jobs = list(product(_ALIGNMENTS, [(data, tested), (shuffled, tested), *((data, fold) for fold in folds)]))
            fits = spread(
                lambda job: _four_ways(job[1][0], job[1][1], _ALIGNMENTS[job[0]], seed),
                jobs,
                progress,
                f"Comparing {side}".strip(),
            )
            for alignment, method in product(_ALIGNMENTS, REDUCED_METHODS):
                (pipeline, right), (_, chance), *parts = (
                    fit[method] for job, fit in zip(jobs, fits, strict=True) if job[0] == alignment
                )
                bands = next(step.bands_ for step in pipeline if hasattr(step, "bands_"))
                rows.append(
                    {
                        "side": side,
                        "preprocessing": alignment,
                        "model": _NAMES[method],
                        "right": int(right.sum()),
                        "tested": len(right),
                        "accuracy": float(right.mean()),
                        "cross_validated": float(np.concatenate([part for _, part in parts]).mean()) if parts else None,
                        "held_out": "seed" if data.groups is None else data.unit,
                        "shuffled_labels": float(chance.mean()),
                        "chance": 1 / len(data.class_names),
                        "bands": " ".join(data.names[band] for band in bands),
                    }
                )
                plots[side, f"{_NAMES[method]}, alignment: {alignment.lower()}"] = _score_plot(data, pipeline)
            notes = list(dict.fromkeys([*notes, *data.notes]))
        write_csv(folder / "table.csv", rows)
        render(
            "variety.html",
            folder / "report.html",
            PACKAGE,
            source=source.sources[0],
            rows=rows,
            plots=plots,
            notes=notes,
        )
    return {"table": rows, "notes": notes, "report": str(out / "report.html")}


def _four_ways(data: Dataset, tested: Array, recipe: str, seed: int) -> dict[str, tuple[Pipeline, Array]]:
    """Each reduction's pipeline, and which tested seeds it calls right. The four share their choice of bands."""
    sizes = {"features": len(data.names), "classes": len(data.class_names), "preprocess": recipe, "seed": seed}
    candidates = {method: for_table(method, spectral=True, **sizes)[0] for method in REDUCED_METHODS}  # type: ignore[arg-type]
    first = candidates[REDUCED_METHODS[0]]
    front = replace(first, steps=first.steps[:-2]).fit(data.rows[~tested], data.kinds[~tested], calibrate=False)
    rows, results = front.transform(data.rows.astype(float)), {}
    for method, candidate in candidates.items():
        back = replace(candidate, steps=candidate.steps[-2:]).fit(rows[~tested], data.kinds[~tested], calibrate=False)
        results[method] = Pipeline(front.steps + back.steps), back.predict(rows[tested]) == data.kinds[tested]
    return results


def _score_plot(data: Dataset, pipeline: Pipeline) -> charts.Chart:
    scores = pipeline[:-1].transform(data.rows.astype(float))[:, :2]
    sets = {name: scores[data.classes == name] / scores.std() for name in data.class_names}
    return charts.plot(sets, "First dimension", "Second dimension", dots=True)
