"""No real data with these lights is at hand, so every sample here is simulated."""

import json

import numpy as np
import pytest

from conftest import plain_lot, read_rows, write_photos
from seedscope.workflows.trays import Scale
from seedscope_trainer.datasets.sources import Data
from seedscope_trainer.methods.selection import select_forward
from seedscope_trainer.workflows.jobs import fit

LIGHTS = (405, 470, 530, 590, 660, 850)
GRADES = {
    "white": (0.35, 0.45, 0.6, 0.7, 0.72, 0.8),
    "blue": (0.3, 0.42, 0.55, 0.48, 0.38, 0.8),
    "dun": (0.15, 0.2, 0.32, 0.4, 0.45, 0.8),
}
STAIN = np.array([0.7, 0.85, 0.95, 0.97, 1, 0.7])
SCALE = ["--mm-per-px", 0.25, "--height-mm", 0.001]


def write_sample(folder, seed, spectra, *, thickness_mm=5.0):
    rng = np.random.default_rng(seed)
    reflectances = np.repeat(spectra, 40 // len(spectra), axis=0) * rng.lognormal(0, 0.015, 6)
    lot = plain_lot({"good": 40}, seed=seed, size=(340, 340), diameter_px=24)
    reflectances *= rng.lognormal(0, 0.03, (40, 6)) * thickness_mm / 5
    channels, heights = lot.under_lights(reflectances, thickness_mm=thickness_mm)
    files = {
        f"s{seed}_{nm}nm.png": (channel * 65535).astype(np.uint16) for nm, channel in zip(LIGHTS, channels, strict=True)
    }
    return write_photos(folder, {**files, f"s{seed}_height.png": (heights * 1000 + 300).astype(np.uint16)})


@pytest.fixture(scope="module")
def graded(tmp_path_factory):
    folder = tmp_path_factory.mktemp("grades")
    for number, (grade, spectrum) in enumerate(GRADES.items()):
        for seed in range(10 * number, 10 * number + 7):
            defective = seed % 10 > 4
            where = folder / "data" / grade / ("defective" * defective)
            write_sample(where, seed, [spectrum * STAIN**defective], thickness_mm=4.6 + seed % 3 * 0.4)
    data = Data([folder / "data"], scale=Scale(mm_per_px=0.25, height_mm=0.001))
    return folder / "grade.onnx", fit(data, folder / "grade.onnx", method="grade")


@pytest.fixture
def grade(graded, command, tmp_path):
    def run(spectra, **options):
        sample = write_sample(tmp_path / "sample", 99, spectra, **options)
        arguments = [sample, "--model", graded[0], "--out", tmp_path / "out", "--overwrite", "--json", *SCALE]
        return json.loads(command("seedscope", "inspect", *arguments))["grade"]

    return run


def test_held_out_samples_are_graded_and_screened_on_few_features(graded):
    result = graded[1]
    assert (result["samples"], result["accuracy"], result["defect_accuracy"]) == (21, 1, 1)
    assert len(result["selected"]) <= 4


@pytest.mark.parametrize("defective", [False, True])
def test_a_sample_gets_its_grade(grade, defective):
    result = grade([GRADES["blue"] * STAIN**defective])
    assert (result["grade"], result["defective"]) == ("blue", defective)
    assert min(result["distances"], key=result["distances"].get) == "blue"
    assert result["seed_shares_pct"]["blue"] > 90


def test_a_mixture_that_the_median_hides_gets_no_grade(grade, tmp_path):
    result = grade([GRADES["white"]] * 3 + [GRADES["dun"]])
    assert (result["grade"], result["withheld"]) == (None, "the sample is mixed")
    assert result["seed_shares_pct"] == pytest.approx({"white": 75, "dun": 25}, abs=4)
    assert "No grade: the sample is mixed" in (tmp_path / "out/report.html").read_text()


def test_a_sample_unlike_every_grade_gets_none(grade):
    assert grade([(0.7, 0.6, 0.3, 0.2, 0.6, 0.4)])["withheld"] == "the sample is unlike every grade"


def test_height_is_measured_and_colour_is_corrected_for_it(grade, tmp_path):
    medians = []
    for thickness_mm in (4, 5.5):
        grade([GRADES["white"]], thickness_mm=thickness_mm)
        rows = read_rows(tmp_path / "out/seeds.csv")
        medians.append(
            [np.median([float(row[name]) for row in rows]) for name in ("factor_590nm", "volume_mm3", "plumpness")]
        )
    assert np.divide(*medians) == pytest.approx([1, 4 / 5.5, 4 / 5.5], rel=0.02)
    assert medians[0][0] == pytest.approx(0.7 * 255 / 5, rel=0.04)


def test_a_missing_light_or_height_unit_is_refused(graded, command, tmp_path):
    sample = write_sample(tmp_path / "sample", 99, [GRADES["dun"]])
    arguments = ["seedscope", "inspect", sample, "--model", graded[0], "--out", tmp_path / "out"]
    with pytest.raises(SystemExit, match="--height-mm"):
        command(*arguments)
    (sample / "s99_850nm.png").unlink()
    with pytest.raises(SystemExit, match=r"the model needs .*850nm"):
        command(*arguments, *SCALE)


def test_evaluate_grades_new_samples(graded, command, tmp_path):
    for seed, (name, spectrum) in enumerate(GRADES.items(), start=50):
        write_sample(tmp_path / name, seed, [spectrum])
    result = json.loads(command("seedscope-trainer", "evaluate", graded[0], tmp_path, *SCALE, "--json"))
    assert (result["samples"], result["accuracy"], result["training_photos"]) == (3, 1, 0)


def test_forward_selection_drops_what_adds_nothing():
    worth = [0.5, 0, 0.3, 0.0001]
    assert select_forward(4, lambda columns: sum(worth[column] for column in columns)) == [0, 2]
