"""Tables as people save them: any separator, a title above, empty rows, decimal commas."""

import csv
import io
import math
import re
import unicodedata
import zipfile
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from seedscope.core.arrays import Array
from seedscope.core.errors import InputError
from seedscope.files.workbooks import WORKBOOKS, read_workbook, unpacked_bytes

MAX_BYTES = 200_000_000
MAX_ROWS = 2_000_000
MAX_CELLS = 50_000_000

SUFFIXES = {".csv", ".tsv", ".tab", ".txt", ".dat", ".data", ".arff", *WORKBOOKS}
_BLANKS = {"", "na", "n/a", "#n/a", "nan", "null", "none", "-", ".", "?"}
_MISSING = {"na", "n/a", "#n/a", "nan", "null", "?"}
_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?")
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

    def says_missing(self, column: int) -> bool:
        """Whether the cell says so in a word such as NA. An empty cell or a dash may mean "none" instead."""
        return self.cells[column].lower() in _MISSING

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
    """A CSV, TSV, ARFF or Excel table with a heading row.

    A table `of_measures` may also have columns, or all of them, with no heading, and be set out with spaces.
    """

    def __init__(self, path: Path, *, of_measures: bool = False) -> None:
        self.path, self._of_measures = path, of_measures
        self.decimal_commas = False
        try:
            if unpacked_bytes(path) > MAX_BYTES:
                raise InputError(f"{path}: over the limit of {MAX_BYTES // 10**6} MB. Split the table.")
            lines = read_workbook(path) if path.suffix.lower() in WORKBOOKS else self._read_text()
            tidied = ([unicodedata.normalize("NFC", cell).strip() for cell in cells] for cells in lines)
            filled = [(line, cells) for line, cells in enumerate(tidied, start=1) if any(cells)]
        except UnicodeDecodeError:
            raise InputError(f"{path}: not UTF-8 text. Save it as 'CSV UTF-8' or as an Excel workbook.") from None
        except (OSError, csv.Error, zipfile.BadZipFile) as error:
            raise InputError(f"{path}: cannot be read ({getattr(error, 'strerror', error)}). Check the file.") from None
        # A title or a note above the table fills far fewer cells than the heading row does.
        widths = [sum(map(bool, cells)) for _, cells in filled[:_SAMPLE_LINES]]
        first = next((i for i, width in enumerate(widths) if width > max(widths) * 0.6), 0)
        if len(filled) < first + 2:
            raise InputError(f"{path}: no rows under a heading row. Check that it is the right file.")
        width = max(max(i for i, cell in enumerate(cells) if cell) for _, cells in filled[first:]) + 1
        self._check_size(len(filled), len(filled) * width)
        if of_measures and not _is_heading(filled[first][1], filled[first + 1][1]):
            filled.insert(first, (0, []))
        self.headings, *body = ((cells + [""] * width)[:width] for _, cells in filled[first:])
        self.rows = [
            Row(self, line, cells)
            for (line, _), cells in zip(filled[first + 1 :], body, strict=True)
            if cells != self.headings
        ]
        while len(self.rows) > 1 and key(next(filter(None, self.rows[-1].cells))) in _SUMMARIES:
            self.rows.pop()
        named = max((i + 1 for i, heading in enumerate(self.headings) if heading), default=0)
        if of_measures:
            # A last column that has lost its heading is filled in most rows; a cell that spills over is not.
            named = max(
                named,
                *(
                    i + 1
                    for i in range(width)
                    if i < 1
                    or sum(bool(r.cells[i]) for r in self.rows[:_SAMPLE_LINES]) * 2 > len(self.rows[:_SAMPLE_LINES])
                ),
            )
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

    def holds_numbers(self, column: int) -> bool:
        """Whether most of a column's filled cells are numbers. The rest are then slips, which `numbers` refuses."""
        cells = [row.cells[column] for row in self.rows[:: len(self.rows) // 200 + 1]]
        filled = [cell for cell in cells if cell.lower() not in _BLANKS]
        return sum(
            bool(_NUMBER.fullmatch(re.sub(r"[\s%']|,(?=\d{3}\D)|\.(?=\d{3},)", "", cell))) for cell in filled
        ) * 2 > len(filled)

    def numbers(self, columns: list[int]) -> Array:
        """Rows x columns, with NaN for a blank."""
        values = np.empty((len(self.rows), len(columns)))
        for place, column in enumerate(columns):
            cells = [row.cells[column] for row in self.rows]
            try:
                values[:, place] = cells
            except ValueError:
                # One value such as 0,25 settles what 1,250 means in its column.
                self.decimal_commas |= any(re.fullmatch(r"-?(0,\d+|\d+,(\d\d?|\d{4,})|\d{4,},\d+)", c) for c in cells)
                values[:, place] = [row.number(column) for row in self.rows]
        return np.where(np.isfinite(values), values, np.nan)

    def texts(self, column: int) -> Array:
        """With an empty text for a blank."""
        return np.array(["" if row.says_missing(column) else row.text(column) for row in self.rows], object)

    def require(self, *names: str) -> int:
        if (column := self.column(*names)) is None:
            raise InputError(f"{self.path}: no {names[0]!r} column among {', '.join(self.headings[:12])}. Add one.")
        return column

    def _check_size(self, rows: int, cells: int) -> None:
        if rows > MAX_ROWS or cells > MAX_CELLS:
            raise InputError(
                f"{self.path}: over the limit of {MAX_ROWS:,} rows or {MAX_CELLS:,} cells. "
                "Split the table, or delete what lies far outside it."
            )

    def _read_text(self) -> Iterable[list[str]]:
        text = self.path.read_text(encoding="utf-8-sig")
        self._check_size(text.count("\n"), max(map(text.count, ",;\t|")))
        if self.path.suffix.lower() == ".arff":
            return _read_arff(text)
        sample = text[:200_000].split("\n")[:_SAMPLE_LINES]

        def agreement(separator: str) -> tuple[int, bool]:
            widths = Counter(len(cells) for cells in csv.reader(sample, delimiter=separator) if len(cells) > 1)
            return max(widths.values(), default=0), separator != ","

        separator = max(",;\t|", key=agreement)
        self.decimal_commas = separator == ";"
        if self._of_measures and _set_out_with_spaces(sample, separator):
            return map(str.split, text.split("\n"))
        return csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)


def _is_heading(cells: list[str], below: list[str]) -> bool:
    """It is one if it has a word over a number, or if its numbers run one way as wavelengths do."""
    pairs = [(cell, other) for cell, other in zip(cells, below, strict=False) if cell and _NUMBER.fullmatch(other)]
    if not pairs or not all(_NUMBER.fullmatch(cell) or cell.lower() in _BLANKS for cell, _ in pairs):
        return True
    top, next_ = (
        np.array([float(c.replace(",", ".")) if _NUMBER.fullmatch(c) else np.nan for c in row])
        for row in zip(*pairs, strict=True)
    )
    # Most, since numbered columns before the bands need not fit in.
    return bool(
        abs(np.sign(np.diff(top)).sum()) >= max(len(top) - 3, 2)
        and not np.allclose(top, next_, rtol=0.5)
        and (len(top) >= 8 or top.min() >= 200)
    )


def _set_out_with_spaces(sample: list[str], separator: str) -> bool:
    """Runs of tabs or spaces line the columns up, where splitting at them gives every line the same width."""
    lines = [line for line in sample[:-1] if line.strip()]
    widths = {len(line.split()) for line in lines}
    ragged = separator == "\t" and len({line.rstrip().count("\t") for line in lines}) > 1
    return len(widths) == 1 and widths != {1} and (ragged or not any(separator in line for line in lines))


def _read_arff(text: str) -> Iterator[list[str]]:
    """The attributes' names take the place of the `@data` line, so that lines keep their numbers."""
    names = []
    for line in (lines := iter(text.split("\n"))):
        if found := re.match(r"""\s*@attribute\s+(?:'([^']*)'|"([^"]*)"|(\S+))""", line, re.IGNORECASE):
            names.append(found[1] or found[2] or found[3])
        if line.strip().lower() == "@data":
            break
        yield []
    yield names
    for line in lines:
        if line.lstrip().startswith("{"):
            raise csv.Error("sparse ARFF is not supported")
        quote, rows = "'" if "'" in line else '"', [] if line.lstrip().startswith("%") else [line]
        yield next(csv.reader(rows, quotechar=quote, escapechar="\\", skipinitialspace=True), [])
