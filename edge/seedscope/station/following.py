"""Scoring one series of a run as its photos come in."""

import time
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from seedscope.core.errors import InputError, PhotoError
from seedscope.files.photos import Photo, read_photo
from seedscope.files.series import Series
from seedscope.germination.results import DishResult
from seedscope.model.finder import shipped_mapper
from seedscope.station.models import Shelf
from seedscope.station.plans import Plan
from seedscope.store.dishes import save_dishes
from seedscope.store.home import Store
from seedscope.store.records import Frame, Run, State
from seedscope.store.sightings import load_sighting, save_sighting
from seedscope.vision.pyramid import Pyramid
from seedscope.workflows.series import SeriesScorer
from seedscope.workflows.settings import Settings
from seedscope.workflows.watch import Watch

_RESTING = 8
"""Between two savings of the results, this many times as long as one takes is left for the photos."""


class _Seen(NamedTuple):
    number: int
    flags: int = 0
    found: int | None = None
    problem: str = ""


class Following:
    """It starts from the first photo, and takes what earlier photos showed from the log where it can.

    A `trial` of another model neither reads nor writes what the log holds of them.
    """

    def __init__(self, store: Store, run: Run, series: str, *, trial: bool = False) -> None:
        self._store, self._run, self._series, self._trial = store, run, series, trial
        self._plan = plan = Plan.of(run)
        self._scorer = Shelf(store).scorer(plan.model or "")
        self._watch = Watch(Settings(seed_px=plan.seed_px, region=plan.region), self._scorer)
        self._done: list[_Seen] = []
        self._saved, self._rest_until = 0, 0.0

    def fits(self, run: Run, numbers: list[int]) -> bool:
        """Whether it has seen the first of these frames and no others, with the run's present settings."""
        return run.scoring == self._run.scoring and [f.number for f in self._done] == numbers[: len(self._done)]

    def step(self, run: Run, numbers: list[int], *, hurry: bool) -> bool:
        """Look at one more frame, or save the results. False if there is nothing to do yet."""
        behind, rested = len(self._done) < len(numbers), time.monotonic() > self._rest_until
        # Results that cover fewer photos than the old ones never replace them.
        if behind and not (rested and len(self._done) > (self._saved or len(numbers))):
            self.look(numbers[len(self._done)])
        elif rested or hurry or run.state != State.RUNNING:
            began = time.monotonic()
            shipped_mapper().model.release_memory()
            self._save(numbers)
            self._saved, self._rest_until = len(self._done), time.monotonic() + _RESTING * (time.monotonic() - began)
        else:
            return False
        return True

    def look(self, number: int) -> None:
        store, run, sight = self._store, self._run, self._watch.sighter()

        def path() -> Path:
            # Setting the clock renames photos.
            return store.archive.paths(run, store.log.one(Frame, "run = ? AND number = ?", run.id, number))["photo"]

        again = cache(lambda: sight(path()))
        sighting = (
            None
            if self._trial
            else load_sighting(
                store.log,
                run,
                number,
                photo=cache(lambda: Pyramid(read_photo(path()))),
                outlines=lambda c: again().outlines(c),
            )
        )
        try:
            if sighting is None:
                sighting = again()
                if not self._trial:
                    save_sighting(store.log, run, number, sighting)
        except PhotoError as error:
            self._done.append(_Seen(number, problem=str(error)))
            return
        flags = self._watch.add(len(self._done), sighting)
        self._done.append(_Seen(number, int(flags), int(sighting.seeds.sure.sum())))

    def dishes(self) -> list[DishResult]:
        log, plan, run = self._store.log, self._plan, self._run
        frames = log.select(Frame, "run = ? AND series = ? AND NOT withdrawn ORDER BY number", run.id, self._series)
        scale = frames[0].mm_per_px if frames else None
        if frames and plan.radicle_mm and not (scale or plan.dish_mm):
            raise InputError("Its first photo has no scale to measure radicles by. Score it again without a length.")
        settings = Settings(radicle_mm=plan.radicle_mm if frames else None, mm_per_px=scale, dish_mm=plan.dish_mm)
        folder = self._store.archive.folder(run)
        photos = [Photo(folder / frame.files["photo"], frame.files["photo"]) for frame in frames]
        caller = SeriesScorer(settings, self._scorer, sheet={}, alone=False, progress=lambda: None)
        return [dish for dish in caller.call(Series(self._series, photos, None, None, ""), self._watch) if dish.count]

    def _save(self, numbers: list[int]) -> None:
        log, run = self._store.log, self._run
        if not self.fits(run, frame_numbers(self._store, run.id, self._series)):
            return
        dishes = self.dishes()
        with log.writing():
            now = self._store.run(run.id)
            if not self.fits(now, frame_numbers(self._store, run.id, self._series)):
                return
            save_dishes(log, run, self._series, dishes, np.array(numbers))
            log.db.executemany(
                "UPDATE frames SET pending = 0, flags = ?, found = ?, problem = ? WHERE run = ? AND number = ?",
                [(frame.flags, frame.found, frame.problem, run.id, frame.number) for frame in self._done],
            )
            log.run("UPDATE frames SET pending = 0 WHERE run = ? AND series = ? AND withdrawn", run.id, self._series)
            if now.state == State.FINISHED:
                log.run("DELETE FROM sightings WHERE run = ?", run.id)
            log.change_run(run.id)


def frame_numbers(store: Store, run: int, series: str) -> list[int]:
    sql = "SELECT group_concat(number) FROM frames WHERE run = ? AND series = ? AND NOT withdrawn"
    return sorted(map(int, filter(None, (store.log.value(sql, run, series) or "").split(","))))
