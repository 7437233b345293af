"""The belt's jobs, one at a time on a thread: sorting a lot, learning good seed, and the rounds that aim a gate."""

import logging
import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Lock, Thread

import numpy as np

from seedscope.core.errors import InputError, SeedscopeError
from seedscope.core.hardware import Subject
from seedscope.rig.calibration import Aimed
from seedscope.rig.description import WHITE
from seedscope.sorting.aiming import Aiming
from seedscope.sorting.dispatch import Aim
from seedscope.sorting.judging import Judge, Judged, Sight
from seedscope.sorting.lesson import SEEDS, Lesson
from seedscope.sorting.schedule import Ending
from seedscope.sorting.sorter import Conveyor, Progress, Sorter
from seedscope.sorting.tally import Tally
from seedscope.station.models import Shelf
from seedscope.station.photographer import Photographer
from seedscope.station.plans import Plan
from seedscope.station.recorder import Recorder
from seedscope.station.runs import end_sort, open_run, under_the_camera
from seedscope.store.records import Act, Installed, Kind, Run, Sample
from seedscope.store.sorts import save_tally

_ROOM_BYTES = 50_000_000
_SWITCH_S = 0.0002
"""A frame gives up the interpreter hundreds of times, and would wait 5 ms for a page at each."""

logger = logging.getLogger("seedscope")


@dataclass
class Job:
    name: str
    run: int | None = None
    seeds: int = 0
    outcome: str = ""
    """In words, once it is over."""
    failed: bool = False
    model: Installed | None = None
    sorter: Sorter | None = None
    stopping: bool = False
    thread: Thread = field(init=False)

    @property
    def running(self) -> bool:
        return self.thread.is_alive()


