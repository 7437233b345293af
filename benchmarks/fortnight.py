"""A simulated 14-day test of 400 seeds at 30 minutes, through the pages: its memory, speed and agreement."""

import csv
import re
import sys
import tempfile
import time
import zipfile
from collections import defaultdict
from pathlib import Path

import numpy as np

from seedscope.workflows.germinate import germinate
from seedscope.workflows.settings import Settings
from serving import served, submit

PAGES = ["/", "/tests/1", "/tests/1/review", "/tests/1/report", "/tests/1/details", "/history"]


def memory_mb(process, name="VmRSS"):
    return int(re.search(rf"{name}:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())[1]) * 1024 / 1e6


def differences(ours, theirs):
    """The cells that differ, but for the dishes' names, and the number of rows."""
    counts = {}
    for name in ("seeds", "observations", "counts", "indices"):
        with (ours / f"{name}.csv").open() as one, (theirs / f"{name}.csv").open() as other:
            pairs = list(zip(csv.DictReader(one), csv.DictReader(other), strict=True))
        counts[name] = sum(a[column] != b[column] for a, b in pairs for column in a if column != "dish"), len(pairs)
    return counts


def main(folder):
    began, memory, waits = time.monotonic(), defaultdict(list), defaultdict(list)
    with served(folder / "data", "--speed", 1e6) as (process, client):
        submit(client, "/device/calibration/lights")
        submit(client, "/device/live", light="dark", dishes=4, seeds=100, find=1)
        submit(client, "/new/time-lapse", sample="S", dishes=4, seeds=100, interval="30m", days=14, light="dark")
        while "Scoring" in (page := client.get("/tests/1").text) or "pill finished" not in page:
            day = re.search(r"Day (\d+)", page)
            memory[int(day[1]) // 2 * 2 if day else 14].append(memory_mb(process))
            for address in PAGES:
                waits[address].append(client.get(address).elapsed.total_seconds() * 1000)
            time.sleep(2)
        print(f"{(time.monotonic() - began) / 60:.0f} minutes; peak {memory_mb(process, 'VmHWM'):.0f} MB")
        print("Median MB by day:", {day: round(np.median(values)) for day, values in memory.items()})
        for address, times in waits.items():
            print(address, "ms at the median, 99% and most:", np.percentile(times, [50, 99, 100]).round())
        began = time.monotonic()
        with client.stream("GET", "/tests/1/export.zip") as response, (folder / "export.zip").open("wb") as file:
            file.writelines(response.iter_bytes())
        print(f"Export: {time.monotonic() - began:.0f} s; peak {memory_mb(process, 'VmHWM'):.0f} MB")
    zipfile.ZipFile(folder / "export.zip").extractall(folder)
    germinate([folder / "test-1/photos"], folder / "folder", Settings(seeds=100))
    print("Differing cells, and rows:", differences(folder / "test-1", folder / "folder"))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(sys.argv[1] if sys.argv[1:] else scratch))
