import json
import shutil
import subprocess
import sys

import cv2
import numpy as np
import pytest
from scipy.spatial import KDTree

from conftest import plain_lot, read_rows, write_photos
from seedscope.files.reviews import holds_reviews
from seedscope.reports.folder import write_csv
from seedscope.workflows.teach import teach

MIXED = {"good": 90, "dark": 5, "spotted": 5, "small": 5, "stone": 3, "straw": 2}


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    """A model from one photo of good seed, two clean trays and a mixed one."""
    folder = tmp_path_factory.mktemp("shop")
    write_photos(folder, {"good.png": plain_lot({"good": 160}).photo(), "mixed.png": plain_lot(MIXED, seed=9).photo()})
    write_photos(folder / "clean", {f"{seed}.png": plain_lot({"good": 130}, seed=seed).photo() for seed in (2, 3)})
    teach([folder / "good.png"], folder / "good.onnx")
    return folder


@pytest.fixture
def inspect(command, tmp_path):
    def run(*arguments):
        summary = json.loads(
            command("seedscope", "inspect", *arguments, "--out", tmp_path / "out", "--overwrite", "--json")
        )
        return summary, read_rows(tmp_path / "out/seeds.csv")

    return run


def rows_of(lot, rows):
    return np.array(rows)[KDTree([(float(row["x_px"]), float(row["y_px"])) for row in rows]).query(lot.centres)[1]]


def test_counting_needs_no_settings(shop, inspect):
    summary, rows = inspect(shop / "clean")
    assert (summary["seeds"], summary["verdict"], summary["shares"]) == (260, None, [])
    assert list(rows[0])[:10] == [
        "image",
        "seed",
        "x_px",
        "y_px",
        "area_px",
        "length_px",
        "width_px",
        "class",
        "probability",
        "flags",
    ]
    assert {row["length_mm"] + row["class"] for row in rows} == {""}
    scaled = inspect(shop / "clean", "--mm-per-px", 0.1)[1][0]
    assert float(scaled["area_mm2"]) == pytest.approx(float(rows[0]["area_px"]) / 100, abs=0.001)


def test_one_photo_of_good_seed_finds_the_rest_and_says_why(shop, inspect, tmp_path):
    lot, (summary, rows) = plain_lot(MIXED, seed=9), inspect(shop / "mixed.png", "--model", shop / "good.onnx")
    rows = rows_of(lot, rows)
    rejected = np.array([row["class"] == "other" for row in rows])
    assert rejected[lot.kinds != "good"].all()
    assert rejected[lot.kinds == "good"].mean() < 0.15
    for kind, words in [("dark", "too dark"), ("small", "too small"), ("spotted", "spotted"), ("stone", "too ")]:
        assert np.mean([words in row["reason"] for row in rows[lot.kinds == kind]]) >= 0.6
    assert (tmp_path / "out/report.html").read_text().count("<img") == summary["suspects"] >= rejected.sum()


def test_from_suspects_through_review_to_a_verdict(shop, inspect, tmp_path):
    check = ["--model", shop / "good.onnx", "--claim", "purity 98% by count"]
    summary, rows = inspect(shop / "mixed.png", *check)
    assert summary["verdict"] == "review the suspects"
    lot = plain_lot(MIXED, seed=9)
    for row, kind in zip(rows_of(lot, rows), lot.kinds, strict=True):
        row["reviewed_class"] = kind.upper() if row["suspect"] == "1" else ""
    write_csv(review := tmp_path / "review.csv", rows)
    summary, again = inspect(shop / "mixed.png", *check, "--reviewed", review)
    assert summary["verdict"] == "fail"
    assert {row["class"]: row["count"] for row in summary["shares"]}["good"] == pytest.approx(90, abs=1)
    assert [row["class"] for row in again] == [row["class"] for row in rows]
    with pytest.raises(SystemExit, match="not among the photos"):
        inspect(shop / "clean", *check, "--reviewed", review)
    with pytest.raises(SystemExit, match="holds your reviews"):
        inspect(shop / "mixed.png", *check)
    for slip in ("goood", "Good.", "1", "OK"):
        write_csv(review, [{**rows[0], "reviewed_class": slip}])
        with pytest.raises(SystemExit, match=r"line 2: .* is no class"):
            inspect(shop / "mixed.png", *check, "--reviewed", review)


def test_trays_add_up_and_a_copy_counts_once(shop, inspect, tmp_path):
    check = ["--model", shop / "good.onnx", "--claim", "purity 80% by count"]
    folder = shutil.copytree(shop / "clean", tmp_path / "trays")
    shutil.copy(folder / "2.png", folder / "2 copy.png")
    (folder / "cut.png").write_bytes((folder / "2.png").read_bytes()[:9000])
    summary, _ = inspect(folder, *check)
    assert (summary["verdict"], summary["counted"]) == ("pass", 260)
    assert [file["image"] for file in summary["skipped"]] == ["cut.png"]


