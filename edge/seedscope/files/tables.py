"""Tables as people save them: any separator, a title above, empty rows, decimal commas."""

import csv
import io
import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from seedscope.core.errors import InputError

MAX_BYTES = 200_000_000
MAX_ROWS = 2_000_000

_WORKBOOKS = {".xlsx", ".xlsm", ".xls", ".ods"}
_BLANKS = {"", "na", "n/a", "#n/a", "nan", "null", "none", "-", "."}
_THOUSANDS_OR_DECIMAL = re.compile(r"[1-9]\d{0,2},\d{3}")
_SUMMARIES = {"total", "totals", "grandtotal", "sum", "mean", "average"}
"""How the rows that people add under a table begin."""
_SAMPLE_LINES = 60


def key(heading: str) -> str:
    """A heading without case, spaces or punctuation: `Total Seeds` and `total_seeds` agree."""
    return re.sub(r"[\W_]", "", heading.casefold())


@dataclass(frozen=True)
class Row:
    table: "Table"
    line: int
    cells: list[str]

    def text(self, column: int | None) -> str:
        cell = "" if column is None else self.cells[column]
        # Seedscope's own files put an apostrophe before text that a spreadsheet would run as a formula.
        return cell[1:] if re.match(r"'[-+=@]", cell) else cell

    def number(self, column: int | None) -> float | None:
        """The cell as a number, or None if it is blank."""
        if column is None or (cell := self.cells[column]).lower() in _BLANKS:
            return None
        if _THOUSANDS_OR_DECIMAL.fullmatch(cell) and not self.table.decimal_commas:
            raise self.error(column, "could be a decimal or thousands. Write it without the comma")
        try:
            return float(re.sub(r"\s", "", cell).replace(",", "."))
        except ValueError:
            raise self.error(column, "is not a number. Correct it or leave it empty") from None

    def position(self, column: int) -> float:
        if (number := self.number(column)) is None or not math.isfinite(number):
            raise self.error(column, "is no position. Give the seed's centre in pixels")
        return number

    def count(self, column: int | None) -> int | None:
        if column is None or (number := self.number(column)) is None:
            return None
        if not math.isfinite(number) or number < 0 or number % 1:
            raise self.error(column, "is not a count. Give a whole number of seeds, 0 or more")
        return int(number)

    def error(self, column: int, problem: str) -> InputError:
        cell, heading = self.cells[column][:60], self.table.headings[column]
        return InputError(f"{self.table.path}, line {self.line}: {cell!r} under {heading!r} {problem}.")


