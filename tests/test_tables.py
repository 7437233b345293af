"""Tables as training data: reading them, fitting, validating and scoring."""

import json
import subprocess
import sys

import numpy as np
import pytest

from conftest import read_rows
from seedscope.core.errors import InputError
from seedscope.files.measures import read_seed_table
from seedscope.simulation.spectra import Spectra
from seedscope_trainer.datasets.sources import Data
from seedscope_trainer.datasets.tables import Columns, labelled
from seedscope_trainer.workflows.jobs import evaluate, fit
from seedscope_trainer.workflows.problems import Recipe
from spectral_data import write_table

ROWS = [(1.5 + n % 7, 20.25 - n % 5, "ab"[n % 2]) for n in range(12)]
NO_SIGNAL = Spectra(strength=0)


def dataset(path, **columns):
    return labelled(read_seed_table(path), Columns(**columns))


def written(tmp_path, text, name="t.csv"):
    (path := tmp_path / name).write_text(text, encoding="utf-8")
    return path


def lines(pattern):
    return "".join(pattern.format(*row) + "\n" for row in ROWS)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("t.csv", "area,mass,class\n" + lines("{},{},{}")),
        ("t.csv", "\ufeffMy seeds\n\nClass;Area;Mass\n" + lines("{2};{0};{1}\n;;").replace(".", ",")),
        ("t.csv", ",area,mass,Sorte\n" + "".join(f"{n},{line}\n" for n, line in enumerate(lines("{},{},{}").split()))),
        ("t.tsv", "area\tmass\tvariety\n" + lines("{}\t{}\t{}")),
        ("t.txt", lines("{}\t{}\t{}").replace("\t", "\t\t", 3)),
        ("t.dat", "area  mass  class\n" + lines("  {}   {} {}")),
        (
            "t.arff",
            "% x\n@RELATION r\n@attribute 'the area' real\n@ATTRIBUTE mass\tReal\n@attribute class {a,b}\n@DATA\n%\n"
            + lines("{}, {},'{}'"),
        ),
    ],
)
def test_every_form_gives_the_same_seeds(tmp_path, name, text):
    data = dataset(written(tmp_path, text, name))
    assert (data.rows.tolist(), data.classes.tolist()) == ([list(row[:2]) for row in ROWS], [row[2] for row in ROWS])


@pytest.mark.parametrize(
    ("name", "shape", "classes", "unit"),
    [
        ("tables/Dry_Bean_Dataset.xlsx", (13611, 16), 7, None),
        ("tables/Raisin_Dataset.xlsx", (900, 7), 2, None),
        ("tables/Raisin_Dataset_CSV.csv", (900, 7), 2, None),
        ("tables/Rice_Cammeo_Osmancik.arff", (3810, 7), 2, None),
        ("tables/seeds_dataset.txt", (210, 7), 3, None),
        ("spectra/Chickpea.data.csv", (950, 331), 19, None),
        ("spectra/nir_seed.csv", (300, 312), 3, None),
        ("spectra/wheat_kernels.csv", (1736, 216), 2, "scan"),
    ],
)
def test_the_public_tables_load_as_they_are(data, name, shape, classes, unit):
    found = dataset(data / name)
    assert (found.rows.shape, len(found.class_names), found.unit or None) == (shape, classes, unit)


