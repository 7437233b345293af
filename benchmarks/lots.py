"""Dry seed: accuracy on the public trays and crops, and on simulated trays and lots.

Usage: python benchmarks/lots.py [trays|crops|simulated|verdicts ...]
"""

import json
import subprocess
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy.spatial import KDTree
from scipy.spatial.distance import pdist

from seedscope.files.shots import Pictures
from seedscope.lots.verdict import Limit, Sample, Verdict, judge
from seedscope.simulation.lot import Lot
from seedscope.simulation.species import Species
from seedscope.workflows.inspect import inspect
from seedscope.workflows.trays import Measurer, Scale
from seedscope_trainer.datasets.sources import Data
from seedscope_trainer.workflows.jobs import fit
from seedscope_trainer.workflows.problems import Recipe
from timing import SHARED

TRAYS = ("sorghum", "beans", "soybean-backlit", "watermelon-backlit", "coffee-dark", "maize-heaps")
BY_PHOTO = "(.*)_"
CROPS = {
    "soybean, one class": ("soybean", {"target": "intact"}, {"method": "simca"}),
    "soybean, one class, the paper's preset": (
        "soybean",
        {"target": "intact"},
        {"method": "simca", "recipe": Recipe(preset="paper")},
    ),
    "soybean, three classes": ("soybean", {}, {}),
    "rice": ("rice", {}, {}),
    "wheat": ("wheat", {"group_pattern": "(.*)"}, {}),
    "wheat, by photo": ("wheat", {"group_pattern": BY_PHOTO}, {}),
}


def score_trays(name):
    with tempfile.TemporaryDirectory() as out:
        inspect([photos := SHARED / "data/trays" / name], out)
        return json.loads(
            subprocess.check_output([sys.executable, SHARED / "score.py", "trays", photos, f"{out}/seeds.csv"])
        )


def score_crops(title):
    name, reading, options = CROPS[title]
    with tempfile.TemporaryDirectory() as out:
        return fit(Data([SHARED / "data/crops" / name], **reading), Path(out, "model.onnx"), **options)


def compare(lot):
    """The objects missed and invented on a simulated tray, and the relative error of each length found."""
    measures = Measurer(Scale())(Pictures(lot.photo(), {}, None, ["colour"])).measures
    gaps, nearest = KDTree(np.column_stack([measures["x_px"], measures["y_px"]])).query(lot.centres)
    found = gaps < lot.diameter_px / 4
    lengths = np.array([pdist(outline).max() for outline in lot.outlines])
    return (
        (~found).sum(),
        len(measures["x_px"]) - found.sum(),
        measures["length_px"][nearest[found]] / lengths[found] - 1,
    )


def long_seeds(seed):
    """Thin seeds, most of them against others."""
    species = replace(Species.random(np.random.default_rng(seed)), aspect=3 + seed % 3 * 0.7, awn=0)
    ground = (0.1, 0.1, 0.1) if species.colour.max() > 0.5 else (0.9, 0.9, 0.9)
    return Lot(seed=seed, species=species, substrate=ground, touching=0.85)


def run_lot(rng, bad_share, limit, *, tray, false_alarms=0.05, found=0.9, validated=300):
    """Count a simulated lot to its verdict, reviewing when told to. The model's rates are validated anew each time."""
    alarms, finds = rng.binomial(validated, [false_alarms, found]).tolist()
    rates = {
        "good": {"good": validated - alarms, "other": alarms},
        "other": {"good": validated - finds, "other": finds},
    }
    bad = rng.random(limit.largest + tray) < bad_share
    called = np.where(rng.random(len(bad)) < np.where(bad, found, false_alarms), "other", "good").astype(object)
    reviewed, count = np.full(len(bad), "", object), tray
    while True:
        verdict = judge(
            Sample(called[:count], reviewed[:count], np.ones(count, bool), rates, one_class="good"), limit
        ).verdict
        if verdict is Verdict.REVIEW:
            reviewed[:count] = np.where(called == "other", np.where(bad, "other", "good"), "")[:count]
        elif verdict is Verdict.COUNT_MORE:
            count += tray
        else:
            return verdict, count


def trays():
    for name in TRAYS:
        print(
            f"| {name} | " + ", ".join(f"{key} {value:.4g}" for key, value in score_trays(name).items()) + " |",
            flush=True,
        )


def crops():
    for title in CROPS:
        result = score_crops(title)
        print(f"| {title} | {result['method']} | balanced accuracy {result['balanced_accuracy']:.4f} |", flush=True)


def simulated():
    for title, make in [("scattered", lambda seed: Lot(seed=seed)), ("long and touching", long_seeds)]:
        missed, extra, errors = zip(*(compare(make(seed)) for seed in range(1000, 1020)), strict=True)
        biases = np.abs([np.mean(one) for one in errors])
        print(f"Simulated, {title}: {sum(missed)} missed and {sum(extra)} extra of 2,000")
        print(f"  median length error {np.median(np.abs(np.concatenate(errors))):.1%}")
        print(f"  a tray's mean length off by {biases.mean():.1%}, at worst {biases.max():.1%}")


def verdicts():
    rng, limit = np.random.default_rng(0), Limit(("good",), 98, least=True, by_weight=False)
    for share in (0, 0.01, 0.02, 0.04):
        runs = 1000 if share == limit.allowed else 200
        outcomes, counts = zip(*(run_lot(rng, share, limit, tray=200) for _ in range(runs)), strict=True)
        print(
            f"Simulated, {share:.0%} bad: {outcomes.count(Verdict.PASS)} of {runs} pass at {np.mean(counts):.0f} seeds"
        )


if __name__ == "__main__":
    for part in (trays, crops, simulated, verdicts):
        if part.__name__ in sys.argv or (len(sys.argv) == 1 and (SHARED.is_dir() or part in (simulated, verdicts))):
            part()
