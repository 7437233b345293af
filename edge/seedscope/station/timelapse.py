"""The loop that keeps a time-lapse going: its photos, its grow light, and what went wrong."""

from contextlib import suppress

from seedscope.core.errors import RigError, StoreError
from seedscope.station.alarms import Alarms
from seedscope.station.photographer import Photographer
from seedscope.station.plans import Plan
from seedscope.station.runs import set_state, under_the_camera
from seedscope.station.schedule import latest_frame, timelapse_due_h
from seedscope.store.records import Act, Frame, Run, State

_RETRY_S = 60
_GAP = 1.5
"""In intervals: a photo this long after the one before it follows a gap."""
_PUNCTUAL_H = 1e-4


class Timelapse:
    def __init__(self, photographer: Photographer, alarms: Alarms) -> None:
        self._photographer, self._alarms = photographer, alarms
        self._store, self._time = photographer.store, photographer.time
        self._retry_at: float | None = None
        self._cause: str | None = None
        self.failures = 0
        """In a row, since the camera last worked. It stays 0 for one that never has."""
        self._worked = False

    def tick(self) -> float | None:
        """Do what is due, and return the seconds until something next is."""
        run = under_the_camera(self._store)
        plan, now_h = (Plan.of(run), self._time.hours(run)) if run else (Plan(), 0)
        self._photographer.imager.set_day(plan.is_day(now_h))
        if not run or run.state != State.RUNNING:
            self._alarms.clear("photo")
            self._retry_at, self.failures = None, 0
            return None
        latest = latest_frame(self._store, run)
        due_h = timelapse_due_h(plan, latest)
        if due_h > plan.duration_h or (latest and now_h > plan.duration_h + plan.interval_h):
            self._finish(run, missed=due_h <= plan.duration_h)
            return 0
        # After a power cut of unknown length, the next photo may be long overdue.
        blind = latest and latest.boot != self._time.boot and not self._time.knows_age_of(run)
        wait_s = max(0 if blind else (due_h - now_h) * 3600, (self._retry_at or 0) - self._monotonic())
        if wait_s > _PUNCTUAL_H * 3600:
            return wait_s
        self._photograph(run, self._gap(run, plan, latest, now_h))
        return 0

    def _photograph(self, run: Run, gap: str) -> None:
        try:
            self._photographer.timelapse(run, gap=gap)
        except (RigError, StoreError) as error:
            self._cause = "camera fault" if isinstance(error, RigError) else "disk full"
            self._retry_at = self._monotonic() + _RETRY_S
            self.failures += self._worked and isinstance(error, RigError)
            if self._alarms.ring("photo", f"Test {run.id} is taking no photos, and goes on once it can. {error}"):
                self._note(run, f"No photo: {error}")
            return
        self._retry_at, self._cause, self.failures, self._worked = None, None, 0, True
        if self._alarms.clear("photo") or gap:
            self._note(run, f"Photos go on{f' after a gap: {gap}' if gap else ''}.")

    def _gap(self, run: Run, plan: Plan, latest: Frame | None, now_h: float) -> str:
        if latest is None:
            return ""
        if (rebooted := latest.boot != self._time.boot) and not self._time.knows_age_of(run):
            return "power cut"
        if now_h - (latest.hours or 0) < _GAP * plan.interval_h:
            return ""
        paused = self._store.log.setting(f"paused {run.id}") == latest.number
        return "paused" if paused else self._cause or ("power cut" if rebooted else "restart")

    def _finish(self, run: Run, *, missed: bool) -> None:
        why = "Reached its end while no photos were being taken." if missed else "Reached its end."
        set_state(self._store, run.id, State.FINISHED, Act("", self._time.now()), why=why)

    def _note(self, run: Run, text: str) -> None:
        # The alarm says it too, where the log has no room.
        with suppress(StoreError):
            self._store.log.note(run.id, text, Act("", self._time.now()))

    def _monotonic(self) -> float:
        return self._photographer.imager.rig.clock.monotonic()
