"""Scoring one series of photos."""

from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import PurePosixPath

import numpy as np

from seedscope.core.errors import InputError, PhotoError
from seedscope.core.flags import Flag
from seedscope.core.parallel import ordered_map
from seedscope.files.photos import Photo
from seedscope.files.series import Series
from seedscope.files.sheet import SheetRow, dish_key
from seedscope.germination.calls import call_seeds
from seedscope.germination.results import DishResult, PhotoResult
from seedscope.germination.sighting import Sighting
from seedscope.model.scorer import Scorer
from seedscope.reports.pictures import Spool, contact_sheet, filmstrips
from seedscope.workflows.settings import Settings
from seedscope.workflows.watch import Watch, Watched

_Look = tuple[Sighting, bytes] | PhotoError


@dataclass
class SeriesResult:
    dishes: list[DishResult] = field(default_factory=list)
    photos: list[PhotoResult] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class SeriesScorer:
    settings: Settings
    scorer: Scorer
    sheet: dict[str, SheetRow]
    alone: bool
    """Whether the run has one series, so that the sheet may call its dishes just 1, 2, 3."""
    progress: Callable[[], object]

    def __call__(self, series: Series) -> SeriesResult:
        result, watch = SeriesResult(), Watch(self.settings, self.scorer)
        hours = _hours(series, self.settings.sown)
        with closing(Spool()) as spool:
            for frame, (photo, look) in enumerate(zip(series.photos, _looks(watch, series.photos), strict=True)):
                self.progress()
                if isinstance(look, PhotoError):
                    result.photos.append(PhotoResult(photo.name, series.name, reason=str(look)))
                    continue
                sighting, sheet = look
                spool.add(frame, sheet)
                flags, found = watch.add(frame, sighting), int(sighting.seeds.sure.sum())
                result.photos.append(
                    PhotoResult(photo.name, series.name, hours[frame] if hours else None, found, flags)
                )
            result.dishes = [
                replace(dish, filmstrips=filmstrips(dish.history, dish.calls, spool.thumbs))
                for dish in self.call(series, watch)
            ]
        if watch.strays:
            result.notes.append(f"{series.name}: left out {watch.strays} seed-like objects outside the dish.")
        return result

    def call(self, series: Series, watch: Watch) -> list[DishResult]:
        """The results of the dishes so far, without their filmstrips."""
        return [replace(self._called(series, dish), strays=watch.strays) for dish in watch.dishes()]

    def _called(self, series: Series, dish: Watched) -> DishResult:
        settings, history, name = self.settings, dish.history, series.name
        if unmatched := Flag.UNMATCHED in dish.flags:
            name += "@" + PurePosixPath(series.photos[history.frames[0]].name).stem
        if dish.number:
            name += f"-{dish.number}"
        row = None if unmatched else self._sheet_row(name, series, dish.number)
        hours = _hours(series, row.sown if row and row.sown is not None else settings.sown)
        mm_per_px = settings.dish_mm / dish.width_px if settings.dish_mm and dish.width_px else settings.mm_per_px
        if settings.radicle_mm and not mm_per_px:
            raise InputError(f"{name}: no rim was found, so --dish-mm gives no scale. Use --mm-per-px.")
        calls = call_seeds(
            history, radicle_px=settings.radicle_mm / mm_per_px if settings.radicle_mm and mm_per_px else None
        )
        return DishResult(
            name=name,
            series=series.name,
            number=dish.number,
            treatment=row.treatment if row else "",
            sheet_name=row.dish if row else None,
            images=[series.photos[frame].name for frame in history.frames],
            hours=np.array(hours)[history.frames] if hours else None,
            history=history,
            calls=calls,
            mm_per_px=mm_per_px,
            expected=row.seeds if row and row.seeds is not None else settings.seeds,
            own_flags=dish.flags,
            overlay=dish.overlay,
        )

    def _sheet_row(self, name: str, series: Series, number: int | None) -> SheetRow | None:
        names = [name, series.name, *([PurePosixPath(series.name).stem] if self.settings.stills else [])]
        if self.alone:
            names.append(str(number or 1))
        return next((self.sheet[known] for known in map(dish_key, names) if known in self.sheet), None)


def _looks(watch: Watch, photos: list[Photo]) -> Iterator[_Look]:
    """Each photo sighted, in order. Once the watch knows the seeds' size, on all cores."""

    def look(photo: Photo) -> _Look:
        try:
            sighting = watch.sighter()(photo.path)
        except PhotoError as error:
            return error
        return sighting, contact_sheet(sighting)

    waiting = iter(photos)
    while not watch.sized and (photo := next(waiting, None)):
        yield look(photo)
    yield from ordered_map(look, waiting)


def _hours(series: Series, sown: datetime | float | None) -> list[float] | None:
    """A lone photo has a time only when counted from sowing."""
    return None if series.hours == [0] and sown is None else series.hours_since(sown)
