"""The figures of a sample: shares, sizes and weights."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from seedscope.core.arrays import Array
from seedscope.lots.sequential import corrected, interval
from seedscope.lots.verdict import Limit, Sample
from seedscope.model.classifier import OTHER

USUAL_CV_PCT = 4
"""Weighings of 100 seeds that vary more than this, or 6% for chaffy seed, are repeated."""


def share_rows(sample: Sample) -> list[dict[str, Any]]:
    """Each class's share by count, that corrected for the model's errors while no seed is reviewed, and by weight."""
    counts, total = Counter(name for name in sample.classes.tolist() if name), len(sample.called)
    for name in (*sample.validation, *sample.grams):
        counts[name] += 0
    rows = []
    for name, count in counts.most_common():
        shares = dict.fromkeys(
            ["pct", "low_pct", "high_pct", "corrected_pct", "corrected_low_pct", "corrected_high_pct"]
        )
        values = [count / total, *interval(count, total)] if sample.classes.all() and total else []
        if values and sample.trusted.all() and not sample.reviewed.any():
            values += _corrected(sample, name)
        shares |= {column: 100 * value for column, value in zip(shares, values, strict=False)}
        weight = 100 * sample.grams[name] / sum(sample.grams.values()) if name in sample.grams else None
        rows.append({"class": name, "count": count, **shares, "weight_pct": weight})
    return rows


def _corrected(sample: Sample, name: str) -> Sequence[float]:
    """The class against all the others. Where they are mistaken for it unequally, the interval spans them all."""
    if sample.one_class and name == OTHER:
        good = _corrected(sample, sample.one_class)
        return [1 - good[index] for index in (0, 2, 1)] if good else []
    flagged = int(sample.flagged(Limit((name,), 50, least=True, by_weight=False)).sum())
    return corrected_share(sample, (name,), flagged=flagged, seeds=len(sample.called))


def corrected_share(sample: Sample, classes: tuple[str, ...], *, flagged: int, seeds: int) -> Sequence[float]:
    """The share of these classes and its interval, if the model called `flagged` of the `seeds` something else."""
    others = Limit(classes, 50, least=True, by_weight=False)
    alarms, finds = sample.rates(others, bad=False), sample.rates(others, bad=True)
    shares = [corrected(flagged, seeds, alarm, found) for alarm in alarms for found in finds]
    if not shares or not all(shares):
        return []
    middles, lows, highs = 1 - np.array(shares).T
    return float(middles.mean()), float(highs.min()), float(lows.max())


def size_rows(sizes: dict[str, Array]) -> list[dict[str, Any]]:
    rows = []
    for name, values in sizes.items():
        spread = float(values.std(ddof=1)) if len(values) > 1 else None
        steps = dict(
            zip(("p5", "p25", "median", "p75", "p95"), np.percentile(values, [5, 25, 50, 75, 95]).tolist(), strict=True)
        )
        rows.append({"measure": name, "seeds": len(values), "mean": float(values.mean()), "sd": spread, **steps})
    return rows


def thousand_seed_weight(weighings_g: Sequence[float], *, seeds_each: int) -> dict[str, Any]:
    cv = float(100 * np.std(weighings_g, ddof=1) / np.mean(weighings_g)) if len(weighings_g) > 1 else None
    return {
        "grams": float(np.mean(weighings_g) * 1000 / seeds_each),
        "cv_pct": cv,
        "weighings": len(weighings_g),
        "seeds_each": seeds_each,
    }
