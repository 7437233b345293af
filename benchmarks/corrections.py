"""What corrections gain: on a simulated species that the shipped model misjudges, and on the real dishes."""

import csv
import tempfile
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
from scipy.spatial import KDTree

from seedscope.core.saving import save
from seedscope.germination.corrections import Change
from seedscope.model.scorer import SHIPPED_SCORER, shipped_scorer
from seedscope.simulation.paint import hsv
from seedscope.simulation.species import Habit, Species
from seedscope.simulation.trial import Trial
from seedscope.station.folders import log_germination
from seedscope.station.labels import labels_of
from seedscope.station.review import correct
from seedscope.station.tally import tally
from seedscope.store.home import Store
from seedscope.store.records import Act, Frame, Sample
from seedscope.workflows.germinate import germinate, score_photos
from seedscope.workflows.settings import Settings
from seedscope_trainer.datasets.sources import Data
from seedscope_trainer.datasets.tables import Columns
from seedscope_trainer.evaluation.contest import Contest
from seedscope_trainer.evaluation.scores import roc_area
from seedscope_trainer.evaluation.validation import validate
from seedscope_trainer.fleet.labels import Dish, write_labels
from seedscope_trainer.workflows.jobs import fit
from seedscope_trainer.workflows.problems import Recipe, pose
from timing import SHARED

SPECIES = "spurred grass"
DATA = SHARED / "data/dishes"
HOURS = (0, 24, 36, 48, 72)


def misjudged(seed):
    """A species whose dry seeds have a pale spur, which the shipped model takes for a radicle."""
    coat = {"colour": hsv(32, 0.65, 0.75), "aspect": 1.5, "spur": 1, "pale_tip": 1}
    root = {"habit": Habit.TAPROOT, "root_colour": hsv(50, 0.05, 0.95), "root_opacity": 1, "root_width": 0.22}
    species = replace(Species.random(np.random.default_rng(0)), **coat, **root, greens_at=np.inf)
    return Trial(
        seed=seed, species=species, substrate=(0.3, 0.25, 0.2), size=(640, 640), seeds_per_dish=30, viability=0.7
    )


def photograph(trial, folder):
    folder.mkdir(parents=True, exist_ok=True)
    for hours in HOURS:
        cv2.imwrite(str(folder / f"dish_{hours}h.jpg"), trial.photo(hours))
    return folder


def log_dish(store, trial, folder):
    scored = score_photos([photograph(trial, folder)], Settings())
    run = log_germination(store, scored, Settings(), folder.name, Act("Analyst", 0))
    with store.log.writing():
        store.log.change_run(run.id, sample=store.book_in(Sample(code=folder.name, species=SPECIES)))
    return run.id


def review(store, run, trial):
    """An analyst who knows the truth goes through every seed."""
    test, plants = tally(store, run), KDTree(trial.centres(0))
    for seed in test.dishes[0].seeds:
        away, plant = plants.query((seed.seed.x_px, seed.seed.y_px))
        before = int(np.searchsorted(HOURS, trial.germination_h[plant]))
        call = {"last_not": before, "first": before + 1 if before < len(HOURS) else None}
        kind, call = (Change.CALL, call) if away < trial.diameter_px else (Change.DROP, {})
        correct(store, test, seed.seed.number, kind, Act("Analyst", 0), seen=len(HOURS), **call)


def errors(model, folder, *, seeds):
    """The share of wrong calls in `germinate`'s results."""
    wrong = []
    for trial in map(misjudged, seeds):
        germinate([photograph(trial, folder / str(trial.seed))], folder / "out", Settings(model=model), overwrite=True)
        with (folder / "out/observations.csv").open() as file:
            for row in csv.DictReader(file):
                plant = KDTree(trial.centres(hours := float(row["time_h"]))).query(
                    (float(row["x_px"]), float(row["y_px"]))
                )[1]
                wrong.append((row["germinated"] == "1") != (trial.germination_h[plant] <= hours))
    return float(np.mean(wrong))


def simulated(folder):
    store, dishes, new = Store(folder / "data"), [], range(10, 22)
    print(f"Simulated, shipped model: {errors(SHIPPED_SCORER, folder, seeds=new):.1%} wrong", flush=True)
    for seed in range(4):
        review(store, run := log_dish(store, misjudged(seed), folder / f"dish{seed}"), misjudged(seed))
        dishes += map(Dish.model_validate, labels_of(store, run))
        for frame in store.log.of(Frame, run):
            save(
                folder / f"photos/{frame.sha256}.jpg", store.archive.paths(store.run(run), frame)["photo"].read_bytes()
            )
        write_labels(dishes, table := folder / "photos/labels.csv")
        fit(Data([table], columns=Columns(group="dish")), model := folder / "m.onnx", overwrite=True)
        print(f"  after {seed + 1} dishes of 30 seeds: {errors(model, folder, seeds=new):.1%}", flush=True)


def real(name):
    """Each dish is scored by a model fitted to the others. Unlike in `sync`, a seed in each still counts by itself."""
    problem = pose(Data([DATA / name]), Recipe())
    if not problem.folds:
        print(f"{name}: too few dishes to hold one out")
        return
    data, fitted = problem.data, validate(problem.data, problem.candidates(None), problem.folds, merit=roc_area)
    old, tested = shipped_scorer().score(problem.read.patches)[0] > 0.5, fitted.tested
    parts = (data.kinds > 0, old, fitted.probabilities[:, 1] > 0.5, np.arange(len(data)), data.groups)
    contest = Contest(*(part[tested] for part in parts))
    print(f"{name}, {len(data)} labels in {len(set(data.groups))} dishes: {contest} {contest.objection or 'Better.'}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        simulated(Path(scratch))
    for name in ("maize-timelapse", "millet-timelapse", "chili-trays", "wheat-phone") * DATA.is_dir():
        real(name)
