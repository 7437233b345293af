"""The bands of a spectrum: what a heading says of one, and whether two instruments' bands agree."""

import re

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from seedscope.core.arrays import Array
from seedscope.core.errors import InputError

FEWEST_BANDS = 4

_HEADING = re.compile(
    r"(?P<before>[^\d]*?)[ _.]?(?P<number>\d+(?:[.,]\d+)?) ?(?P<after>nm|µm|um|cm-1)?\)?", re.IGNORECASE
)
_SHORTEST_NM = 180
"""Headings with smaller numbers count bands, or are in micrometres."""
_SAME_BAND = 0.25
"""Of the distance between bands: rounding stays within this, and another instrument's bands do not."""

_SAME_SHARE = 0.002


def find_spectrum(headings: list[str]) -> tuple[list[int], Array | None]:
    """The longest run of columns like `750`, `X750.2` or `band_017`, in order, and any wavelengths they give."""
    families: dict[tuple[str, str], dict[int, float]] = {}
    for column, heading in enumerate(headings):
        if found := _HEADING.fullmatch(heading):
            family = (found["before"].casefold(), (found["after"] or "").casefold())
            families.setdefault(family, {})[column] = float(found["number"].replace(",", "."))
    (before, after), members = max(families.items(), key=lambda family: len(family[1]), default=(("", ""), {}))
    columns = sorted(members, key=members.__getitem__)
    numbers = np.array([members[column] for column in columns]) * (1000 if after in ("µm", "um") else 1)
    if len(columns) >= FEWEST_BANDS and numbers[0] >= _SHORTEST_NM:
        return columns, 1e7 / numbers if after == "cm-1" else numbers
    # ShapeFactor1 to 4 are no spectrum, and neither are pandas' or R's names for unnamed columns.
    counted = len(columns) >= 32 or (len(columns) >= FEWEST_BANDS and before.rstrip("_ ") in ("band", "b", "channel"))
    return columns if counted else [], None


def match_bands(wanted_nm: Array, offered_nm: Array) -> Array:
    """Wanted bands x width: the offered band that each is or, if they are bins of the offered ones, those in it."""
    steps = np.abs(np.gradient(offered_nm))
    width = int(np.clip(round(np.median(np.abs(np.diff(wanted_nm))) / np.median(steps)), 1, len(offered_nm)))
    windows = sliding_window_view(np.arange(len(offered_nm)), width)
    misses = np.abs(offered_nm[windows].mean(axis=1) - wanted_nm[:, None])
    nearest = misses.argmin(axis=1)
    if (missing := misses.min(axis=1) > np.minimum(_SAME_BAND * steps[nearest], _SAME_SHARE * wanted_nm)).any():
        raise InputError(
            f"the model needs {describe_bands(wanted_nm)}, and this has {describe_bands(offered_nm)}, with none at "
            f"{wanted_nm[missing][0]:g} nm. Use the instrument that the model was trained on"
        )
    return np.asarray(windows[nearest])


def describe_bands(wavelengths_nm: Array) -> str:
    return f"{len(wavelengths_nm)} bands from {wavelengths_nm.min():g} to {wavelengths_nm.max():g} nm"


def within(wavelengths_nm: Array | None, span: str) -> Array:
    """Which bands lie in spans such as `430-970` or `1000-1350,1450-1800`."""
    spans = [re.fullmatch(r"\s*(\d+\.?\d*)\s*[-:–]\s*(\d+\.?\d*)\s*(?:nm)?\s*", part) for part in span.split(",")]  # noqa: RUF001
    if wavelengths_nm is None or not all(spans):
        raise InputError(f"--bands is {span!r}. It takes data with wavelengths, and a span in nm such as 430-970.")
    kept = np.any([(wavelengths_nm >= float(s[1])) & (wavelengths_nm <= float(s[2])) for s in spans if s], axis=0)
    if kept.sum() < FEWEST_BANDS:
        raise InputError(f"--bands {span} leaves {kept.sum()} of {describe_bands(wavelengths_nm)}. Widen it.")
    return np.asarray(kept)


def bin_windows(bands: int, width: int) -> Array:
    """Bins x `width`: the bands that each bin averages. Those left over at the end are dropped."""
    if not 1 <= width <= bands // 2:
        raise InputError(f"--bin is {width}, and there are {bands} bands. Give 1 to {bands // 2}.")
    return np.arange(bands // width * width).reshape(-1, width)
