"""Fitting and evaluating: telling from the data and the options which kind of model is meant."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from seedscope.core.errors import InputError
from seedscope.lots.examples import Examples
from seedscope.lots.purity import GOOD, check_preset, teach_purity
from seedscope.model.card import GERMINATION, TABLE
from seedscope.model.classifier import Classifier, find_model
from seedscope.model.runtime import Model
from seedscope.reports.folder import refuse_existing
from seedscope.reports.lots import write_acceptance
from seedscope.workflows.teach import good_class
from seedscope_trainer.datasets.labels import of_germination
from seedscope_trainer.datasets.seeds import LabelledSeeds, load_seeds
from seedscope_trainer.datasets.sources import Data, refuse
from seedscope_trainer.evaluation.scores import mean_recall, roc_area
from seedscope_trainer.evaluation.validation import Progress, learning_curve, validate
from seedscope_trainer.reports.validation import write_validation
from seedscope_trainer.workflows import classes, germination, grades, tables
from seedscope_trainer.workflows.problems import Recipe, check_method, pose


def fit(
    data: Data,
    out: Path,
    *,
    method: str | None = None,
    recipe: Recipe | None = None,
    report: Path | None = None,
    credit: str = "",
    overwrite: bool = False,
    progress: Progress | None = None,
    **simca: Any,
) -> dict[str, Any]:
    """Write the model and its report, by default beside it, and return the summary that `--json` prints."""
    recipe, report = recipe or Recipe(), report or out.with_suffix(".html")
    refuse_existing([out, *[report] * (method != "grade")], overwrite=overwrite)
    check_method(method, "simca", "grade")
    if method == "lle-fda":
        raise InputError("LLE cannot be exported. Compare it with `seedscope-trainer variety`, or choose another.")
    if report == out:
        raise InputError(f"{out}: that is the report's name. End --out with .onnx.")
    if method != "simca":
        refuse(simca, "is for --method simca")
    if method in ("simca", "grade"):
        unused = {"features": recipe.features, "preprocess": recipe.preprocess, "bin": recipe.bin}
        refuse(unused | {"corrections": data.corrections}, f"is not for --method {method}")
        if method == "grade":
            return grades.fit(data.examples({}, wanted=["factor_red"]), out, credit=credit)
        return _fit_one_class(data, out, report, recipe, credit, {k: v for k, v in simca.items() if v is not None})
    problem = pose(data, recipe)
    read, seed = problem.read, recipe.seed
    if isinstance(read, Examples):
        refuse({"target": data.target}, "is for --method simca, for germination labels, or for a table's viable class")
    merit = roc_area if isinstance(read, LabelledSeeds) else mean_recall
    validation = validate(
        problem.data, problem.candidates(method), problem.folds, merit=merit, seed=recipe.seed, progress=progress
    )
    if isinstance(read, LabelledSeeds):
        summary = germination.fit(read, validation, out, seed=seed, credit=credit)
    elif isinstance(read, Examples):
        summary = classes.fit(read, validation, problem.folds, out, seed=seed, credit=credit)
    else:
        summary = tables.fit(data, validation, out, bands=len(read.spectrum), seed=seed, credit=credit)
    curve = (
        learning_curve(problem.data, validation.winner, problem.folds, seed=recipe.seed)
        if problem.folds
        else np.zeros((0, 3))
    )
    write_validation(report, validation, summary := {"model": str(out), **summary, "learning_curve": curve.tolist()})
    return summary | {"report": str(report)}


def _fit_one_class(
    data: Data, out: Path, report: Path, recipe: Recipe, credit: str, changes: dict[str, Any]
) -> dict[str, Any]:
    if data.tabular:
        refuse({"preset": recipe.preset}, "is for pictures of dry seed")
        taught = tables.fit_one_class(data, out, changes, seed=recipe.seed, credit=credit)
    else:
        check_preset(preset := recipe.preset or "rich")
        seeds = data.examples(data.labels(dry=True) if data.target else {}, lone_class=data.target or GOOD)
        target = good_class(seeds.classes, data.target, data.sources[0])
        taught = teach_purity(seeds, out, target=target, preset=preset, changes=changes, credit=credit)
    write_acceptance(taught, report)
    return taught.summary | {"report": str(report)}


def evaluate(path: Path, data: Data) -> dict[str, Any]:
    refuse({"corrections": data.corrections}, "would flatter the model")
    task = Model(path := find_model(path), task=None).card.task
    if (task == TABLE) != data.tabular:
        raise InputError(
            f"{path}: it is a model for {'tables and cubes' if task == TABLE else 'pictures'}. Give it those."
        )
    if task == TABLE:
        return tables.evaluate(path, data)
    if task == GERMINATION:
        if not of_germination(labels := data.labels(dry=False)):
            raise InputError(
                f"{data.sources[0]}: no germination labels found. Add some, or name their class with --target."
            )
        return germination.evaluate(path, load_seeds(labels))
    model = Classifier(path)
    target, measuring = model.training.target, {"side_px": model.training.face_px, "wanted": model.wanted}
    seeds = data.examples(data.labels(dry=True), lone_class=target, **measuring)
    if data.target and target:
        seeds = replace(
            seeds, classes=np.array([target if n.casefold() == data.target.casefold() else n for n in seeds.classes])
        )
    return (grades.evaluate if model.training.grading else classes.evaluate)(model, seeds)