def test_a_limit_by_weight_waits_for_the_balance(shop, inspect):
    claim = ["--model", shop / "good.onnx", "--claim", "Pure seed 90% by weight"]
    assert inspect(shop / "clean", *claim)[0]["verdict"] == "review the suspects"
    summary, _ = inspect(
        shop / "clean", *claim, "--fraction", "pure=9,9", "--fraction", "inert=0.1", "--weighing", "0.22 0.21"
    )
    assert summary["verdict"] == "pass"
    assert {row["class"]: row["weight_pct"] for row in summary["shares"]}["good"] == pytest.approx(99)
    assert summary["thousand_seed_weight"]["grams"] == pytest.approx(2.15)


@pytest.mark.parametrize(
    ("flag", "change"),
    [
        ("light_differs", lambda photo: cv2.convertScaleAbs(photo, alpha=0.7)),
        ("light_differs", lambda photo: cv2.transform(photo, np.diag([1.3, 1, 0.8]))),
        ("scale_differs", lambda photo: cv2.resize(photo, None, fx=1.2, fy=1.2)),
        ("scale_differs", lambda photo: cv2.resize(photo, None, fx=0.6, fy=0.6)),
    ],
)
def test_other_light_or_scale_is_flagged_and_decides_nothing(shop, inspect, tmp_path, flag, change):
    folder = write_photos(tmp_path / "other", {"a.png": change(cv2.imread(str(shop / "clean/2.png")))})
    summary, rows = inspect(folder, "--model", shop / "good.onnx", "--claim", "purity 90% by count")
    assert summary["verdict"] == "review the suspects"
    assert all(flag in row["flags"] for row in rows)


def test_a_model_refuses_photos_without_its_colour(shop, inspect, tmp_path):
    grey = write_photos(tmp_path / "grey", {"a.png": cv2.imread(str(shop / "mixed.png"), cv2.IMREAD_GRAYSCALE)})
    with pytest.raises(SystemExit, match="needs colour"):
        inspect(grey, "--model", shop / "good.onnx")


def test_a_model_in_millimetres_holds_at_another_distance(shop, inspect, command, tmp_path):
    command("seedscope", "teach", shop / "good.png", "--out", model := tmp_path / "mm.onnx", "--mm-per-px", 0.1)
    with pytest.raises(SystemExit, match="needs millimetres"):
        inspect(shop / "clean", "--model", model)
    nearer = write_photos(tmp_path / "near", {"a.png": plain_lot(seed=4, diameter_px=40).photo()})
    summary, rows = inspect(nearer, "--model", model, "--mm-per-px", 0.09)
    assert summary["shares"][0]["class"] == "good"
    assert not any("differs" in row["flags"] for row in rows)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--claim", "goood at least 9% by count", "--model", "soybean-classes"], "Choose from: broken, intact"),
        (["--model", "germination"], "not for dry-seed"),
        (["--mm-per-px", "0"], "above 0"),
        (["--fraction", "pure=5"], "at least two"),
        (["--weighing", "0.2,0.3"], "not a weight"),
    ],
)
def test_bad_options(shop, inspect, options, message):
    with pytest.raises(SystemExit, match=message):
        inspect(shop / "mixed.png", *options)


def test_an_empty_tray_passes_nothing(shop, inspect, tmp_path):
    empty = write_photos(tmp_path / "in", {"a.png": plain_lot({"good": 0}).photo()})
    summary, rows = inspect(empty, "--model", shop / "good.onnx", "--claim", "purity 90% by count")
    assert (summary["verdict"], rows, summary["notes"]) == ("count more", [], ["No seeds were found in: a.png."])


def test_names_stay_text(shop, command, tmp_path):
    (folder := tmp_path / "in").mkdir()
    shutil.copy(shop / "mixed.png", folder / "=<script>.png")
    claim = "<i>x at most 1% by count"
    assert "Verdict" in command("seedscope", "inspect", folder, "--out", tmp_path / "out", "--claim", claim)
    assert read_rows(tmp_path / "out/seeds.csv")[0]["image"] == "'=<script>.png"
    assert "<script" not in (page := (tmp_path / "out/report.html").read_text())
    assert "<i>" not in page


def test_teaching_needs_no_scikit_learn(shop, tmp_path):
    code = "import sys; sys.modules['sklearn'] = None; from seedscope.cli.main import main; main()"
    subprocess.run([sys.executable, "-c", code, "teach", shop / "good.png", "--out", tmp_path / "m.onnx"], check=True)
    assert (tmp_path / "m.onnx").exists()


def test_the_scale_sheet_is_a_pdf(command, tmp_path):
    command("seedscope", "sheet", "--out", tmp_path / "sheet.pdf")
    assert b"/MediaBox [ 0 0 595.2" in (tmp_path / "sheet.pdf").read_bytes()


def test_reviews_that_a_spreadsheet_saved_in_another_encoding_are_still_guarded(tmp_path):
    (table := tmp_path / "seeds.csv").write_text("image,reviewed_class\n", encoding="utf-8")
    assert not holds_reviews(table)
    table.write_text("image,reviewed_class\na.jpg,beschädigt\n", encoding="cp1252")
    assert holds_reviews(table)
