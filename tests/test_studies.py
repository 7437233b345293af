"""Viability, the stress tests, the variety comparison, LEDs, label review and joining."""

import json

import cv2
import numpy as np
import pytest

from conftest import plain_lot, read_rows, write_photos
from rigging import Bench
from seedscope.core.errors import InputError
from seedscope.reports.folder import write_csv
from seedscope.simulation.spectra import Spectra
from seedscope_trainer.datasets.positions import same_seeds, wells_of
from seedscope_trainer.datasets.sources import Data
from seedscope_trainer.evaluation.stress import LABELS, NOISE, SPOILERS
from seedscope_trainer.workflows.jobs import evaluate, fit
from seedscope_trainer.workflows.join import join
from seedscope_trainer.workflows.problems import Recipe, pose
from seedscope_trainer.workflows.review import review
from seedscope_trainer.workflows.stress import stress
from spectral_data import EASY, write_scan, write_table

SNV = Recipe(preprocess="snv")
VIABILITY = {"label": "germinated", "names": ("0", "1"), "spectra": Spectra(strength=0.01)}


def test_correcting_for_known_errors_beats_counting_on_unseen_lots(tmp_path, command):
    training = write_table(tmp_path / "t.csv", lots={f"T{n}": (n * 30, 300 - n * 30) for n in range(1, 7)}, **VIABILITY)
    result = fit(Data([training]), model := tmp_path / "m.onnx", method="lda", recipe=SNV)
    assert 0.65 < result["accuracy"] < 0.8
    assert [lot["known_pct"] for lot in result["lots"]] == pytest.approx([90, 80, 70, 60, 50, 40])
    assert result["rmse_corrected"] < result["rmse_counted"]
    lots = {f"{pct}": (4 * (100 - pct), 4 * pct) for pct in (56, 66, 73, 83, 91, 97)}
    unlabelled = write_table(
        tmp_path / "new.csv", **VIABILITY | {"label": None}, lots=lots, seed=1, known_pct=lambda _, lot: lot
    )
    scores = evaluate(model, Data([unlabelled]))
    assert (scores["accuracy"], scores["rmse_corrected"] < scores["rmse_counted"] / 2) == (None, True)
    assert all(lot["low_pct"] <= lot["known_pct"] <= lot["high_pct"] for lot in scores["lots"])
    shown = json.loads(
        command("seedscope", "inspect", unlabelled, "--model", model, "--out", tmp_path / "out", "--json")
    )
    on_the_device = [row["corrected_pct"] for row in shown["lots"] if row["class"] == "1"]
    assert on_the_device == pytest.approx([lot["corrected_pct"] for lot in scores["lots"]], abs=0.5)


def test_the_manipulations_are_the_studys(tmp_path):
    data = pose(Data([write_table(tmp_path / "t.csv", lots={"": (200, 100)})]), Recipe()).data
    wrong, noisy = (SPOILERS[name](data, 0.06, np.random.default_rng(0)) for name in (LABELS, NOISE))
    assert np.bincount(data.kinds, wrong.kinds != data.kinds).tolist() == [12, 6]
    assert ((noisy.rows / data.rows).min(), (noisy.rows / data.rows).max()) == pytest.approx((0.94, 1.06), abs=1e-3)


def test_stress_tells_signal_from_noise(tmp_path, command):
    lots = {f"L{n}": (50, 50) for n in range(3)}
    line = [
        "stress",
        write_table(tmp_path / "t.csv", lots=lots),
        "--out",
        tmp_path / "a",
        "--preprocess",
        "snv",
        "--json",
    ]
    result = json.loads(command("seedscope-trainer", *line))
    assert [(one["overfits"], one["more_data_helps"]) for one in result["verdicts"]] == [(False, False)] * 2
    slopes = {row["spoiled"]: row["slope"] for row in result["slopes"][:4:2]}
    assert slopes["before splitting"] == pytest.approx(-1, abs=0.15) and slopes["training folds only"] > -0.9
    assert ([test["df"] for test in result["tests"][::2]], len(read_rows(tmp_path / "a/curves.csv"))) == (
        [11, 7, 9],
        120,
    )
    noise = Data([write_table(tmp_path / "n.csv", Spectra(strength=0), lots={f"L{n}": (80, 20) for n in range(3)})])
    assert stress(noise, tmp_path / "b", methods=["knn"], recipe=SNV)["verdicts"][0]["overfits"]


