"""The instrument's own time: the monotonic clock plus an offset that only a trusted source may change."""

from dataclasses import replace

from seedscope.core.hardware import Clock
from seedscope.store.home import Store
from seedscope.store.records import DRY_KINDS, Act, Frame, Run

GUESS = "guess"
PHONE = "phone"
SYSTEM = "system"

_WORTH_NOTING_S = 60


class Timekeeper:
    """The machine's wall clock is read once per boot, and again when it is first synchronised. It is never set."""

    def __init__(self, store: Store, clock: Clock) -> None:
        self._store, self._clock = store, clock
        self.boot = clock.boot_id()
        saved = store.log.setting("clock")
        if saved and saved["boot"] == self.boot:
            self._offset, self.source = saved["offset"], saved["source"]
        else:
            # With no battery the machine may wake at any date. All that is sure is that time has not run backwards.
            self._offset, self.source = (latest_moment(store) or clock.wall()) - clock.monotonic(), GUESS
        self._saved = bool(saved) and saved["boot"] == self.boot

    @property
    def known(self) -> bool:
        return bool(self.source != GUESS)

    def now(self) -> float:
        return float(self._offset + self._clock.monotonic())

    def hours(self, run: Run) -> float:
        return (self.now() - run.sown_at) / 3600

    def knows_age_of(self, run: Run) -> bool:
        return run.boot == self.boot or (self.known and bool(run.time_known))

    def check(self) -> None:
        """Take the machine's time once it can be trusted."""
        if not self.known and self._clock.synchronised():
            self.set(self._clock.wall(), SYSTEM, who="")
        elif not self._saved:
            self._store.log.set("clock", {"boot": self.boot, "offset": self._offset, "source": self.source})
            self._saved = True

    def set(self, true_time: float, source: str, *, who: str) -> None:
        """Times within one boot keep their distances. Only the length of the power cut before it changes."""
        log, offset = self._store.log, true_time - self._clock.monotonic()
        with log.writing():
            change_s = offset - self._offset
            touched = "state != 'finished' OR boot = ?1 OR id IN (SELECT run FROM frames WHERE boot = ?1)"
            for run in log.select(Run, touched, self.boot):
                self._correct(run, change_s, Act(who, true_time))
            log.set("clock", {"boot": self.boot, "offset": offset, "source": source})
            self._offset, self.source, self._saved = offset, source, True

    def _correct(self, run: Run, change_s: float, act: Act) -> None:
        log = self._store.log
        if run.boot == self.boot:
            log.change_run(run.id, sown_at=run.sown_at + change_s, time_known=True)
            return
        frames = [frame for frame in log.of(Frame, run.id) if frame.hours is not None]
        before = max((frame.hours or 0 for frame in frames if frame.boot != self.boot), default=0)
        since = [frame for frame in frames if frame.boot == self.boot]
        earliest = since[0].hours or 0 if since else self.hours(run)
        if frames and (not run.time_known or earliest + change_s / 3600 < before):
            # The earlier clock was wrong as well, so the power cut's length stays unknown.
            log.change_run(run.id, sown_at=run.sown_at + change_s, time_known=False)
            return
        for frame in since:
            hours = round((frame.hours or 0) + change_s / 3600, 4)
            self._store.archive.change(run, replace(frame, hours=hours, time_known=True))
        if since and abs(change_s) > _WORTH_NOTING_S:
            log.note(run.id, f"Clock set: photos since the power cut moved by {change_s / 3600:+.2f} h.", act)
        log.change_run(run.id)


def latest_moment(store: Store) -> float:
    """The latest time that an unfinished germination test has reached."""
    age = "coalesce((SELECT hours FROM frames WHERE run = id ORDER BY number DESC LIMIT 1), 0) * 3600"
    sql = f"SELECT max(sown_at + {age}) FROM runs WHERE state != 'finished' AND kind NOT IN (?, ?)"
    return float(store.log.value(sql, *DRY_KINDS) or 0)
