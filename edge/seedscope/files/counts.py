"""Germination counts from a table: wide, long, or in intervals."""

import math
import re
from collections import defaultdict
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path

import numpy as np

from seedscope.core.errors import InputError
from seedscope.core.units import hours_in
from seedscope.files.sheet import DISH_HEADINGS, NOTE_HEADINGS, TOTAL_HEADINGS, treatment_columns, treatment_of
from seedscope.files.tables import Row, Table, key
from seedscope.germination.curves import Curve

MAX_DISHES = 10_000

_TIME_HEADINGS = (
    "timeAf",
    "end",
    "time_h",
    "time_d",
    "time",
    "day",
    "days",
    "hour",
    "hours",
    "time_days",
    "time_hours",
    "frame",
)
_CUMULATIVE_HEADINGS = ("nCum", "cumulative", "cumulative count", "cumulative germinated")
_COUNT_HEADINGS = ("germinated", "nSeeds", "count", "counts", "new", "n germinated", "germ", "germination", "n")
_DERIVED_HEADINGS = ("timeBef", "start", "date", "propCum", "germination_pct", "percent", *NOTE_HEADINGS)
_TIME_COLUMN = re.compile(r"([a-z]*)[\s_.]*(\d+(?:[.,]\d+)?)[\s_]*([a-z]*)", re.IGNORECASE)
_UNITS = {1 / 60: "minutes", 1.0: "hours", 24.0: "days", 168.0: "weeks"}
_UNKNOWN_UNIT = "the table's unit"


@dataclass(frozen=True)
class CountTable:
    curves: list[Curve]
    labels: list[dict[str, str]]
    """For each dish, the cells that describe it."""
    time_unit: str


@dataclass
class _Dish:
    row: Row
    counts: dict[float, int] = field(default_factory=dict)
    total: int | None = None
    never: int | None = None
    blanks: dict[float, tuple[Row, int]] = field(default_factory=dict)
    """By time, the row and column of each cell that holds no count and does not say why."""

    def read(self, time: float, row: Row, column: int) -> None:
        if (count := row.count(column)) is not None:
            self.counts[time] = count
        elif not row.says_missing(column):
            self.blanks[time] = row, column


def read_counts(path: Path, *, cumulative: bool | None = None, seeds: int | None = None) -> CountTable:
    """Read one curve per dish. With `cumulative` None, counts are new germinations unless that is in doubt."""
    table = Table(path)
    total = table.column(*TOTAL_HEADINGS, "sown")
    columns = (table.column(heading) for heading in _TIME_HEADINGS)
    time = next((c for c in columns if c is not None and any(row.cells[c] for row in table.rows)), None)
    if time is not None and (count := table.column(*_COUNT_HEADINGS, *_CUMULATIVE_HEADINGS)) is not None:
        if count == table.column(*_CUMULATIVE_HEADINGS):
            cumulative = True
        elif cumulative is None and table.column("timeBef", "start") is not None:
            cumulative = False
        measured = {key(heading) for heading in (*_TIME_HEADINGS, *_CUMULATIVE_HEADINGS, *_DERIVED_HEADINGS, "")}
        labels = [
            i for i, heading in enumerate(table.headings) if i not in (count, total) and key(heading) not in measured
        ]
        dishes = _read_long(table, labels, time=time, count=count, total=total)
        unit = _UNITS.get(hours_in(key(table.headings[time]).removeprefix("time")) or 0, _UNKNOWN_UNIT)
    else:
        times, unit = _time_columns(table)
        labels = [i for i, heading in enumerate(table.headings) if heading and i != total and i not in times]
        dishes = [_read_wide(row, times, total) for row in table.rows]
    if len(dishes) > MAX_DISHES:
        raise InputError(f"{path}: over the limit of {MAX_DISHES:,} dishes. Split the table.")
    _refuse_blanks_for_zeros(dishes, cumulative=bool(cumulative))
    if cumulative is None and _look_cumulative(dishes):
        raise InputError(
            f"{path}: no dish's count ever falls, so these may be running totals. "
            "Add --cumulative if they are, or --no-cumulative if each is the seeds newly germinated."
        )
    factors, name = treatment_columns(table, labels), table.column(*DISH_HEADINGS)
    naming = [column for column in labels if key(table.headings[column]) not in NOTE_HEADINGS]
    names = [dish.row.text(name) for dish in dishes]
    if len(set(names)) < len(names) or not all(names):
        names = [" / ".join(filter(None, map(dish.row.text, naming))) or str(n) for n, dish in enumerate(dishes, 1)]
    curves = [
        _curve(dish, title, treatment_of(dish.row, factors), cumulative=bool(cumulative), seeds=seeds)
        for dish, title in zip(dishes, names, strict=True)
    ]
    described = [{table.headings[i]: dish.row.text(i) for i in labels if i != name} for dish in dishes]
    return CountTable(curves, described, unit)


