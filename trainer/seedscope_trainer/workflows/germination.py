"""Fitting and evaluating germination models on labelled photos."""

from pathlib import Path
from typing import Any

import numpy as np

from seedscope.core.arrays import Array
from seedscope.core.errors import InputError
from seedscope.features import FEATURE_VERSION
from seedscope.features.seedling import describe
from seedscope.lots.folds import split
from seedscope.model.card import GERMINATION, GERMINATION_CLASSES, Card
from seedscope.model.saving import add_novelty, fingerprint, save_checked
from seedscope.model.scorer import SHIPPED_SCORER, Scorer, shipped_scorer
from seedscope_trainer.datasets.seeds import LabelledSeeds
from seedscope_trainer.evaluation import validation
from seedscope_trainer.evaluation.scores import overlap_with_training, roc_area, score_calls
from seedscope_trainer.export.pipelines import pipeline_graph
from seedscope_trainer.methods.classifiers import FEWEST_PER_CLASS, Candidate


def fit(seeds: LabelledSeeds, out: Path, choices: list[Candidate], *, credit: str = "") -> dict[str, Any]:
    """Compare the choices by dish, fit the best on all the seeds, write it to `out`, and return the scores."""
    truth = seeds.germinated
    if not _learnable(truth):
        raise InputError(
            f"{seeds.photos[0].parent}: {truth.sum()} seeds are labelled germinated and {(~truth).sum()} not. "
            f"Label at least {FEWEST_PER_CLASS} of each."
        )
    embedding = shipped_scorer().embed(seeds.patches)
    classical = describe(seeds.patches) if any(choice.feature_names for choice in choices) else embedding
    tables = [classical[:, : len(c.feature_names)] if c.feature_names else embedding for c in choices]
    folds = [fold for fold in split(truth, seeds.dishes) if _learnable(truth[~fold])]
    kinds = truth.astype(int)
    held_out = [
        validation.held_out_probabilities(c.fit, rows, kinds, folds) for c, rows in zip(choices, tables, strict=True)
    ]
    tested = ~np.isnan(held_out[0][:, 0])
    winner = validation.best(held_out, kinds, tested, roc_area)
    choice, rows = choices[winner], tables[winner]
    scores = score_calls(truth[tested], validation.chosen_blind(held_out, kinds, folds, roc_area)[tested, 1])
    compared = tested if folds else ~tested
    shipped = score_calls(truth[compared], shipped_scorer().score(seeds.patches[compared])[0])
    counts = {**_counts(seeds), "validated_seeds": int(tested.sum())}

    pipeline = choice.fit(rows, kinds)
    card = Card(
        task=GERMINATION,
        method=f"{choice.method} on {choice.features}",
        classes=GERMINATION_CLASSES,
        feature_version=FEATURE_VERSION,
        training_data=f"{len(truth)} labelled seeds in {len(seeds.photos)} photos.",
        training_photos=sorted(map(fingerprint, seeds.photos)),
        features=choice.feature_names,
        credit=credit,
        validation={"on": "held-out dishes", **scores, **counts},
    )
    add, described = pipeline_graph(pipeline, rows, network=None if choice.feature_names else SHIPPED_SCORER)
    inputs = rows if choice.feature_names else seeds.patches
    add_novelty(add, described, rows)
    save_checked(add.model, card, out, inputs=inputs, expected=pipeline.predict_proba(rows.astype(float)))

    notes = []
    if not folds:
        notes.append("Not validated: that takes both classes in at least two dishes. Label another dish.")
    elif not tested.all():
        notes.append(f"{(~tested).sum()} seeds were not validated: without their dishes, a class is too rare to learn.")
    if (scores["balanced_accuracy"] or np.inf) <= (shipped["balanced_accuracy"] or 0):
        notes.append("The shipped model does as well or better on these seeds. Keep it, or label more dishes.")
    comparison = [
        {"method": c.method, "features": c.features, **score_calls(truth[tested], probabilities[tested, 1])}
        for c, probabilities in zip(choices, held_out, strict=True)
    ]
    chosen = {"model": str(out), "method": choice.method, "features": choice.features}
    return {**chosen, **scores, **counts, "candidates": comparison, "shipped": shipped, "notes": notes}


def evaluate(model: Path, seeds: LabelledSeeds) -> dict[str, Any]:
    """Score a model through onnxruntime, each seed and photo by itself."""
    scorer = Scorer(model)
    trained_on, notes = overlap_with_training(scorer.model.card, seeds.photos)
    scores = score_calls(seeds.germinated, scorer.score(seeds.patches)[0])
    return {"model": str(model), **scores, **_counts(seeds), "training_photos": trained_on, "notes": notes}


def _counts(seeds: LabelledSeeds) -> dict[str, int]:
    return {
        "seeds": len(seeds.germinated),
        "germinated": int(seeds.germinated.sum()),
        "dishes": len(set(seeds.dishes)),
        "not_found": seeds.not_found,
    }


def _learnable(germinated: Array) -> bool:
    return bool(np.bincount(germinated, minlength=2).min() >= FEWEST_PER_CLASS)
