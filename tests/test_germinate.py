import json
import os
import re
import subprocess
import sys

import cv2
import numpy as np
import pytest

from conftest import plain_trial, read_rows, write_photos
from seedscope.simulation.trial import Trial
from seedscope.workflows.curves import curves
from seedscope.workflows.germinate import germinate
from seedscope.workflows.settings import Settings

TRIAL = plain_trial()


@pytest.fixture(scope="module")
def frames():
    return {f"a_img{number}.JPG": TRIAL.photo(number * 12) for number in range(1, 7)}


@pytest.fixture
def photos(tmp_path, frames):
    return write_photos(tmp_path / "photos", frames)


def test_a_series_from_photos_to_tables(photos, tmp_path, command):
    out = tmp_path / "out"
    options = ["--interval", "12h", "--sown", "12h", "--dish-mm", "90", "--json"]
    (dish,) = json.loads(command("seedscope", "germinate", photos, "--out", out, *options))["dishes"]
    assert (dish["seeds"], dish["germinated"]) == (12, (TRIAL.germination_h < 72).sum())
    observations = read_rows(out / "observations.csv")
    assert ",".join(observations[0]).startswith(
        "image,dish,seed,time_h,x_px,y_px,germinated,probability,flags,reviewed"
    )
    assert [row["time_h"] for row in observations[::12]] == ["12", "24", "36", "48", "60", "72"]
    for row in read_rows(out / "seeds.csv"):
        plant = TRIAL.scene.plants[np.hypot(*(TRIAL.centres(12) - [float(row["x_px"]), float(row["y_px"])]).T).argmin()]
        assert float(row["last_not_germinated_h"]) - 4 < plant.germinates_h <= float(row["first_germinated_h"] or "inf")
        assert float(row["radicle_mm"]) == pytest.approx(plant.radicle_px(72) * 90 / 515, abs=1.5)
    assert curves(out / "counts.csv", tmp_path / "again", cumulative=True)["dishes"][0]["t50"] == dish["t50"]
    page = (out / "report.html").read_text()
    assert page.count('class="strip"') == 12
    assert not re.search(r'(src|href)="(?!data:|#)', page)


def test_without_times_there_are_frames_and_without_a_scale_no_millimetres(photos, tmp_path):
    summary = germinate([photos], tmp_path / "out")
    rows = read_rows(tmp_path / "out/observations.csv")
    assert {(row["time_h"], row["radicle_mm"]) for row in rows} == {("", "")}
    assert summary["dishes"][0]["time_unit"] == "frames"


def test_a_damaged_photo_is_skipped_and_named(photos, tmp_path, command):
    damaged = photos / "a_img3.JPG"
    damaged.write_bytes(damaged.read_bytes()[:20_000])
    assert "Skipped a_img3.JPG: damaged" in command("seedscope", "germinate", photos, "--out", tmp_path / "out")
    assert "a_img3" not in (tmp_path / "out/observations.csv").read_text()
    assert read_rows(tmp_path / "out/photos.csv")[2]["skipped"].startswith("damaged")


def test_photos_of_mixed_sizes_are_one_series(tmp_path, frames):
    mixed = {name: cv2.resize(p, None, fx=1 + i % 2, fy=1 + i % 2) for i, (name, p) in enumerate(frames.items())}
    (dish,) = germinate([write_photos(tmp_path / "photos", mixed)], tmp_path / "out")["dishes"]
    assert (dish["seeds"], dish["germinated"]) == (12, (TRIAL.germination_h < 72).sum())


def test_stills_are_scored_apart(photos, tmp_path):
    dishes = germinate([photos], tmp_path / "out", Settings(stills=True))["dishes"]
    assert [dish["seeds"] for dish in dishes] == [12] * 6
    assert (dishes[0]["germinated"], dishes[-1]["germinated"]) == (0, (TRIAL.germination_h < 72).sum())
    assert {dish["t50"] for dish in dishes} == {None}


