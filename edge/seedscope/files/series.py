"""Sorting photos into time series and giving each photo its time."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import PurePosixPath

from seedscope.core.errors import InputError, PhotoError
from seedscope.files.names import Name, parse_name
from seedscope.files.photos import Photo, Skipped, taken_at


@dataclass(frozen=True)
class Series:
    """Photos of one scene, earliest first."""

    name: str
    photos: list[Photo]
    hours: list[float] | None
    """From the first photo, or from sowing where the names count from it. None when only the order is known."""
    start: datetime | None
    """The moment when `hours` is zero."""
    time_source: str

    def hours_since(self, sown: datetime | float | None) -> list[float] | None:
        """Hours from sowing, given as a moment or as hours before the first photo."""
        if sown is None:
            return self.hours
        if self.hours is None:
            if len(self.photos) > 1:
                raise InputError(f"{self.name}: the photos have no times to count from sowing. Add --interval.")
            return None if isinstance(sown, datetime) else [sown]
        if isinstance(sown, datetime):
            if self.start is None:
                raise InputError(
                    f"{self.name}: the photos carry no date to compare with the sowing date. "
                    "Give the time from sowing to the first photo instead, such as 2h."
                )
            start, moment = _comparable([self.start, sown])
            sown = (start - moment).total_seconds() / 3600
            if sown < 0:
                raise InputError(f"{self.name}: sown {moment}, after the first photo ({start}). Check both clocks.")
        return [hours - self.hours[0] + sown for hours in self.hours]


def group_photos(photos: list[Photo], *, root_name: str) -> dict[str, list[Photo]]:
    """One group for each subfolder and name stem, under the name that its dish will carry."""
    folders = defaultdict(list)
    for photo in photos:
        folders[PurePosixPath(photo.name).parent].append(photo)
    groups: dict[str, list[Photo]] = {}
    for folder, members in folders.items():
        names = [parse_name(PurePosixPath(photo.name).stem) for photo in members]
        shared = Counter(name.stem(numbered=False).casefold() for name in names if name.timed)
        moments = {(name.stamp, name.swapped, name.elapsed_h) for name in names if name.timed}
        # Beside a time, a number names the dish, unless it changes with every photo.
        counts_photos = len(shared) == len(moments) == shared.total() > 1
        stems = defaultdict(list)
        for photo, name in zip(members, names, strict=True):
            stem = name.stem(numbered=counts_photos or not name.timed)
            stems[stem.casefold()].append((stem, photo))
        for group in stems.values():
            parts = [*folder.parts, *([group[0][0]] if len(stems) > 1 or not folder.parts else [])]
            title = "/".join(filter(None, parts)) or root_name
            while title in groups:
                title += "+"
            groups[title] = [photo for _, photo in group]
    return groups


def time_series(name: str, photos: list[Photo], *, interval_h: float | None) -> tuple[Series, list[Skipped]]:
    """Time a group by `interval_h`, else by its names, else by EXIF, else not at all."""
    skipped, kept = [], dict[str, Photo]()
    for photo in photos:
        if (twin := kept.setdefault(PurePosixPath(photo.name).stem, photo)) is not photo:
            skipped.append(Skipped(photo.name, f"same name as {twin.name} in another format"))
    photos, names = list(kept.values()), [parse_name(stem) for stem in kept]
    hours: Sequence[float] | None = [n.elapsed_h for n in names if n.elapsed_h is not None]
    stamps, source = _distinct(_name_stamps(name, names)), "file names"
    if not stamps and not hours:
        exif, damaged = _exif_stamps(photos)
        stamps, source = _distinct(exif), "EXIF"
        if stamps and not interval_h:
            photos = [photo for photo in photos if photo not in damaged]
            skipped += damaged.values()
    start = min(stamps, default=None)
    if start:
        hours = [(stamp - start).total_seconds() / 3600 for stamp in stamps]
    if not hours or len(set(hours)) < len(photos):
        hours, source = None, "order only"
    if interval_h:
        # Where a time is the only number in the names, the photos are one interval apart.
        steps = [n.number for n in names if n.number is not None]
        if len(set(steps)) < len(photos):
            steps = [sorted(hours).index(h) for h in hours] if hours else list(range(len(photos)))
        first = min(steps, default=0)
        hours, source = [(step - first) * interval_h for step in steps], "interval"
    if hours:
        photos = [photo for _, photo in sorted(zip(hours, photos, strict=True), key=lambda pair: pair[0])]
    return Series(name, photos, sorted(hours) if hours else None, start, source), skipped


def _exif_stamps(photos: list[Photo]) -> tuple[list[datetime | None], dict[Photo, Skipped]]:
    """The stamps of the photos that open, so that one damaged file does not cost the others their times."""
    stamps, damaged = [], {}
    for photo in photos:
        try:
            stamps.append(taken_at(photo.path))
        except PhotoError as error:
            damaged[photo] = Skipped(photo.name, str(error))
    return stamps, damaged


def _name_stamps(series: str, names: list[Name]) -> list[datetime | None]:
    day_first, month_first = [name.stamp for name in names], [name.swapped for name in names]
    if not names or not all(month_first):
        return day_first
    if all(day_first) and day_first != month_first:
        # Only one reading of 01-02-2024, 02-02-2024, ... keeps a test within weeks instead of months.
        spans = [max(stamps) - min(stamps) for stamps in map(_distinct, (day_first, month_first)) if stamps]
        if len(spans) == 2 and max(spans).days >= 28 and min(spans).days < 28:
            return day_first if spans[0] < spans[1] else month_first
        if len(set(spans)) > 1:
            raise InputError(
                f"{series}: the dates in the file names could be day-month or month-day. Rename them to year-month-day."
            )
    return day_first if all(day_first) else month_first


def _distinct(stamps: list[datetime | None]) -> list[datetime]:
    """The stamps if every photo has its own, else none: a clock that stood still says nothing."""
    known = _comparable([stamp for stamp in stamps if stamp])
    return known if len(set(known)) == len(stamps) else []


def _comparable(moments: list[datetime]) -> list[datetime]:
    """Use UTC offsets only if all have one; otherwise all are read off the same wall clock."""
    return moments if all(m.tzinfo for m in moments) else [m.replace(tzinfo=None) for m in moments]
