"""Time per photo beside the time to decode it, on one core, for simulated trays."""

import statistics
import tempfile
import time
from pathlib import Path

import cv2

from seedscope.files.photos import read_photo
from seedscope.germination.following import Follower
from seedscope.germination.sighting import sight
from seedscope.model.finder import shipped_mapper
from seedscope.model.scorer import shipped_scorer
from seedscope.reports.pictures import contact_sheet
from seedscope.simulation.trial import Trial

TRAYS = [((1600, 1200), 50, 50), ((4000, 3000), 400, 60), ((4000, 3000), 4000, 24)]
REPEATS = 5


def milliseconds(function):
    times = []
    for _ in range(REPEATS):
        start = time.perf_counter()
        function()
        times.append(time.perf_counter() - start)
    return statistics.median(times) * 1000


def add_photo(follower, path, diameter_px=None):
    image = read_photo(path)
    sighting = sight(image, shipped_mapper(), shipped_scorer(), diameter_px=diameter_px)
    contact_sheet(sighting)
    follower.add(0, sighting)
    return sighting


def measure(path, size, seeds, diameter_px):
    trial = Trial(seed=2001, size=size, square=True, seeds_per_dish=seeds, diameter_px=diameter_px)
    cv2.imwrite(str(path), trial.photo(44), [cv2.IMWRITE_JPEG_QUALITY, 95])
    follower = Follower()
    first = add_photo(follower, path)
    decode = milliseconds(lambda: cv2.imread(str(path)))
    opening = milliseconds(lambda: add_photo(Follower(), path))
    later = milliseconds(lambda: add_photo(follower, path, first.diameter_px))
    photo = f"{size[0] * size[1] / 1e6:.0f} MP, {path.stat().st_size / 1e6:.1f} MB"
    times = " | ".join(f"{value:.0f} ms ({value / decode:.1f} times)" for value in (later, opening))
    print(f"| {photo} | {seeds} ({first.seeds.sure.sum()} found) | {decode:.0f} ms | {times} |", flush=True)


if __name__ == "__main__":
    cv2.setNumThreads(1)
    print("| Photo | Seeds | Decoding | A frame of a series | A first frame or a still |")
    with tempfile.TemporaryDirectory() as folder:
        for tray in TRAYS:
            measure(Path(folder, "tray.jpg"), *tray)
