import json
import shutil

import numpy as np
import pytest

from conftest import labelled_photos, read_rows, write_photos
from seedscope.core.errors import InputError
from seedscope.lots.folds import split
from seedscope.reports.folder import write_csv
from seedscope.workflows.germinate import germinate
from seedscope.workflows.settings import Settings
from seedscope_trainer.datasets.labels import read_labels
from seedscope_trainer.datasets.sources import Data


@pytest.fixture(scope="module")
def training(tmp_path_factory):
    return labelled_photos(tmp_path_factory.mktemp("training"), [1, 2, 3])


@pytest.fixture(scope="module")
def unseen(tmp_path_factory):
    return labelled_photos(tmp_path_factory.mktemp("unseen"), [4])


def test_photos_of_one_dish_stay_in_one_fold(training):
    seeds = Data([training]).read()
    assert [dish[-7:] for dish in seeds.dishes[::16]] == [
        "000.jpg",
        "000.jpg",
        "002.jpg",
        "002.jpg",
        "004.jpg",
        "004.jpg",
    ]
    assert [len(set(seeds.dishes[fold])) for fold in split(seeds.germinated, seeds.dishes)] == [1, 1, 1]
    assert set(Data([training], group_pattern=r"0(0)\d").read().dishes) == {"0"}


@pytest.mark.parametrize(
    "options",
    [
        [],
        ["--method", "svm"],
        ["--method", "lda", "--features", "traits"],
        ["--method", "knn", "--features", "classical"],
    ],
    ids=str,
)
def test_a_fitted_model_scores_a_new_dish(training, unseen, tmp_path, command, options):
    model = tmp_path / "m.onnx"
    fitted = json.loads(command("seedscope-trainer", "fit", training, "--out", model, "--json", *options))
    assert (fitted["dishes"], fitted["validated_seeds"]) == (3, 96)
    floor = 0.7 if "--features" in options else 0.9
    assert fitted["balanced_accuracy"] > floor
    assert json.loads(command("seedscope-trainer", "evaluate", model, unseen, "--json"))["accuracy"] > floor
    dishes = germinate([unseen], tmp_path / "out", Settings(stills=True, model=model))["dishes"]
    assert [dish["seeds"] for dish in dishes] == [16, 16]


def test_no_score_is_quoted_on_training_data(unseen, tmp_path, command):
    fitted = json.loads(command("seedscope-trainer", "fit", unseen, "--out", tmp_path / "m.onnx", "--json"))
    assert (fitted["accuracy"], fitted["balanced_accuracy"]) == (None, None)
    assert "trained on 2 of these photos" in command("seedscope-trainer", "evaluate", tmp_path / "m.onnx", unseen)
    with pytest.raises(SystemExit, match="--overwrite"):
        command("seedscope-trainer", "fit", unseen, "--out", tmp_path / "m.onnx")


def test_only_reviewed_observations_are_labels(unseen, tmp_path):
    germinate([unseen], out := tmp_path / "out", Settings(stills=True))
    with pytest.raises(InputError, match="no labels found"):
        read_labels(out)
    rows = read_rows(out / "observations.csv")
    rows[3].update(reviewed="1", germinated="1")
    rows[5].update(reviewed="TRUE", germinated="0")
    write_csv(out / "observations.csv", rows)
    assert list(Data([out]).read().germinated) == [True, False]


def boxes(folder):
    return [row for row in read_rows(folder / "truth.csv") if row["image"] == "000.jpg"]


def assert_same_seeds(found, folder):
    expected = Data([folder]).read()
    assert np.array_equal(found.germinated, expected.germinated[:16])
    assert np.array_equal(found.patches, expected.patches[:16])


def test_pascal_voc(unseen, tmp_path):
    shutil.copy(unseen / "000.jpg", tmp_path)
    objects = "".join(
        f"<object><name>{['Non-germinated', 'Germinated'][int(row['germinated'])]}</name><bndbox>"
        + "".join(
            f"<{a}min>{float(row[f'{a}_px']) - 15}</{a}min><{a}max>{float(row[f'{a}_px']) + 25}</{a}max>" for a in "xy"
        )
        + "</bndbox></object>"
        for row in boxes(unseen)
    )
    (tmp_path / "000.xml").write_text(f"<annotation>{objects}</annotation>")
    assert_same_seeds(Data([tmp_path]).read(), unseen)
    (tmp_path / "000.xml").write_text(f"<annotation>{objects[:-20]}")
    with pytest.raises(InputError, match=r"000\.xml: not Pascal VOC"):
        Data([tmp_path]).read()


def test_yolo_classes_are_named_never_guessed(unseen, tmp_path):
    for folder in ("images/train", "labels/train"):
        (tmp_path / folder).mkdir(parents=True)
    shutil.copy(unseen / "000.jpg", tmp_path / "images/train")
    lines = [
        f"{1 - int(row['germinated'])} {float(row['x_px']) / 560} {float(row['y_px']) / 560} 0.07 0.07"
        for row in boxes(unseen)
    ]
    (tmp_path / "labels/train/000.TXT").write_text("\r\n".join(lines))
    with pytest.raises(InputError, match="--target"):
        Data([tmp_path]).read()
    assert_same_seeds(Data([tmp_path], target="0").read(), unseen)
    (tmp_path / "data.yaml").write_text("names: [germinated, ungerminated]")
    assert_same_seeds(Data([tmp_path]).read(), unseen)


@pytest.mark.parametrize(("name", "left", "why"), [(None, 1, "not COCO"), ("germinated", np.nan, "not a number")])
def test_damaged_boxes_are_refused(tmp_path, name, left, why):
    write_photos(tmp_path, {"a.png": np.zeros((40, 40, 3), np.uint8)})
    coco = {"images": [{"id": 1, "file_name": "a.png"}], "categories": [{"id": 1, "name": name}]}
    coco["annotations"] = [{"image_id": 1, "category_id": 1, "bbox": [left, 1, 9, 9]}]
    (tmp_path / "coco.json").write_text(json.dumps(coco))
    with pytest.raises(InputError, match=why):
        read_labels(tmp_path)
