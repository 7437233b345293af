import numpy as np
import pytest

from conftest import plain_trial, write_photos
from seedscope.core.flags import Flag
from seedscope.vision.alignment import align, carry, carry_seeds
from seedscope.vision.seeds import Seeds
from seedscope.workflows.germinate import score_photos
from seedscope.workflows.settings import Settings
from simulated import compare, pair_with_truth, score_trial

HOURS = np.arange(6, 67, 6.0)


def sown(rng, centres, aspect=1.0):
    sizes, ones = 20 * rng.lognormal(0, 0.08, len(centres)), np.ones(len(centres))
    return Seeds(centres, sizes, sizes / aspect, rng.uniform(0, np.pi, len(centres)), sizes**2, ones, ones)


def turned(degrees):
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    return np.array([[cos, -sin, 300], [sin, cos, -80], [0, 0, 1]])


GRID = np.argwhere(np.ones((6, 6))) * 70.0


@pytest.mark.parametrize("count", [8, 50, 400])
@pytest.mark.parametrize("degrees", [0, 33, 180])
def test_a_turned_dish_is_recognised_with_a_quarter_of_its_seeds_gone(count, degrees):
    rng = np.random.default_rng(count)
    known = sown(rng, rng.random((count, 2)) * 100 * np.sqrt(count))
    found = carry_seeds(turned(degrees), known)[rng.permutation(count)[: count * 3 // 4]]
    found.centres[:] += rng.normal(0, 1, found.centres.shape)
    matrix = align(known, found, np.eye(3))
    assert np.abs(carry(matrix, known.centres) - carry(turned(degrees), known.centres)).max() < 4


@pytest.mark.parametrize("count", [5, 10, 50, 200])
def test_other_dishes_are_never_matched(count):
    rng = np.random.default_rng(count)
    dishes = [sown(rng, rng.random((count, 2)) * 70 * np.sqrt(count)) for _ in range(12)]
    assert all(align(dishes[0], other, np.eye(3)) is None for other in dishes[1:])


@pytest.mark.parametrize(("aspect", "jitter_px"), [(2, 0), (1, 0), (1, 5)])
def test_dishes_sown_on_one_grid_are_told_apart(aspect, jitter_px):
    rng = np.random.default_rng(1)
    one, other = (sown(rng, GRID + rng.normal(0, jitter_px, GRID.shape), aspect) for _ in range(2))
    assert align(one, other, np.eye(3)) is None
    assert align(one, one, np.eye(3)) is not None


def test_a_turned_grid_is_matched_by_how_its_seeds_point():
    known = sown(np.random.default_rng(2), GRID, aspect=2)
    quarter_turn = np.array([[0, -1, 350], [1, 0, 0], [0, 0, 1.0]])
    assert align(known, carry_seeds(quarter_turn, known), np.eye(3)) == pytest.approx(quarter_turn, abs=0.01)


@pytest.mark.parametrize("hazard", [{}, {"turning_deg": 180}, {"nights": True}, {"mouldy": 1, "viability": 0.5}])
def test_seeds_keep_their_ids_and_are_timed(hazard):
    on_time, _, extra, radicle_errors = compare(plain_trial(**hazard), HOURS)
    assert on_time.all()
    assert extra == 0
    assert np.median(np.abs(radicle_errors)) < 0.15


@pytest.mark.parametrize("fault", [{"exposure": 0.03}, {"exposure": 0.15}, {"fog": 0.85}, {"exposure": 5}])
@pytest.mark.parametrize("hour", [6, 30, 66])
def test_one_bad_photo_germinates_nothing(fault, hour):
    (dish,) = score_trial(plain_trial(viability=0), HOURS, {hour: fault}).dishes
    assert (dish.count, dish.curve.germinated[-1]) == (12, 0)


def test_seeds_taken_out_stay_in_the_totals():
    trial = plain_trial(viability=1)
    early, late = (trial.scene.plants[index] for index in np.argsort(trial.germination_h)[[0, -1]])
    early.removed_h, late.removed_h = 50, 15
    (dish,) = score_trial(trial, HOURS).dishes
    assert (dish.curve.sown, dish.curve.germinated[-1], dish.history.present[-1].sum()) == (12, 11, 10)
    assert sum(Flag.REMOVED in Flag(flags) for flags in dish.calls.flags.tolist()) == 2


def test_a_seed_that_rolls_away_is_not_counted_twice(tmp_path):
    trial = plain_trial(viability=0)
    photos = {f"d_{hour}h.png": trial.photo(hour) for hour in (1, 2, 3)}
    trial.scene.sow(np.random.default_rng(0), trial.scene.plants.pop(), vessel=trial.scene.vessels[0])
    photos |= {f"d_{hour}h.png": trial.photo(hour) for hour in (4, 5, 6)}
    (dish,) = score_photos([write_photos(tmp_path, photos)], Settings()).dishes
    assert dish.count == 12
    assert Flag.MOVED in dish.flags


def test_a_stray_photo_of_another_dish_gives_counts_only(tmp_path):
    one, other = plain_trial(viability=0), plain_trial(seed=5, viability=1, seeds_per_dish=9)
    photos = {f"d_{hour}h.png": (other if hour == 62 else one).photo(hour) for hour in (60, 61, 62, 63)}
    run = score_photos([write_photos(tmp_path, photos)], Settings())
    kept, stray = run.dishes
    assert (kept.count, kept.curve.germinated[-1], len(kept.images)) == (12, 0, 3)
    assert (stray.name, stray.count, stray.images) == ("d@d_62h", 9, ["d_62h.png"])
    assert Flag.UNMATCHED in stray.flags
    assert "could not be matched" in run.notes[0]


def test_dishes_in_one_frame_are_followed_apart(tmp_path):
    left, right = plain_trial(turning_deg=180), plain_trial(seed=2, seeds_per_dish=9)
    photos = {f"d_{hour}h.png": np.hstack([left.photo(hour), right.photo(hour)]) for hour in (6, 12, 18)}
    dishes = score_photos([write_photos(tmp_path, photos)], Settings()).dishes
    assert [(dish.name, dish.count, dish.history.seen.all()) for dish in dishes] == [
        ("d-1", 12, True),
        ("d-2", 9, True),
    ]


def test_a_length_criterion_waits_for_the_length():
    trial = plain_trial()
    (dish,) = score_trial(trial, HOURS, radicle_mm=2, mm_per_px=0.1).dishes
    reached = np.array([[plant.radicle_px(hour) >= 20 for plant in trial.scene.plants] for hour in HOURS])
    assert reached[-1].sum() > 5
    assert np.abs(dish.calls.germinated[:, pair_with_truth(trial, dish)].sum(axis=0) - reached.sum(axis=0)).max() <= 1
