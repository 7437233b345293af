"""Writing a set of result files: all of them or none, and never over earlier ones unasked."""

import csv
import math
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from seedscope.core.errors import InputError

RESULT_FILES = (
    "observations.csv",
    "seeds.csv",
    "counts.csv",
    "photos.csv",
    "indices.csv",
    "treatments.csv",
    "run.json",
    "report.html",
)
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def refuse_existing(paths: Iterable[Path], *, overwrite: bool) -> None:
    if not overwrite and (taken := next((path for path in paths if path.exists()), None)):
        raise InputError(f"{taken} exists already. Choose another --out, or add --overwrite to replace it.")


@contextmanager
def result_folder(out: Path, *, overwrite: bool, replaces: tuple[str, ...] = RESULT_FILES) -> Iterator[Path]:
    """A folder to write in. Its files take the place of `replaces` in `out` once the block ends well."""
    refuse_existing((out / name for name in replaces), overwrite=overwrite)
    out.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".unfinished-", dir=out) as draft:
        yield Path(draft)
        for name in replaces:
            if Path(draft, name).exists():
                Path(draft, name).replace(out / name)
            else:
                (out / name).unlink(missing_ok=True)


def write_csv(path: Path, rows: Iterable[Mapping[str, object]], *, columns: Iterable[str] = ()) -> None:
    """Write rows that share their keys. `columns` gives the heading where there may be no rows."""
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        if columns := list(columns):
            writer.writerow(columns)
        for row in rows:
            if not columns:
                writer.writerow(map(_cell, columns := list(row)))
            writer.writerow([_cell(row[column]) for column in columns])


def _cell(value: object) -> object:
    if isinstance(value, float):
        return f"{value:.8g}" if math.isfinite(value) else ""
    if isinstance(value, str) and value.startswith(_FORMULA_STARTS) and not value[1:].replace(".", "", 1).isdecimal():
        return f"'{value}"  # A spreadsheet would run it as a formula.
    return value
