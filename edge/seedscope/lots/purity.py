"""Teaching a one-class model from good seed, and writing it as an ONNX graph."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from seedscope.core.arrays import Array
from seedscope.core.errors import InputError
from seedscope.features.catalogue import block_weights, feature_rows, least_spreads, paper_set, plain_features, rich_set
from seedscope.lots.examples import Examples, validation_note
from seedscope.lots.folds import accuracies, confusion
from seedscope.lots.simca import FEWEST_MEMBERS, Options, Simca, fit_simca
from seedscope.model.card import Card
from seedscope.model.classifier import OTHER
from seedscope.model.saving import Graph, save_checked

GOOD = "good"
PRESETS = {
    "rich": Options(alpha=0.01, gamma=0.01, remove_outliers=True, held_out=True),
    "paper": Options(components=9, alpha=0.001, gamma=0.05, robust=True, remove_outliers=True),
}
_STEEPNESS = 4
"""The score is 1 / (1 + excess ^ this): a half at the limit, and 0.94 at half of it."""
_GUARD = 4.0
"""In standard deviations of size or colour. Among hundreds of features, f would overlook one that is this far out."""
_ENOUGH = 100


@dataclass(frozen=True)
class Taught:
    model: Simca
    summary: dict[str, Any]
    strangers: Array
    """The h/h0 and q/q0 of the seeds of other classes."""


def check_preset(preset: str) -> None:
    if preset not in PRESETS:
        raise InputError(f"There is no preset {preset!r}. Choose {' or '.join(PRESETS)}.")


def preset_features(preset: str, seeds: Examples) -> list[str]:
    if preset == "paper" and "lab_l" not in seeds.measures:
        raise InputError("The paper's features need ordinary photos, not single lights. Leave out --preset.")
    return (paper_set if preset == "paper" else rich_set)(seeds.measures, sized=seeds.sized)


def fit_seeds(rows: Array, names: list[str], options: Options) -> Simca:
    return fit_simca(rows, options, weights=block_weights(names), least_spreads=least_spreads(names))


def add_distances(add: Graph, model: Simca) -> tuple[str, str]:
    """Add the nodes for h/h0 and q/q0, and for f."""
    space, loadings = model.space, model.space.loadings[:, : model.components]
    scaled = add("Div", add("Sub", "features", space.mean), space.scale)
    scores = add("MatMul", scaled, loadings)
    within = add.sum_of_squares(add("Div", scores, np.sqrt(space.variances[: model.components])))
    beyond = add.sum_of_squares(add("Sub", scaled, add("MatMul", scores, loadings.T)))
    distances = add("Div", add("Concat", within, beyond, axis=1), model.usual)
    return distances, add("MatMul", distances, model.freedom[:, None])


def excess(model: Simca, rows: Array, guards: Array) -> Array:
    """Above 1 for an object to reject: its f over the limit, or more if a guarded feature alone is far out."""
    alone = (((rows - model.space.mean) / model.space.scale * guards) ** 2).max(axis=1)
    return np.asarray(np.maximum(model.total(rows) / model.limit, alone))


def simca_graph(model: Simca, guards: Array | float = 0) -> Graph:
    add = Graph.from_features(len(model.space.mean))
    distances, total = add_distances(add, model)
    alone = add("Pow", add("Mul", add("Sub", "features", model.space.mean), guards / model.space.scale), 2)
    worst = add("Max", add("Div", total, model.limit), add("ReduceMax", alone, axes=[1]))
    member = add("Reciprocal", add("Add", add("Pow", worst, _STEEPNESS), 1))
    add.output("probabilities", add("Concat", member, add("Sub", 1, member), axis=1))
    add.output("distances", distances)
    add.output("novelty", add("Div", total, model.outlier_limit))
    return add


def teach_purity(
    seeds: Examples, out: Path, *, target: str, preset: str, changes: dict[str, Any], credit: str = ""
) -> Taught:
    """Learn the `target` class and write the model. Seeds of other classes only measure how many it lets through."""
    if target == OTHER:
        raise InputError(f"{OTHER!r} is what the model calls rejected objects. Give the good seed another name.")
    names = preset_features(preset, seeds)
    options, rows, good = (
        replace(PRESETS[preset], **changes),
        feature_rows(seeds.measures, names),
        seeds.classes == target,
    )
    model, guards = fit_seeds(rows[good], names, options), plain_features(names) * (preset == "rich") / _GUARD
    folds, unit = seeds.folds([target], fewest=max(FEWEST_MEMBERS, 2 * (options.components or 0)))
    accepted = np.zeros(len(rows), bool)
    for fold in folds:
        without = fit_seeds(rows[good & ~fold], names, options)
        accepted[fold] = excess(without, rows[fold], guards) <= 1
    table = confusion(np.where(good, target, OTHER), np.where(accepted, target, OTHER)) if folds else {}
    scores = one_class_scores(table, target)
    beta = model.beta(rows[~good])[0]
    acceptance = acceptance_of(model)
    members = np.flatnonzero(good)[model.kept]
    validation = {"held_out": unit, "confusion": table, **scores}
    card = seeds[good].card(
        "simca",
        [target, OTHER],
        names,
        rows[good],
        credit=credit,
        validation=validation,
        target=target,
        acceptance=acceptance,
    )
    save_simca(model, card, out, rows[members], guards)
    notes = [*seeds.notes, *validation_note(unit)]
    if good.all():
        notes.append("With good seed alone, how many bad objects the model lets through is unknown.")
    if good.sum() < _ENOUGH:
        notes.append(f"{good.sum()} seeds give a loose model. {_ENOUGH} to 300 are better.")
    summary: dict[str, Any] = {
        "model": str(out),
        "method": "simca",
        "features": preset,
        "target": target,
        **validation,
        "beta": beta,
    }
    summary |= {**acceptance, "seeds": len(rows), **role_counts(model), "notes": notes}
    return Taught(model, summary, model.distances(rows[~good]))


def acceptance_of(model: Simca) -> dict[str, float]:
    limits = {
        "limit": model.limit,
        "outlier_limit": model.outlier_limit,
        "n_h": model.freedom[0],
        "n_q": model.freedom[1],
    }
    return {"components": model.components, "alpha": model.options.alpha, "gamma": model.options.gamma, **limits}


def role_counts(model: Simca) -> dict[str, int]:
    roles = model.roles(model.training @ model.freedom)
    counts = {role: int((roles == role).sum()) for role in ("regular", "extreme", "outlier")}
    return counts | {"removed": int((~model.kept).sum())}


def save_simca(model: Simca, card: Card, out: Path, members: Array, guards: Array) -> None:
    member = 1 / (1 + excess(model, members, guards) ** _STEEPNESS)
    save_checked(
        simca_graph(model, guards).model, card, out, inputs=members, expected=np.column_stack([member, 1 - member])
    )


def one_class_scores(table: dict[str, dict[str, int]], target: str) -> dict[str, float | None]:
    """Sensitivity is the share of good seed accepted, and specificity that of other objects rejected."""
    rates = (
        table[kind].get(kind, 0) / sum(table[kind].values()) if kind in table else None for kind in (target, OTHER)
    )
    return {**accuracies(table), **dict(zip(("sensitivity", "specificity"), rates, strict=True))}
