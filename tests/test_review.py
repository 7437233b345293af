"""Corrections, ratings, typed counts, replicates and the audit."""

import shutil
from dataclasses import replace
from types import SimpleNamespace

import cv2
import numpy as np
import pytest

from conftest import read_rows
from rigging import START, Bench, PiClock
from seedscope.core.flags import Flag
from seedscope.germination.calls import call_seeds
from seedscope.germination.corrections import Call, standing_call
from seedscope.germination.tolerances import check_replicates, tolerated_range
from seedscope.station import following, review
from seedscope.station.replicates import cautions, pools
from seedscope.store.records import Correction, Scoring
from seedscope_trainer.datasets.labels import read_labels
from serving import send


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    bench = Bench(root := tmp_path_factory.mktemp("finished"), size=(640, 480))
    bench.start(seeds=24, interval="4h")
    bench.run_for(97)
    return root


@pytest.fixture
def bench(finished, tmp_path):
    return Bench(shutil.copytree(finished, tmp_path / "data"), PiClock(START + 97 * 3600), size=(640, 480))


def seeds(bench):
    return {seed.seed.number: seed for seed in bench.tally().dishes[0].seeds}


def sprouted(bench):
    return [seed for seed in seeds(bench).values() if seed.call.first]


def say(bench, seed, text, seen=25, **options):
    return bench.submit(f"/tests/1/seeds/{seed.seed.number}", say=text, seen=seen, **options)


def said(kind, seen, last_not=None, first=None, value=""):
    return SimpleNamespace(kind=kind, seen=seen, last_not=last_not, first=first, value=value)


@pytest.mark.parametrize(
    ("model", "corrections", "expected"),
    [
        ((4, 5), [said("call", 9, 6, 7)], (True, 6, 7, "")),
        ((4, 5), [said("call", 9, 9)], (True, 9, None, "")),
        ((20, None), [said("call", 9, 9)], (True, 20, None, "")),
        ((14, 15), [said("call", 9, 9)], (True, 14, 15, "")),
        ((14, 15), [said("call", 9, 9), said("rate rest", 20, value="normal")], (True, 14, 15, "normal")),
        ((4, 5), [said("rate", 9, value="dead")], (True, 9, None, "dead")),
        ((9, None), [said("rate", 9, value="abnormal")], (True, None, 9, "abnormal")),
        ((4, 5), [said("rate", 9, value="normal"), said("call", 9, 9)], (True, 9, None, "")),
        ((4, 5), [said("drop", 9)], (False, 4, 5, "")),
        ((4, 5), [said("drop", 9), said("clear", 9)], (True, 4, 5, "")),
    ],
)
def test_what_stands(model, corrections, expected):
    call = standing_call(Call(True, *model), corrections)
    assert (call.counted, call.last_not, call.first, call.rating) == expected


def test_a_correction_reaches_the_totals_the_files_and_the_trainer(bench, tmp_path):
    late, dead, false, *_ = sprouted(bench)
    before = bench.tally().dishes[0].germinated
    assert say(bench, late, "call 20-23")["go"].endswith(f"seed={late.seed.number}")
    assert {20, 21, 22, 23} < {f.number for f in review.filmstrip(*review.find_seed(bench.tally(), late.seed.number))}
    say(bench, dead, "call -")
    say(bench, false, "drop")
    assert f"{before - 2} of 23 seeds" in bench.page("/tests/1")
    results = bench.export(tmp_path)
    rows = {int(row["seed"]): row for row in read_rows(results / "seeds.csv")}
    assert sorted(rows) == [label for label in range(1, 25) if label != false.label]
    assert [rows[late.label][f"{end}_germinated_h"] for end in ("last_not", "first")] == ["76", "88"]
    assert read_rows(results / "indices.csv")[0]["germinated"] == str(before - 2)
    labels = read_labels(results / "observations.csv")
    assert [[label.germinated for label in labels[photo]].count(True) for photo in sorted(labels)] == [0] * 22 + [1] * 3
    assert [len(labels[photo]) for photo in sorted(labels)] == [2] * 20 + [1] * 2 + [2] * 3
    assert [(row["who"], row["at"]) for row in read_rows(results / "log_corrections.csv")] == [
        ("Analyst", "2027-01-19T09:00:00+00:00")
    ] * 3


def test_a_request_sent_again_counts_once_and_a_wrong_one_not_at_all(bench):
    seed = sprouted(bench)[0]
    for _ in range(2):
        say(bench, seed, "drop", token="same")
    for text in ("call 9-3", "call 1-99", "rate lively", "add"):
        bench.refusal(f"/tests/1/seeds/{seed.seed.number}", say=text, seen=25)
    assert "name" in bench.refusal("/tests/1/seeds/1", say="drop", seen=25, headers={"x-who": ""})
    assert len(bench.store.log.of(Correction, 1)) == 1