def _time_columns(table: Table) -> tuple[dict[int, float], str]:
    """The columns headed `3`, `D3`, `Day 03` or `72h`, with their times in the first one's unit."""
    found = {}
    for column, heading in enumerate(table.headings):
        if match := _TIME_COLUMN.fullmatch(heading):
            word = (match[1] + match[3]).lower()
            if word in ("", "t", "x", "time") or hours_in(word):
                found[column] = (float(match[2].replace(",", ".")), hours_in(word))
    if not found:
        raise InputError(
            f"{table.path}: found neither columns headed by times (Day1, Day2, ...) "
            "nor a 'time' and a 'germinated' column. Rename the headings."
        )
    first = next(iter(found.values()))[1]
    times = {column: time * (unit / first if unit and first else 1) for column, (time, unit) in found.items()}
    if len(set(times.values())) < len(times):
        raise InputError(f"{table.path}: two columns are headed by the same time. Remove or rename one.")
    if odd := [table.headings[i] for i in range(min(times), max(times)) if i not in times and table.headings[i]]:
        raise InputError(f"{table.path}: {odd[0]!r} stands among the time columns but is no time. Rename or move it.")
    return times, _UNITS.get(first or 0, _UNKNOWN_UNIT)


def _read_wide(row: Row, times: dict[int, float], total: int | None) -> _Dish:
    dish = _Dish(row, total=row.count(total))
    for column, time in times.items():
        dish.read(time, row, column)
    return dish


def _read_long(table: Table, labels: list[int], *, time: int, count: int, total: int | None) -> list[_Dish]:
    rows = defaultdict(list)
    for row in table.rows:
        rows[tuple(row.text(column) for column in labels)].append(row)
    if len(rows) > 1 and len(rows) > len(table.rows) / 2 and len({row.text(time) for row in table.rows}) > 2:
        raise InputError(
            f"{table.path}: most rows would be dishes of their own, as told apart by "
            f"{', '.join(table.headings[i] for i in labels)}. Remove columns that change within a dish."
        )
    dishes = []
    for members in rows.values():
        dish = _Dish(members[0])
        for row in members:
            at, sown = row.number(time), row.count(total)
            if at is None or not at >= 0 or at in dish.counts:
                raise row.error(
                    time, "is missing, negative, or given twice for this dish. Give each count its own time"
                )
            if total is not None and sown is not None and dish.total not in (None, sown):
                raise row.error(total, "differs from this dish's earlier rows. Give the number sown in all of them")
            dish.total = dish.total if sown is None else sown
            if math.isinf(at):
                dish.never = row.count(count)
            else:
                dish.read(at, row, count)
        dishes.append(dish)
    _refuse_split_dishes(dishes, labels)
    return dishes


def _refuse_split_dishes(dishes: list[_Dish], labels: list[int]) -> None:
    """A slip in one label makes two dishes of one: they differ in that label alone and share no time."""
    table = dishes[0].row.table
    for column in treatment_columns(table, labels) if table.column(*DISH_HEADINGS) is not None else []:
        alike: dict[tuple[str, ...], _Dish] = {}
        for dish in dishes:
            first = alike.setdefault(tuple(dish.row.text(other) for other in labels if other != column), dish)
            if first is not dish and not first.counts.keys() & dish.counts.keys():
                raise dish.row.error(
                    column, f"is {first.row.text(column)!r} on line {first.row.line}. Spell it one way"
                )


def _refuse_blanks_for_zeros(dishes: list[_Dish], *, cumulative: bool) -> None:
    """Whoever writes no 0 anywhere may leave blanks for it, and the times of the seeds that follow depend on which."""
    if any(0 in dish.counts.values() for dish in dishes):
        return
    counted = {time for dish in dishes for time in dish.counts}
    start = min(counted, default=0)
    for dish in dishes:
        # A running total is 0 only before its first seed.
        until = (min if cumulative else max)(dish.counts, default=0)
        for time, (row, column) in dish.blanks.items():
            day_off = len(dishes) > 1 and time > start and time not in counted
            if time < until and not day_off:
                raise row.error(
                    column, "could be no seeds or no count, as the table holds no 0. Write 0 or NA in its blank cells"
                )


def _look_cumulative(dishes: list[_Dish]) -> bool:
    series = [[dish.counts[time] for time in sorted(dish.counts)] for dish in dishes]
    return all(a <= b for counts in series for a, b in pairwise(counts)) and any(sum(c) > max(c) for c in series if c)


def _curve(dish: _Dish, name: str, treatment: str, *, cumulative: bool, seeds: int | None) -> Curve:
    where = f"{dish.row.table.path}, line {dish.row.line}"
    if not dish.counts:
        raise InputError(f"{where}: this dish has no counts. Fill them in or remove the row.")
    times = np.array(sorted(dish.counts))
    counts = np.array([dish.counts[time] for time in times])
    germinated = counts if cumulative else counts.cumsum()
    if (falls := np.diff(germinated) < 0).any():
        raise InputError(f"{where}: the running total falls at time {times[1:][falls][0]:g}. Correct the count.")
    total = next(
        (n for n in (dish.total, None if dish.never is None else germinated[-1] + dish.never) if n is not None), seeds
    )
    if total is not None and (germinated[-1] > total or total == 0):
        raise InputError(f"{where}: {germinated[-1]} germinated of {total} sown. Correct the counts or the total.")
    return Curve(name, treatment, times, germinated, None if total is None else int(total))
