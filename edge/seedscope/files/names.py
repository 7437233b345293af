"""What a photo's file name says: which dish it shows, and when."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path

from seedscope.core.errors import InputError
from seedscope.core.units import hours_in

_CLOCK = (
    r"(?:(?:[T_\-. ]|_-_| at )?(?P<hour>\d\d|\d(?=[:.h]))[-_:.h]?(?P<minute>\d\d)"
    r"(?:[-_:.m]?(?P<second>\d\d)(?:\.\d+|\d{3})?s?)?(?:[ _]?(?P<half>[AP]M)(?![a-z]))?(?P<zone>Z|\+\d\d:?\d\d)?)"
)
_DATES = [
    rf"(?P<year>(?:19|20)\d\d)(?P<gap>[-_.]?)(?P<month>\d\d)(?P=gap)(?P<day>\d\d){_CLOCK}?",
    rf"(?P<day>\d\d?)(?P<gap>[-_.])(?P<month>\d\d?)(?P=gap)(?P<year>20\d\d)(?P<either>){_CLOCK}?",
    rf"(?P<year>\d\d)(?P<gap>[-.]?)(?P<month>\d\d)(?P=gap)(?P<day>\d\d)(?=[-_ T]){_CLOCK}",
]
_STAMPS = [re.compile(rf"(?<!\d)(?=({date})(?!\d))", re.IGNORECASE) for date in _DATES]
_EPOCH = re.compile(r"(?<!\d)(1[4-9]\d{8})(?:\d{3}|\.\d+)?(?!\d)")
_ELAPSED = [
    re.compile(r"(?<![a-z])(?P<unit>day|hour)[-_ ]?(?P<number>\d+(?:\.\d+)?)", re.IGNORECASE),
    re.compile(r"(?<![a-z\d.])t?(?P<number>\d+(?:\.\d+)?) ?(?P<unit>min|h|hrs?|hours?|d|days?)(?![a-z\d])", re.I),
]
_LAST_NUMBER = re.compile(r"(\d+)(?=\D*$)")
# Words that say nothing about the dish; rigs with a grow light tag each photo as day or night.
_FILLER = re.compile(r"(?<![a-z])(?:day|night|img|image|frame|photo)(?![a-z\d])", re.IGNORECASE)


@dataclass(frozen=True)
class Name:
    rest: str
    """The name without its time."""
    stamp: datetime | None = None
    swapped: datetime | None = None
    """The same stamp read month first, where the name puts the year last."""
    elapsed_h: float | None = None

    @property
    def timed(self) -> bool:
        return bool(self.stamp or self.swapped) or self.elapsed_h is not None

    @property
    def number(self) -> int | None:
        return int(found[1]) if (found := _LAST_NUMBER.search(self.rest)) else None

    def stem(self, *, numbered: bool) -> str:
        """What photos of one dish share. `numbered` says that the last number counts photos."""
        rest = _FILLER.sub("", _LAST_NUMBER.sub("", self.rest) if numbered else self.rest)
        return re.sub(r"[-_. ]{2,}", "_", rest.replace("()", "")).strip("-_. ")


def parse_name(stem: str) -> Name:
    """Read a file name without its suffix."""
    for pattern in _STAMPS:
        for found in pattern.finditer(stem):
            parts = found.groupdict()
            stamp = _moment(parts, parts["month"], parts["day"])
            swapped = _moment(parts, parts["day"], parts["month"]) if "either" in parts else None
            if stamp or swapped:
                return Name(f"{stem[: found.start(1)]}_{stem[found.end(1) :]}", stamp, swapped)
    if epoch := _EPOCH.search(stem):
        return Name(stem.replace(epoch[0], "_"), datetime.fromtimestamp(int(epoch[1]), UTC))
    for pattern in _ELAPSED:
        if elapsed := pattern.search(stem):
            hours = float(elapsed["number"]) * (hours_in(elapsed["unit"]) or 0)
            return Name(f"{stem[: elapsed.start()]}_{stem[elapsed.end() :]}", elapsed_h=hours)
    return Name(stem)


def _moment(parts: dict[str, str], month: str, day: str) -> datetime | None:
    year, hour = int(parts["year"]), int(parts["hour"] or 0)
    if parts["half"]:
        hour = hour % 12 + 12 * (parts["half"].upper() == "PM")
    try:
        moment = datetime(year if year > 99 else 2000 + year, int(month), int(day), hour, int(parts["minute"] or 0))
        moment += timedelta(seconds=int(parts["second"] or 0))
        return datetime.fromisoformat(moment.isoformat() + (parts["zone"] or "").upper())
    except ValueError:
        return None


def groups_by_pattern(photos: list[Path], pattern: str) -> list[str]:
    """The text that `pattern`, or its first group, matches in each file name."""
    try:
        matches = [re.search(pattern, photo.name) for photo in photos]
    except re.error as error:
        raise InputError(f"--group-pattern is no regular expression ({error}). Correct it.") from None
    if not all(matches):
        raise InputError(f"{photos[matches.index(None)]}: --group-pattern does not match this name. Correct it.")
    return [match[min(1, match.re.groups)] for match in matches if match]
