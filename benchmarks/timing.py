"""Timing functions and whole commands."""

import os
import statistics
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

import cv2

SHARED = Path(__file__).parents[2] / "shared"


class Used(NamedTuple):
    seconds: float
    cores: float
    megabytes: float


def seconds(function, repeats=5):
    """The median."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        function()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def command(program, *arguments):
    """What a whole process takes. GNU time would do, but is not everywhere."""
    measure = (
        "import resource, subprocess, sys, time; start = time.perf_counter();"
        "subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL);"
        "wall, used = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN);"
        "print(wall, (used.ru_utime + used.ru_stime) / wall, used.ru_maxrss / 1000)"
    )
    # A child's peak memory starts from its parent's, so a small process stands between.
    line = [sys.executable, "-c", measure, Path(sys.executable).with_name(program), *map(str, arguments)]
    return Used(*map(float, subprocess.check_output(line).split()))


def write_jpeg(path, photo):
    path.parent.mkdir(parents=True, exist_ok=True)
    cv2.imwrite(str(path), photo, [cv2.IMWRITE_JPEG_QUALITY, 95])
    return path


def stretched(paths, folder, count):
    """A series of `count` photos, half an hour apart, in which each of these stands for several."""
    folder.mkdir()
    for number in range(count):
        os.link(paths[number * len(paths) // count], folder / f"{number / 2}h.jpg")
    return folder


def row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)
