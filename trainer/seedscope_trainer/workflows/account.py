"""The account of a fit: what its held-out seeds say, for the summary, the card and the report."""

from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.preprocessing import MinMaxScaler, StandardScaler

from seedscope.core.arrays import Array
from seedscope.lots.folds import accuracies, confusion
from seedscope_trainer.datasets.dataset import Dataset
from seedscope_trainer.evaluation.rates import class_rates, class_worths, rate
from seedscope_trainer.evaluation.validation import Validation, held_out
from seedscope_trainer.methods.candidates import FEWEST_PER_CLASS

_GAP = 0.05
"""A random-fold figure this much above the grouped one is worth a warning."""


def calls(data: Dataset, probabilities: Array) -> Array:
    return np.asarray(np.array(data.class_names, object)[np.nan_to_num(probabilities).argmax(axis=1)])


def for_card(validation: Validation, called: Array) -> dict[str, Any]:
    data, called = validation.data[validation.tested], called[validation.tested]
    table = confusion(data.classes, called)
    unit = "nothing" if not table else "seeds" if data.groups is None else "groups"
    worth = {} if data.groups is None else {"worth": class_worths(data.classes, called, data.groups)}
    return {"held_out": unit, "confusion": table, **accuracies(table), **worth}


def summary_of(validation: Validation, called: Array, *, seed: int) -> dict[str, Any]:
    data, tested, winner = validation.data, validation.data[validation.tested], validation.winner
    right, notes = called[validation.tested] == tested.classes, list(data.notes)
    summary: dict[str, Any] = for_card(validation, called) | {
        "method": winner.method,
        "features": winner.features,
        "settings": winner.settings,
        "classes": data.class_names,
        "seeds": len(data),
        "folds": len(validation.chosen),
        "group": None if data.groups is None else data.unit,
        "groups": None if data.groups is None else len(set(data.groups)),
        "accuracy_interval": rate(right, tested.groups)[1:] if len(tested) else None,
        "per_class": class_rates(tested.classes, called[validation.tested], tested.groups),
        "random_folds": _at_random(validation, seed),
        "candidates": [
            {
                **{name: getattr(candidate, name) for name in ("method", "features", "settings")},
                **accuracies(confusion(kinds, probabilities.argmax(axis=1))),
                "folds_won": validation.chosen.count(candidate),
            }
            for candidate, kinds, probabilities in validation.trials
        ],
    }
    if summary["random_folds"] and summary["random_folds"]["accuracy"] > summary["accuracy"] + _GAP:
        notes.append(
            f"Random folds give {summary['random_folds']['accuracy']:.3f}, but seeds of one {data.unit} are alike. "
            f"Expect {summary['accuracy']:.3f} on a new {data.unit}."
        )
    if len(tested) and len(tested) < len(data):
        notes.append(f"{len(data) - len(tested)} seeds were not validated: without them, a class is too rare to learn.")
    scaler = next(step for step in validation.pipeline if isinstance(step, StandardScaler | MinMaxScaler))
    return summary | {"notes": notes + too_many_features(scaler.n_features_in_, data)}


def too_many_features(features: int, data: Dataset) -> list[str]:
    most = (len(data) - len(data.class_names)) // 3
    note = (
        f"{features} features are more than the {most} that {len(data)} seeds in {len(data.class_names)} classes bear "
        "by the rule (objects - classes) / 3. Trust only held-out figures, and add seeds if you can."
    )
    return [note] * (features > most)


def _at_random(validation: Validation, seed: int) -> dict[str, float | None] | None:
    """What the chosen method scores when groups are ignored."""
    data = validation.data
    if data.groups is None or not validation.tested.any():
        return None
    if not (folds := data.folds(max(len(validation.chosen), 5), seed=seed, fewest=FEWEST_PER_CLASS, grouped=False)):
        return None
    tested = np.any(folds, axis=0)
    return accuracies(
        confusion(
            data.kinds[tested], held_out(replace(data, groups=None), validation.winner, folds)[tested].argmax(axis=1)
        )
    )