def test_the_sheet_gives_treatment_sowing_and_count(photos, tmp_path):
    (sheet := tmp_path / "dishes.csv").write_text("Dish;Genotype;Rep;Sown;Seeds\nA;<b>Col-0;1;3h;14\nB;Ler;1;3h;14\n")
    summary = germinate([photos], tmp_path / "out", Settings(sheet=sheet, interval_h=12))
    (dish,) = summary["dishes"]
    assert (dish["treatment"], dish["seeds"]) == ("<b>Col-0", 12)
    assert "count_differs" in dish["flags"]
    assert read_rows(tmp_path / "out/observations.csv")[0]["time_h"] == "3"
    assert summary["notes"] == [
        "The count is not the one expected in: a (12 found, 14 expected).",
        "No dish was found for the sheet's rows: B.",
    ]
    assert "<b>Col-0" not in (tmp_path / "out/report.html").read_text()


def test_a_black_photo_gets_a_clear_answer(tmp_path):
    summary = germinate(
        [write_photos(tmp_path / "photos", {"a.png": np.zeros((99, 99, 3), np.uint8)})], tmp_path / "out"
    )
    assert (summary["dishes"], summary["notes"]) == ([], ["No seeds were found in: a.png."])
    assert read_rows(tmp_path / "out/observations.csv") == []


def test_earlier_results_are_replaced_only_when_asked(photos, tmp_path, command):
    (out := tmp_path / "out").mkdir()
    (out / "observations.csv").write_text("reviewed by hand")
    with pytest.raises(SystemExit, match="--overwrite"):
        command("seedscope", "germinate", photos, "--out", out)
    with pytest.raises(SystemExit, match="no such file"):
        command("seedscope", "germinate", tmp_path / "typo", "--out", out, "--overwrite")
    assert [(file.name, file.read_text()) for file in out.iterdir()] == [("observations.csv", "reviewed by hand")]
    command("seedscope", "germinate", photos, "--out", out, "--overwrite")
    assert len(read_rows(out / "observations.csv")) == 72


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--interval", "30"], "not a duration"),
        (["--interval", "0m"], "above 0"),
        (["--radicle-mm", "2"], "needs the scale"),
        (["--mm-per-px", "nan"], "above 0"),
        (["--region", "1,2,3"], "left,top,width,height"),
        (["--region", "900,900,50,50"], "outside the photo"),
        (["--interval", "1h", "--sown", "2024-03-01"], "carry no date"),
        (["--sown", "2h"], "no times"),
        (["--model", "missing.onnx"], "missing.onnx"),
        (["--sheet", "missing.csv"], "missing.csv"),
    ],
)
def test_bad_options_get_one_line(photos, tmp_path, command, options, cause):
    with pytest.raises(SystemExit, match=cause) as stop:
        command("seedscope", "germinate", photos, "--out", tmp_path / "out", *options)
    assert "\n" not in stop.value.code


def test_scoring_needs_no_scikit_learn_and_leaves_nothing_in_the_home_folder(photos, tmp_path):
    """onnxruntime's telemetry would write a device id there."""
    (home := tmp_path / "home").mkdir()
    script = "import sys; from seedscope.cli.main import main; sys.modules['sklearn'] = None; main()"
    environment = {key: value for key, value in os.environ.items() if not key.startswith(("ORT_", "XDG_"))}
    line = [sys.executable, "-c", script, "germinate", photos, "--out", "out", "--json"]
    assert json.loads(subprocess.check_output(line, cwd=tmp_path, env={**environment, "HOME": str(home)}))["dishes"]
    assert not list(home.iterdir())


def test_finds_among_clutter_are_never_given_as_a_sure_count(tmp_path, command):
    """This dish is empty, and a dashed line on the bench looks like a row of seeds."""
    folder = write_photos(tmp_path / "photos", {"a.png": Trial(seed=4128, seeds_per_dish=0, size=(700, 700)).photo(10)})
    for name in ("germinate", "inspect"):
        assert "may not be seed" in command("seedscope", name, folder, "--out", tmp_path / name)
