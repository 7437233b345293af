"""The sorter against the simulated belt's own truth."""

import io
import json
import shutil
from collections import Counter
from dataclasses import replace
from functools import partial

import cv2
import numpy as np
import pytest

from belts import BELT, CLEAN, FEED, REJECT, described, run_belt
from conftest import read_rows
from rigging import Bench
from seedscope.core.errors import InputError
from seedscope.core.flags import Flag
from seedscope.model.classifier import Classifier, find_model
from seedscope.simulation import conveyor as simulated
from seedscope.sorting.judging import Judge
from seedscope.sorting.schedule import Ending, Rerun
from seedscope.station.backups import restore, zipped
from seedscope.station.belt import BeltDesk
from seedscope.store.home import Store
from seedscope.store.records import Act, Sample, Sorted
from seedscope.store.sorts import load_tally
from seedscope.vision.necks import cut_waists


def bench_at(root, gates=(CLEAN, REJECT), **feed):
    bench = Bench(root, belt=BELT, gate=list(gates))
    bench.rig.conveyor.feed = replace(FEED, **feed)
    return bench


def sorted_on(bench, model, seconds=2):
    kept = bench.instrument.shelf.keep(model, Act("Ann", 0))
    job = bench.instrument.belt.sort(Sample(code="=S1"), kept, Act("Ann", 0), seconds=seconds)
    bench.instrument.belt.wait()
    return job, load_tally(bench.store, job.run)


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    bench = bench_at(tmp_path_factory.mktemp("taught"))
    bench.submit("/belt/teach", name="<b>beans")
    bench.instrument.belt.wait()
    assert "Learned &lt;b&gt;beans from 3" in bench.page("/new/sort")
    assert not [pin for _, pin, _ in bench.rig.conveyor.board.news() if pin != 26]
    return bench.store.model_path(bench.instrument.belt.job.model.sha256)


@pytest.fixture
def sort(model):
    return partial(run_belt, lambda layout: Judge(layout, Classifier(model)))


def faults(run):
    return {name: count for name in ("missed", "doubled", "invented", "wrong_bin") if (count := run.truth[name])}


@pytest.mark.parametrize(
    "changes",
    [
        {"seconds": 6},
        {"rate": 3},
        {"speed_mm_s": 60, "rate": 15},
        {"speed_mm_s": 400, "rate": 100, "seconds": 1.5},
        {"description": described(moves="left", span=(0.1, 0.8)), "seconds": 1.5},
        {"description": described(moves="down", fps=20), "seconds": 1.5},
    ],
    ids=["usual", "sparse", "slow", "fast", "sideways", "downwards"],
)
def test_each_seed_is_logged_once_and_lands_where_it_was_sent(sort, changes):
    run = sort(**changes)
    bins = run.truth["true_bins"]
    assert (run.ending, run.high, faults(run), run.overloads) == (Ending.DONE, [], {}, [])
    assert sorted(seed.track.number for seed in run.seeds) == list(range(1, run.truth["fed"] + 1))
    assert list(bins["clean"]) == ["good"]
    assert bins["clean"]["good"] > 0.8 * sum(held.get("good", 0) for held in bins.values())
    assert run.truth["gate_error_p99_ms"] < 2


def test_the_truth_shows_a_gate_that_is_not_where_the_sorter_believes(sort):
    run = sort(built=described([CLEAN | {"distance_mm": 76}, REJECT]), seconds=1.5)
    assert run.truth["gate_error_p99_ms"] > 20
    assert run.truth["wrong_bin"] > len(run.seeds) / 4


def test_overload_names_a_feed_that_then_holds(sort):
    run = sort(rate=120, seconds=4)
    assert Counter(seed.rerun for seed in run.seeds)[Rerun.CROWDED] > len(run.seeds) / 10
    assert list(run.truth["true_bins"]["clean"]) == ["good"]
    assert "seeds lie too close" in str(overload := run.overloads[-1])
    assert 50 < overload.would_hold < 100
    assert not sort(rate=overload.would_hold).overloads


