"""Scoring one series of photos."""

from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import PurePosixPath

import numpy as np

from seedscope.core.errors import InputError, PhotoError
from seedscope.core.flags import Flag
from seedscope.core.parallel import ordered_map
from seedscope.files.photos import Photo, read_photo
from seedscope.files.series import Series
from seedscope.files.sheet import SheetRow, dish_key
from seedscope.germination.calls import call_seeds
from seedscope.germination.following import Followed, Follower
from seedscope.germination.results import DishResult, PhotoResult
from seedscope.germination.sighting import Sighting, sight
from seedscope.model.finder import shipped_mapper
from seedscope.model.scorer import Scorer
from seedscope.reports.pictures import Spool, contact_sheet, overlay
from seedscope.workflows.settings import Settings

_SIZING_PHOTOS = 3
"""The seeds' size is searched for in at most this many photos before it is taken as known."""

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
        result, follower = SeriesResult(), Follower()
        hours = _hours(series, self.settings.sown)
        latest = None
        with closing(Spool()) as spool:
            for frame, (photo, look) in enumerate(zip(series.photos, self._looks(series.photos), strict=True)):
                self.progress()
                if isinstance(look, PhotoError):
                    result.photos.append(PhotoResult(photo.name, series.name, reason=str(look)))
                    continue
                sighting, sheet = look
                spool.add(frame, sheet)
                flags, found = follower.add(frame, sighting), int(sighting.seeds.sure.sum())
                result.photos.append(
                    PhotoResult(photo.name, series.name, hours[frame] if hours else None, found, flags)
                )
                result.dishes += [self._finish(series, dish, spool, frame) for dish in follower.retire(frame)]
                latest = frame if Flag.UNMATCHED in flags else None
            result.dishes += [self._finish(series, dish, spool, latest) for dish in follower.dishes]
        result.dishes.sort(key=lambda dish: dish.history.frames[0])
        if follower.strays:
            result.notes.append(f"{series.name}: left out {follower.strays} seed-like objects outside the dish.")
        return result

    def _looks(self, photos: list[Photo]) -> Iterator[_Look]:
        """Each photo sighted, in order. Once the seeds' size is known, on all cores."""
        share: float | None = None
        done = tries = 0
        while done < len(photos) and tries < _SIZING_PHOTOS:
            yield (look := self._look(photos[done], None))
            done += 1
            if not isinstance(look, PhotoError) and look[0].diameter_px:
                share = look[0].diameter_px / max(look[0].photo.size)
                tries += 1 if look[0].flags & (Flag.COUNT_UNSURE | Flag.BLURRED | Flag.DARK) else _SIZING_PHOTOS
        yield from ordered_map(lambda photo: self._look(photo, share), photos[done:])

    def _look(self, photo: Photo, seed_share: float | None) -> _Look:
        """`seed_share` is a seed's diameter over the photo's long side, which holds when photos differ in size."""
        try:
            image = read_photo(photo.path)
        except PhotoError as error:
            return error
        diameter = seed_share * max(image.shape) if seed_share else self.settings.seed_px
        try:
            sighting = sight(image, shipped_mapper(), self.scorer, diameter_px=diameter, region=self.settings.region)
        except InputError as error:
            return PhotoError(str(error))
        return sighting, contact_sheet(sighting)

    def _finish(self, series: Series, dish: Followed, spool: Spool, unmatched_frame: int | None) -> DishResult:
        """`unmatched_frame` is the series' latest photo, if some dish was not found in it."""
        settings, history = self.settings, dish.tracker.history()
        name, flags = series.name, dish.flags | history.flags
        if Flag.UNMATCHED in flags:
            name += "@" + PurePosixPath(series.photos[dish.first_frame].name).stem
        elif unmatched_frame is not None and dish.frame < unmatched_frame:
            flags |= Flag.CUT_SHORT
        if dish.number:
            name += f"-{dish.number}"
        row = None if Flag.UNMATCHED in flags else self._sheet_row(name, series, dish.number)
        hours = _hours(series, row.sown if row and row.sown is not None else settings.sown)
        mm_per_px = settings.dish_mm / dish.rim.width_px if settings.dish_mm and dish.rim else settings.mm_per_px
        if settings.radicle_mm and not mm_per_px:
            raise InputError(f"{name}: no rim was found, so --dish-mm gives no scale. Use --mm-per-px.")
        calls = call_seeds(
            history, radicle_px=settings.radicle_mm / mm_per_px if settings.radicle_mm and mm_per_px else None
        )
        return DishResult(
            name=name,
            treatment=row.treatment if row else "",
            sheet_name=row.dish if row else None,
            images=[series.photos[frame].name for frame in history.frames],
            hours=np.array(hours)[history.frames] if hours else None,
            history=history,
            calls=calls,
            mm_per_px=mm_per_px,
            expected=row.seeds if row and row.seeds is not None else settings.seeds,
            own_flags=flags,
            overlay=overlay(dish, history),
            filmstrips=spool.filmstrips(history, calls),
        )

    def _sheet_row(self, name: str, series: Series, number: int | None) -> SheetRow | None:
        names = [name, series.name, *([PurePosixPath(series.name).stem] if self.settings.stills else [])]
        if self.alone:
            names.append(str(number or 1))
        return next((self.sheet[known] for known in map(dish_key, names) if known in self.sheet), None)


def _hours(series: Series, sown: datetime | float | None) -> list[float] | None:
    """A lone photo has a time only when counted from sowing."""
    return None if series.hours == [0] and sown is None else series.hours_since(sown)