class BeltDesk:
    def __init__(self, photographer: Photographer) -> None:
        self._store, self._imager, self._time = photographer.store, photographer.imager, photographer.time
        self._lock = Lock()
        self.job: Job | None = None
        """The running one, or the latest."""
        self.aiming: Aiming | None = None

    @property
    def busy(self) -> bool:
        return bool(self.job and self.job.running)

    def sort(self, sample: Sample, model: Installed, act: Act, *, note: str = "", seconds: float | None = None) -> Job:
        store, layout = self._store, self._imager.belt_layout()
        classifier = Shelf(store).classifier(model.sha256)
        assert classifier
        judge, tally = Judge(layout, classifier), Tally.start(layout, classifier)
        belt = {**layout.belt.model_dump(), "gates": [gate.model_dump() for gate in layout.gates]}
        plan = Plan(model=model.sha256, lights=[WHITE], note=note, belt=belt)
        with self._lock:
            self._check_free()
            store.archive.check_room(_ROOM_BYTES)
            with store.log.writing(act):
                facts = {"simulated": self._imager.rig.simulated, "boot": self._time.boot}
                run = open_run(store, Kind.SORT, sample, plan, act, time_known=self._time.known, **facts)
                save_tally(store, run.id, tally)
            return self._launch(Job("sort", run.id), lambda job: self._sort(job, run, judge, tally, seconds))

    def teach(self, name: str, act: Act, *, offer: bool = True) -> Job:
        """Learn from the good seed that the feeder holds. All of it falls through."""

        def work(job: Job) -> str:
            def count(seeds: list[Judged], progress: Progress) -> None:
                job.seeds = lesson.seeds
                if job.sorter and lesson.seeds >= SEEDS:
                    job.sorter.stop()

            lesson = Lesson()
            with self._imager.conveyor(Subject(kind="good seed")) as conveyor:
                _check_ending(self._run(job, conveyor, lesson, count), cancelled=job.stopping)
            with TemporaryDirectory() as folder:
                summary = lesson.teach(path := Path(folder, "model.onnx"))
                job.model = (shelf.install if offer else shelf.keep)(path, act, name=name)
            accepted = f" It accepts {summary['sensitivity']:.0%} of held-out good seed." * bool(summary["sensitivity"])
            return f"Learned {name} from {lesson.seeds} seeds.{accepted}"

        name = (shelf := Shelf(self._store)).free_name(name)
        with self._lock:
            self._check_free()
            return self._launch(Job("teach"), work)

    def aim(self, gate: str | None = None) -> Job:
        """Run the next round for the gate in hand, or the first for this `gate`."""

        def work(job: Job) -> str:
            def count(seeds: list[Judged], progress: Progress) -> None:
                aiming.note(seeds, progress.speed_mm_s)
                job.seeds = len(aiming.speeds)
                if job.sorter and aiming.complete:
                    job.sorter.finish()

            subject = Subject(kind="single seeds, faster" if aiming.round == "other speed" else "single seeds")
            with self._imager.conveyor(subject) as conveyor:
                _check_ending(self._run(job, conveyor, aiming.judge, count, aim=aiming.begin()), cancelled=job.stopping)
                if not aiming.complete:
                    raise InputError(f"Only {job.seeds} seeds came singly. Run the round again, with wider gaps.")
                held = conveyor.truth and conveyor.truth.holds(aiming.gate.name)
            return "The round is over." + f" The simulated bin holds {held} seeds." * (held is not None)

        with self._lock:
            self._check_free()
            layout = self._imager.belt_layout()
            if gate is not None:
                chosen = next((one for one in layout.gates if one.name == gate), None)
                self.aiming = Aiming(chosen, layout.belt.reach_mm) if chosen else None
            if not self.aiming or not self.aiming.round:
                raise InputError("No gate is being calibrated. Choose one.")
            aiming = self.aiming
            return self._launch(Job("aim"), work)

    def count(self, caught: int | None) -> Aimed | None:
        """Take a round's count, or None to do without the last round. Returns the result once it is saved."""
        with self._lock:
            self._check_free()
            if not (aiming := self.aiming) or (caught is None and aiming.round != "other speed"):
                raise InputError("No round waits for its count. Reload the page.")
            self.job = None
            if caught is not None:
                aiming.count(caught)
                if aiming.round:
                    return None
            (filed,) = (gate for gate in self._imager.rig.description.gate if gate.name == aiming.gate.name)
            distance_mm, delay_ms = aiming.result()
            aimed = Aimed(distance_mm=distance_mm, delay_ms=delay_ms, instead_of=(filed.distance_mm, filed.delay_ms))
            self._imager.recalibrate(gates={**self._imager.calibration.gates, filed.name: aimed})
            self.aiming = None
            return aimed

    def finish(self) -> None:
        if self.job and self.job.sorter:
            self.job.sorter.finish()
        else:
            self.stop()

    def stop(self) -> None:
        if job := self.job:
            job.stopping = True
            if job.sorter:
                job.sorter.stop()

    def wait(self, seconds: float | None = None) -> None:
        if self.job:
            self.job.thread.join(seconds)

    def _check_free(self) -> None:
        self._imager.belt_layout()
        if self.busy:
            raise InputError("The belt is in use. Stop it first.")
        if run := under_the_camera(self._store):
            raise InputError(f"Test {run.id} is a time-lapse under the camera. Stop it first.")

    def _launch(self, job: Job, work: Callable[[Job], str]) -> Job:
        def guarded() -> None:
            usual_s = sys.getswitchinterval()
            sys.setswitchinterval(_SWITCH_S)
            try:
                job.outcome = work(job)
            except Exception as error:  # Nobody but the job can be told.
                job.outcome, job.failed = str(error), True
                if not isinstance(error, SeedscopeError):
                    logger.exception("The belt's job failed")
            finally:
                sys.setswitchinterval(usual_s)
                job.sorter = None

        job.thread = Thread(target=guarded, name="belt", daemon=True)
        job.thread.start()
        self.job = job
        return job

    def _run(
        self,
        job: Job,
        conveyor: Conveyor,
        judge: Callable[[Sight], list[Judged]],
        hand_on: Callable[[list[Judged], Progress], None],
        *,
        aim: Aim | None = None,
        seconds: float | None = None,
    ) -> str:
        job.sorter = sorter = Sorter(conveyor, judge, hand_on, aim=aim)
        if job.stopping:
            sorter.stop()
        return sorter.run(seconds)

    def _sort(self, job: Job, run: Run, judge: Judge, tally: Tally, seconds: float | None) -> str:
        recorder = Recorder(self._store, run, tally)
        try:
            with self._imager.conveyor(Subject(kind="lot")) as conveyor:
                try:
                    tally.ending = self._run(job, conveyor, judge, recorder, seconds=seconds)
                finally:
                    recorder.close()
                if conveyor.truth:
                    sql = "SELECT lane - 1, seen_s + ?, bin FROM sorted WHERE run = ?"
                    rows = np.fromiter(self._store.log.run(sql, recorder.started_s, run.id), "i1,f8,O")
                    tally.truth = conveyor.truth.audit(rows["f0"], rows["f1"], rows["f2"])
        except Exception as error:
            tally.ending = str(error)
            raise
        finally:
            end_sort(self._store, run.id, tally, Act("", self._time.now()))
        job.failed = tally.faulty
        return tally.ending


def _check_ending(ending: str, *, cancelled: bool) -> None:
    if cancelled or ending not in (Ending.DONE, Ending.ASKED, Ending.IDLE):
        raise InputError(f"It was cut short: {ending.rstrip('.')}.")
