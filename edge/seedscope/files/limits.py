"""Limits on a lot, from a TOML file or as typed from a label."""

import re
from pathlib import Path
from typing import Any

from seedscope.core.errors import InputError
from seedscope.core.toml import read_toml
from seedscope.lots.verdict import PURE, Limit

_LEAST, _MOST = r">=?|≥|at least|min(?:imum)?\.?", r"<=?|≤|at most|max(?:imum)?\.?"
_BOUND = re.compile(rf"(?<![^\W\d])(?:({_LEAST})|{_MOST})(?![^\W\d])|[<>]=?|[≤≥]", re.IGNORECASE)
_PERCENT = re.compile(r"(\d*[.,]?\d+)\s*%")
_BASIS = re.compile(r"\(?\bby (count|number|weight|mass)\b\)?", re.IGNORECASE)
_BY_WEIGHT = {"count": False, "number": False, "weight": True, "mass": True}
_EXAMPLE = "'purity 98% by weight' or 'broken at most 2% by count'"


def parse_claim(text: str) -> Limit:
    percents, basis, bound = _PERCENT.findall(text), _BASIS.search(text), _BOUND.search(text)
    if len(percents) != 1 or re.search(r"-\s*[\d.,]+\s*%", text):
        raise InputError(f"--claim {text!r} needs one percentage from 0 to 100. Write it like {_EXAMPLE}.")
    if not basis:
        raise InputError(
            f"--claim {text!r} does not say 'by count' or 'by weight'. A label's purity is by weight. Add one."
        )
    name = _BASIS.sub("", _BOUND.sub("", _PERCENT.sub("", text))).strip(" :=,")
    name = PURE if name.casefold() in ("", "pure seed", "purity", PURE) else name
    if not bound and name != PURE:
        raise InputError(f"--claim {text!r} does not say 'at least' or 'at most'. Write it like {_EXAMPLE}.")
    least = not bound or bool(re.fullmatch(_LEAST, bound[0], re.IGNORECASE))
    classes = tuple(part.strip() for part in name.split("+"))
    return _checked(
        Limit(classes, float(percents[0].replace(",", ".")), least, _BY_WEIGHT[basis[1].lower()]), f"--claim {text!r}"
    )


def read_limits(path: Path) -> list[Limit]:
    document = _known(read_toml(path, InputError), {"limit", "largest_sample"}, path)
    tables, largest = document.get("limit", []), document.get("largest_sample")
    if largest is not None and (type(largest) is not int or largest < 1):
        raise InputError(f"{path}: largest_sample is {largest!r}. Give a whole number of seeds.")
    if not tables:
        raise InputError(f"{path}: it sets no limit. Add a [[limit]] with class, min_pct or max_pct, and by.")
    limits = []
    for number, table in enumerate(tables if isinstance(tables, list) else [tables], start=1):
        where = f"{path}, limit {number}"
        fields = _known(table, {"class", "min_pct", "max_pct", "by"}, where)
        names, basis = fields.pop("class", []), str(fields.pop("by", "")).strip().lower()
        classes = tuple(str(name).strip() for name in (names if isinstance(names, list) else [names]))
        if basis not in _BY_WEIGHT:
            raise InputError(f'{where}: it does not say what the share is of. Add by = "count" or by = "weight".')
        if (
            not classes
            or not all(classes)
            or not fields
            or any(type(value) not in (int, float) for value in fields.values())
        ):
            raise InputError(f"{where}: it is incomplete. Give a class, and a number for min_pct or max_pct.")
        limits += [
            _checked(Limit(classes, value, key == "min_pct", _BY_WEIGHT[basis], largest), where)
            for key, value in fields.items()
        ]
    return limits


def _known(table: object, known: set[str], where: object) -> dict[str, Any]:
    """A misspelt key would silently drop a limit, so it is refused."""
    fields = table if isinstance(table, dict) else {str(table): None}
    if unknown := fields.keys() - known:
        raise InputError(f"{where}: {min(unknown)!r} is not understood. Use {', '.join(sorted(known))}.")
    return fields


def _checked(limit: Limit, where: str) -> Limit:
    if not 0 <= limit.allowed < 1:
        raise InputError(f"{where}: {limit} limits nothing, or cannot be met. Give a percentage between 0 and 100.")
    return limit