def test_the_variety_table_per_side_with_chance_for_shuffled_labels(tmp_path, command):
    spectra = Spectra(class_peaks_nm=(560, 660, 800, 880), strength=0.12)
    lots = {"1": (25,) * 4, "2": (25,) * 4}
    table = write_table(
        tmp_path / "t.csv", spectra, lots=lots, names="abcd", side=lambda n, _: ["embryo", "back"][n % 2]
    )
    rows = json.loads(command("seedscope-trainer", "variety", table, "--out", tmp_path / "out", "--json"))["table"]
    assert [(row["side"], row["tested"]) for row in rows] == [("back", 20)] * 8 + [("embryo", 20)] * 8
    assert min(row["cross_validated"] for row in rows if row["preprocessing"] == "Procrustes") > 0.7
    assert np.mean([row["shuffled_labels"] for row in rows]) == pytest.approx(0.25, abs=0.1)
    assert (tmp_path / "out/report.html").read_text().count("<svg") == 16


def test_leds_are_chosen_where_the_classes_differ_and_the_loss_is_told(tmp_path, command):
    table = write_table(tmp_path / "t.csv", lots={"1": (40, 40), "2": (40, 40)})

    def chosen(*offered):
        line = [part for nm in offered for part in ("--led", nm)]
        return json.loads(command("seedscope-trainer", "leds", table, *line, "--json"))["sides"][0]

    good, blind = chosen(), chosen(405, 430, 450, 470, 505, 530)
    assert len(good["leds_nm"]) == 6 and {660, 850} & set(good["leds_nm"])
    assert good["loss"] < 0.05 and blind["loss"] > 0.3
    with pytest.raises(SystemExit, match="cover only 1 of the LEDs"):
        chosen(660, 1200, 1300, 1450, 1550, 1650)


def answered(path, answers):
    write_csv(path, [row | {"corrected": answers.get(row["seed"], "")} for row in read_rows(path)])
    return path


def test_wrong_labels_in_a_table_come_first_and_corrections_go_back(tmp_path):
    rows = read_rows(table := write_table(tmp_path / "t.csv"))
    write_csv(table, [row | {"class": "b"} if n in (3, 9) else row for n, row in enumerate(rows)])
    review(Data([table]), tmp_path / "out", method="lda", count=5)
    listed = tmp_path / "out/review.csv"
    assert {row["seed"] for row in read_rows(listed)[:2]} == {"t.csv:5", "t.csv:11"}
    data = Data([table], corrections=answered(listed, {"t.csv:5": "A", "t.csv:11": "drop"}))
    result = fit(data, tmp_path / "m.onnx", method="lda", recipe=SNV)
    assert [row["seeds"] for row in result["per_class"]] == [39, 40]
    with pytest.raises(InputError, match="holds your corrections"):
        review(Data([table]), tmp_path / "out", overwrite=True)
    write_csv(table, rows[1:])
    with pytest.raises(InputError, match="not in the data with that label"):
        fit(data, tmp_path / "n.onnx")


@pytest.mark.parametrize("form", ["COCO", "Labelme"])
def test_classes_drawn_on_whole_photos_train_and_are_reviewed(tmp_path, form):
    lots = [plain_lot({"good": 25, "dark": 20}, seed=seed, size=(620, 620), touching=0) for seed in (1, 2, 3)]
    folder, boxes = write_photos(tmp_path / "photos", {f"{n}.jpg": lot.photo() for n, lot in enumerate(lots)}), []
    for n, lot in enumerate(lots):
        names = ["dark" if (n, place) == (1, 4) else name for place, name in enumerate(lot.kinds)]
        shapes = [
            {"label": name, "points": outline.tolist()} for name, outline in zip(names, lot.outlines, strict=True)
        ]
        boxes += [
            {"image_id": n, "category_id": s["label"], "bbox": cv2.boundingRect(np.float32(s["points"]))}
            for s in shapes
        ]
        if form == "Labelme":
            (folder / f"{n}.json").write_text(json.dumps({"shapes": shapes}))
    if form == "COCO":
        images = [{"id": n, "file_name": f"C:\\seeds\\{n}.jpg"} for n in range(3)]
        categories = [{"id": name, "name": name} for name in ("good", "dark")]
        (folder / "all.json").write_text(json.dumps({"images": images, "categories": categories, "annotations": boxes}))
    review(Data([folder]), tmp_path / "out", method="lda")
    worst = read_rows(tmp_path / "out/review.csv")[0]["seed"]
    assert worst.startswith("1.jpg@") and list(map(int, worst[6:].split(","))) == pytest.approx(
        lots[1].centres[4], abs=3
    )
    assert "data:image/jpeg" in (tmp_path / "out/report.html").read_text()
    data = Data([folder], corrections=answered(tmp_path / "out/review.csv", {worst: "good"}))
    result = fit(data, tmp_path / "m.onnx", method="lda")
    assert ([row["seeds"] for row in result["per_class"]], result["group"]) == ([60, 75], "photo")


