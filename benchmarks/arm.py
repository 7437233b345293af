"""Run the edge package on real aarch64 wheels under qemu, on both stacks of a Pi, and compare its calls with ours.

Needs root, and Debian's debootstrap and qemu-user-static. What it downloads is kept in build/arm.
"""

import csv
import os
import shutil
import subprocess
import sys
import tomllib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import cv2

from seedscope.simulation.lot import Lot
from seedscope.simulation.trial import Trial
from serving import small_rig
from timing import SHARED

PROJECT = Path(__file__).resolve().parents[1]
WORK = PROJECT / "build/arm"
DATA = SHARED / "data"
STACKS = {"bookworm": ("3.11", "1.24.2"), "trixie": ("3.13", "2.2.4")}
CORE = "Features\t: fp asimd evtstrm crc32 cpuid\nCPU implementer\t: 0x41\nCPU architecture: 8\nCPU variant\t: 0x0\n"
SAME_SEED_PX = 2
MAIN = "from seedscope.cli.main import main; main()"
VERSIONS = (
    "import platform as p, numpy, cv2, seedscope.web.server, seedscope.web.certificate;"
    "print(p.machine(), 'Python', p.python_version(), 'numpy', numpy.__version__, 'OpenCV', cv2.__version__)"
)


def run(*line, **options):
    return subprocess.run(list(map(str, line)), check=True, stdout=subprocess.PIPE, text=True, **options).stdout


def emulated(release):
    """The command line and environment of that release's Python on a Pi 4's processor."""
    (python, numpy), root, site = STACKS[release], WORK / release, WORK / f"{release}-site"
    if not (root / "proc/cpuinfo").exists():
        run(
            "debootstrap",
            "--arch=arm64",
            "--variant=minbase",
            "--include=python3,libstdc++6",
            "--download-only",
            release,
            root,
        )
        for package in (root / "var/cache/apt/archives").glob("*.deb"):
            run("dpkg", "-x", package, root)
        if not (root / "lib").exists():
            (root / "lib").symlink_to("usr/lib")
        # onnxruntime crashes on the host's own.
        cores = (f"processor\t: {n}\n{CORE}CPU part\t: 0xd08\nCPU revision\t: 3\n\n" for n in range(os.cpu_count()))
        (root / "proc").mkdir(exist_ok=True)
        (root / "proc/cpuinfo").write_text("".join(cores))
    needs = tomllib.loads((PROJECT / "pyproject.toml").read_text())["project"]["dependencies"]
    platforms = [f"--platform=manylinux{tag}_aarch64" for tag in ("2014", *(f"_2_{n}" for n in range(17, 37)))]
    shutil.rmtree(site, ignore_errors=True)
    options = ["--quiet", "--target", site, *platforms, "--python-version", python, "--only-binary=:all:"]
    run(sys.executable, "-m", "pip", "install", *options, f"numpy=={numpy}", *needs)
    shutil.copytree(PROJECT / "edge/seedscope", site / "seedscope")
    shutil.copytree(PROJECT / "models", site / "seedscope_models")
    line = ["qemu-aarch64-static", "-cpu", "cortex-a72", "-L", root, root / f"usr/bin/python{python}"]
    return line, {"PYTHONPATH": str(site), "PATH": os.environ["PATH"], "HOME": str(WORK)}


def jobs():
    """Each job's command line, its table, and the column of its calls."""
    (photos := WORK / "photos").mkdir(parents=True, exist_ok=True)
    for hours in range(0, 61, 12):
        cv2.imwrite(str(photos / f"dish_{hours}h.jpg"), Trial(seed=8, size=(640, 640), seeds_per_dish=20).photo(hours))
    for name, objects in {"good": {"good": 80}, "lot": {"good": 60, "dark": 8, "stone": 2}}.items():
        cv2.imwrite(str(WORK / f"{name}.jpg"), Lot(seed=3, objects=objects).photo())
    run(sys.executable, "-c", MAIN, "teach", WORK / "good.jpg", "--out", WORK / "purity.onnx", "--overwrite")
    yield "simulated series", ["germinate", photos], "observations.csv", "germinated"
    yield "simulated tray", ["inspect", WORK / "lot.jpg", "--model", WORK / "purity.onnx"], "seeds.csv", "class"
    if DATA.is_dir():
        series = sorted((DATA / "dishes/maize-timelapse").rglob("*.jpg"))[:8]
        yield "maize series", ["germinate", *series], "observations.csv", "germinated"
        crops = sorted((DATA / "crops/soybean").rglob("*.jpg"))[::40]
        yield "soybean crops", ["inspect", *crops, "--crops", "--model", "soybean-classes"], "seeds.csv", "class"


def results(python, environment, out, job):
    _, line, table, _ = job
    run(*python, "-c", MAIN, *line, "--out", out, "--overwrite", env=environment)
    with (out / table).open() as file:
        return list(csv.DictReader(file))


def compare(release, work, expected):
    python, environment = emulated(release)
    lines, same = [run(*python, "-c", VERSIONS, env=environment).strip()], True
    doctor = ["doctor", "--simulate", "--data-dir", WORK / f"{release}-data", "--rig", WORK / "small.toml"]
    run(*python, "-c", MAIN, *doctor, env=environment)
    for job, ours in zip(work, expected, strict=True):
        theirs = results(python, environment, WORK / f"{release}-out", job)
        pairs = list(zip(ours, theirs, strict=False))
        matched = [(a, b) for a, b in pairs if abs(float(a["x_px"]) - float(b["x_px"])) < SAME_SEED_PX]
        agree = sum(a[job[3]] == b[job[3]] for a, b in matched)
        # Processors round differently, which can tip a seed that lies on a limit.
        tipped = sum(
            a[job[3]] != b[job[3]] and "uncertain" in a["flags"] and "uncertain" in b["flags"] for a, b in matched
        )
        most = max(abs(float(a["probability"] or 0) - float(b["probability"] or 0)) for a, b in pairs)
        lines.append(f"  {job[0]}: {agree} of {len(ours)} calls agree, and {tipped} more are uncertain on both")
        lines.append(f"    probabilities differ by up to {most:.4f}")
        same &= agree + tipped == len(ours) == len(theirs)
    print(*lines, sep="\n", flush=True)
    return same


if __name__ == "__main__":
    work = list(jobs())
    small_rig(WORK)
    expected = [results([sys.executable], None, WORK / "out", job) for job in work]
    with ThreadPoolExecutor() as pool:
        sys.exit(not all(list(pool.map(lambda release: compare(release, work, expected), STACKS))))
