"""The trainer on the public tables, spectra and crops; lot estimates; and the speed of its exported graphs."""

import json
import subprocess
import sys
import tempfile
import time
import timeit
import warnings
from pathlib import Path

import numpy as np
from skl2onnx import to_onnx
from sklearn.decomposition import KernelPCA
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC

from seedscope.lots.folds import confusion
from seedscope.model.runtime import open_session
from seedscope_trainer.datasets.sources import Data
from seedscope_trainer.evaluation.validation import validate
from seedscope_trainer.evaluation.viability import error_rates, lot_errors, lot_row
from seedscope_trainer.export.converters import register_converters
from seedscope_trainer.methods.discriminants import SVM
from seedscope_trainer.workflows.problems import Recipe, pose
from timing import SHARED

DATA = SHARED / "data"
SETS = [
    *("tables/Dry_Bean_Dataset.xlsx", "tables/Raisin_Dataset.xlsx", "tables/Rice_Cammeo_Osmancik.arff"),
    *("tables/seeds_dataset.txt", "spectra/Chickpea.data.csv", "spectra/nir_seed.csv", "spectra/wheat_kernels.csv"),
    "crops/wheat",
]
LOTS_PCT = (56, 66, 73, 82, 83, 86, 91, 95, 97, 97)
"""Those of the tomato study."""


def fits(folder):
    print("| Data | Accuracy | Balanced | Random folds | Seconds | Chosen |")
    for name in SETS:
        line = [Path(sys.executable).with_name("seedscope-trainer"), "fit", DATA / name, "--out", folder / "m.onnx"]
        began = time.monotonic()
        result = json.loads(subprocess.run([*line, "--json", "--overwrite"], capture_output=True, check=True).stdout)
        figures = [
            result["accuracy"],
            result["balanced_accuracy"],
            (result["random_folds"] or {}).get("accuracy", np.nan),
        ]
        chosen = " ".join(result[part] for part in ("method", "settings", "features"))
        print(
            name,
            *(f"{value:.3f}" for value in figures),
            f"{time.monotonic() - began:.0f}",
            chosen,
            sep=" | ",
            flush=True,
        )


def lots(name, viable, method, rounds=20):
    """Half the seeds train and give the error rates. Lots of 192 are drawn from the other half, with replacement."""
    problem, rng, rows, right = pose(Data([DATA / name]), Recipe()), np.random.default_rng(0), [], []
    for _ in range(rounds):
        half = rng.random(len(problem.data)) < 0.5
        known, new = problem.data[half], problem.data[~half]
        fit = validate(known, problem.candidates(method)[:1], known.folds(10, seed=0, fewest=4))
        called = np.array(known.class_names)[fit.probabilities.argmax(axis=1)]
        rates = error_rates({"confusion": confusion(known.classes, called)}, viable)
        calls = fit.pipeline.predict(fit.winner.select(new.rows)) == known.class_names.index(viable)
        right.append(np.mean(calls == (good := new.classes == viable)))
        for pct in LOTS_PCT:
            count = round(1.92 * pct)
            lot = np.append(rng.choice(calls[good], count), rng.choice(calls[~good], 192 - count))
            rows.append(lot_row("", lot, count / 1.92, rates))
    errors, covered = lot_errors(rows), np.mean([row["low_pct"] <= row["known_pct"] <= row["high_pct"] for row in rows])
    rmse = f"{errors['rmse_counted']:.1f} | {errors['rmse_corrected']:.1f}"
    print(f"| {name}, {method} | {np.mean(right):.2f} | {rmse} | {covered:.0%} |")


def graphs():
    """skl2onnx's own in single precision, which is its quickest, against ours in double, as they are shipped."""
    rng, cases = np.random.default_rng(0), []
    for seeds, features in [(4000, 21), (2000, 300)]:
        rows, kinds = rng.normal(size=(seeds, features)).astype(np.float32), rng.integers(0, 3, seeds)
        shared = {"k-NN": KNeighborsClassifier(7), "kernel PCA": KernelPCA(5, kernel="rbf")}
        for name, (theirs, ours) in {
            **{n: (m, m) for n, m in shared.items()},
            "RBF SVM": (SVC(), SVM(C=1, reach=1)),
        }.items():
            options = {} if name == "kernel PCA" else {"zipmap": False}
            cases.append(
                (name, rows, ours.fit(rows, kinds), options, milliseconds(theirs.fit(rows, kinds), rows, options))
            )
    register_converters()
    for name, rows, model, options, theirs in cases:
        ours = milliseconds(model, rows.astype(float), options)
        print(f"| {name} | {rows.shape} | {theirs:.1f} ms | {ours:.2f} ms | {theirs / ours:.0f} times |")


def milliseconds(model, rows, options):
    session = open_session(to_onnx(model, rows[:1], target_opset=17, options=options).SerializeToString())
    return min(timeit.repeat(lambda: session.run(None, {"X": rows[:100]}), number=1, repeat=9)) * 1000


if __name__ == "__main__":
    warnings.simplefilter("ignore", FutureWarning)
    graphs()
    if DATA.is_dir():
        print("| Stand-in | Accuracy | RMSE counted | RMSE corrected | Intervals that hold |")
        for case in [
            ("tables/Raisin_Dataset.xlsx", "Besni", "lda"),
            *(("spectra/nir_seed.csv", "High_quality", m) for m in ("knn", "lda")),
        ]:
            lots(*case)
        with tempfile.TemporaryDirectory() as scratch:
            fits(Path(scratch))
