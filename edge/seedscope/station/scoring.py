"""Working off the photos that wait to be scored, a step at a time, so that a tray need not wait for a long series."""

import json
import logging
import time
from collections.abc import Iterator

from seedscope.core.errors import NotFoundError, SeedscopeError
from seedscope.station.alarms import Alarms
from seedscope.station.following import Following, frame_numbers
from seedscope.station.headlines import headline
from seedscope.station.lots import score_tray
from seedscope.station.preview import Preview
from seedscope.station.runs import provenance, score_again
from seedscope.station.timekeeper import Timekeeper
from seedscope.store.home import Store
from seedscope.store.records import DRY_KINDS, Act, Kind, Run, Scoring, State

_RETRY_S = 60

logger = logging.getLogger("seedscope")


class Worker:
    def __init__(self, store: Store, time: Timekeeper, alarms: Alarms) -> None:
        self._store, self._time, self._alarms = store, time, alarms
        self._followings: dict[tuple[int, str], Following] = {}
        self._failed: dict[int, float] = {}
        self._trial: tuple[Preview, Iterator[None]] | None = None

    @property
    def preview(self) -> Preview | None:
        return self._trial[0] if self._trial else None

    def try_out(self, preview: Preview) -> None:
        """In place of any other."""
        self._trial = preview, preview.steps()

    def step(self, *, hurry: bool = False) -> bool:
        """Do the most urgent piece of work. False if there is none."""
        log = self._store.log
        pending = "SELECT run, series FROM frames WHERE pending GROUP BY 1, 2 ORDER BY min(number)"
        waiting = json.loads(log.value(f"SELECT json_group_array(json_array(run, series)) FROM ({pending})"))
        runs = {r.id: r for r in log.select(Run, "headline IS NULL OR id IN (SELECT run FROM frames WHERE pending)")}
        self._forget({tuple(key) for key in waiting}, set(runs))
        # Someone stands waiting for a tray or a dish.
        jobs = sorted(
            ((runs[run], series) for run, series in waiting if run in runs),
            key=lambda job: (job[0].kind not in DRY_KINDS, job[0].state == State.FINISHED, job[0].kind != Kind.BENCH),
        )
        jobs += [(run, None) for run in runs.values() if run.headline is None]
        return any(self._guarded(run, series, hurry) for run, series in jobs) or self._try()

    def drain(self) -> None:
        while self.step(hurry=True):
            pass

    def _try(self) -> bool:
        if not (trial := self._trial):
            return False
        try:
            return next(trial[1], False) is None
        except SeedscopeError as error:
            trial[0].problem = str(error)
            return False

    def _guarded(self, run: Run, series: str | None, hurry: bool) -> bool:
        """One run's fault must not stop the others."""
        if time.monotonic() < self._failed.get(run.id, 0):
            return False
        try:
            return self._sum_up(run) if series is None else self._score(run, series, hurry)
        except Exception as error:
            self._followings.pop((run.id, series or ""), None)
            self._failed[run.id] = time.monotonic() + _RETRY_S
            if not isinstance(error, SeedscopeError):
                logger.exception("Scoring test %d failed", run.id)
            if not isinstance(error, NotFoundError):
                self._alarms.ring(f"scoring {run.id}", f"Test {run.id} cannot be scored; its photos are safe. {error}")
            return False

    def _score(self, run: Run, series: str, hurry: bool) -> bool:
        store, key = self._store, (run.id, series)
        if key not in self._followings and self._outdated(run):
            score_again(store, run.id, Act("", self._time.now()))
            return True
        if run.kind in DRY_KINDS:
            score_tray(store, run, series)
            return True
        numbers = frame_numbers(store, run.id, series)
        if key not in self._followings or not self._followings[key].fits(run, numbers):
            self._followings[key] = Following(store, run, series)
        return self._followings[key].step(run, numbers, hurry=hurry)

    def _outdated(self, run: Run) -> bool:
        """After an upgrade, a run that gets another photo is scored whole, so that one version stands behind it."""
        then = self._store.log.one(Scoring, "run = ? AND number = ?", run.id, run.scoring).provenance
        now = provenance(self._store, run)
        return bool((then["seedscope"], then["models"]["finder"]) != (now["seedscope"], now["models"]["finder"]))

    def _sum_up(self, run: Run) -> bool:
        text = headline(self._store, run)
        with self._store.log.writing():
            self._store.log.run(
                "UPDATE runs SET headline = ? WHERE id = ? AND revision = ?", text, run.id, run.revision
            )
        return True

    def _forget(self, waiting: set[tuple[object, ...]], busy: set[int]) -> None:
        """Each series holds a photo in memory, so only the one under the camera is kept while it has no work."""
        live = self._store.log.value(
            "SELECT id FROM runs WHERE kind = ? AND state != ?", Kind.TIMELAPSE, State.FINISHED
        )
        self._followings = {key: one for key, one in self._followings.items() if key in waiting or key[0] == live}
        for run in self._failed.keys() - busy:
            del self._failed[run]
            self._alarms.clear(f"scoring {run}")
