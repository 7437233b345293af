"""Watching one series photo by photo: the path that a folder and the instrument share."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from seedscope.core.errors import InputError, PhotoError
from seedscope.core.flags import Flag
from seedscope.files.photos import read_photo
from seedscope.germination.following import Followed, Follower
from seedscope.germination.history import History
from seedscope.germination.results import Overlay
from seedscope.germination.sighting import Sighting, sight
from seedscope.model.finder import shipped_mapper
from seedscope.model.scorer import Scorer
from seedscope.reports.pictures import overlay
from seedscope.workflows.settings import Settings

_SIZING_PHOTOS = 3
"""The seeds' size is searched for in at most this many photos before it is taken as known."""


@dataclass(frozen=True)
class Watched:
    history: History
    flags: Flag
    number: int | None
    width_px: float | None
    """Of its rim."""
    overlay: Overlay


class Watch:
    def __init__(self, settings: Settings, scorer: Scorer) -> None:
        self._settings, self._scorer = settings, scorer
        self._follower = Follower()
        self._retired: list[Watched] = []
        self._tries = 0
        self._seed_share: float | None = None
        """A seed's diameter over the photo's long side, which holds when photos differ in size."""
        self._unmatched_frame: int | None = None
        """The latest photo, if some dish was not found in it."""

    @property
    def sized(self) -> bool:
        """From here on, a photo's sighting does not depend on the photos before it."""
        return self._tries >= _SIZING_PHOTOS

    @property
    def strays(self) -> int:
        return self._follower.strays

    def sighter(self) -> Callable[[Path], Sighting]:
        """What sights the next photo. It gives the same answer whenever it is called, or raises `PhotoError`."""
        return partial(_sight, self._settings, self._scorer, self._seed_share if self.sized else None)

    def add(self, frame: int, sighting: Sighting) -> Flag:
        """Follow the dishes into the next photo, and return its flags."""
        if not self.sized and sighting.diameter_px:
            self._seed_share = sighting.diameter_px / max(sighting.size)
            self._tries += 1 if sighting.flags & (Flag.COUNT_UNSURE | Flag.BLURRED | Flag.DARK) else _SIZING_PHOTOS
        flags = self._follower.add(frame, sighting)
        self._unmatched_frame = frame if Flag.UNMATCHED in flags else None
        self._retired += map(self._watched, self._follower.retire(frame))
        return flags

    def dishes(self) -> list[Watched]:
        """Every dish so far, in the order that they turned up."""
        dishes = [*self._retired, *map(self._watched, self._follower.dishes)]
        return sorted(dishes, key=lambda dish: dish.history.frames[0])

    def _watched(self, dish: Followed) -> Watched:
        history = dish.tracker.history()
        flags = dish.flags | history.flags
        if Flag.UNMATCHED not in flags and dish.frame < (self._unmatched_frame or 0):
            flags |= Flag.CUT_SHORT
        return Watched(history, flags, dish.number, dish.rim.width_px if dish.rim else None, overlay(dish, history))


def _sight(settings: Settings, scorer: Scorer, seed_share: float | None, path: Path) -> Sighting:
    image = read_photo(path)
    diameter = seed_share * max(image.shape) if seed_share else settings.seed_px
    try:
        return sight(image, shipped_mapper(), scorer, diameter_px=diameter, region=settings.region)
    except InputError as error:
        raise PhotoError(str(error)) from None
