"""The sequential test of a share against its limit.

The evidence is a likelihood ratio against a lot exactly at the limit. For such a lot it is a fair bet, so by Ville's
inequality it ever reaches 20 with a chance of at most 1 in 20, however often one looks and whenever one stops.
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy.special import betaincinv

from seedscope.core.arrays import Array

CONVINCING = 20.0

_BETTER = np.array([0, 0.25, 0.5, 0.75])
_WORSE = np.array([1.5, 2, 4, 8])
"""The lots that are weighed against one at the limit, by their odds relative to its."""
_FINE, _COARSE = 400, 9
_TINY = 1e-200


@dataclass(frozen=True)
class Rate:
    """How often a model flagged the seeds of a class in validation."""

    flagged: float
    seeds: float

    @property
    def share(self) -> float:
        return self.flagged / self.seeds


@lru_cache
def _plausible(rate: Rate, count: int) -> Array:
    """Equally likely values of the true rate, from Jeffreys' posterior."""
    return np.asarray(betaincinv(rate.flagged + 0.5, rate.seeds - rate.flagged + 0.5, (np.arange(count) + 0.5) / count))


def evidence(
    flagged: float,
    seeds: int,
    limit: float,
    *,
    better: bool,
    false_alarms: Rate | None = None,
    found: Rate | None = None,
) -> float:
    """How much likelier the count is from a lot better (or worse) than the limit than from one at it.

    Without the model's rates, `flagged` is taken as the true count. With them, their uncertainty is averaged over.
    """
    odds = limit / (1 - limit) * (_BETTER if better else _WORSE)
    shares = np.append(limit, odds / (1 + odds))[:, None, None]
    alarms = _plausible(false_alarms, _FINE)[:, None] if false_alarms else 0
    finds = _plausible(found, _COARSE if false_alarms else _FINE) if found else 1
    chances = shares * finds + (1 - shares) * alarms
    logs = flagged * np.log(chances + _TINY) + (seeds - flagged) * np.log1p(-chances)
    at_limit, *others = np.exp(np.maximum(logs - logs.max(), np.log(_TINY))).mean(axis=(1, 2))
    return float(np.mean(others) / at_limit)


def interval(count: float, total: float) -> tuple[float, float]:
    """The 95% Clopper-Pearson interval of a share."""
    low = betaincinv(count, total - count + 1, 0.025) if count else 0
    return float(low), float(betaincinv(count + 1, total - count, 0.975) if count < total else 1)


def corrected(flagged: int, seeds: int, false_alarms: Rate, found: Rate) -> tuple[float, float, float] | None:
    """The true share behind a model's count, with its 95% interval; None if the model cannot tell the two apart."""
    rng = np.random.default_rng(0)
    seen, alarms, finds = (
        rng.beta(r.flagged + 0.5, r.seeds - r.flagged + 0.5, 20_000)
        for r in (Rate(flagged, seeds), false_alarms, found)
    )
    if np.quantile(finds - alarms, 0.001) <= 0:
        return None
    share = (flagged / seeds - false_alarms.share) / (found.share - false_alarms.share)
    share, low, high = np.clip([share, *np.quantile((seen - alarms) / (finds - alarms), [0.025, 0.975])], 0, 1).tolist()
    return share, low, high