def test_an_added_seed_counts_and_is_not_doubled_when_the_model_finds_it(bench, tmp_path, monkeypatch):
    missed, save = sprouted(bench)[0], following.save_dishes
    tap = {"frame": 25, "x_px": missed.seed.x_px + 3, "y_px": missed.seed.y_px - 2}
    assert f"That is seed {missed.label}" in bench.refusal("/tests/1/dish/seeds?name=photos", **tap)
    with monkeypatch.context() as blind:
        blind.setattr(following, "save_dishes", lambda *given: save(*given[:3], without(given[3][0], missed), given[4]))
        bench.submit("/tests/1/rescore")
        bench.score()
    assert "(23 found, 24 sown)" in bench.page("/tests/1")
    number = int(bench.submit("/tests/1/dish/seeds?name=photos", **tap)["go"].rpartition("=")[2])
    assert Flag.UNCERTAIN in Flag(seeds(bench)[number].flags)
    thumb = cv2.imdecode(np.frombuffer(bench.client.get(f"/tests/1/seeds/{number}/2.jpg").content, np.uint8), 1)
    assert thumb[88, 88, 2] > 140 and "<circle" in bench.page("/tests/1/dish?name=photos")
    say(bench, seeds(bench)[number], "call 2-3")
    assert read_rows(bench.export(tmp_path) / "seeds.csv")[-1]["first_germinated_h"] == "8"
    bench.submit("/tests/1/rescore")
    bench.score()
    assert (bench.tally().dishes[0].total, seeds(bench)[number].call.first) == (24, 3)
    assert seeds(bench)[number].seed.place == missed.seed.place


def without(dish, seed):
    history = replace(dish.history, observations=np.delete(dish.history.observations, seed.seed.place, axis=1))
    return [replace(dish, history=history, calls=call_seeds(history), overlay=replace(dish.overlay, seeds={}))]


def test_corrections_outlive_a_new_criterion_and_the_loss_of_their_photo(bench):
    corrected, other, *_ = sprouted(bench)
    say(bench, corrected, "call 2-3")
    assert "needs photos with a scale" in bench.refusal("/tests/1/rescore", radicle_mm=2)
    with bench.store.log.writing():
        bench.store.log.run("UPDATE frames SET mm_per_px = 0.2")
    bench.submit("/tests/1/photos/1", withdrawn=True)
    bench.submit("/tests/1/rescore", radicle_mm=2)
    assert seeds(bench)[other.seed.number].call == other.call
    bench.score()
    assert (bench.tally().dishes[0].total, seeds(bench)[corrected.seed.number].call.first) == (24, 3)
    assert (seeds(bench)[other.seed.number].call.first or 99) > other.call.first
    assert [one.provenance["settings"]["radicle_mm"] for one in bench.store.log.of(Scoring, 1)] == [None, 2]


def test_the_audit_is_blind_to_which_seeds_are_doubtful(bench):
    with bench.store.log.writing():
        bench.store.log.run("UPDATE seeds SET flags = 0")
        bench.store.log.run(
            "UPDATE seeds SET flags = ?, confidence = number / 10.0 WHERE number < 5", int(Flag.UNCERTAIN)
        )
    order = review.queue(bench.tally())
    assert [seed.seed.number for seed in order[:2]] == [1, 2]
    drawn = [seed for _, seed in review._audit_sample(bench.tally())]
    assert order[2] == next(seed for seed in drawn if seed.seed.number > 2) or drawn[0].seed.number <= 2
    say(bench, drawn[5], "drop")
    assert review.audit(bench.tally()).reviewed == 0
    for seed in drawn[:5]:
        say(bench, seed, f"call {seed.call.last_not}-{seed.call.first or ''}")
    say(bench, next(seed for seed in drawn[:5] if seed.call.first), "call 1-2")
    assert review.audit(bench.tally()) == review.Audit(drawn=20, reviewed=6, wrong=1, mistimed=1)
    assert "17% (95% interval 0 to 64%)" in bench.page("/tests/1/report")


def test_the_report_says_emergence_until_every_seed_is_rated(bench):
    say(bench, sprouted(bench)[0], "rate abnormal")
    assert "Report of radicle emergence" in bench.page("/tests/1/report")
    bench.submit("/tests/1/dish/ratings?name=photos", germinated="normal", others="hard")
    assert "Report of germination" in bench.page("/tests/1/report")
    grown = len(sprouted(bench))
    assert pools(bench.tally())[0].ratings == {
        "normal": grown - 1,
        "abnormal": 1,
        "hard": 24 - grown,
        "fresh": 0,
        "dead": 0,
    }


