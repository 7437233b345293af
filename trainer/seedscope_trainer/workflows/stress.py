"""The stress tests, from data to report."""

from collections.abc import Sequence
from itertools import combinations, product
from pathlib import Path
from typing import Any

import numpy as np

from seedscope.core.errors import InputError
from seedscope.reports import charts
from seedscope.reports.folder import result_folder, write_csv
from seedscope.reports.pages import render
from seedscope_trainer.datasets.sources import Data
from seedscope_trainer.evaluation.stress import BEFORE, LEVELS_PCT, TRAINING, accuracies, paired_test, trend, verdict
from seedscope_trainer.evaluation.validation import Progress, spread, thinning, validate
from seedscope_trainer.reports.validation import PACKAGE
from seedscope_trainer.workflows.account import too_many_features
from seedscope_trainer.workflows.problems import Recipe, pose

_FILES = ("curves.csv", "slopes.csv", "tests.csv", "report.html")
_MOST_SEEDS = 2500


def stress(
    source: Data,
    out: Path,
    *,
    methods: Sequence[str] = (),
    recipe: Recipe | None = None,
    overwrite: bool = False,
    progress: Progress | None = None,
) -> dict[str, Any]:
    """With no `methods`, the study's two. Each gets the settings that `fit` would choose on the clean data."""
    with result_folder(out, overwrite=overwrite, replaces=_FILES) as folder:
        problem, methods = (
            pose(source, recipe := recipe or Recipe()),
            list(dict.fromkeys(methods or ["lda", "linear-svm"])),
        )
        if not problem.folds:
            raise InputError(f"{problem.data.source}: there are too few seeds or dishes to hold any out. Add more.")
        data, notes = problem.data, list(problem.data.notes)
        kept = thinning(data.kinds, np.random.default_rng(recipe.seed)) < _MOST_SEEDS / len(data)
        if not kept.all():
            notes.append(
                f"This ran on {kept.sum():,} of the {len(data):,} seeds, so it understates how much data there is."
            )
        data, folds = data[kept], [fold[kept] for fold in problem.folds]
        chosen = [validate(data, problem.candidates(method), [], seed=recipe.seed).winner for method in methods]
        jobs = [(name, level) for name, levels in LEVELS_PCT.items() for level in levels]
        results = spread(
            lambda job: accuracies(data, folds, chosen, *job, recipe.seed), jobs, progress, "Spoiling the data"
        )
        curves = {
            (name, way): np.array([result[way] for (of, _), result in zip(jobs, results, strict=True) if of == name]).T
            for name, way in product(LEVELS_PCT, (BEFORE, TRAINING))
        }
        tables = _tables(curves, methods)
        verdicts = [
            {
                "method": method,
                "pipeline": str(one),
                **verdict({name: curves[name, BEFORE][n] for name in LEVELS_PCT}, data),
            }
            for n, (method, one) in enumerate(zip(methods, chosen, strict=True))
        ]
        notes += too_many_features(max(one.select(data.rows[:1]).shape[1] for one in chosen) // (recipe.bin or 1), data)
        if data.groups is None:
            notes.append(
                "Folds hold out single seeds. A model that has learned the lot or the scan passes these tests too."
            )
        summary = {
            "verdicts": verdicts,
            **tables,
            "seeds": len(data),
            "group": None if data.groups is None else data.unit,
            "notes": notes,
        }
        for name, rows in tables.items():
            write_csv(folder / f"{name}.csv", rows, columns=() if rows else ["manipulation"])
        figures = {key: _chart(key[0], values, methods, curves) for key, values in curves.items()}
        render(
            "stress.html",
            folder / "report.html",
            PACKAGE,
            data=data,
            summary=summary,
            figures=figures,
            folds=len(folds),
        )
    return summary | {"report": str(out / "report.html")}


def _tables(curves: dict[tuple[str, str], Any], methods: list[str]) -> dict[str, list[dict[str, Any]]]:
    tables: dict[str, list[dict[str, Any]]] = {"curves": [], "slopes": [], "tests": []}
    for (name, way), values in curves.items():
        about, levels = {"manipulation": name, "spoiled": way}, np.array(LEVELS_PCT[name], float)
        for method, curve in zip(methods, values, strict=True):
            points = zip(
                levels.tolist(), [value if np.isfinite(value) else None for value in curve.tolist()], strict=True
            )
            tables["curves"] += [about | {"method": method, "level_pct": x, "accuracy_pct": y} for x, y in points]
            tables["slopes"].append({**about, "method": method, **trend(levels, curve)})
        for one, other in combinations(range(len(methods)), 2):
            pair = f"{methods[one]} - {methods[other]}"
            tables["tests"].append({**about, "methods": pair, **paired_test(values[one], values[other])})
    return tables


def _chart(name: str, values: Any, methods: list[str], curves: dict[tuple[str, str], Any]) -> charts.Chart:
    both = np.array([curves[name, way] for way in (BEFORE, TRAINING)])
    sets = {
        method: np.column_stack([LEVELS_PCT[name], curve])[np.isfinite(curve)]
        for method, curve in zip(methods, values, strict=True)
    }
    return charts.plot(sets, f"{name.capitalize()} (%)", "Accuracy (%)", y_span=(np.nanmin(both), np.nanmax(both)))
