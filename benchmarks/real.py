"""Accuracy on the public photo sets, as taken and after flipping, turning, rescaling and re-exposing.

Usage: python benchmarks/real.py [SHARED], where SHARED holds data/dishes and score.py (default ../shared).
"""

import csv
import json
import subprocess
import sys
import tempfile
from pathlib import Path

import cv2
import numpy as np

from seedscope.files.photos import read_photo
from seedscope.reports.folder import write_csv
from seedscope.workflows.germinate import germinate
from seedscope.workflows.settings import Settings
from timing import SHARED

SETS = ("maize-timelapse", "millet-timelapse", "chili-trays", "wheat-phone")
CHANGES = {
    "as taken": {},
    "flipped": {"flip": True},
    "turned 90°": {"degrees": 90},
    "turned 37°": {"degrees": 37},
    "0.7 times the size": {"zoom": 0.7},
    "1.5 times the size": {"zoom": 1.5},
    "0.65 times as bright": {"gain": 0.65},
    "1.25 times as bright": {"gain": 1.25},
}
MONOCHROME = {"weights": (0.1, 0.3, 0.6)}
"""Mostly red, the nearest that a colour photo comes to infrared."""


def changed_copy(source, folder, *, flip=False, degrees=0, zoom=1, gain=1, weights=None):
    """Write a set's photos and labels again, with the same change made to both."""
    folder.mkdir()
    with (source / "truth.csv").open(encoding="utf-8") as file:
        labels = list(csv.DictReader(file))
    for name in {label["image"] for label in labels}:
        image = read_photo(source / name)
        size = np.array(image.shape[1::-1])
        turn = cv2.getRotationMatrix2D((0, 0), degrees, zoom)[:, :2] * [-1 if flip else 1, 1]
        new_size = np.rint(np.abs(turn) @ size).astype(int)
        matrix = np.column_stack([turn, (new_size - 1) / 2 - turn @ (size - 1) / 2])
        fill = np.median(image[::9, ::9], axis=(0, 1)).tolist()
        image = cv2.warpAffine(image, matrix, new_size.tolist(), flags=cv2.INTER_CUBIC, borderValue=fill)
        image = cv2.transform(image, np.array([weights])) if weights else image
        cv2.imwrite(str(folder / name), cv2.convertScaleAbs(image, alpha=gain))
        for label in (label for label in labels if label["image"] == name):
            x, y = matrix @ [float(label["x_px"]), float(label["y_px"]), 1]
            label.update(x_px=float(x), y_px=float(y), radius_px=float(label["radius_px"]) * zoom)
    write_csv(folder / "truth.csv", labels)
    return folder


def score(name, change, shared=SHARED):
    with tempfile.TemporaryDirectory() as scratch:
        photos, out = shared / "data/dishes" / name, Path(scratch, "out")
        if change:
            photos = changed_copy(photos, Path(scratch, name), **change)
        germinate([photos], out, Settings(stills="timelapse" not in name))
        command = [sys.executable, shared / "score.py", "dishes", photos, out / "observations.csv"]
        return json.loads(subprocess.check_output(command))


if __name__ == "__main__":
    shared = Path(sys.argv[1]) if len(sys.argv) > 1 else SHARED
    if not shared.is_dir():
        print(f"No real photos at {shared}.")
        sys.exit()
    print("Balanced accuracy / found / extra (/ seed ids / reverted)\n\n| Photos | " + " | ".join(SETS) + " |")
    for title, change in {**CHANGES, "monochrome": MONOCHROME}.items():
        scores = [score(name, change, shared) for name in SETS]
        cells = [
            " / ".join(f"{value:.3g}" for key, value in one.items() if key not in ("sensitivity", "specificity"))
            for one in scores
        ]
        print(f"| {title} | {' | '.join(cells)} |", flush=True)