def test_bookkeeping_never_becomes_a_feature_silently(tmp_path):
    rng, kinds = np.random.default_rng(0), np.repeat([0, 1], 20)
    columns = {
        "area": rng.integers(900, 9000, 40),
        "Number of spots": rng.integers(0, 9, 40),
        "class": np.array(["a", "b"])[kinds],
    }
    columns |= {"SeedID": rng.random(40), "scan_date": 20240101 + rng.integers(0, 9, 40), "x_px": rng.random(40)}
    columns |= {
        "Nr.": rng.random(40),
        "foo": np.arange(40) % 10,
        "bar": rng.permutation(40) + 500,
        "baz": 7 - 3 * kinds,
    }
    text = ",".join(columns) + "\n" + "\n".join(",".join(map(str, row)) for row in zip(*columns.values(), strict=True))
    data = dataset(path := written(tmp_path, text))
    assert data.names == ["area", "Number of spots"]
    assert data.notes[0].startswith("Not used as features: SeedID, scan_date, x_px, Nr., foo, bar, baz.")
    assert dataset(path, keep=["FOO"], drop=["area"]).names == ["Number of spots", "foo"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            "area,mass,class\n" + lines("{},{},{}").replace("2.5", "2..5", 1),
            r"line 3: '2..5' under 'area' is not a number",
        ),
        ("area,mass,class\n" + lines("{},{},{}").replace("2.5", "2,5", 1), "line 3: more cells than headings"),
        ("area,area,class\n" + lines("{},{},{}"), "two columns are headed 'area'"),
        ("area,mass,kind,farm\n" + lines("{0},{1},{2},{2}"), "could be 'kind' or 'farm'"),
        ("area,mass\n" + lines("{},{}"), "no class was found"),
        ("area,variety,germinated\n" + lines("{0},{2},1"), "for one variety. Choose with --where variety=a"),
    ],
)
def test_a_table_that_could_mislead_is_refused(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        dataset(written(tmp_path, text))


def test_incomplete_rows_are_named_and_spellings_joined(tmp_path):
    data = dataset(written(tmp_path, "area,mass,class\n" + lines("{},{},{}") + "NA,3,a\n4,5,\n6,7, B \n"))
    assert (len(data), data.class_names) == (13, ["a", "b"])
    assert data.notes == ["Left out for lack of a value: t.csv:14.", "Left out for lack of a class: t.csv:15."]


@pytest.mark.parametrize(("name", "least"), [("tables/Raisin_Dataset.xlsx", 0.86), ("tables/seeds_dataset.txt", 0.95)])
def test_the_default_fit_reaches_its_target(data, tmp_path, name, least):
    result = fit(Data([data / name]), tmp_path / "m.onnx")
    assert (result["accuracy"] >= least, result["folds"]) == (True, 10)


def test_wheat_is_reported_by_scan_with_the_random_figure_beside_it(data, tmp_path):
    result = fit(
        Data([data / "spectra/wheat_kernels.csv"]),
        tmp_path / "m.onnx",
        method="lda",
        recipe=Recipe(preprocess="snv,derivative"),
    )
    assert (result["group"], result["accuracy"] > 0.68, result["random_folds"]["accuracy"] > 0.9) == (
        "scan",
        True,
        True,
    )


def test_neither_band_selection_nor_the_choice_of_method_sees_the_test_seeds(tmp_path):
    results = [
        fit(
            Data([write_table(tmp_path / f"{n}.csv", NO_SIGNAL, lots={"": (20, 20)}, seed=n)]),
            tmp_path / f"{n}.onnx",
            method="lda",
            recipe=Recipe(preprocess=steps),
        )
        for n, steps in enumerate(["snv,spa", "none", "msc"])
    ]
    # Chance is 0.5. A leak could only raise the figure.
    assert np.mean([result["accuracy"] for result in results]) < 0.58
    assert "60 features are more than the 12" in results[2]["notes"][0]


def test_a_model_that_learns_the_lot_is_found_out(tmp_path):
    lots = {f"L{n}": (20, 0) if n % 2 else (0, 20) for n in range(10)}
    table = write_table(tmp_path / "t.csv", Spectra(strength=0, lot_spread=0.05), lots=lots)
    result = fit(Data([table]), tmp_path / "m.onnx", method="knn", recipe=Recipe(preprocess="snv"))
    assert result["accuracy"] < 0.7 < 0.9 < result["random_folds"]["accuracy"]
    assert result["accuracy_interval"][1] - result["accuracy_interval"][0] > 0.4
    report = (tmp_path / "m.html").read_text()
    assert all(
        part in report for part in ["each lot whole", "Confusion", "ROC", "Calibration", "Learning curve", "t.csv:"]
    )
    confounded = write_table(tmp_path / "u.csv", lots={"A": (20, 0), "B": (0, 20)})
    assert "may have learned the lot" in " ".join(fit(Data([confounded]), tmp_path / "n.onnx", method="knn")["notes"])


def test_copies_of_a_row_stay_in_one_fold(tmp_path):
    heading, *rows = write_table(tmp_path / "t.csv", NO_SIGNAL).read_text().splitlines()
    table = written(tmp_path, "\n".join([heading, *rows * 5]))
    assert fit(Data([table]), tmp_path / "m.onnx", method="knn", recipe=Recipe(preprocess="snv"))["accuracy"] < 0.7


@pytest.mark.parametrize("method", ["svm", "linear-svm", "pca-fda", "kpca-fda", "tsne-fda"])
def test_each_method_exports_whole_and_the_same_twice(tmp_path, method):
    table, recipe = (
        Data([write_table(tmp_path / "t.csv", lots={"1": (20, 20), "2": (20, 20)})]),
        Recipe(preprocess="procrustes,smooth,spa"),
    )
    for name in ("a.onnx", "b.onnx"):
        fit(table, tmp_path / name, method=method, recipe=recipe)
    assert (tmp_path / "a.onnx").read_bytes() == (tmp_path / "b.onnx").read_bytes()
    assert evaluate(tmp_path / "a.onnx", Data([write_table(tmp_path / "new.csv", seed=1)]))["accuracy"] > 0.85
    assert "flatter" in evaluate(tmp_path / "a.onnx", table)["notes"][0]


def test_inspect_scores_a_table_with_the_edge_package_alone(tmp_path, command):
    fit(
        Data([write_table(tmp_path / "t.csv")]),
        model := tmp_path / "m.onnx",
        method="lda",
        recipe=Recipe(preprocess="snv"),
    )
    heading, *rows = write_table(tmp_path / "new.csv", seed=1, name=lambda n, _: f"=s{n}").read_text().splitlines()
    rows[0] = rows[0].rpartition(",")[0] + ","
    rows[1] = ",".join([*rows[1].split(",")[:2], *(str(100 * float(cell)) for cell in rows[1].split(",")[2:])])
    backwards = written(tmp_path, "\n".join(",".join(line.split(",")[::-1]) for line in [heading, *rows]), "new.csv")
    code = "import sys; sys.modules['sklearn'] = None; from seedscope.cli.main import main; main()"
    subprocess.run(
        [sys.executable, "-c", code, "inspect", backwards, "--model", model, "--out", tmp_path / "out"], check=True
    )
    seeds = read_rows(tmp_path / "out/seeds.csv")
    assert [(row["class"], row["flags"]) for row in seeds[:2]] == [("", "incomplete"), ("unknown", "unfamiliar")]
    assert np.mean([row["class"] == row["class_given"] for row in seeds[2:]]) > 0.95
    assert (seeds[5]["row"], seeds[5]["name"]) == ("new.csv:7", "'=s5")
    shifted = ",".join(f"{float(cell) + 4:g}" if cell[0].isdigit() else cell for cell in heading.split(","))
    for text, message in [(shifted, "none at 400 nm"), (heading.replace(",4", ",band_4"), "needs 60 bands from 400")]:
        with pytest.raises(SystemExit, match=message):
            command(
                "seedscope",
                "inspect",
                written(tmp_path, "\n".join([text, *rows[2:]])),
                "--model",
                model,
                "--out",
                tmp_path / "no",
            )


def test_simca_on_a_table_is_the_reference_model(data, tmp_path, command):
    wines = data / "reference/ddsimca-wines"
    options = ["--method", "simca", "--components", 6, "--out", tmp_path / "m.onnx", "--json"]
    result = json.loads(command("seedscope-trainer", "fit", wines / "wines_baro.csv", *options))
    assert (result["target"], result["seeds"], result["balanced_accuracy"]) == ("Barolo", 59, None)
    scores = evaluate(tmp_path / "m.onnx", Data([wines / "wines_full.csv"]))
    assert scores["sensitivity"] > 0.9 and scores["specificity"] > 0.9
