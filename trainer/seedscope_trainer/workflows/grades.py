"""Fitting and evaluating models that grade whole samples by their median seed."""

from pathlib import Path
from typing import Any

import numpy as np
from scipy.special import chdtri, softmax

from seedscope.core.arrays import Array
from seedscope.core.errors import InputError
from seedscope.features.catalogue import grade_set
from seedscope.lots.examples import Examples
from seedscope.lots.folds import accuracies, confusion, split
from seedscope.lots.grading import grade_sample
from seedscope.lots.simca import FEWEST_MEMBERS
from seedscope.model.classifier import UNKNOWN, Classifier
from seedscope.model.saving import Graph, save_checked
from seedscope_trainer.datasets.dry import as_dataset
from seedscope_trainer.evaluation.scores import overlap_with_training
from seedscope_trainer.evaluation.validation import validate
from seedscope_trainer.methods.candidates import for_dry_seed
from seedscope_trainer.methods.mahalanobis import SampleDiscriminant
from seedscope_trainer.methods.selection import select_forward
from seedscope_trainer.workflows.classes import known_classes, model_rows, with_strangers

DEFECTIVE = "defective"
"""The subfolder of a grade that holds its defective samples."""
_FEWEST_SAMPLES = 3
_CAUTION = 2.0
"""Features are chosen as if samples scattered this many times as widely: a few samples are too easily told apart."""
_FARTHEST = 2.0
"""A sample is unlike every grade at this many times the distance of the farthest held-out one."""


def fit(seeds: Examples, out: Path, *, credit: str = "") -> dict[str, Any]:
    sources, first, members = np.unique(seeds.sources, return_index=True, return_inverse=True)
    grades, defective = seeds.classes[first], _defective(seeds, sources)
    for grade in np.unique(grades):
        if (grades == grade).sum() < _FEWEST_SAMPLES:
            raise InputError(f"{seeds.photos[0].parent.parent}: {grade} has under {_FEWEST_SAMPLES} samples. Add more.")
    folds = split(np.char.add(grades, defective.astype(str)), None if seeds.groups is None else seeds.groups[first])
    if not folds or any(len(set(grades[~fold])) < len(set(grades)) for fold in folds):
        raise InputError(
            f"{seeds.photos[0].parent.parent}: a grade lies in one group alone. Add samples, or change --group-pattern."
        )
    names = grade_set(seeds.measures)
    (single := as_dataset(seeds, names)).check(fewest=FEWEST_MEMBERS)
    each = validate(single, for_dry_seed("lda", "grade"), seed_folds := [fold[members] for fold in folds])
    graph, called = with_strangers(each, seed_folds)
    medians = np.array([np.median(single.rows[members == sample], axis=0) for sample in range(len(sources))], float)

    screens = min(defective.sum(), (~defective).sum()) >= _FEWEST_SAMPLES
    graded, screened, gaps = grades.copy(), defective.copy(), np.zeros(len(grades))
    for fold in folds:
        without = _selected(medians[~fold], grades[~fold])
        graded[fold], gaps[fold] = without.predict(medians[fold]), without.distances(medians[fold]).min(axis=1)
        if screens:
            screened[fold] = _selected(medians[~fold], defective[~fold]).predict(medians[fold])
    grader = _selected(medians, grades)
    _add_distances(graph, "grade_distances", grader)
    if screens:
        _add_distances(graph, "defect_distances", _selected(medians, defective))

    known = called != UNKNOWN
    agreeing = np.bincount(members, called == seeds.classes) / np.maximum(np.bincount(members, known), 1)
    chosen = [names[column] for column in grader.columns or []]
    grading = {
        "features": chosen,
        "screens": bool(screens),
        "purest": {grade: float(agreeing[grades == grade].min()) for grade in single.class_names},
        "farthest": float(_FARTHEST * max(gaps.max(), np.sqrt(chdtri(len(chosen), 0.01)))),
    }
    scores = {
        **accuracies(confusion(grades, graded)),
        "defect_accuracy": float((screened == defective).mean()) if screens else None,
    }
    validation = {"held_out": "groups", "confusion": confusion(seeds.classes, called), "samples": scores}
    card = seeds.card(
        "grade", single.class_names, names, single.rows, credit=credit, validation=validation, grading=grading
    )
    save_checked(
        graph.model, card, out, inputs=single.rows, expected=each.pipeline.predict_proba(single.rows.astype(float))
    )
    notes = [*seeds.notes, f"The grade rests on: {', '.join(chosen)}."]
    if not screens:
        notes.append(
            f"There is no screen for defects: that takes {_FEWEST_SAMPLES} samples in `{DEFECTIVE}` subfolders."
        )
    counts = {"samples": len(grades), "seeds": len(members), "classes": single.class_names, "selected": chosen}
    return {"model": str(out), "method": "grade", "features": "selected", **scores, **counts, "notes": notes}


def evaluate(model: Classifier, seeds: Examples) -> dict[str, Any]:
    """Grade each sample through onnxruntime. A grade that is withheld counts as wrong."""
    rows, (sources, first) = model_rows(model, seeds), np.unique(seeds.sources, return_index=True)
    called = model.classify(rows).classes
    results = [grade_sample(model, rows[seeds.sources == one], called[seeds.sources == one]) for one in sources]
    table = confusion(known_classes(model, seeds)[first], np.array([one["grade"] or UNKNOWN for one in results]))
    right = [
        one["defective"] == truth
        for one, truth in zip(results, _defective(seeds, sources), strict=True)
        if one["defective"] is not None
    ]
    trained_on, notes = overlap_with_training(model.card, seeds.photos)
    scores = {**accuracies(table), "defect_accuracy": float(np.mean(right)) if right else None, "confusion": table}
    return {
        "model": str(model.model.path),
        **scores,
        "samples": len(sources),
        "training_photos": trained_on,
        "notes": [*seeds.notes, *notes],
    }


def _defective(seeds: Examples, sources: Array) -> Array:
    return np.array(
        [DEFECTIVE in [up.name.casefold() for up in seeds.photos[source].parents[:2]] for source in sources]
    )


def _selected(medians: Array, classes: Array) -> SampleDiscriminant:
    """The discriminant on the features that raise the held-out probability of the right class."""
    folds = split(classes)

    def score(columns: list[int]) -> float:
        right = 0.0
        for fold in folds:
            model = SampleDiscriminant(columns).fit(medians[~fold], classes[~fold])
            right += softmax(-((model.distances(medians[fold]) / _CAUTION) ** 2) / 2, axis=1)[
                classes[fold, None] == model.classes_
            ].sum()
        return right / len(classes)

    return SampleDiscriminant(select_forward(medians.shape[1], score)).fit(medians, classes)


def _add_distances(add: Graph, name: str, model: SampleDiscriminant) -> None:
    squares = [
        add.sum_of_squares(add("MatMul", add("Sub", "features", mean), model.whitening_)) for mean in model.means_
    ]
    add.output(name, add("Sqrt", add("Concat", *squares, axis=1)))
