"""Germination indices of a dish, and their means over a treatment."""

from typing import Literal, TypeAlias

import numpy as np

from seedscope.germination.curves import Curve, dish_band, half_interval
from seedscope.germination.hill import fit_hill

NOT_REACHED: Literal["not reached"] = "not reached"

Index: TypeAlias = float | Literal["not reached"] | None
"""None is a figure that the data cannot give."""

_PERCENTILES = (10, 50, 90)
_HILL = ("hill_y0", "hill_a", "hill_b", "hill_c", "hill_t50_sown", "hill_uniformity", "hill_tmgr", "hill_mgt")


def dish_indices(curve: Curve, *, hill: bool = True) -> dict[str, Index]:
    """Every index of one dish, in the curve's unit of time. Each seed counts at the time it was first seen."""
    new, total = np.diff(curve.germinated, prepend=0), int(curve.germinated[-1])
    mean = float(np.average(curve.times, weights=new)) if total else None
    shares = new[new > 0] / max(total, 1)
    reached = {f"t{p}": _time_to(curve, p / 100, total) for p in _PERCENTILES}
    early, late = reached["t10"], reached["t90"]
    timing: dict[str, Index] = {
        "mgt": mean,
        "mgt_sd": float(np.sqrt(new @ (curve.times - mean) ** 2 / (total - 1))) if total > 1 else None,
        **reached,
        **{f"t{p}_sown": _time_to(curve, p / 100, curve.sown) if curve.sown else None for p in _PERCENTILES},
        "uniformity": late - early if isinstance(early, float) and isinstance(late, float) else None,
        "synchrony": float(new @ (new - 1) / (total * (total - 1))) if total > 1 else None,
        "uncertainty": float(shares @ np.log2(1 / shares)) if total else None,
        **(_hill_indices(curve) if hill else {}),
    }
    return {
        "seeds": curve.sown,
        "germinated": total,
        "germination_pct": 100 * total / curve.sown if curve.sown else None,
        # One look says how many germinated, but not when.
        **(timing if len(curve.times) > 1 else dict.fromkeys(timing)),
    }


def treatment_indices(dishes: list[dict[str, Index]]) -> dict[str, Index]:
    """Means over dishes with their SD and 95% interval.

    A time that some dish did not reach is not reached: the mean of the others would flatter the treatment.
    """
    summary: dict[str, Index] = {"dishes": len(dishes)}
    for name in dishes[0]:
        values = [dish[name] for dish in dishes]
        known = np.array([value for value in values if not isinstance(value, str | None)], float)
        if name in ("seeds", "germinated"):
            summary[name] = int(known.sum()) if len(known) == len(values) else None
        elif name != "mgt_sd":
            missed = NOT_REACHED in values and (name.endswith("_sown") or not len(known))
            spread = not missed and len(known) > 1
            summary[name] = NOT_REACHED if missed else float(known.mean()) if len(known) else None
            summary[f"{name}_sd"] = float(known.std(ddof=1)) if spread else None
            summary[f"{name}_ci95"] = float(half_interval(known)) if spread else None
    return summary


def _time_to(curve: Curve, share: float, of: int) -> Index:
    """Coolbear's interpolation: the time of seed number share * (of + 1), between the counts around it."""
    counts, times = np.append(0, curve.germinated), np.append(0, curve.times)
    if not of or counts[-1] < share * of - 1e-9:
        return NOT_REACHED
    rank = min(share * (of + 1), counts[-1])
    after = int(np.searchsorted(counts, rank - 1e-9))
    return float(np.interp(rank, counts[after - 1 : after + 1], times[after - 1 : after + 1]))


def _hill_indices(curve: Curve) -> dict[str, Index]:
    if (hill := fit_hill(curve.times, dish_band(curve).value)) is None:
        return dict.fromkeys(_HILL)
    half: Index = (hill.time_to(50) or (NOT_REACHED if hill.y0 < 50 else None)) if curve.sown else None
    y0, a = (hill.y0, hill.a) if curve.sown else (None, None)
    values = (y0, a, hill.b, hill.c, half, hill.uniformity, hill.fastest_at, hill.mean_time(curve.times[-1]))
    return dict(zip(_HILL, values, strict=True))
