"""Durations and weights as people type them."""

import re

from seedscope.core.errors import InputError

_HOURS = {
    **dict.fromkeys(["s", "sec", "secs", "second", "seconds"], 1 / 3600),
    **dict.fromkeys(["m", "min", "mins", "minute", "minutes"], 1 / 60),
    **dict.fromkeys(["h", "hr", "hrs", "hour", "hours"], 1.0),
    **dict.fromkeys(["d", "day", "days"], 24.0),
    **dict.fromkeys(["w", "wk", "week", "weeks"], 168.0),
}
_PART = re.compile(r"(\d+(?:[.,]\d+)?|\.\d+)\s*([a-z]+)\s*")


def hours_in(unit: str) -> float | None:
    """The hours in a unit such as `min` or `Days`, or None if it is no unit of time."""
    return _HOURS.get(unit.lower())


def is_duration(text: str) -> bool:
    text = text.strip().lower()
    return bool(text) and not _PART.sub("", text) and all(unit in _HOURS for _, unit in _PART.findall(text))


def duration_h(text: str) -> float:
    """Read `30m`, `1.5 h` or `1d 12h` as hours."""
    if not is_duration(text):
        raise InputError(f"{text!r} is not a duration. Give a number and a unit, such as 30m, 2h or 1d.")
    return sum(float(number.replace(",", ".")) * _HOURS[unit] for number, unit in _PART.findall(text.lower()))


def weight_g(text: str) -> float:
    try:
        return float(text.strip().removesuffix("g").replace(",", "."))
    except ValueError:
        raise InputError(
            f"{text!r} is not a weight. Give grams, such as 0.2224, with spaces between several."
        ) from None


def weights_g(text: str) -> list[float]:
    return [weight_g(part.rstrip(",;")) for part in text.replace(";", " ").split() if part != "g"]
