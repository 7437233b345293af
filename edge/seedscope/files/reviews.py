"""A person's classes for the objects of an earlier inspection, from its `seeds.csv`."""

from collections import defaultdict
from difflib import get_close_matches
from pathlib import Path

import numpy as np

from seedscope.core.arrays import Array
from seedscope.core.errors import InputError
from seedscope.files.tables import Table, key

_TICKS = {"", "0", "1", "x", "y", "n", "yes", "no", "ok", "true", "false"}


def holds_reviews(path: Path, heading: str = "reviewed_class") -> bool:
    """Whether a file is a table that someone has typed classes into."""
    try:
        table = Table(path)
    except InputError:
        # Seedscope's own file always reads, unless it has no rows. Any other has been saved again by someone.
        return path.is_file() and len(path.read_bytes().splitlines()) > 1
    column = table.column(heading)
    return any(row.text(column) for row in table.rows)


class Reviews:
    """Rows are matched to objects by photo and position, so they hold when trays are added."""

    def __init__(self, path: Path, classes: list[str]) -> None:
        known = [name.casefold() for name in classes]
        self._path, table = path, Table(path)
        image, x, y, kind = (table.require(name) for name in ("image", "x_px", "y_px", "reviewed_class"))
        self._rows: dict[str, list[tuple[int, complex, str]]] = defaultdict(list)
        for row in (row for row in table.rows if row.text(kind)):
            name = key(row.text(kind))
            # A slip of the keyboard would make a good seed a class of its own, and count against the lot.
            if row.text(kind).casefold() not in known and (
                name in _TICKS or get_close_matches(name, map(key, known), cutoff=0.85)
            ):
                raise row.error(kind, f"is no class. Type one in full, such as {', '.join([*classes, 'stone'])}")
            self._rows[row.text(image)].append((row.line, complex(row.position(x), row.position(y)), row.text(kind)))

    def classes(self, image: str, centres: Array, widths_px: Array) -> Array:
        """The reviewed class of each object at these complex positions, or an empty one."""
        classes = np.full(len(centres), "", object)
        for line, place, name in self._rows.pop(image, []):
            gaps = np.abs(centres - place) / np.maximum(widths_px / 2, 1)
            if not (gaps < 1).any():
                raise InputError(
                    f"{self._path}, line {line}: no object lies there in {image}. Review this photo again."
                )
            classes[gaps.argmin()] = name
        return classes

    def check_used(self) -> None:
        if self._rows:
            raise InputError(
                f"{self._path}: it reviews {min(self._rows)}, which is not among the photos. Give the same folder."
            )
