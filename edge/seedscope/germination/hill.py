"""The four-parameter Hill curve, y = y0 + a * t^b / (c^b + t^b)."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy.special import expit

from seedscope.core.arrays import Array

_STEEPNESS = (0.1, 500.0)
_MEAN_STEPS = 2000


@dataclass(frozen=True)
class Hill:
    y0: float
    a: float
    b: float
    c: float

    def __call__(self, times: Array) -> Array:
        return np.asarray(self.y0 + self.a * expit(self.b * np.log(np.maximum(times, 1e-12) / self.c)))

    def time_to(self, level: float) -> float | None:
        """When the curve reaches `level`, or None if it never crosses it."""
        share = (level - self.y0) / self.a
        return float(self.c * (share / (1 - share)) ** (1 / self.b)) if 0 < share < 1 else None

    @property
    def uniformity(self) -> float:
        """The time from 10% to 90% of the rise."""
        return float(self.c * (9 ** (1 / self.b) - 9 ** (-1 / self.b)))

    @property
    def fastest_at(self) -> float:
        return float(self.c * (max(self.b - 1, 0) / (self.b + 1)) ** (1 / self.b))

    def mean_time(self, end: float) -> float:
        """The mean germination time of the part of the curve before `end`."""
        edges = np.linspace(0, end, _MEAN_STEPS)
        return float(np.average((edges[1:] + edges[:-1]) / 2, weights=np.diff(self(edges))))


def fit_hill(times: Array, values: Array) -> Hill | None:
    """Fit b and c by least squares, with y0 and a held to the values at time zero and at the end.

    None unless two counts fall on the rise: with fewer, any steepness fits.
    """
    return _fitted(tuple(times.tolist()), tuple(values.tolist()))


@lru_cache(1024)
def _fitted(*curve: tuple[float, ...]) -> Hill | None:
    from scipy.optimize import leastsq

    times, values = np.array(curve, float)
    y0 = float(values[0]) if times[0] == 0 else 0.0
    a = float(values[-1]) - y0
    if ((values > y0) & (values < values[-1])).sum() < 2 or len(np.unique(np.append(values, y0))) < 3:
        return None
    halfway = times[np.argmax(values >= y0 + a / 2)]
    low, high = np.log([[_STEEPNESS[0], halfway / 100], [_STEEPNESS[1], halfway * 100]])

    def misses(logs: Array) -> Array:
        return np.asarray(Hill(y0, a, *np.exp(logs.clip(low, high)))(times) - values)

    # Its first step may be as long as `factor` times the start, which would leave the bounds.
    logs, *_, state = leastsq(misses, np.log([4, halfway]), ftol=1e-12, factor=0.3, full_output=True)
    return Hill(y0, a, *np.exp(logs).tolist()) if state <= 4 and ((low < logs) & (logs < high)).all() else None
