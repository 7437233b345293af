"""Fitting and evaluating models for tables and cubes."""

import hashlib
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np

from seedscope.core.arrays import Array
from seedscope.core.errors import InputError
from seedscope.features import FEATURE_VERSION
from seedscope.lots.folds import accuracies, confusion, split
from seedscope.lots.purity import GOOD, Taught, acceptance_of, one_class_scores, role_counts, save_simca
from seedscope.lots.simca import FEWEST_MEMBERS, Options, fit_simca
from seedscope.model.card import TABLE, Card
from seedscope.model.classifier import OTHER, UNKNOWN, Training
from seedscope.model.saving import add_novelty, save_checked
from seedscope.model.tabular import TableClassifier
from seedscope.workflows.tables import model_rows, optics_for
from seedscope.workflows.teach import good_class
from seedscope_trainer.datasets.dataset import Dataset
from seedscope_trainer.datasets.sources import Data
from seedscope_trainer.datasets.tables import labelled
from seedscope_trainer.evaluation.rates import class_rates, class_worths
from seedscope_trainer.evaluation.validation import Validation
from seedscope_trainer.evaluation.viability import error_rates, known_pct, lot_errors, lot_row, viable_class
from seedscope_trainer.export.pipelines import pipeline_graph
from seedscope_trainer.workflows.account import calls, for_card, summary_of
from seedscope_trainer.workflows.problems import TABLE_FOLDS

_FINGERPRINTS = 500


def fit(source: Data, validation: Validation, out: Path, *, bands: int, seed: int, credit: str) -> dict[str, Any]:
    data, viable = validation.data, viable_class(validation.data, source.target)
    called = calls(data, validation.probabilities)
    summary: dict[str, Any] = summary_of(validation, called, seed=seed) | {
        "label": data.label,
        "feature_names": data.names,
    }
    card = _card(
        source,
        data,
        str(validation.winner),
        data.class_names,
        credit,
        for_card(validation, called),
        bands=bands,
        viable=viable,
    )
    add, rows = pipeline_graph(validation.pipeline, data.rows)
    add_novelty(add, rows, data.rows)
    save_checked(
        add.model, card, out, inputs=data.rows, expected=validation.pipeline.predict_proba(data.rows.astype(float))
    )
    if not validation.tested.any():
        summary["notes"].append("Not validated: there are too few seeds to hold any out. Add more.")
    elif data.groups is None:
        summary["notes"].append(
            "Validated on single seeds, so expect more errors on a new lot. If it is known, add a lot or scan column."
        )
    if viable and data.groups is not None:
        summary |= {
            "viable": viable,
            **lot_errors(_unseen_lots(data[validation.tested], called[validation.tested], viable)),
        }
    return summary


def _unseen_lots(data: Dataset, called: Array, viable: str) -> list[dict[str, Any]]:
    """Each lot is corrected by the error rates of the other lots alone."""
    groups, rows = np.asarray(data.groups), []
    for lot in dict.fromkeys(groups):
        truth, others = data.classes[own := groups != lot], called[own]
        seen = {"confusion": confusion(truth, others), "worth": class_worths(truth, others, groups[own])}
        rates = error_rates(seen, viable) if 0 < (truth == viable).sum() < len(truth) else None
        rows.append(lot_row(lot, called[~own] == viable, known_pct(data[~own], viable), rates))
    return rows


def fit_one_class(source: Data, out: Path, changes: dict[str, Any], *, seed: int, credit: str) -> Taught:
    data = labelled(table := source.table(), source.columns, lone_class=source.target or GOOD)
    if (target := good_class(filter(None, data.classes), source.target, data.source)) == OTHER:
        raise InputError(f"{OTHER!r} is what the model calls rejected objects. Give the good seed another name.")
    data = data[data.classes != ""]
    good, options = (
        data.classes == target,
        Options(held_out=len(data.names) * 2 > (data.classes == target).sum(), **changes),
    )
    model, accepted, tested = fit_simca(data.rows[good], options), *np.zeros((2, len(data)), bool)
    for fold in split(good, data.twins if data.groups is None else data.groups, count=TABLE_FOLDS, seed=seed):
        if (good & ~fold).sum() >= max(FEWEST_MEMBERS, 2 * (options.components or 0)):
            without = fit_simca(data.rows[good & ~fold], options)
            accepted[fold], tested[fold] = without.total(data.rows[fold]) <= without.limit, True
    matrix = confusion(np.where(good, target, OTHER)[tested], np.where(accepted, target, OTHER)[tested])
    scores = {
        "held_out": "seeds" if data.groups is None else "groups",
        "confusion": matrix,
        **one_class_scores(matrix, target),
    }
    acceptance = acceptance_of(model)
    card = _card(
        source,
        data[good],
        "simca",
        [target, OTHER],
        credit,
        scores,
        bands=len(table.spectrum),
        target=target,
        acceptance=acceptance,
    )
    save_simca(model, card, out, data.rows[good][model.kept], np.zeros(len(data.names)))
    summary = {"model": str(out), "method": "simca", "features": "the table's columns", "target": target, **scores}
    summary |= {"beta": model.beta(data.rows[~good])[0], **acceptance, "seeds": len(data), **role_counts(model)}
    return Taught(model, summary | {"notes": data.notes}, model.distances(data.rows[~good]))