def test_dishes_that_do_not_fit_the_plan_get_no_treatment(bench):
    with bench.store.log.writing():
        dishes = [{"name": "1", "treatment": "salt"}, {"name": "2", "treatment": "water"}]
        bench.store.log.change_run(1, plan=bench.store.run(1).plan | {"dishes": dishes})
    assert [pool.treatment for pool in pools(bench.tally())] == ["Dish 1"]
    assert "The photos show 1 dishes and the plan has 2" in cautions(bench.tally())[0]
    bench.submit("/tests/1/details", sample="S1", treatment=["salt", "-"], seeds=[24, ""], dishes=1)
    assert [pool.treatment for pool in pools(bench.tally())] == ["salt"]


def test_the_wrong_dish_joins_no_history_and_can_be_withdrawn(tmp_path):
    bench = Bench(tmp_path / "data")
    for sample in ("A", "B"):
        bench.start("bench", sample=sample, interval="1d")
    for run in (1, 2):
        bench.submit(f"/tests/{run}/dishes/1/photo")
    assert "Nothing is due" in bench.page("/")
    bench.run_for(72)
    bench.submit("/tests/2/dishes/1/photo")
    assert bench.page("/").count("Photograph dish 1") == 1
    wrong = {"photo": ("IMG.jpg", bench.client.get("/tests/2/photos/2").content)}
    bench.submit("/tests/1/dishes/1/upload", files=wrong)
    assert "here already" in bench.refusal("/tests/1/dishes/1/upload", files=wrong)
    bench.score()
    assert [bench.tally(run).dishes[0].found.frames for run in (1, 2)] == [[1], [1, 2]]
    assert "withdraw photo: 2" in bench.page("/tests/1")
    bench.submit("/tests/1/photos/2", withdrawn=True)
    assert "dish 1 of A" in bench.submit("/returning")["say"]
    bench.score()
    assert (cautions(bench.tally()), bench.tally().dishes[0].found.frames) == ([], [1, 3])
    assert "No unfinished test has a dish X-1" in bench.refusal("/returning", code="x-1")


def test_typed_counts(tmp_path):
    bench = Bench(tmp_path / "data")
    bench.start("typed", dishes=4, seeds=100, interval="4d", days=8, light="lit")
    for dish in range(1, 5):
        bench.submit("/tests/1/counts", dish=dish, day=4, germinated=50 + dish)
        if dish == 3:
            assert "Not every dish has had" in bench.page("/tests/1")
    assert "running totals" in bench.refusal("/tests/1/counts", dish=1, day=6, germinated=12)
    assert "more than the 100 sown" in bench.refusal("/tests/1/counts", dish=1, day=6, germinated=101)
    bench.submit("/tests/1/counts", dish=1, day=4, germinated=41)
    bench.submit("/tests/1/counts", dish=1, day=5, germinated=99)
    bench.submit("/tests/1/counts", dish=1, day=5, take_back=1)
    for dish, normal in enumerate([82, 90, 94, 92], start=1):
        bench.submit("/tests/1/counts", dish=dish, day=8, normal=normal, abnormal=2, dead=98 - normal)
    assert bench.tally().dishes[0].curve.germinated.tolist() == [41, 84]
    results = bench.export(tmp_path)
    (row,) = read_rows(results / "replicates.csv")
    assert [row[n] for n in ("pct", "range", "tolerated_range", "tolerance")] == [
        "89.5",
        "12",
        "12",
        "within tolerance",
    ]
    assert [row["germinated"] for row in read_rows(results / "indices.csv")] == ["84", "92", "96", "94"]
    assert "90% germination" in bench.page("/tests/1/report")
    assert send(bench.client, "/tests/1/trays").status_code == 400


def test_tolerances_are_those_of_the_regulation(data):
    for row in read_rows(data / "reference/replicate_tolerances.csv"):
        for mean in (row["mean_pct"], row["mirror_pct"]):
            assert [str(tolerated_range(int(mean), n) or "") for n in (4, 2)] == [row["cfr_4x100"], row["cfr_2x100"]]


@pytest.mark.parametrize(
    ("good", "sown", "verdict"),
    [
        ([45, 45, 45, 45, 45, 45, 39, 39], 50, "within tolerance"),
        ([45, 45, 45, 45, 45, 45, 38, 37], 50, "out of tolerance"),
        ([20] * 8, 25, "within tolerance"),
        ([90, 91, 92], 100, "no tolerance available"),
        ([100] * 4, 100, "no tolerance available"),
        ([25] * 4, 30, "no tolerance available"),
        ([150, 150], 200, "no tolerance available"),
    ],
)
def test_dishes_are_pooled_into_replicates_of_100(good, sown, verdict):
    assert check_replicates(good, [sown] * len(good), [sown] * len(good)).verdict == verdict
