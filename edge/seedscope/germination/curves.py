"""Germination curves of dishes and treatments, with their confidence bands."""

import unicodedata
from collections import Counter
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri, stdtrit

from seedscope.core.arrays import Array
from seedscope.core.flags import NO_FLAGS, Flag

_UPPER_QUANTILE = 0.975


@dataclass(frozen=True)
class Curve:
    """One dish: how many seeds had germinated by each time it was looked at."""

    dish: str
    treatment: str
    times: Array
    germinated: Array
    sown: int | None
    flags: Flag = NO_FLAGS


@dataclass(frozen=True)
class Band:
    """A curve with its 95% limits, in per cent. Limits that the data cannot give are NaN."""

    times: Array
    value: Array
    low: Array
    high: Array


def dish_band(curve: Curve) -> Band:
    """Wilson's interval at each time. Without the number sown, the curve is in seeds and has no band."""
    if not curve.sown:
        unknown = np.full(len(curve.times), np.nan)
        return Band(curve.times, curve.germinated, unknown, unknown)
    z, n = ndtri(_UPPER_QUANTILE), curve.sown
    share = curve.germinated / n
    middle = (share + z**2 / (2 * n)) / (1 + z**2 / n)
    half = z * np.sqrt(share * (1 - share) / n + z**2 / (4 * n**2)) / (1 + z**2 / n)
    return Band(curve.times, 100 * share, 100 * (middle - half), 100 * (middle + half))


def treatment_band(curves: list[Curve]) -> Band:
    """The mean of the dishes with Student's interval between them, for as long as all were watched."""
    times = np.unique(np.concatenate([curve.times for curve in curves]))
    times = times[times <= min(curve.times[-1] for curve in curves)]
    values = np.array(
        [np.append(0, dish_band(curve).value)[np.searchsorted(curve.times, times, "right")] for curve in curves]
    )
    mean, half = values.mean(axis=0), half_interval(values)
    ceiling = 100 if all(curve.sown for curve in curves) else np.inf
    return Band(times, mean, np.clip(mean - half, 0, ceiling), np.clip(mean + half, 0, ceiling))


def half_interval(values: Array) -> Array:
    """Half the 95% interval of the mean over the first axis; NaN for a single value."""
    if (n := len(values)) < 2:
        return np.full(values.shape[1:], np.nan)
    return np.asarray(stdtrit(n - 1, _UPPER_QUANTILE) * values.std(axis=0, ddof=1) / np.sqrt(n))


def spelling_notes(curves: list[Curve]) -> list[str]:
    """`Control` and `control` are one treatment, but `AA` and `aa` are two, so only the user can say."""
    spellings: dict[str, list[str]] = {}
    for name in by_treatment(curves):
        plain = "".join(unicodedata.normalize("NFKC", name).casefold().split()).rstrip(".,;")
        spellings.setdefault(plain, []).append(repr(name))
    return [
        f"The treatments {' and '.join(names)} differ only in letter case, spaces or punctuation, and are kept apart. "
        "If they are one, spell it one way."
        for names in spellings.values()
        if len(names) > 1
    ]


def counted_less_often(curves: list[Curve]) -> list[str]:
    """The dishes with no count at a time when at least half of all have one."""
    dishes_at = Counter(time for curve in curves for time in curve.times.tolist())
    usual = {time for time, dishes in dishes_at.items() if 2 * dishes >= len(curves)}
    return [curve.dish for curve in curves if not usual.issubset(curve.times.tolist())]


def by_treatment(curves: list[Curve]) -> dict[str, list[Curve]]:
    """Dishes with no treatment are never pooled: nothing says that they are replicates."""
    groups: dict[str, list[Curve]] = {}
    for curve in curves:
        if curve.treatment:
            groups.setdefault(curve.treatment, []).append(curve)
    return groups