class Table:
    """A CSV, TSV or Excel table with a heading row."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.decimal_commas = False
        try:
            if path.stat().st_size > MAX_BYTES:
                raise InputError(f"{path}: over the limit of {MAX_BYTES // 10**6} MB. Split the table.")
            lines = self._read_workbook() if path.suffix.lower() in _WORKBOOKS else self._read_text()
            filled = self._filled(lines)
        except UnicodeDecodeError:
            raise InputError(f"{path}: not UTF-8 text. Save it as 'CSV UTF-8' or as an Excel workbook.") from None
        except (OSError, csv.Error) as error:
            raise InputError(f"{path}: cannot be read ({getattr(error, 'strerror', error)}). Check the file.") from None
        # A title or a note above the table fills far fewer cells than the heading row does.
        widths = [sum(map(bool, cells)) for _, cells in filled[:_SAMPLE_LINES]]
        first = next((i for i, width in enumerate(widths) if width > max(widths) * 0.6), 0)
        if len(filled) < first + 2:
            raise InputError(f"{path}: no rows under a heading row. Check that it is the right file.")
        width = max(max(i for i, cell in enumerate(cells) if cell) for _, cells in filled[first:]) + 1
        self.headings, *body = ((cells + [""] * width)[:width] for _, cells in filled[first:])
        self.rows = [
            Row(self, line, cells)
            for (line, _), cells in zip(filled[first + 1 :], body, strict=True)
            if cells != self.headings
        ]
        while len(self.rows) > 1 and key(next(filter(None, self.rows[-1].cells))) in _SUMMARIES:
            self.rows.pop()
        named = max(i for i, heading in enumerate(self.headings) if heading) + 1
        if spill := next((row for row in self.rows if any(row.cells[named:])), None):
            raise InputError(f"{path}, line {spill.line}: more cells than headings. Name the column or quote the cell.")

    def column(self, *names: str) -> int | None:
        """The column with the first of these headings that the table has, compared by `key`."""
        keys = [key(heading) for heading in self.headings]
        for name in map(key, names):
            if keys.count(name) > 1:
                raise InputError(f"{self.path}: two columns are headed {name!r}. Remove or rename one.")
            if name in keys:
                return keys.index(name)
        return None

    def require(self, *names: str) -> int:
        if (column := self.column(*names)) is None:
            raise InputError(f"{self.path}: no {names[0]!r} column among {', '.join(self.headings[:12])}. Add one.")
        return column

    def _filled(self, lines: Iterable[list[str]]) -> list[tuple[int, list[str]]]:
        filled = []
        for line, cells in enumerate(lines, start=1):
            if line > MAX_ROWS:
                raise InputError(f"{self.path}: over the limit of {MAX_ROWS:,} rows. Split the table.")
            if any(cells := [unicodedata.normalize("NFC", cell).strip() for cell in cells]):
                filled.append((line, cells))
        return filled

    def _read_text(self) -> Iterable[list[str]]:
        text = self.path.read_text(encoding="utf-8-sig")
        sample = text[:200_000].split("\n")[:_SAMPLE_LINES]

        def agreement(separator: str) -> tuple[int, bool]:
            widths = Counter(len(cells) for cells in csv.reader(sample, delimiter=separator) if len(cells) > 1)
            return max(widths.values(), default=0), separator != ","

        separator = max(",;\t|", key=agreement)
        self.decimal_commas = separator == ";"
        return csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)

    def _read_workbook(self) -> Iterable[list[str]]:
        from python_calamine import CalamineError, CalamineWorkbook

        try:
            with CalamineWorkbook.from_path(self.path) as workbook:
                cells = workbook.get_sheet_by_index(0).to_python(skip_empty_area=False)
        except CalamineError as error:
            raise InputError(f"{self.path}: not a readable workbook ({error}). Save it again.") from None
        return ([f"{cell:.15g}" if isinstance(cell, float) else str(cell) for cell in row] for row in cells)


def parse_moments(texts: list[str]) -> list[datetime]:
    """Read dates that share one spelling. Raises `ValueError` if day and month cannot be told apart."""
    from dateutil import parser

    def read(text: str, *, day_first: bool) -> datetime | None:
        year_first = bool(re.match(r"\d{4}", text))
        text = re.sub(r"^(\d{4}):(\d\d):", r"\1-\2-", text)
        try:
            one, other = (
                parser.parse(text, default=datetime(year, month, month), dayfirst=day_first and not year_first)
                for year, month in [(2000, 1), (2004, 3)]
            )
        except (ValueError, OverflowError):
            one, other = datetime.min, datetime.max
        if one != other:
            raise ValueError(f"{text!r} is not a whole date")
        leading = re.match(r"(\d\d?)[-./]\d\d?[-./]", text)
        return None if leading and int(leading[1]) != (one.day if day_first else one.month) else one

    readings = [[read(text, day_first=order) for text in texts] for order in (True, False)]
    whole = [[moment for moment in reading if moment] for reading in readings if all(reading)]
    if not whole or whole[0] != whole[-1]:
        unclear = next(text for text, one, other in zip(texts, *readings, strict=True) if one != other or not one)
        raise ValueError(f"{unclear!r} could be day-month or month-day")
    return whole[0]
