import csv

import numpy as np
import pytest

from seedscope.core.errors import InputError
from seedscope.lots.folds import split
from seedscope.lots.purity import simca_graph
from seedscope.lots.simca import Options, fit_simca
from seedscope.model.runtime import open_session
from seedscope.model.saving import IR_VERSION

CASES = {
    1: Options(components=6, alpha=0.05, gamma=0.01),
    2: Options(components=4, alpha=0.01, gamma=0.001, robust=True),
    3: Options(components=2, alpha=0.01, gamma=0.01),
}
WINES = {"train": "baro", "full": "full", "alt": "grigno", "new": "new"}


def cells(path):
    return list(csv.reader(path.read_text(encoding="utf-8-sig").replace(",", ".").splitlines(), delimiter=";"))


def wines(data, name):
    _, *rows = cells(data / f"reference/ddsimca-wines/wines_{WINES[name]}.csv")
    return np.array([row[0] for row in rows]), np.array([row[-27:] for row in rows], float)


@pytest.mark.parametrize("part", WINES)
@pytest.mark.parametrize("case", CASES)
def test_the_reference_wines_through_onnx(data, case, part):
    names, training = wines(data, "train")
    model = fit_simca(training[~np.isin(names, ["O32", "O40"] if case > 2 else [])], CASES[case])
    printed = cells(data / f"reference/ddsimca-wines/expected/ddsimca-case{case}-{part}.csv")
    figures = {row[0].rstrip(":"): row[1] for row in printed if row and row[0]}
    assert model.freedom.tolist() == [int(figures["Nh"]), int(figures["Nq"])]
    limits = [float(figures[f"F crit ({kind})"]) for kind in ("extremes", "outliers")]
    assert [model.limit, model.outlier_limit] == pytest.approx(limits, rel=2e-3)

    table = np.array([row[1:8] for row in printed if len(row) > 7 and row[4] in ("in", "out")])
    names, rows = wines(data, part)
    rows = rows[[names.tolist().index(name) for name in table[:, 0]]]
    graph = simca_graph(model).model
    graph.ir_version = IR_VERSION
    scores, distances, _ = open_session(graph.SerializeToString()).run(None, {"features": rows.astype(np.float32)})
    assert distances == pytest.approx(table[:, 4:6].astype(float), rel=2e-3, abs=1e-4)
    assert np.array_equal(scores[:, 0] >= 0.5, table[:, 3] == "in")
    members = table[:, 1] == "Barolo"
    assert np.array_equal(model.roles(model.total(rows[members])), table[members, 2])
    if "Beta" in figures:
        beta, external = model.beta(rows[~members])
        assert beta == pytest.approx(float(figures["Beta"]), abs=2e-3)
        assert np.array_equal(external, table[~members, 2] == "external")


def members(rng, count, features=120):
    mixing = np.random.default_rng(0).normal(size=(5, features))
    return rng.normal(size=(count, 5)) @ mixing + rng.normal(size=(count, features))


def test_held_out_distances_keep_alpha_when_features_outnumber_seeds():
    rng = np.random.default_rng(1)
    training, fresh = members(rng, 50), members(rng, 2000)
    plain, careful = (fit_simca(training, Options(components=8, held_out=flag)) for flag in (False, True))
    assert (plain.total(fresh) > plain.limit).mean() > 0.4
    assert (careful.total(fresh) > careful.limit).mean() < 0.1


def test_outliers_are_removed_and_then_rejected():
    rows = members(np.random.default_rng(2), 200)
    rows[:6] += np.random.default_rng(3).normal(0, 3, (6, 120))
    model = fit_simca(rows, Options(remove_outliers=True, held_out=True))
    assert np.flatnonzero(~model.kept).tolist() == list(range(6))
    assert set(model.roles(model.total(rows[:6]))) == {"outlier"}
    assert 4 <= model.components <= 7


@pytest.mark.parametrize(
    ("rows", "options", "message"),
    [
        (np.ones((30, 5)), {}, "do not differ"),
        (np.eye(5), {}, "only 5"),
        (np.random.default_rng(0).random((30, 5)), {"components": 5}, "allow 1 to 4"),
        (np.eye(30), {"alpha": 5}, "between 0 and 1"),
    ],
)
def test_what_cannot_be_fitted_is_explained(rows, options, message):
    with pytest.raises(InputError, match=message):
        fit_simca(rows, Options(**options))


def test_folds_keep_groups_whole_and_classes_even():
    classes, groups = np.repeat(["a", "b"], 100), np.arange(200) // 10
    folds = split(classes, groups)
    assert np.sum(folds, axis=0).tolist() == [1] * 200
    for fold in folds:
        assert not set(groups[fold]) & set(groups[~fold])
        assert [(classes[fold] == name).sum() for name in "ab"] == [20, 20]
