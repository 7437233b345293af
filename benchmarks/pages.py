"""How fast the pages answer with over 2 million observations in the log, while a time-lapse is taken and scored.

One simulated test of 400 seeds is scored, and its photos' rows are repeated to the length of a long test.
"""

import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np

from seedscope.germination.history import OBSERVATION
from seedscope.station.runs import new_uid
from seedscope.store.extracts import extract, insert_extract, opened_extract
from seedscope.store.home import Store
from seedscope.store.records import Act, Dish, Frame, Seed
from serving import send, served, submit, wait_for

LENGTHS = {2: 673, 3: 5100}
"""Two weeks, and one test that alone has 2 million observations."""
OTHER_TESTS = 300
TRAYS = 13
ROUNDS = 30
TIMELAPSE = {"sample": "S", "dishes": 4, "seeds": 100, "light": "dark"}


def copy_of_first(store):
    with opened_extract(extract(store, 1), name="") as small:
        small.execute("UPDATE runs SET uid = ?", [uid := new_uid(Act("", time.time()))])
        (store.root / "photos" / uid).symlink_to(store.archive.folder(store.run(1)))
        return insert_extract(store, small)


def lengthen(store, run, length):
    log, frames = store.log, store.log.of(Frame, run)
    sources = np.arange(length) * len(frames) // length
    rows = log.run("SELECT dish, frame, zoom, seeds FROM observations WHERE run = ?", run).fetchall()
    log.put([replace(frames[old], number=n + 1, hours=n / 2) for n, old in enumerate(sources)])
    longer = ((run, d, int(n) + 1, z, s) for d, f, z, s in rows for n in np.flatnonzero(sources == f - 1))
    log.put_rows("observations", ["run", "dish", "frame", "zoom", "seeds"], longer)
    log.put([replace(dish, frames=list(range(1, length + 1))) for dish in log.select(Dish, "run = ?", run)])
    for seed in log.of(Seed, run):
        first = seed.first and max((seed.first - 1) * length // len(frames), 60) - seed.number % 50
        log.put([replace(seed, first=first, last_not=first - 1 if first else length)])


def main(data):
    with served(data, "--speed", 1e6) as (_, client):
        submit(client, "/new/time-lapse", interval="12h", days=5, **TIMELAPSE)
        wait_for(lambda: "pill finished" in (page := client.get("/tests/1").text) and "Scoring" not in page)
    store = Store(data)
    with store.log.writing():
        for run, length in LENGTHS.items():
            assert copy_of_first(store) == run
            lengthen(store, run, length)
        for _ in range(OTHER_TESTS):
            copy_of_first(store)
    observations = store.log.value("SELECT sum(length(seeds)) FROM observations") // OBSERVATION.itemsize
    with served(data, "--speed", 1e6) as (_, client):
        lot = submit(client, "/new/teach", sample="Good")["go"]
        submit(client, f"{lot}/trays")
        wait_for(lambda: "Scoring" not in client.get(lot).text)
        submit(client, f"{lot}/teach", name="Mine")
        lot = submit(client, "/new/lot", sample="Lot", model="Mine", least_class="good", least_pct=98)["go"]
        for _ in range(TRAYS):
            submit(client, f"{lot}/trays")
        wait_for(lambda: "Scoring" not in client.get(lot).text)
        live = submit(client, "/new/time-lapse", interval="30m", days=14, **TIMELAPSE)["go"]
        wait_for(lambda: "of 400" in client.get(live).text)
        parts = ["", "/review", "/report", "/details", "/dish?name=photos-1", "/seeds/9/500.jpg"]
        pages = ["/", "/history?q=s", "/new/time-lapse", "/device", live, lot, f"{lot}/trays/1"]
        times = {page: [] for page in pages + [f"/tests/{run}{part}" for run in LENGTHS for part in parts]}
        posts = {f"/tests/{run}/seeds/9": {"say": "call 4-5", "seen": 600} for run in LENGTHS}
        posts[f"{lot}/trays/1/0"] = {"name": "good"}
        for _ in range(ROUNDS):
            for address in [*pages, *(page for page in times if page not in pages + list(posts)), *posts]:
                response = send(client, address, **posts[address]) if address in posts else client.get(address)
                times.setdefault(address, []).append(response.raise_for_status().elapsed.total_seconds() * 1000)
    print(f"{observations:,} observations. Milliseconds at the median, at 95% and at most:")
    for address, values in times.items():
        print(f"{address:36}", *(f"{value:5.0f}" for value in np.percentile(values, [50, 95, 100])))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
