"""An instrument on a small simulated rig, whose time the test moves on."""

import io
import zipfile
from dataclasses import replace

from starlette.testclient import TestClient

from seedscope.rig.description import Description
from seedscope.simulation.rig import DESCRIPTION, SimulatedClock, simulated_rig
from seedscope.station.instrument import Instrument
from seedscope.station.tally import tally
from seedscope.store.home import Store
from seedscope.store.records import Frame
from seedscope.web.app import make_app
from serving import send, submit

START = 1_800_000_000.0
HOUR = 3600


class PiClock(SimulatedClock):
    """One whose wall time can be wrong, and can jump."""

    def __init__(self, start=START, *, synchronised=True, speed=1e6):
        super().__init__(start=start, speed=speed)
        self.error_s, self.is_synchronised = 0, synchronised

    def wall(self):
        return super().wall() + self.error_s

    def synchronised(self):
        return self.is_synchronised


class Bench:
    def __init__(self, root, clock=None, *, size=(560, 420), access=None, **parts):
        description = Description.model_validate(
            DESCRIPTION.model_dump(exclude={"belt", "gate"}) | {"camera": {"size": size}} | parts
        )
        self.clock = clock or PiClock()
        self.rig = replace(simulated_rig(self.clock, description), simulated=False)
        self.store = Store(root)
        self.instrument = Instrument(self.store, self.rig)
        self.instrument.time.check()
        self.app = make_app(self.instrument, access=access)
        self.client = TestClient(self.app, base_url="https://localhost" if access else "http://localhost")

    def submit(self, address, **form):
        return submit(self.client, address, **form)

    def refusal(self, address, **form):
        response = send(self.client, address, **form)
        assert response.status_code >= 400, response.text
        return response.json()["error"]

    def start(self, kind="time-lapse", **form):
        usual = {"sample": "S1", "dishes": 1, "seeds": 12, "interval": "12h", "days": 4, "light": "flashes"}
        return int(self.submit(f"/new/{kind}", **usual | form)["go"].rpartition("/")[2])

    def run_for(self, hours):
        end = self.clock.monotonic() + hours * HOUR
        while (wait := self.instrument.tick()) == 0 or self.clock.monotonic() < end:
            self.clock.advance(min(HOUR if wait is None else wait, HOUR, max(end - self.clock.monotonic(), 0)))
        self.score()

    def score(self):
        self.instrument.worker.drain()
        assert not [text for text in self.instrument.alarms.texts if "cannot be scored" in text]

    def page(self, address):
        response = self.client.get(address)
        assert response.status_code == 200, response.text
        return " ".join(response.text.split())

    def tally(self, run=1):
        return tally(self.store, run)

    def frames(self, run=1):
        return self.store.log.of(Frame, run)

    def export(self, folder, run=1):
        zipfile.ZipFile(io.BytesIO(self.client.get(f"/tests/{run}/export.zip").content)).extractall(folder)
        return folder / f"test-{run}"
