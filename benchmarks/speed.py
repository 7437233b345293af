"""The speed targets but the tray's, on simulated photos that nothing was tuned on. Arguments choose among them."""

import os
import shutil
import sys
import tempfile
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import cv2
from playwright.sync_api import sync_playwright

from seedscope.files.photos import Photo, read_photo
from seedscope.files.series import time_series
from seedscope.germination.following import Follower
from seedscope.germination.results import Run
from seedscope.germination.sighting import sight
from seedscope.model.finder import shipped_mapper
from seedscope.model.scorer import shipped_scorer
from seedscope.reports.germination import write_run
from seedscope.reports.pictures import Spool, contact_sheet, filmstrips
from seedscope.simulation.lot import Lot
from seedscope.simulation.subjects import SPECIES
from seedscope.simulation.trial import Trial
from seedscope.workflows.germinate import germinate
from seedscope.workflows.inspect import inspect
from seedscope.workflows.series import SeriesScorer
from seedscope.workflows.settings import Settings
from seedscope.workflows.watch import Watch
from seedscope_trainer.datasets.sources import Data
from timing import SHARED, command, row, seconds, stretched, write_jpeg


def trial(size, seeds, diameter_px, **more):
    plain = {"species": SPECIES, "substrate": (0.3, 0.22, 0.16), "growth": 0.01}
    return Trial(seed=3001, size=size, square=True, seeds_per_dish=seeds, diameter_px=diameter_px, **plain | more)


def tray(size, seeds, diameter_px):
    plain = {"species": SPECIES, "substrate": (0.5, 0.25, 0.1), "spread": 0.92}
    return Lot(seed=3001, size=size, objects={"good": seeds}, diameter_px=diameter_px, **plain).photo()


def add_photo(follower, path, diameter_px=None):
    sighting = sight(read_photo(path), shipped_mapper(), shipped_scorer(), diameter_px=diameter_px)
    contact_sheet(sighting)
    follower.add(0, sighting)
    return sighting


def frame(scratch):
    path, follower = write_jpeg(scratch / "frame.jpg", trial((4000, 3000), 400, 60).photo(60)), Follower()
    first, decoding = add_photo(follower, path), seconds(lambda: cv2.imread(str(path)))
    series = stretched([path], scratch / "series", 40)
    times = {
        "in a folder": seconds(lambda: germinate([series], scratch / "out", overwrite=True), 1) / 40,
        "by itself": seconds(lambda: add_photo(follower, path, first.diameter_px)),
        "the first": seconds(lambda: add_photo(Follower(), path)),
    }
    for name, taken in times.items():
        row(f"Dish frame, {name}", f"{taken * 1000:.0f} ms", f"{taken / decoding:.1f} x {decoding * 1000:.0f} ms")


def folder(scratch):
    dish = trial((1600, 1200), 50, 50)
    photos = [write_jpeg(scratch / f"{hours}.jpg", dish.photo(hours)) for hours in range(0, 100, 10)]
    for count in (100, 1000):
        used = command(
            "seedscope", "germinate", stretched(photos, scratch / f"{count}", count), "--out", scratch / f"o{count}"
        )
        row(f"{count} frames of 2 MP", f"{used.seconds:.1f} s", f"{used.cores:.2f} cores, {used.megabytes:.0f} MB")


def crowd(scratch):
    draw = {germinate: lambda size, count: trial(size, count, 24).photo(60), inspect: lambda *both: tray(*both, 24)}
    for work in draw:
        name = work.__name__
        times = []
        for count, size in {500: (1400, 1050), 5000: (4400, 3300)}.items():
            path = write_jpeg(scratch / f"{count}.jpg", draw[work](size, count))
            times.append(seconds(lambda: work([path], scratch / name, overwrite=True), 3) / count * 1000)  # noqa: B023
        row(
            f"{name}, 500 and 5,000 seeds", "{:.2f} and {:.2f} ms a seed".format(*times), f"{times[1] / times[0]:.2f} x"
        )


def start(scratch):
    photo = write_jpeg(scratch / "tray.jpg", tray((1200, 900), 100, 36))
    lines = {"--help": ["--help"], "a small tray": ["inspect", photo, "--out", scratch / "out", "--overwrite"]}
    for name, line in lines.items():
        row(name, f"{sorted(command('seedscope', *line).seconds for _ in range(5))[2]:.2f} s", "")


def crops(scratch):
    os.environ["XDG_CACHE_HOME"] = str(scratch)
    for kind in sorted((SHARED / "data/crops").glob("*")):
        paths, copies = sorted(kind.glob("*/*")), []
        for number in range(10_000):
            path = paths[number % len(paths)]
            copies.append(scratch / kind.name / path.parent.name / f"{number}{path.suffix}")
            copies[-1].parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(path, copies[-1])
        decoding = seconds(lambda: [cv2.imread(str(path)).size for path in copies], 1)  # noqa: B023
        first, again = (seconds(Data([scratch / kind.name]).read, 1) for _ in range(2))
        row(
            f"10,000 {kind.name} crops",
            f"{first:.1f} s, then {again:.1f} s",
            f"{first / decoding:.1f} x {decoding:.1f} s",
        )


def report(scratch):
    dish, watch = trial((2000, 1500), 400, 30), Watch(Settings(), shipped_scorer())
    sightings = [watch.sighter()(write_jpeg(scratch / "a.jpg", dish.photo(hours))) for hours in range(0, 120, 10)]
    sheets = list(map(contact_sheet, sightings))
    series, _ = time_series("dish", [Photo(scratch / "a.jpg", f"{n}.jpg") for n in range(672)], interval_h=0.5)
    scorer = SeriesScorer(Settings(), shipped_scorer(), {}, True, lambda: None)

    def write():
        dishes = [
            replace(d, filmstrips=filmstrips(d.history, d.calls, spool.thumbs)) for d in scorer.call(series, watch)
        ]
        write_run(Run(dishes, [], [], {"criterion": "", "models": {}, "times_from": {}}), scratch)

    with closing(Spool()) as spool:
        for number in range(672):
            watch.add(number, sightings[number // 56])
            spool.add(number, sheets[number // 56])
        taken, page = seconds(write, 1), scratch / "report.html"
    opening = "no browser"
    if chromium := shutil.which("chromium") or shutil.which("chromium-browser"):
        with sync_playwright() as playwright:
            tab = playwright.chromium.launch(
                executable_path=chromium, args=["--disable-background-networking"]
            ).new_page()
            opening = f"opens in {seconds(lambda: tab.goto(page.as_uri()), 3):.2f} s"
    row("Report, 400 seeds and 672 frames", f"{taken:.1f} s", f"{page.stat().st_size / 1e6:.1f} MB, {opening}")


if __name__ == "__main__":
    for part in (frame, folder, crowd, start, crops, report):
        if part.__name__ in sys.argv[1:] or len(sys.argv) == 1:
            with tempfile.TemporaryDirectory() as scratch:
                part(Path(scratch))
