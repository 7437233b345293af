"""What must hold for any input. Times in names are in test_times.py, and the gates' schedule in test_gates.py."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from seedscope.core.flags import NO_FLAGS
from seedscope.germination.curves import Curve
from seedscope.germination.indices import dish_indices
from seedscope.germination.sighting import Sighting
from seedscope.germination.tracking import Tracker as DishTracker
from seedscope.sorting.odometer import Odometer
from seedscope.sorting.tracking import Tracker as BeltTracker
from seedscope.vision.alignment import carry_seeds
from seedscope.vision.belt import Blobs
from seedscope.vision.seeds import Seeds

RANDOM = st.integers(0, 2**32).map(np.random.default_rng)
TIMES = ("mgt", "mgt_sd", "t10", "t50", "t90", "t50_sown", "uniformity", "hill_c")


@st.composite
def curves(draw):
    new = draw(st.lists(st.integers(0, 30), min_size=2, max_size=20))
    steps = draw(st.lists(st.integers(1, 48), min_size=len(new), max_size=len(new)))
    return Curve("a", "", np.cumsum(steps, dtype=float), np.cumsum(new), sum(new) + draw(st.integers(1, 30)))


@given(curves())
def test_indices_agree_with_the_single_seeds_times(curve):
    found, seeds = dish_indices(curve), np.repeat(curve.times, np.diff(curve.germinated, prepend=0))
    assert found["germination_pct"] == pytest.approx(100 * len(seeds) / curve.sown)
    assert all(np.isfinite(value) for value in found.values() if isinstance(value, float))
    if not len(seeds):
        assert found["mgt"] is None and not isinstance(found["t50"], float)
        return
    assert found["mgt"] == pytest.approx(seeds.mean())
    assert 0 <= found["t10"] <= found["t50"] <= found["t90"] <= seeds.max()
    assert (seeds < found["t50"] - 1e-6).sum() <= (len(seeds) + 1) / 2
    assert not isinstance(found["t50_sown"], float) or found["t50_sown"] >= found["t50"] - 1e-9
    assert len(seeds) < 2 or 0 <= found["synchrony"] <= 1


@given(curves(), st.sampled_from([1 / 24, 60]))
def test_indices_follow_the_unit_of_time(curve, factor):
    found, other = dish_indices(curve), dish_indices(replace(curve, times=curve.times * factor))
    for name in TIMES:
        if isinstance(found[name], float) and isinstance(other[name], float):
            assert other[name] == pytest.approx(found[name] * factor, rel=0.02 if name == "hill_c" else 1e-9, abs=1e-9)
        else:
            assert name == "hill_c" or other[name] == found[name]


def sighting(seeds):
    """Each seed's radicle tells which it is."""
    none = np.zeros(len(seeds), int)
    return Sighting(seeds, none + 0.1, seeds.labels * 1.0, none, NO_FLAGS, 1, (2000, 2000), 20, None, None)


@given(RANDOM, st.integers(12, 40), st.lists(st.floats(-np.pi, np.pi), min_size=1, max_size=4))
def test_no_seed_of_a_moved_dish_swaps_its_history(rng, count, turns):
    centres = (np.argwhere(np.ones((30, 30)))[rng.permutation(900)[:count]] + rng.uniform(-0.2, 0.2, (count, 2))) * 60
    sizes = 20 * rng.lognormal(0, 0.1, count)
    sown = Seeds(centres, sizes * 1.5, sizes, rng.uniform(0, np.pi, count), sizes**2, np.ones(count), np.arange(count))
    tracker = DishTracker(0, sighting(sown), np.arange(count), None)
    for frame, turn in enumerate(turns, start=1):
        pose = np.array([[np.cos(turn), -np.sin(turn), 90 * frame], [np.sin(turn), np.cos(turn), -40], [0, 0, 1]])
        seen = carry_seeds(pose, sown)[rng.permutation(count)[: count - count // 10]]
        photo, free = (
            sighting(replace(seen, centres=seen.centres + rng.normal(0, 1, (len(seen), 2)))),
            np.ones(len(seen), bool),
        )
        tracker.follow(frame, photo, tracker.locate(photo, free), free)
    identities = tracker.history().observations["radicle_px"]
    assert sorted(identities[0]) == list(range(count))
    assert ((identities == identities[0]) | np.isnan(identities)).all()
    assert np.isnan(identities).sum() == len(turns) * (count // 10)


@given(RANDOM, st.integers(20, 220), st.sampled_from([0, 8, 60, 400]), st.sampled_from([0, 0.2]))
def test_each_seed_on_a_belt_is_taken_up_once_at_its_true_place(rng, step_px, gap_px, lost):
    """With no gaps at all, only the seeds' sizes tell the belt's step from a whole number of seeds."""
    radii = rng.uniform(42, 52, (4, 14))
    along = (1100 + np.cumsum(104 + rng.exponential(gap_px, radii.shape), axis=1)).ravel()
    across, radii = np.repeat(np.arange(4) * 150 + 75, 14) + rng.normal(0, 3, 56), radii.ravel()
    odometer, tracker = Odometer(height_px=1000, tolerance_px=4), BeltTracker((600, 1000), tolerance_px=4)
    tracks, frame, skipped = [], 0, False
    while (travel := frame * step_px) < along.max():
        frame += 1
        if skipped := not skipped and rng.random() < lost:
            continue
        centres = np.column_stack([across, along - travel]) + rng.normal(0, 0.3, (56, 2))
        boxes = np.hstack([centres - radii[:, None], centres + radii[:, None]])
        whole = (boxes[:, 1] > 0) & (boxes[:, 3] < 1000)
        blobs = Blobs([], centres[whole], boxes[whole], np.pi * radii[whole] ** 2, whole[whole])
        odometer.advance(blobs, frame / 30)
        tracks += tracker.follow(blobs, odometer.travel_px, typical_area_px=np.pi * 47**2).values()
    assert sorted(track.area_px for track in tracks) == pytest.approx(sorted(np.pi * radii**2))
    places = dict(zip(np.pi * radii**2, along, strict=True))
    assert np.ptp([track.centre[1] - places[track.area_px] for track in tracks]) < 12
