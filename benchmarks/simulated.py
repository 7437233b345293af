"""Timing accuracy on simulated dishes of species that no model was trained on.

Usage: python benchmarks/simulated.py [FIRST_SEED [DISHES]]
"""

import sys
import tempfile
from pathlib import Path

import cv2
import numpy as np
from scipy.spatial import KDTree

from seedscope.core.parallel import ordered_map
from seedscope.germination.curves import Curve
from seedscope.germination.indices import dish_indices
from seedscope.simulation.trial import Trial
from seedscope.workflows.germinate import score_photos
from seedscope.workflows.settings import Settings

HOURS = np.arange(2, 73, 2.0)


def score_trial(trial, hours=HOURS, changes=None, **settings):
    """Render a trial and score it. `changes` maps an hour to that photo's faults."""
    trial.centres(0)  # Sown once, before the threads share it.
    with tempfile.TemporaryDirectory() as folder:
        photos = ordered_map(lambda hour: trial.photo(hour, **(changes or {}).get(hour, {})), hours)
        for hour, photo in zip(hours, photos, strict=True):
            cv2.imwrite(f"{folder}/dish_{hour:g}h.jpg", photo)
        return score_photos([Path(folder)], Settings(**settings))


def pair_with_truth(trial, dish):
    """Each true seed's column in the dish, or -1 if none was found there."""
    gaps, columns = KDTree(dish.history.observations["centre"][0]).query(trial.centres(dish.hours[0]))
    return np.where(gaps < trial.diameter_px * 0.6, columns, -1)


def compare(trial, hours=HOURS):
    """Which seeds were timed within one frame, the error of t50, the extra seeds, and radicle errors in diameters."""
    dish = max(score_trial(trial, hours).dishes, key=lambda dish: dish.history.seen.sum())
    columns = pair_with_truth(trial, dish)
    called = np.searchsorted(hours, np.where(dish.calls.first < 0, np.inf, dish.hours[dish.calls.first]))
    on_time = (columns >= 0) & (np.abs(called[columns] - np.searchsorted(hours, trial.germination_h)) <= 1)
    truth = Curve("truth", "", hours, (trial.germination_h <= hours[:, None]).sum(axis=1), len(columns))
    t50 = dish_indices(dish.curve)["t50"]
    error = abs(t50 / dish_indices(truth)["t50"] - 1) if isinstance(t50, float) else 1
    radicles = np.array([[plant.radicle_px(hour) for plant in trial.scene.plants] for hour in dish.hours])
    grown = (radicles > 0.5 * trial.diameter_px) & (radicles < 2 * trial.diameter_px) & (columns >= 0)
    misses = (dish.calls.radicles_px[:, columns] - radicles)[grown] / trial.diameter_px
    return on_time, error, dish.count - len(set(columns) - {-1}), misses


if __name__ == "__main__":
    first, count = [*map(int, sys.argv[1:]), *[1000, 20][len(sys.argv) - 1 :]]
    results = []
    for seed in range(first, first + count):
        results.append(compare(Trial(seed=seed, mouldy=0.3, nights=seed % 4 == 0)))
        on_time, error, extra, _ = results[-1]
        print(f"species {seed}: {on_time.mean():.0%} on time, t50 off by {error:.1%}, {extra} extra", file=sys.stderr)
    on_time, errors, extra, misses = zip(*results, strict=True)
    misses = np.concatenate(misses)
    print(f"Simulated: {count} dishes, {sum(map(len, on_time))} seeds, {sum(extra)} extra finds")
    print(f"Timed within one frame: {np.concatenate(on_time).mean():.1%}")
    print(f"t50 error: mean {np.mean(errors):.1%}, median {np.median(errors):.1%}, worst {max(errors):.1%}")
    print(f"Radicle error in seed diameters: median {np.median(misses):+.2f}, absolute {np.median(np.abs(misses)):.2f}")