def test_a_slow_model_makes_seeds_late_but_never_sends_one_astray(model):
    def slow(layout):
        def judge(sight):
            belts[0].sleep(0.022 * len(sight.tracks))
            return real(sight)

        real = Judge(layout, Classifier(model))
        return judge

    belts = []
    run = run_belt(slow, each_frame=lambda run: belts.append(run.belt), seconds=5)
    late = [seed for seed in run.seeds if seed.rerun == Rerun.LATE]
    assert len(late) > 20
    assert {(seed.bin, seed.fired_s) for seed in late} == {("rerun", None)}
    assert run.truth["wrong_bin"] == run.truth["doubled"] == 0
    assert run.progress.blind_s > 0
    assert (run.overloads[-1].cause, round(run.overloads[-1].would_hold)) == ("decisions come too late", 32)


@pytest.mark.parametrize(
    ("fault", "ending"),
    [
        (lambda run: run.belt.board.press_stop(), Ending.BUTTON),
        (lambda run: run.sorter.stop(), Ending.ASKED),
        (lambda run: setattr(run.belt, "hung", True), "The simulated camera gave no frame. Restart it."),
        (
            lambda run: setattr(run.belt.drive, "halts_s", min(run.belt.drive.halts_s, run.belt.now() + 0.05)),
            Ending.BELT,
        ),
    ],
    ids=["button", "page", "camera", "belt"],
)
def test_a_fault_switches_off_and_logs_what_was_on_its_way(sort, fault, ending):
    run = sort(seconds=30, each_frame=lambda run: run.progress.seconds > 1 and fault(run))
    assert (run.ending, run.high) == (ending, [])
    assert run.progress.seconds < 1.3
    assert sorted(seed.track.number for seed in run.seeds) == list(range(1, len(run.seeds) + 1))
    assert Counter(seed.rerun for seed in run.seeds)[Rerun.STOPPED] > 5


def test_a_belt_that_never_moves_or_brings_nothing_stops_the_feeder(sort):
    run = sort(
        description=described(idle_s=1), seconds=30, each_frame=lambda run: setattr(run.belt.drive, "halts_s", 0.2)
    )
    assert (run.ending, run.high, run.seeds) == (Ending.IDLE, [], [])


@pytest.mark.parametrize("kind", ["rolling seed", "straw", "clinging crumb"])
def test_what_cannot_be_timed_or_told_apart_falls_through(sort, monkeypatch, kind):
    def picture(belt, at_s):
        frame, y = draw(belt, at_s), round(9 * (230 - belt.drive.travel_mm(at_s)))
        frame[:, :90] = frame[:, 90:180] = (150, 70, 25)
        if kind == "straw":
            cv2.line(frame, (45, y), (45, y + 700), (90, 200, 220), 14)
        else:
            y -= round(90 * (at_s - 1)) * (kind == "rolling seed")
            cv2.circle(frame, (45, y), 28, (67, 133, 191), -1)
            cv2.circle(frame, (45, y + 39), 9 * (kind == "clinging crumb"), (20, 20, 20), -1)
        return frame

    draw = simulated.SimulatedBelt._picture
    monkeypatch.setattr(simulated.SimulatedBelt, "_picture", picture)
    (seed,) = (seed for seed in sort(seconds=1.5).seeds if seed.lane == 0)
    assert seed.rerun == Rerun.UNSURE
    assert {"rolling seed": Flag.MOVED, "straw": Flag.AT_EDGE, "clinging crumb": Flag.CLUMP}[kind] in seed.flags


def test_classes_go_to_their_own_bins_and_an_unlisted_one_falls_through(data):
    gates = [CLEAN | {"classes": ["Intact"]}, REJECT | {"name": "broken", "classes": ["broken"]}]
    crops = [(path.parent.name, path) for path in sorted((data / "crops/soybean").glob("*/*"))[::15]]
    judge_for = partial(Judge, model=Classifier(find_model("soybean-classes")))
    run = run_belt(judge_for, description=described(gates), crops=crops, good="intact", size=(728, 728), seconds=2)
    fates = {(seed.called, seed.bin, seed.rerun) for seed in run.seeds if seed.rerun in (None, Rerun.NO_BIN)}
    assert fates == {("intact", "clean", None), ("broken", "broken", None), ("spotted", "rerun", Rerun.NO_BIN)}
    assert faults(run) == {}
    with pytest.raises(InputError, match="give a clean gate one of: broken, intact, spotted"):
        judge_for(described().layout)


