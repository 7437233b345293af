"""Kill the instrument at random moments while it takes photos and corrections, and check what it said was saved."""

import hashlib
import random
import re
import secrets
import sys
import tempfile
import threading
from contextlib import suppress
from pathlib import Path

import httpx2

from fortnight import differences
from seedscope.station.exports import write_results
from seedscope.store.home import Store
from seedscope.store.records import Correction, Frame
from seedscope.workflows.germinate import germinate
from seedscope.workflows.settings import Settings
from serving import send, served, small_rig, submit, wait_for


def run(folder, kills, speed=1e6):
    rng, data = random.Random(1), folder / "data"
    options = ["--rig", small_rig(folder), "--speed", speed]
    with served(data, *options) as (_, client):
        submit(client, "/new/time-lapse", sample="S", dishes=1, seeds=12, interval="20m", days=200, light="flashes")
        wait_for(lambda: "of 12" in client.get("/tests/1").text)
    saved, shown, token, resent = [], {}, secrets.token_hex(8), 0

    def correct(client):
        """Like the pages, it sends the same token again until there is an answer. The name tells the entries apart."""
        nonlocal token, resent
        response = send(client, "/tests/1/seeds/1", say="clear", seen=1, token=token, headers={"x-who": token})
        assert response.status_code == 200, response.text
        resent += "already" in response.text
        saved.append(token)
        token = secrets.token_hex(8)

    def look(client):
        number = int(re.search(r"Photo (\d+)</a>", client.get("/tests/1/details").text)[1])
        shown[number] = hashlib.sha256(client.get(f"/tests/1/photos/{number}").content).hexdigest()
        return len(shown)

    def get_under_way(client):
        """However slow the computer, there are then photos and corrections to lose."""
        enough = len(shown) + 3
        wait_for(lambda: look(client) >= enough)
        correct(client)
        correct(client)

    for life in range(kills):
        with served(data, *options) as (process, client):
            # The other lives may be cut short while they recover from the last kill.
            if life % 10 == 0:
                get_under_way(client)
            threading.Timer(rng.uniform(0, 1.5), process.kill).start()
            with suppress(httpx2.TransportError):
                while True:
                    correct(client)
                    if rng.random() < 0.2:
                        look(client)
    with served(data, *options) as (_, client):
        correct(client)
        submit(client, "/tests/1/state", state="finished")
    # A photo that was being taken at the stop has landed or is gone by now.
    with served(data, *options) as (_, client):
        wait_for(lambda: "Scoring" not in client.get("/tests/1").text, pause_s=0.5, limit_s=1800)
    store = Store(data)
    frames, photos = store.log.of(Frame, 1), store.archive.folder(store.run(1))
    on_disk = {path.name: hashlib.sha256(path.read_bytes()).hexdigest() for path in photos.glob("[!.]*")}
    assert store.log.value("PRAGMA integrity_check") == "ok"
    assert [correction.who for correction in store.log.of(Correction, 1)] == saved
    assert on_disk == {frame.files["photo"]: frame.sha256 for frame in frames}
    assert shown.items() <= {frame.number: frame.sha256 for frame in frames}.items()
    assert [frame.hours for frame in frames] == sorted({frame.hours for frame in frames})
    (results := folder / "results").mkdir()
    write_results(store, 1, results)
    germinate([photos], folder / "folder", Settings(seeds=12))
    assert not any(cells for cells, _ in differences(results, folder / "folder").values())
    return {"frames": len(frames), "corrections": len(saved), "saved but unanswered": resent}


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        print("Nothing lost or doubled:", run(Path(scratch), int(sys.argv[1]) if sys.argv[1:] else 200))
