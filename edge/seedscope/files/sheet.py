"""The sheet of dishes: what each dish holds and when it was sown."""

import unicodedata
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from seedscope.core.errors import InputError
from seedscope.core.units import duration_h, is_duration
from seedscope.files.moments import parse_moments
from seedscope.files.tables import Row, Table, key

DISH_HEADINGS = ("dish", "dish id", "dish name", "dish no", "plate", "petri dish", "petri", "tray", "id")
REPLICATE_HEADINGS = ("replicate", "rep", "replication", "repetition", "block")
NOTE_HEADINGS = ("note", "notes", "comment", "comments", "remarks", "analyst", "operator", "flags", "image")
TOTAL_HEADINGS = ("total seeds", "total", "seeds sown", "n total", "number of seeds", "no of seeds", "seeds")


@dataclass(frozen=True)
class SheetRow:
    dish: str
    treatment: str
    sown: datetime | float | None
    seeds: int | None


def dish_key(name: str) -> str:
    """A name whatever its letter case, and however a file system stores its accents."""
    return unicodedata.normalize("NFKC", name).casefold()


def parse_sowing(texts: list[str]) -> list[datetime | float | None]:
    """Each text is a moment, the time from sowing to the first photo (`2h`), or empty."""
    dated = [text for text in texts if text and not is_duration(text)]
    try:
        moments = dict(zip(dated, parse_moments(dated), strict=True))
    except ValueError as error:
        raise InputError(
            f"Sowing time {error}. Write it like 2024-03-01 09:30, or as 2h before the first photo."
        ) from None
    return [moments.get(text) or (duration_h(text) if text else None) for text in texts]


def treatment_columns(table: Table, candidates: list[int]) -> list[int]:
    """The candidates that describe a treatment: all but those that number dishes or hold notes."""
    other = {key(heading) for heading in (*DISH_HEADINGS, *REPLICATE_HEADINGS, *NOTE_HEADINGS, "")}
    named = (column for column in candidates if key(table.headings[column]) not in other)
    return [column for column in named if any(row.cells[column] for row in table.rows)]


def treatment_of(row: Row, factors: list[int]) -> str:
    """Spaces that cannot be seen make no other treatment. An empty factor keeps its place, or two could look alike."""
    parts = [" ".join(row.text(column).split()) for column in factors]
    return " / ".join(part or "-" for part in parts) if any(parts) else ""


def read_sheet(path: Path) -> dict[str, SheetRow]:
    """The rows by the `dish_key` of their names."""
    table = Table(path)
    dish, seeds = table.require(*DISH_HEADINGS), table.column(*TOTAL_HEADINGS)
    sown = table.column("sown", "sown at", "sown on", "sowing", "sowing date", "sowing time", "date sown")
    factors = treatment_columns(table, [i for i in range(len(table.headings)) if i not in (seeds, sown)])
    try:
        sowings = parse_sowing([row.text(sown) for row in table.rows])
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    sheet = {}
    for row, sowing in zip(table.rows, sowings, strict=True):
        name = row.text(dish)
        if not name or dish_key(name) in sheet:
            raise row.error(dish, "is empty or listed twice. Give each dish one row")
        sheet[dish_key(name)] = SheetRow(name, treatment_of(row, factors), sowing, row.count(seeds))
    return sheet
