"""Each feature through Python, the command line and the pages, at its usual size and at ten times that.

The inputs are simulated, and nothing was tuned on them. The peer is the least that any program would have to do.
"""

import csv
import os
import tempfile
from functools import partial
from itertools import count
from pathlib import Path

import cv2
import numpy as np
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.model_selection import cross_val_score

from seedscope.reports.folder import write_csv
from seedscope.simulation.lot import Lot
from seedscope.simulation.subjects import SPECIES
from seedscope.workflows.curves import curves
from seedscope.workflows.germinate import germinate
from seedscope.workflows.inspect import Check, inspect
from seedscope.workflows.teach import teach
from seedscope_trainer.datasets.sources import Data
from seedscope_trainer.workflows.jobs import evaluate, fit
from serving import served, submit, wait_for
from speed import trial
from timing import command, row, seconds, write_jpeg


def decode(folder):
    return [cv2.imread(str(path)).size for path in folder.iterdir()]


def read(table):
    with table.open() as file:
        return list(csv.reader(file))


def scored(client, page):
    wait_for(lambda: "Scoring" not in client.get(page).text, pause_s=0.02)


def upload(client, kind, address, folder, **form):
    page = submit(client, f"/new/{kind}", sample="S", **form)["go"]
    for path in sorted(folder.iterdir()):
        submit(client, f"{page}/{address}/upload", files={"photo": (path.name, path.read_bytes())})
    scored(client, page)
    return page


def features(scratch, client, times):
    """Each feature's name, its peer, and its call through each interface that it has."""
    names = (scratch / f"out-{number}" for number in count())
    dish, rng = trial((1600, 1200), 50, 50), np.random.default_rng(3001)
    dishes, trays, model = scratch / "dishes", scratch / "trays", scratch / "good.onnx"
    for number in range(7 * times):
        write_jpeg(dishes / f"{number:03}.jpg", dish.photo(number * 14 / times))
    for number in range(times):
        lot = Lot(
            seed=3001 + number, size=(1600, 1200), objects={"good": 200}, species=SPECIES, substrate=(0.5, 0.25, 0.1)
        )
        write_jpeg(trays / f"{number}.jpg", lot.photo())
    counts = rng.multinomial(50, np.full(14, 1 / 14), 24 * times).tolist()
    days = [
        {"dish": n, "salt": n // 4, **{f"day{d + 1}": c for d, c in enumerate(one)}} for n, one in enumerate(counts)
    ]
    write_csv(counted := scratch / "counts.csv", days)
    rows, kinds = rng.normal(size=(400 * times, 20)), np.arange(400 * times) % 3
    rows[:, :3] += np.eye(3)[kinds] * 2
    measures = (
        {"class": "abc"[k], **{f"m{n}": v for n, v in enumerate(r)}} for k, r in zip(kinds, rows.tolist(), strict=True)
    )
    write_csv(table := scratch / "seeds.csv", measures)
    teach([trays / "0.jpg"], model)
    fit(Data([table]), lda := scratch / "lda.onnx", method="lda")
    bench = {"dishes": 1, "seeds": 50, "interval": "1 day", "days": 14, "light": "lit"}

    def teach_on_pages():
        submit(client, f"{upload(client, 'teach', 'trays', trays)}/teach", name="mine")

    def line(program, *arguments, out=""):
        return lambda: command(program, *arguments, "--out", next(names).with_suffix(out))

    return [
        (
            f"germinate, {7 * times} photos",
            partial(decode, dishes),
            lambda: germinate([dishes], next(names)),
            line("seedscope", "germinate", dishes),
            partial(upload, client, "bench", "dishes/1", dishes, **bench),
        ),
        (
            f"teach, {200 * times} seeds",
            partial(decode, trays),
            lambda: teach([trays], next(names)),
            line("seedscope", "teach", trays),
            teach_on_pages,
        ),
        (
            f"inspect, {times} x 200 seeds",
            partial(decode, trays),
            lambda: inspect([trays], next(names), Check(model=model)),
            line("seedscope", "inspect", trays, "--model", model),
            partial(upload, client, "lot", "trays", trays, model="mine"),
        ),
        (
            f"curves, {24 * times} dishes",
            partial(read, counted),
            lambda: curves(counted, next(names), seeds=60),
            line("seedscope", "curves", counted, "--seeds", 60),
            None,
        ),
        (
            f"fit by LDA, {400 * times} rows",
            lambda: (read(table), cross_val_score(LinearDiscriminantAnalysis(), rows, kinds, cv=10)),
            lambda: fit(Data([table]), next(names), method="lda"),
            line("seedscope-trainer", "fit", table, "--method", "lda", out=".onnx"),
            None,
        ),
        (
            f"evaluate, {400 * times} rows",
            partial(read, table),
            lambda: evaluate(lda, Data([table])),
            partial(command, "seedscope-trainer", "evaluate", lda, table),
            None,
        ),
    ]


if __name__ == "__main__":
    row("Seconds for", "Peer", "Python", "Command line", "Pages")
    for times in (1, 10):
        with tempfile.TemporaryDirectory() as folder, served(Path(folder, "data"), "--speed", 1) as (_, client):
            os.environ["XDG_CACHE_HOME"] = folder
            for name, *calls in features(Path(folder), client, times):
                row(name, *(f"{seconds(call, 3 if times == 1 else 1):.3f}" if call else "" for call in calls))
