import json
from collections import Counter

import pytest

from conftest import plain_lot, read_rows, write_photos

KINDS = ("good", "dark", "spotted")


@pytest.fixture(scope="module")
def trays(tmp_path_factory):
    folder = tmp_path_factory.mktemp("classes")
    for kind in KINDS:
        lots = {f"{seed}.png": plain_lot({kind: 30}, seed=seed, size=(520, 520)).photo() for seed in range(3)}
        write_photos(folder / kind, lots)
    return folder


@pytest.mark.parametrize("method", ["lda", "svm", "knn"])
def test_each_method_learns_from_trays_and_knows_a_stranger(trays, command, tmp_path, method):
    model = tmp_path / "m.onnx"
    result = json.loads(command("seedscope-trainer", "fit", trays, "--out", model, "--method", method, "--json"))
    assert (result["held_out"], result["seeds"]) == ("groups", pytest.approx(270, abs=2))
    assert result["balanced_accuracy"] > 0.95
    mixed = plain_lot({"good": 40, "dark": 10, "spotted": 10, "stone": 3, "straw": 2}, seed=7)
    command(
        "seedscope",
        "inspect",
        write_photos(tmp_path / "in", {"a.png": mixed.photo()}),
        "--model",
        model,
        "--out",
        tmp_path,
    )
    counts = Counter(row["class"] for row in read_rows(tmp_path / "seeds.csv"))
    assert counts == pytest.approx({"good": 40, "dark": 10, "spotted": 10, "unknown": 5}, abs=2)


def test_simca_is_scored_against_the_other_classes(trays, command, tmp_path):
    fit = ["seedscope-trainer", "fit", trays, "--out", model := tmp_path / "m.onnx", "--method", "simca", "--json"]
    with pytest.raises(SystemExit, match="Choose --target from: dark, good, spotted"):
        command(*fit)
    result = json.loads(command(*fit, "--target", "Good", "--preset", "paper"))
    assert (result["components"], result["alpha"], result["gamma"]) == (9, 0.001, 0.05)
    assert result["specificity"] > 0.95
    scores = json.loads(command("seedscope-trainer", "evaluate", model, trays, "--json"))
    assert scores["balanced_accuracy"] > 0.9
    assert "flatter" in scores["notes"][0]


def test_good_seed_alone_gives_no_balanced_accuracy(trays, command, tmp_path):
    arguments = [trays / "good", "--out", tmp_path / "m.onnx", "--method", "simca", "--json"]
    result = json.loads(command("seedscope-trainer", "fit", *arguments))
    assert (result["balanced_accuracy"], result["specificity"], result["beta"]) == (None, None, None)
    assert result["sensitivity"] > 0.9


@pytest.mark.parametrize(
    ("folder", "options", "message"),
    [
        ("good", [], "--method simca"),
        ("", ["--alpha", "0.1"], "is for --method simca"),
        ("", ["--preset", "x"], "rich or paper"),
    ],
)
def test_misunderstandings_are_explained(trays, command, tmp_path, folder, options, message):
    with pytest.raises(SystemExit, match=message):
        command("seedscope-trainer", "fit", trays / folder, "--out", tmp_path / "m.onnx", *options)
