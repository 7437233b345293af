from dataclasses import replace

import cv2
import numpy as np
import pytest
from scipy.spatial import KDTree

from conftest import PLAIN, plain_trial
from seedscope.core.flags import Flag
from seedscope.germination.following import Follower
from seedscope.germination.sighting import sight
from seedscope.model.finder import shipped_mapper
from seedscope.model.scorer import shipped_scorer
from seedscope.simulation.plants import Plant


def look(image, **hints):
    return sight(image, shipped_mapper(), shipped_scorer(), **hints)


def dishes_in(image):
    follower = Follower()
    follower.add(0, look(image))
    return follower.dishes


def assert_finds(trial, hour, **hints):
    seeds = look(trial.photo(hour), **hints).seeds
    truth = trial.centres(hour)
    assert seeds.sure.sum() == len(truth)
    assert KDTree(seeds.centres[seeds.sure]).query(truth)[0].max() < trial.diameter_px * 0.3


def test_the_simulator_is_repeatable():
    assert np.array_equal(plain_trial().photo(30), plain_trial().photo(30))
    assert not np.array_equal(plain_trial().photo(30), plain_trial(seed=2).photo(30))


@pytest.mark.parametrize("substrate", [(0.05, 0.05, 0.05), (0.9, 0.9, 0.9), (0.7, 0.45, 0.1)])
@pytest.mark.parametrize("diameter_px", [10, 45])
def test_seeds_of_any_size_on_any_ground(substrate, diameter_px):
    assert_finds(plain_trial(substrate=substrate, diameter_px=diameter_px), 10)


def test_a_seedling_is_one_seed():
    assert_finds(plain_trial(growth=0.1), 70)


@pytest.mark.parametrize("hint", [5, 24, 150])
def test_a_wrong_size_hint_does_no_harm(hint):
    assert_finds(plain_trial(), 10, diameter_px=hint)


@pytest.mark.parametrize("aspect", [1.1, 3])
def test_touching_seeds_are_split(aspect):
    species, rng = replace(PLAIN, aspect=aspect), np.random.default_rng(0)
    trial = plain_trial(seeds_per_dish=0)
    for _ in range(6):
        trial.scene.sow(rng, neighbour := Plant(rng, species, diameter_px=24))
        trial.scene.sow_touching(rng, Plant(rng, species, diameter_px=24), neighbour)
    assert len(trial.scene.plants) > 9
    assert_finds(trial, 10)


def test_a_region_limits_the_search_and_keeps_the_photos_coordinates():
    trial = plain_trial()
    truth = trial.centres(10)
    seeds = look(trial.photo(10), region=(250, 40, 310, 520)).seeds
    assert (truth[:, 0] > 265).sum() <= seeds.sure.sum() <= (truth[:, 0] > 235).sum() < len(truth)
    assert KDTree(truth).query(seeds.centres[seeds.centres[:, 0] > 265])[0].max() < 5


@pytest.mark.parametrize("square", [False, True])
@pytest.mark.parametrize("layout", [(1, 1), (3, 2)])
def test_dishes_are_found_and_measured(square, layout):
    trial = plain_trial(size=(400 * layout[0], 400 * layout[1]), layout=layout, square=square, diameter_px=18)
    dishes = dishes_in(trial.photo(10))
    assert [dish.rim.shape for dish in dishes] == ["square" if square else "round"] * np.prod(layout)
    for dish, vessel in zip(dishes, trial.scene.vessels, strict=True):
        assert dish.rim.outline.mean(axis=0) == pytest.approx(vessel.centre, abs=12)
        # Where the rim is faint, the floor is outlined instead.
        assert 0.93 < dish.rim.width_px / (2 * vessel.half_size[0]) < 1.05
        assert dish.tracker.history().observations.shape == (1, 12)


def test_ruled_paper_is_one_dish():
    trial = plain_trial(size=(1000, 1000), square=True, seeds_per_dish=120, diameter_px=16)
    trial.scene.stage[::200] = trial.scene.stage[1::200] = trial.scene.stage[:, ::200] = trial.scene.stage[
        :, 1::200
    ] = 0
    assert len(dishes_in(trial.photo(10))) == 1


@pytest.mark.parametrize("seed", range(6))
def test_an_empty_dish_has_no_seeds(seed):
    assert Flag.NO_SEEDS in look(plain_trial(seed=seed, seeds_per_dish=0).photo(1)).flags


def test_other_pictures_have_no_seeds():
    noise = np.random.default_rng(0).integers(256, size=(300, 400, 3), dtype=np.uint8)
    page = np.full((400, 600, 3), 240, np.uint8)
    for line in range(8):
        cv2.putText(page, "Lot 2024/08 sown on Monday", (20, 40 + 45 * line), 0, 1, (30, 30, 30), 2)
    for picture in (noise, page, noise * 0):
        assert Flag.NO_SEEDS in look(picture).flags
    assert Flag.DARK in look(noise // 32).flags


def test_small_and_blurred_seeds_are_flagged():
    assert look(plain_trial().photo(10)).flags == Flag(0)
    assert Flag.SMALL_SEEDS in look(plain_trial(diameter_px=7).photo(10)).flags
    assert Flag.BLURRED in look(plain_trial().photo(10, blur_px=4.5)).flags