@pytest.mark.parametrize(("seed_area", "objects"), [(1, 2), (1.6, 1)], ids=["beside a whole seed", "one lobed seed"])
def test_a_piece_pressed_against_a_seed_is_another_object(seed_area, objects):
    mask = cv2.circle(np.zeros((200, 200), np.uint8), (100, 70), 50, 1, -1)
    cv2.ellipse(mask, (100, 140), (24, 35), 0, 0, 360, 1, -1)
    (outline,) = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0]
    assert len(cut_waists(outline[:, 0].astype(np.float32), seed_area * np.pi * 50**2)) == objects


def test_a_window_sliding_over_real_strips_counts_the_same_at_any_speed(data, sort):
    strips = sorted((data / "belt/peanut-strips").iterdir())[19:21]
    runs = [sort(strips=strips, size=(0, 1088), speed_mm_s=speed, seconds=0.8 * 60 / speed) for speed in (60, 110)]
    places = [sorted(round(seed.x_mm) for seed in run.seeds) for run in runs]
    assert len(places[0]) == len(places[1]) > 5
    assert np.abs(np.subtract(*places)).max() <= 1
    assert [run.progress.speed_mm_s for run in runs] == pytest.approx([60, 110], rel=0.02)


def test_a_run_is_logged_shown_exported_and_restored(tmp_path, model):
    bench = bench_at(tmp_path / "home")
    job, tally = sorted_on(bench, model, seconds=3)
    summary = tally.summary()
    assert (job.failed, summary["logged"], summary["wrong_bin"]) == (False, summary["fed"], 0)
    assert summary["purity_in_pct"] == pytest.approx(77, abs=7)
    bench.score()
    assert f"<b>{summary['bins']['clean']}</b><small>clean" in (page := bench.page("/tests/1"))
    assert page.count("data:image/jpeg") == 24
    assert f"{summary['yield_pct']:.1f}%" in bench.page("/tests/1/report")
    assert f"{summary['logged']} objects, yield" in bench.page("/history")
    for tab in ("details", "review", "counts", "labels"):
        assert bench.client.get(f"/tests/1/{tab}").status_code < 500
    for address, form in {"state": {"state": "running"}, "rescore": {}, "photos/1": {"withdrawn": 1}}.items():
        assert "Start another" in bench.refusal(f"/tests/1/{address}", **form)
    rows = read_rows((folder := bench.export(tmp_path)) / "seeds.csv")
    assert Counter(row["bin"] for row in rows) == +Counter(summary["bins"])
    for row in rows:
        assert (row["fired_s"] == "") == (row["bin"] == "rerun") == (row["rerun"] != "")
        assert row["bin"] == "rerun" or float(row["decided_s"]) < float(row["due_s"]) == float(row["fired_s"])
    dark = next(row for row in rows if "too dark" in row["reason"])
    sheet = cv2.imread(str(folder / "photos" / dark["crop_image"]))
    assert sheet[int(dark["crop_top_px"]) + 48, int(dark["crop_left_px"]) + 48, 2] < 150
    other = Store(tmp_path / "other")
    restore(other, io.BytesIO(b"".join(zipped(bench.store))), Act("Ann", 0), name="backup")
    assert (other.log.of(Sorted, 1), load_tally(other, 1)) == (bench.store.log.of(Sorted, 1), tally)


def test_the_page_starts_and_stops_a_sort_which_has_the_camera_to_itself(tmp_path, model):
    bench = bench_at(tmp_path)
    bench.instrument.shelf.install(model, Act("Ann", 0), name="beans")
    assert bench.submit("/new/sort", sample="S1", model="beans")["go"] == "/tests/1"
    try:
        while not load_tally(bench.store, 1).logged:
            bench.instrument.belt.wait(0.02)
        assert "seeds a second" in bench.page("/tests/1")
        assert "belt is in use" in bench.refusal("/new/sort", sample="S2", model="beans")
        assert "sorter is using the camera" in bench.refusal("/device/live", light="white")
        lapse = {"sample": "S2", "dishes": 1, "seeds": 9, "interval": "1h", "days": 1, "light": "flashes"}
        assert "sorter is using the camera" in bench.refusal("/new/time-lapse", **lapse)
    finally:
        bench.submit("/belt/stop")
    bench.instrument.belt.wait()
    assert (bench.store.run(1).state, load_tally(bench.store, 1).ending) == ("finished", Ending.ASKED)
    assert not any(lamp.lit for lamp in bench.rig.outputs.values())