def evaluate(path: Path, source: Data) -> dict[str, Any]:
    """Through onnxruntime. Seeds with no class count towards their lot's figure only."""
    model = TableClassifier(path)
    about, target, names = model.training.table or {}, model.training.target, model.card.classes
    table = replace(source, optics=optics_for(model, source.optics)).table()
    columns = replace(source.columns, label=source.columns.label or table.find(about["label"] or "\0"))
    data = labelled(table, columns, rows=model_rows(model, table), lone_class=target or "")
    probabilities, unfamiliar = model.probabilities(data.rows)
    called, marked = np.array(names, object)[probabilities.argmax(axis=1)], data.classes != ""
    known = {name.casefold(): name for name in names} | (
        {source.target.casefold(): target} if source.target and target else {}
    )
    if marked.any() and not target and not known.keys() & {name.casefold() for name in data.classes}:
        raise InputError(f"{data.source}: the model has no such classes. Label the seeds {', '.join(names[:12])}.")
    truth = np.array(
        [known.get(name.casefold(), OTHER if target else UNKNOWN) if name else "" for name in data.classes], object
    )
    data, matrix = replace(data, classes=truth), confusion(truth[marked], called[marked])
    seen = len(set(model.card.training_photos) & set(_fingerprints(data.rows)))
    notes = [*data.notes, *["The model was trained on some of these seeds, so these scores flatter it."] * bool(seen)]
    if unfamiliar.any() and not target:
        notes.append(
            f"{unfamiliar.sum()} of {len(data)} seeds are unlike the training seeds. They are scored all the same."
        )
    summary: dict[str, Any] = {
        "model": str(path),
        **(one_class_scores(matrix, target) if target else accuracies(matrix)),
        "confusion": matrix,
    }
    summary |= {"per_class": class_rates(truth[marked], called[marked], data[marked].groups), "seeds": len(data)}
    if (
        viable := None
        if target
        else viable_class(replace(data, order=names), source.target)
        if source.target
        else about["viable"]
    ):
        lots = np.full(len(data), data.source.name) if data.groups is None else data.groups
        rates = error_rates(model.card.validation, viable) if model.card.validation["confusion"] else None
        rows = [
            lot_row(str(lot), called[lots == lot] == viable, known_pct(data[lots == lot], viable), rates)
            for lot in dict.fromkeys(lots)
        ]
        summary |= {"viable": viable, **lot_errors(rows)}
    elif not marked.any():
        raise InputError(f"{data.source}: no class was found. Name its column with --label.")
    return summary | {"trained_on": bool(seen), "notes": notes}


def _card(
    source: Data,
    data: Dataset,
    method: str,
    classes: list[str],
    credit: str,
    validation: dict[str, Any],
    *,
    bands: int,
    viable: str | None = None,
    **more: Any,
) -> Card:
    about = {
        "wavelengths_nm": data.wavelengths_nm,
        "bands": bands,
        "label": data.label,
        "viable": viable,
        "ellipse": source.optics.ellipse,
    }
    chosen = f" Only {', '.join(source.columns.where)}." * bool(source.columns.where)
    return Card(
        task=TABLE,
        method=method,
        classes=classes,
        feature_version=FEATURE_VERSION,
        training_data=f"{len(data)} seeds in {data.source.name}{' and more' * (len(source.sources) > 1)}.{chosen}",
        training_photos=sorted(set(_fingerprints(data.rows)))[:_FINGERPRINTS],
        features=data.names,
        credit=credit,
        details=asdict(Training(0, 0, None, {}, table=about, **more)),
        validation=validation,
    )


def _fingerprints(rows: Array) -> list[str]:
    return [hashlib.sha256(row.tobytes()).hexdigest()[:16] for row in rows]
