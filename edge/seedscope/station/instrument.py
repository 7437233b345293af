"""The instrument as a whole: its parts, and the two loops that take and score photos."""

import logging
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from threading import Event, RLock, Thread

from seedscope.core.errors import ModelError, SeedscopeError
from seedscope.rig.imager import Imager
from seedscope.rig.parts import Rig
from seedscope.station.alarms import Alarms
from seedscope.station.belt import BeltDesk
from seedscope.station.models import Fits, Shelf
from seedscope.station.photographer import Photographer
from seedscope.station.plans import Plan
from seedscope.station.runs import abandon_sort, unfinished
from seedscope.station.schedule import bench_due_h
from seedscope.station.scoring import Worker
from seedscope.station.starting import Starter
from seedscope.station.timekeeper import Timekeeper
from seedscope.station.timelapse import Timelapse
from seedscope.station.watchdog import notify
from seedscope.store.home import CALIBRATION_FILE, Store
from seedscope.store.records import Act, Installed, Kind, Run, State

_STALLED_S = {"photos": 120, "scoring": 600}
_FAILURES_BEFORE_RESTART = 10
"""A camera that worked, and then fails this often in a row, may need a new process."""

logger = logging.getLogger("seedscope")


class Instrument:
    def __init__(self, store: Store, rig: Rig) -> None:
        self.store, self.rig = store, rig
        self.alarms, self.shelf = Alarms(), Shelf(store)
        self.imager = Imager(rig, store.root / CALIBRATION_FILE)
        self.time = Timekeeper(store, rig.clock)
        self.photographer = Photographer(store, self.imager, self.time)
        self.starter = Starter(self.photographer)
        self.belt = BeltDesk(self.photographer)
        self.timelapse = Timelapse(self.photographer, self.alarms)
        self.worker = Worker(store, self.time, self.alarms)
        self.vision = RLock()
        """Held for all work on whole photos, so that memory holds one such job at a time."""
        self._ending = False
        self._wakes = {name: Event() for name in _STALLED_S}
        self._beats = dict.fromkeys(_STALLED_S, time.monotonic())
        recent = "id IN (SELECT run FROM frames WHERE boot = (SELECT boot FROM frames ORDER BY rowid DESC LIMIT 1))"
        for run in store.log.select(Run, f"boot != '' AND (state != ? OR {recent})", State.FINISHED):
            store.archive.tidy(run)
            if run.kind == Kind.SORT and run.state != State.FINISHED:
                why = "the instrument was shut down or restarted, and the last second's seeds may be missing"
                abandon_sort(store, run.id, self.act(""), why=why)

    def act(self, who: str, token: str | None = None) -> Act:
        return Act(who, self.time.now(), token)

    def install(self, path: Path, act: Act, *, name: str | None = None) -> Installed:
        """The Models page shows why the latest was refused, since nobody watches a push."""
        fits = Fits(self.rig.description.lights, bool(self.imager.calibration.field_mm))
        try:
            model = self.shelf.install(path, act, name=name, fits=fits)
        except ModelError as error:
            why = str(error).replace(f"{path.parent}/", "")
            self.store.log.set("refused model", {"why": why, "who": act.who, "at": act.at})
            raise
        self.store.log.set("refused model", None)
        return model

    def wake(self) -> None:
        for event in self._wakes.values():
            event.set()

    def tick(self) -> float | None:
        """Do what the clock calls for, and return the seconds until the next photo or count."""
        try:
            self.time.check()
        except SeedscopeError as error:
            self.alarms.ring("clock", f"The clock's setting cannot be saved. {error}")
        else:
            self.alarms.clear("clock")
        waits = [self.timelapse.tick(), *map(self._bench_wait_s, unfinished(self.store))]
        self.imager.rest()
        return min((wait for wait in waits if wait is not None), default=None)

    def stalls(self) -> list[str]:
        """What has stopped making progress."""
        late = [name for name, beat in self._beats.items() if time.monotonic() - beat > _STALLED_S[name]]
        return [*late, *["camera"] * (self.imager.stuck or self.timelapse.failures >= _FAILURES_BEFORE_RESTART)]

    def warnings(self) -> list[str]:
        texts = self.alarms.texts
        if stalls := self.stalls():
            texts.append(f"The instrument is stuck ({', '.join(stalls)}). Restart it, unless it does so by itself.")
        if not texts and not self.store.archive.free_bytes():
            texts.append("The disk is full, so no photo can be taken. Export finished tests and delete them.")
        return texts

    @contextmanager
    def running(self) -> Iterator[None]:
        """Take and score photos during the block. Every output is off after it."""
        loops = {"photos": self._take_photos, "scoring": self._score_photos}
        threads = [Thread(target=self._loop, args=job, name=job[0], daemon=True) for job in loops.items()]
        self._beats = dict.fromkeys(_STALLED_S, time.monotonic())
        try:
            for thread in threads:
                thread.start()
            yield
        finally:
            self._ending = True
            self.belt.stop()
            self.belt.wait(5)
            self.imager.end()
            self.wake()
            for thread in threads:
                thread.join(5)
            self.rig.switch_off()

    def _loop(self, name: str, turn: Callable[[Event], None]) -> None:
        wake = self._wakes[name]
        while not self._ending:
            wake.clear()
            try:
                turn(wake)
            except Exception as error:  # The loop must outlive any fault. One that lasts starves the watchdog.
                if self.alarms.ring(name, f"The instrument cannot go on with its {name}. {error}"):
                    logger.exception("The %s loop failed", name)
                wake.wait(1)
                if not isinstance(error, SeedscopeError):
                    continue
            else:
                self.alarms.clear(name)
            self._beats[name] = time.monotonic()

    def _take_photos(self, wake: Event) -> None:
        if not self.stalls():
            notify("WATCHDOG=1")
        if (wait_s := self.tick()) == 0:
            self._wakes["scoring"].set()
        self.rig.clock.sleep(wait_s, wake)

    def _score_photos(self, wake: Event) -> None:
        with self.vision:
            worked = not self.belt.busy and self.worker.step()
        # Even with work left, whoever waits for the lock gets a turn.
        wake.wait(0.001 if worked else 1)

    def _bench_wait_s(self, run: Run) -> float | None:
        if run.kind not in (Kind.BENCH, Kind.TYPED) or run.state != State.RUNNING:
            return None
        due_h, now_h, plan = min(bench_due_h(self.store, run)), self.time.hours(run), Plan.of(run)
        return (due_h - now_h) * 3600 if now_h < due_h - 0.01 and due_h <= plan.duration_h else None
