"""Logging a sort on a thread of its own, so that a slow card does not hold up the frames."""

from concurrent.futures import Future, ThreadPoolExecutor
from copy import deepcopy

from seedscope.core.errors import StoreError
from seedscope.sorting.judging import Judged
from seedscope.sorting.sorter import Progress
from seedscope.sorting.tally import Tally
from seedscope.store.home import Store
from seedscope.store.records import Run
from seedscope.store.sorts import save_sorted

_EVERY_S = 1.0
_MOST_WAITING = 3000


class Recorder:
    def __init__(self, store: Store, run: Run, tally: Tally) -> None:
        self._store, self._run, self.tally = store, run, tally
        self._writer = ThreadPoolExecutor(1, "recorder")
        self._writing: Future[None] = self._writer.submit(lambda: None)
        self._waiting: list[Judged] = []
        self._written_s = self.started_s = 0.0

    def __call__(self, seeds: list[Judged], progress: Progress) -> None:
        """Raises `StoreError` once seeds cannot be logged, which ends the run."""
        self._waiting += seeds
        self.tally.add(seeds, progress)
        self.started_s = progress.started_s
        if len(self._waiting) > _MOST_WAITING:
            raise StoreError("the disk cannot keep up with the log. Use a faster card, or a lower feed")
        if self._writing.done() and progress.seconds - self._written_s >= _EVERY_S:
            self._written_s = progress.seconds
            self._writing.result()
            self._write()

    def close(self) -> None:
        """Returns once everything is on the disk."""
        earlier = self._writing
        self._write()
        self._writer.shutdown()
        earlier.result()
        self._writing.result()

    def _write(self) -> None:
        seeds, self._waiting = self._waiting, []
        self._writing = self._writer.submit(
            save_sorted, self._store, self._run, seeds, deepcopy(self.tally), started_s=self.started_s
        )
