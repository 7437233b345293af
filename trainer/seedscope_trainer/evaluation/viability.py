"""A lot's germination from its seeds' calls: counted, and corrected for the classifier's known errors."""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np

from seedscope.core.arrays import Array
from seedscope.core.errors import InputError
from seedscope.files.tables import key
from seedscope.lots.sequential import Rate, corrected
from seedscope_trainer.datasets.dataset import Dataset
from seedscope_trainer.datasets.tables import VIABILITY_HEADINGS

_VIABLE = re.compile(r"viable|germinated|germinating|alive", re.IGNORECASE)
_YES = re.compile(r"1|yes|y|true", re.IGNORECASE)


def viable_class(data: Dataset, asked: str | None) -> str | None:
    """The class whose share is a lot's germination, if the data have one."""
    names = data.class_names
    if asked is None:
        answers = key(data.label) in VIABILITY_HEADINGS
        return next((name for name in names if _VIABLE.fullmatch(name) or (answers and _YES.fullmatch(name))), None)
    if not (found := [name for name in names if name.casefold() == asked.casefold()]):
        raise InputError(f"{data.source}: no class is called {asked!r}. Choose --target from: {', '.join(names)}.")
    return found[0]


def error_rates(validation: Mapping[str, Any], viable: str) -> tuple[Rate, Rate]:
    """From a card's held-out calls: how often other seeds, and viable ones, are called viable."""
    tallies, worths = np.zeros((2, 3)), validation.get("worth", {})
    for kind, calls in validation["confusion"].items():
        tallies[int(kind == viable)] += calls.get(viable, 0), (seeds := sum(calls.values())), worths.get(kind, seeds)
    alarms, finds = (Rate(called / seeds * worth, worth) for called, seeds, worth in tallies.tolist())
    return alarms, finds


def lot_row(lot: str, called_viable: Array, known_pct: float | None, rates: tuple[Rate, Rate] | None) -> dict[str, Any]:
    estimate = corrected(int(called_viable.sum()), len(called_viable), *rates) if rates else None
    figures = [100 * share for share in estimate] if estimate else [None] * 3
    return {
        "lot": lot,
        "seeds": len(called_viable),
        "known_pct": known_pct,
        "counted_pct": 100 * float(called_viable.mean()),
        **dict(zip(("corrected_pct", "low_pct", "high_pct"), figures, strict=True)),
    }


def known_pct(lot: Dataset, viable: str) -> float | None:
    """As the table gives it or, if every seed has a class, as those make it."""
    if lot.known_pct is not None and np.isfinite(lot.known_pct).any():
        return float(np.nanmedian(lot.known_pct))
    return 100 * float((lot.classes == viable).mean()) if lot.classes.all() else None


def lot_errors(rows: list[dict[str, Any]]) -> dict[str, Any]:
    """The RMSE in percentage points. Both are over the same lots, unless none could be corrected."""
    known = [row for row in rows if row["known_pct"] is not None]
    compared = [row for row in known if row["corrected_pct"] is not None]

    def rmse(lots: list[dict[str, Any]], column: str) -> float | None:
        return float(np.sqrt(np.mean([(lot[column] - lot["known_pct"]) ** 2 for lot in lots]))) if lots else None

    return {
        "lots": rows,
        "rmse_counted": rmse(compared or known, "counted_pct"),
        "rmse_corrected": rmse(compared, "corrected_pct"),
    }