def test_a_sort_that_was_cut_off_is_closed_at_the_next_start(tmp_path, model, monkeypatch):
    monkeypatch.setattr(BeltDesk, "_sort", lambda *_: "")
    sorted_on(bench_at(tmp_path), model)
    bench = bench_at(tmp_path)
    assert (bench.store.run(1).state, bench.instrument.belt.job) == ("finished", None)
    assert "does not resume by itself" in bench.page("/tests/1")


def test_a_full_disk_stops_the_feeder_and_loses_no_row(tmp_path, model, monkeypatch):
    def usage(path):
        return real(path)._replace(free=0) if list(tmp_path.glob("photos/*/*.jpg")) else real(path)

    real = shutil.disk_usage
    monkeypatch.setattr(shutil, "disk_usage", usage)
    job, tally = sorted_on(bench := bench_at(tmp_path), model, seconds=60)
    assert (job.failed, bench.rig.conveyor.board.high()) == (True, [])
    assert "disk is full" in bench.page("/tests/1")
    assert len(bench.store.log.of(Sorted, 1)) == tally.logged < 600


def test_guided_rounds_find_a_gate_that_the_rig_file_has_wrong(tmp_path, model):
    bench = bench_at(
        tmp_path, [CLEAN | {"distance_mm": 100, "delay_ms": 0}, REJECT | {"distance_mm": 130}], size=(180, 200)
    )
    bench.rig.conveyor.layout = described(
        [CLEAN | {"distance_mm": 107, "delay_ms": 14}, REJECT | {"distance_mm": 130}]
    ).layout
    for number in range(4):
        bench.submit("/device/gates/round", **{"gate": "clean"} if number == 0 else {})
        bench.instrument.belt.wait()
        page = bench.page("/device/gates")
        assert f"round {number + 1} of 4" in page
        said = bench.submit("/device/gates/count", caught=page.partition("bin holds ")[2].split()[0])["say"]
    assert said.startswith("Saved")
    gate = bench_at(tmp_path, bench.rig.description.gate).instrument.imager.belt_layout().gates[0]
    assert (gate.distance_mm, gate.delay_ms) == (pytest.approx(107, abs=1), pytest.approx(14, abs=4))
    assert gate.distance_mm - 0.2 * gate.delay_ms == pytest.approx(107 - 0.2 * 14, abs=0.3)
    assert bench_at(tmp_path).instrument.imager.belt_layout().gates[0].distance_mm == CLEAN["distance_mm"]


def test_the_command_gives_the_belts_truth_and_writes_the_report(command, tmp_path, model, small_belt):
    usual = ["sort", "--simulate", "--model", model, "--data-dir", tmp_path / "home", "--out", tmp_path / "out"]
    summary = json.loads(command("seedscope", *usual, "--rate", 80, "--seconds", 1, "--json"))
    assert summary["fed"] == summary["logged"] == len(read_rows(tmp_path / "out/seeds.csv")) > 60
    assert (summary["wrong_bin"], summary["late"]) == (0, 0)
    assert summary["rerun"] < 15 and summary["gate_error_p99_ms"] < 2
    assert "Simulated" in (tmp_path / "out/report.html").read_text()
    with pytest.raises(SystemExit, match="exists already"):
        command("seedscope", *usual)
    with pytest.raises(SystemExit, match="needs a model"):
        command("seedscope", "sort", "--data-dir", tmp_path / "real")


def test_a_light_that_fails_sends_nothing_more_to_a_bin_and_stops_the_feeder(sort):
    def fail(run):
        run.belt._lit = lambda: run.progress.seconds < 1

    run = sort(description=described(idle_s=1), seconds=30, each_frame=fail)
    assert (run.ending, run.high) == (Ending.IDLE, [])
    assert list(run.truth["true_bins"]["clean"]) == ["good"]
    assert max(seed.seen_s for seed in run.seeds if seed.gate) - run.progress.started_s < 1.2


def test_a_model_that_fails_in_mid_run_loses_no_seed_that_it_had_judged(model):
    def failing(layout):
        def judge(sight):
            if len(judged) > 60:
                raise InputError("The model failed.")
            judged.extend(seeds := real(sight))
            return seeds

        real = Judge(layout, Classifier(model))
        return judge

    judged = []
    run = run_belt(failing)
    assert (run.ending, run.high) == ("The model failed.", [])
    assert sorted(map(id, run.seeds)) == sorted(map(id, judged))
