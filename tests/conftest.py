import csv
import sys
from dataclasses import replace
from pathlib import Path

import cv2
import pytest
from hypothesis import settings

from seedscope.cli.main import main as edge_main
from seedscope.reports.folder import write_csv
from seedscope.simulation.conveyor import SimulatedBelt
from seedscope.simulation.lot import Lot
from seedscope.simulation.subjects import SPECIES
from seedscope.simulation.trial import Trial
from seedscope_trainer.cli.main import main as trainer_main

settings.register_profile("seeded", derandomize=True, database=None, deadline=None, max_examples=40)
settings.load_profile("seeded")

SHARED = Path(__file__).parents[2] / "shared"

PLAIN = replace(SPECIES, aspect=1.6, scar=0, gloss=0, root_width=0.22, root_curl=0.2)
"""A species that is easy to score, for tests of everything but the models."""


def pytest_collection_modifyitems(items):
    """The longest files start first, so that no core ends up working alone."""
    longest = (
        "unattended",
        "working_days",
        "real_photos",
        "real_seed",
        "log",
        "fleet",
        "tables",
        "docs",
        "sorting",
        "following",
    )
    items.sort(key=lambda item: item.path.stem.removeprefix("test_") not in longest)


def plain_trial(**changes):
    options = {"seed": 1, "size": (560, 560), "seeds_per_dish": 12, "diameter_px": 24, "growth": 0.04}
    return Trial(species=PLAIN, **{"substrate": (0.3, 0.25, 0.2), **options, **changes})


def plain_lot(objects=None, **changes):
    options = {"seed": 1, "species": PLAIN, "substrate": (0.5, 0.25, 0.1), **changes}
    return Lot(objects=objects or {"good": 100}, **options)


def read_rows(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def write_photos(folder, photos):
    folder.mkdir(parents=True, exist_ok=True)
    for name, photo in photos.items():
        (folder / name).write_bytes(cv2.imencode(Path(name).suffix.lower(), photo)[1].tobytes())
    return folder


def labelled_photos(folder, dishes):
    """Two photos of each dish, numbered straight through, so that only the seeds' layout tells dishes apart."""
    photos, rows = {}, []
    for seed in dishes:
        trial = plain_trial(seed=seed, viability=0.5, median_h=(10,), seeds_per_dish=16, turning_deg=90)
        for hour in (24, 36):
            photos[name := f"{len(photos):03d}.jpg"] = trial.photo(hour)
            for (x, y), at in zip(trial.centres(hour).tolist(), trial.germination_h, strict=True):
                rows.append({"image": name, "x_px": x, "y_px": y, "radius_px": 16, "germinated": int(at < hour)})
    write_csv(write_photos(folder, photos) / "truth.csv", rows)
    return folder


@pytest.fixture(autouse=True, scope="session")
def cache_folder(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", str(folder := tmp_path_factory.mktemp("cache")))
        yield folder


@pytest.fixture
def data():
    if not (SHARED / "data").is_dir():
        pytest.skip("the public data sets are not beside this checkout")
    return SHARED / "data"


@pytest.fixture
def small_belt(monkeypatch):
    """The commands' simulated belt gets a small camera, and a clock that only the camera moves."""

    def small(self, layout, feed, **more):
        build(self, layout, replace(feed, stepped=True, size=(720, 400)), **more)

    build = SimulatedBelt.__init__
    monkeypatch.setattr(SimulatedBelt, "__init__", small)


@pytest.fixture
def command(monkeypatch, capsys):
    """Run a command line in this process and return its output. A failure raises SystemExit with its message."""

    def run(program, *arguments):
        monkeypatch.setattr(sys, "argv", [program, *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            {"seedscope": edge_main, "seedscope-trainer": trainer_main}[program]()
        if stop.value.code:
            raise stop.value
        return capsys.readouterr().out

    return run
