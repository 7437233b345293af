"""Fitting and evaluating germination models on labelled photos."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from seedscope.features import FEATURE_VERSION
from seedscope.model.card import GERMINATION, GERMINATION_CLASSES, Card
from seedscope.model.saving import add_novelty, fingerprint, save_checked
from seedscope.model.scorer import SHIPPED_SCORER, Scorer, shipped_scorer
from seedscope_trainer.datasets.seeds import LabelledSeeds
from seedscope_trainer.evaluation.scores import overlap_with_training, score_calls
from seedscope_trainer.evaluation.validation import Validation
from seedscope_trainer.export.pipelines import pipeline_graph
from seedscope_trainer.methods.candidates import germination_features
from seedscope_trainer.workflows.account import calls, summary_of


def fit(seeds: LabelledSeeds, validation: Validation, out: Path, *, seed: int, credit: str) -> dict[str, Any]:
    data, choice, tested = validation.data, validation.winner, validation.tested
    seeds = replace(
        seeds, patches=seeds.patches[data.origin], germinated=data.kinds > 0, dishes=seeds.dishes[data.origin]
    )
    truth, rows, names = seeds.germinated, choice.select(data.rows), germination_features(choice.features)
    scores = score_calls(truth[tested], validation.probabilities[tested, 1])
    compared = tested if tested.any() else ~tested
    shipped = score_calls(truth[compared], shipped_scorer().score(seeds.patches[compared])[0])
    counts = {**_counts(seeds), "validated_seeds": int(tested.sum())}
    card = Card(
        task=GERMINATION,
        method=f"{choice.method} on {choice.features}",
        classes=GERMINATION_CLASSES,
        feature_version=FEATURE_VERSION,
        training_data=f"{len(truth)} labelled seeds in {len(seeds.photos)} photos.",
        training_photos=sorted(map(fingerprint, seeds.photos)),
        features=names,
        credit=credit,
        validation={"on": "held-out dishes", **scores, **counts},
    )
    add, described = pipeline_graph(validation.pipeline, rows, network=None if names else SHIPPED_SCORER)
    add_novelty(add, described, rows)
    inputs = rows.astype(np.float32) if names else seeds.patches
    save_checked(add.model, card, out, inputs=inputs, expected=validation.pipeline.predict_proba(rows))

    summary = summary_of(validation, calls(data, validation.probabilities), seed=seed)
    for row, (_, kinds, probabilities) in zip(summary["candidates"], validation.trials, strict=True):
        row |= score_calls(kinds > 0, probabilities[:, 1])
    if not tested.any():
        summary["notes"].append("Not validated: that takes both classes in at least two dishes. Label another dish.")
    if (scores["balanced_accuracy"] or np.inf) <= (shipped["balanced_accuracy"] or 0):
        summary["notes"].append(
            "The shipped model does as well or better on these seeds. Keep it, or label more dishes."
        )
    return {**summary, **scores, **counts, "shipped": shipped}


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
