"""The report of a fit."""

from pathlib import Path
from typing import Any

import numpy as np
from sklearn.metrics import auc, roc_curve

from seedscope.core.arrays import Array
from seedscope.reports import charts
from seedscope.reports.pages import render
from seedscope_trainer.evaluation.validation import Validation
from seedscope_trainer.reports.seeds import seed_cards

PACKAGE = "seedscope_trainer.reports"

_MISTAKES = 12
_BINS = np.array([0, 0.3, 0.5, 0.6, 0.7, 0.8, 0.9, 0.97, 1.01])
_FEWEST_IN_A_BIN = 5
_UNIT = (0, 1)


def write_validation(path: Path, validation: Validation, summary: dict[str, Any]) -> None:
    data, tested = validation.data, np.flatnonzero(validation.tested)
    kinds, probabilities, figures = data.kinds[tested], validation.probabilities[tested], {}
    wrong = tested[probabilities.argmax(axis=1) != kinds]
    worst = wrong[np.argsort(validation.probabilities[wrong, data.kinds[wrong]], kind="stable")[:_MISTAKES]]
    if len(set(kinds)) > 1:
        figures["ROC, each class against the rest"] = _roc(data.class_names, kinds, probabilities)
        figures["Calibration: on the diagonal, a probability means what it says"] = _calibration(kinds, probabilities)
    if len(curve := np.array(summary["learning_curve"])) > 1:
        sets = {"held-out seeds": curve[:, :2], "training seeds": curve[:, ::2]}
        figures["Learning curve of the chosen method"] = charts.plot(sets, "Training seeds", "Balanced accuracy")
    called = list(
        dict.fromkeys([*summary["confusion"], *(name for row in summary["confusion"].values() for name in row)])
    )
    path.parent.mkdir(parents=True, exist_ok=True)
    values = {"figures": figures, "called": called, "mistakes": seed_cards(data, worst, validation.probabilities)}
    render("validation.html", path, PACKAGE, summary=summary, data=data, winner=validation.winner, **values)  # type: ignore[arg-type]


def _roc(names: list[str], kinds: Array, probabilities: Array) -> charts.Chart:
    sets = {}
    for kind in np.unique(kinds)[len(names) == 2 :]:
        alarms, finds, _ = roc_curve(kinds == kind, probabilities[:, kind])
        corners = np.unique(np.column_stack([alarms, finds]).round(3), axis=0)
        sets[f"{names[kind]} ({auc(alarms, finds):.3f})"] = corners
    return charts.plot(sets, "1 - specificity", "Sensitivity", y_span=_UNIT)


def _calibration(kinds: Array, probabilities: Array) -> charts.Chart:
    said, right = probabilities.max(axis=1), probabilities.argmax(axis=1) == kinds
    bins = np.digitize(said, _BINS)
    points = [
        (said[bins == n].mean(), right[bins == n].mean())
        for n in np.unique(bins)
        if (bins == n).sum() >= _FEWEST_IN_A_BIN
    ]
    sets = {"the model": np.reshape(points, (-1, 2)), "ideal": np.array([(0, 0), (1, 1)])}
    return charts.plot(sets, "Probability of the class called", "Share right", y_span=_UNIT)
