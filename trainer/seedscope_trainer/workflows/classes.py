"""Fitting and evaluating models that give each dry seed a class."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from seedscope.core.arrays import Array
from seedscope.core.errors import InputError, PhotoError
from seedscope.features.catalogue import feature_rows
from seedscope.lots.examples import Examples, validation_note
from seedscope.lots.folds import accuracies, confusion
from seedscope.lots.purity import add_distances, one_class_scores, preset_features
from seedscope.lots.simca import FEWEST_MEMBERS
from seedscope.model.classifier import OTHER, UNKNOWN, Classifier
from seedscope.model.saving import Graph, save_checked
from seedscope_trainer.evaluation import validation
from seedscope_trainer.evaluation.scores import mean_recall, overlap_with_training
from seedscope_trainer.export.pipelines import pipeline_graph
from seedscope_trainer.methods.classifiers import fit_classifier
from seedscope_trainer.methods.novelty import Strangers


@dataclass(frozen=True)
class Fitted:
    graph: Graph
    classes: list[str]
    rows: Array
    probabilities: Array
    method: str
    called: Array
    """Each seed's class from a model that never saw its fold; empty without folds."""
    candidates: list[dict[str, Any]]


def fit(seeds: Examples, out: Path, methods: list[str], *, preset: str, credit: str = "") -> dict[str, Any]:
    names = preset_features(preset, seeds)
    folds, unit = seeds.folds(sorted(set(seeds.classes)), fewest=FEWEST_MEMBERS)
    fitted = fit_seed_classes(seeds, names, methods, folds)
    table = confusion(seeds.classes, fitted.called) if folds else {}
    scores = {"held_out": unit, "confusion": table, **accuracies(table)}
    card = seeds.card(fitted.method, fitted.classes, names, fitted.rows, credit=credit, validation=scores)
    save_checked(fitted.graph.model, card, out, inputs=fitted.rows, expected=fitted.probabilities)
    chosen = {"model": str(out), "method": fitted.method, "features": preset, "classes": fitted.classes}
    notes = [*seeds.notes, *validation_note(unit)]
    return {**chosen, **scores, "seeds": len(fitted.rows), "candidates": fitted.candidates, "notes": notes}


def fit_seed_classes(seeds: Examples, names: list[str], methods: list[str], folds: list[Array]) -> Fitted:
    """Compare the methods, and fit the best on all the seeds, with `unknown` for what is unlike every class."""
    classes, kinds = np.unique(seeds.classes, return_inverse=True)
    where = seeds.photos[0].parent.parent
    if len(classes) < 2:
        raise InputError(f"{where}: there is one class. Add a folder for another, or use --method simca.")
    if UNKNOWN in classes or np.bincount(kinds).min() < FEWEST_MEMBERS:
        raise InputError(
            f"{where}: a class has under {FEWEST_MEMBERS} seeds or is called {UNKNOWN!r}. Add seeds, or rename it."
        )
    rows = feature_rows(seeds.measures, names)
    held_out = [validation.held_out_probabilities(partial(fit_classifier, m), rows, kinds, folds) for m in methods]
    tested = ~np.isnan(held_out[0][:, 0])
    method = methods[validation.best(held_out, kinds, tested, mean_recall)]
    called = np.where(
        tested, classes[validation.chosen_blind(held_out, kinds, folds, mean_recall).argmax(axis=1)], ""
    ).astype(object)
    for fold in folds:
        called[np.flatnonzero(fold)[Strangers(names).fit(rows[~fold], kinds[~fold]).predict(rows[fold])]] = UNKNOWN

    pipeline, strangers = fit_classifier(method, rows, kinds), Strangers(names).fit(rows, kinds)
    add = pipeline_graph(pipeline, rows)[0]
    ratios = [
        add("Div", add_distances(add, model)[1], limit)
        for model, limit in zip(strangers.models_, strangers.limits_, strict=True)
    ]
    add.output("novelty", add("Min", *ratios))
    candidates = [
        {"method": name, **accuracies(confusion(kinds, one.argmax(axis=1)) if folds else {})}
        for name, one in zip(methods, held_out, strict=True)
    ]
    return Fitted(add, classes.tolist(), rows, pipeline.predict_proba(rows.astype(float)), method, called, candidates)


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