def test_wells_are_read_off_a_tilted_plate_with_empty_wells():
    wells = [(column, row) for row in range(8) for column in range(12) if (column + row) % 7]
    centres = np.array(wells) @ [[40, 1], [-1, 40]] + np.random.default_rng(0).uniform(-6, 6, (len(wells), 2))
    assert wells_of(centres, "8x12", where="") == [f"{'ABCDEFGH'[row]}{column + 1}" for column, row in wells]
    with pytest.raises(InputError, match="one to a well"):
        wells_of(centres[:-22], "8x12", where="")


def test_a_layout_is_matched_at_another_scale_and_turn_but_a_grid_is_never_guessed():
    rng = np.random.default_rng(0)
    dry = plain_lot({"good": 40}, touching=0).centres
    sown = (dry[::-1] @ [[0, 3], [-3, 0]] + 5000 + rng.normal(0, 6, dry.shape))[:-2]
    assert dict(zip(*same_seeds(dry, sown), strict=True)) == {seed: 39 - seed for seed in range(2, 40)}
    assert same_seeds(dry, plain_lot({"good": 40}, seed=2, touching=0).centres) == ([], [])
    grid = np.array([(x, y) for x in range(6) for y in range(4)]) * 50.0
    assert same_seeds(grid, grid + rng.normal(0, 1, grid.shape)) == ([], [])


def test_spectra_join_their_outcomes_by_well(tmp_path):
    write_scan(tmp_path / "p1.hdr", kinds := [0, 1, 1] * 6)
    rows = [{"Well": f"{'abc'[n // 6]}0{n % 6 + 1}", "Germinated": ["no", "yes"][kind]} for n, kind in enumerate(kinds)]
    write_csv(outcome := tmp_path / "lot7.csv", rows[:0:-1])
    assert join(Data([tmp_path / "p1.hdr"]), outcome, table := tmp_path / "t.csv", plate="3x6")["left_out"] == 1
    assert [(row["lot"], row["viable"]) for row in read_rows(table)] == [
        ("lot7", ["not viable", "viable"][k]) for k in kinds[1:]
    ]
    assert pose(Data([table]), Recipe()).data.wavelengths_nm == pytest.approx(EASY.wavelengths_nm)


def test_the_instruments_finished_test_makes_viability_data(tmp_path):
    bench = Bench(tmp_path / "data", size=(700, 520))
    bench.start(seeds=30, interval="1d", days=5, lot="L9")
    bench.run_for(100)
    trial = bench.rig.camera.stage.trial(bench.rig.camera.stage.subject)
    viable, places = np.isfinite(trial.germination_h), np.array([plant.centre for plant in trial.scene.plants])
    write_scan(tmp_path / "dry/scan.hdr", viable.astype(int), centres=places @ [[0, 0.8], [-0.8, 0]] + (450, 0))
    with pytest.raises(InputError, match="not finished"):
        join(Data([tmp_path / "dry"]), bench.export(tmp_path / "early"), tmp_path / "t.csv")
    bench.run_for(24)
    join(Data([tmp_path / "dry"]), results := bench.export(tmp_path), tmp_path / "t.csv")
    rows = read_rows(tmp_path / "t.csv")
    assert len(rows) >= 27 and {row["lot"] for row in rows} == {"L9"} and 0 < viable.sum() < 30
    assert all((float(row["660"]) / float(row["850"]) > 0.96) == (row["viable"] == "viable") for row in rows)
    join(Data([min((results / "photos").iterdir())]), results, tmp_path / "labels.csv")
    seeds = Data([tmp_path / "labels.csv"]).read()
    assert len(seeds.classes) >= 24 and set(seeds.classes) == {"viable", "not viable"}
