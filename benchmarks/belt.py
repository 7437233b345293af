"""The sorter in real time, through its command, on soybean crops that its model has not seen.

`python benchmarks/belt.py MINUTES` holds 150 seeds a second for that long, and then looks for the highest rate.
"""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from seedscope_trainer.datasets.sources import Data
from seedscope_trainer.workflows.jobs import fit
from timing import SHARED

DATA = SHARED / "data"
SEED_PX = 118
TRIAL_S = 30


def halves(folder):
    """The crops of each class in two runs of file numbers, since neighbours in number may share a photo."""
    for kind in (DATA / "crops" / "soybean").iterdir():
        paths = sorted(kind.iterdir(), key=lambda path: (len(path.name), path.name))
        for place, path in enumerate(paths):
            (link := folder / ("seen" if place < len(paths) / 2 else "unseen") / kind.name / path.name).parent.mkdir(
                parents=True, exist_ok=True
            )
            link.symlink_to(path)
    return folder / "seen", folder / "unseen"


def sort(*options):
    """The command's summary, and its memory in MB after each fifth of the run."""
    with tempfile.TemporaryDirectory() as home:
        command = [Path(sys.executable).with_name("seedscope"), "sort", "--simulate", "--json", "--data-dir", home]
        process = subprocess.Popen([*command, *map(str, options)], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
        memory = []
        while process.poll() is None:
            memory.append(int(Path(f"/proc/{process.pid}/statm").read_text().split()[1]) * 4096 / 1e6)
            time.sleep(1)
        summary = json.loads(process.stdout.read())
    return summary, [round(memory[int(len(memory) * share)]) for share in (0.2, 0.4, 0.6, 0.8, 0.95)]


def holds(summary):
    fed = summary["fed"]
    faults = summary["missed"] + summary["doubled"] + summary["invented"]
    return (
        max(faults, summary["late"], summary["wrong_bin"]) <= fed / 1000
        and summary["rerun"] <= fed / 20
        and summary["gate_error_p99_ms"] <= 2
    )


def show(title, summary):
    clean, fed = summary["true_bins"]["clean"], summary["fed"]
    intact = sum(held.get("intact", 0) for held in summary["true_bins"].values())
    counts = ", ".join(f"{summary[name]} {name}" for name in ("missed", "doubled", "invented", "late", "wrong_bin"))
    print(
        f"{title}: {'holds' if holds(summary) else 'FAILS'}. {fed} fed, {counts}, "
        f"{summary['rerun'] / fed:.2%} run again, "
        f"gate error {summary['gate_error_p99_ms']:.2f} ms (worst {summary['gate_error_max_ms']:.1f}). "
        f"{intact / fed:.1%} intact going in (reported {summary['purity_in_pct']:.1f}%), "
        f"{clean.get('intact', 0) / max(sum(clean.values()), 1):.2%} coming out, "
        f"{clean.get('intact', 0) / intact:.1%} kept.",
        flush=True,
    )


def main(minutes):
    with tempfile.TemporaryDirectory() as folder:
        seen, unseen = halves(Path(folder))
        fit(Data([seen], seed_px=SEED_PX), classes := Path(folder, "classes.onnx"), method="svm")
        fit(Data([seen], seed_px=SEED_PX, target="intact"), purity := Path(folder, "purity.onnx"), method="simca")
        lot = ("--crops", unseen, "--good", "intact", "--purity", 80)
        summary, memory = sort(*lot, "--model", classes, "--rate", 150, "--seconds", minutes * 60)
        show(f"SVM, 150 a second for {minutes:g} min", summary)
        print(f"Memory: {memory} MB")
        show("DD-SIMCA, 150 a second", sort(*lot, "--model", purity, "--rate", 150, "--seconds", TRIAL_S)[0])
        for speed, rates in {200: range(160, 240, 10), 300: range(200, 360, 20)}.items():
            for rate in rates:
                summary, _ = sort(*lot, "--model", classes, "--rate", rate, "--speed", speed, "--seconds", TRIAL_S)
                show(f"SVM, {rate} a second at {speed} mm/s", summary)
                if not holds(summary):
                    break
    summary, _ = sort("--strips", DATA / "belt" / "peanut-strips", "--seconds", 4)
    print(f"Peanut strips: {summary['logged']} objects, flagged {summary['flags']}, run again {summary['reruns']}")


if __name__ == "__main__":
    main(float(sys.argv[1]) if len(sys.argv) > 1 else 10)
