"""Fitting and evaluating models that give each dry seed a class."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from seedscope.core.arrays import Array
from seedscope.core.errors import InputError, PhotoError
from seedscope.lots.examples import Examples, validation_note
from seedscope.lots.folds import accuracies, confusion
from seedscope.lots.purity import add_distances, one_class_scores
from seedscope.model.classifier import OTHER, UNKNOWN, Classifier
from seedscope.model.saving import Graph, save_checked
from seedscope_trainer.evaluation.scores import overlap_with_training
from seedscope_trainer.evaluation.validation import Validation, spread
from seedscope_trainer.export.pipelines import pipeline_graph
from seedscope_trainer.methods.novelty import Strangers
from seedscope_trainer.workflows.account import calls, for_card, summary_of


def fit(
    seeds: Examples, validation: Validation, folds: list[Array], out: Path, *, seed: int, credit: str
) -> dict[str, Any]:
    data = validation.data
    seeds = replace(seeds[data.origin], classes=data.classes.astype(str))
    graph, called = with_strangers(validation, folds)
    summary = summary_of(validation, called, seed=seed)
    card = seeds.card(
        summary["method"],
        data.class_names,
        data.names,
        data.rows,
        credit=credit,
        validation=for_card(validation, called),
    )
    expected = validation.pipeline.predict_proba(data.rows.astype(float))
    save_checked(graph.model, card, out, inputs=data.rows, expected=expected)
    return summary | {"notes": summary["notes"] + validation_note(summary["held_out"])}


def with_strangers(validation: Validation, folds: list[Array]) -> tuple[Graph, Array]:
    """The winner's graph, and each seed's held-out class, both with `unknown` for what is unlike every class."""
    data = validation.data
    if UNKNOWN in data.class_names:
        raise InputError(f"{data.source}: a class is called {UNKNOWN!r}, as strangers are. Rename it.")
    called = np.where(validation.tested, calls(data, validation.probabilities), "")
    parts = [np.zeros(len(data), bool), *folds]
    strangers, *others = spread(lambda f: Strangers(data.names).fit(data.rows[~f], data.kinds[~f]), parts, None, "")
    for fold, without in zip(folds, others, strict=True):
        called[np.flatnonzero(fold)[without.predict(data.rows[fold])]] = UNKNOWN
    add = pipeline_graph(validation.pipeline, data.rows)[0]
    ratios = [
        add("Div", add_distances(add, model)[1], limit)
        for model, limit in zip(strangers.models_, strangers.limits_, strict=True)
    ]
    add.output("novelty", add("Min", *ratios))
    return add, called


def evaluate(model: Classifier, seeds: Examples) -> dict[str, Any]:
    """Score through onnxruntime. For a one-class model, the target stands against all other classes."""
    rows, target = model_rows(model, seeds), model.training.target
    called, truth = model.classify(rows).classes, known_classes(model, seeds)
    table = confusion(truth, called)
    trained_on, notes = overlap_with_training(model.card, seeds.photos)
    if differences := model.differences(
        rows, seeds.measures["diameter_px"], None if seeds.ground is None else np.array(seeds.ground)
    ):
        notes += list(differences.meanings.values())
    scores = one_class_scores(table, target) if target else accuracies(table)
    counts = {"seeds": len(rows), "training_photos": trained_on}
    return {"model": str(model.model.path), **scores, "confusion": table, **counts, "notes": [*seeds.notes, *notes]}


def model_rows(model: Classifier, seeds: Examples) -> Array:
    try:
        model.check_lights(seeds.lights)
        return model.rows(seeds.measures)
    except PhotoError as error:
        raise InputError(f"{seeds.photos[0]}: {error}.") from None


def known_classes(model: Classifier, seeds: Examples) -> Array:
    """The right answer for each seed: a class that the model never learned should be `other` or `unknown`."""
    known = {name.casefold(): name for name in model.card.classes}
    if not known.keys() & {name.casefold() for name in seeds.classes}:
        raise InputError(
            f"{seeds.photos[0].parent}: the model has no such class. Name the folders {', '.join(known.values())}."
        )
    return np.array([known.get(name.casefold(), OTHER if model.training.target else UNKNOWN) for name in seeds.classes])
