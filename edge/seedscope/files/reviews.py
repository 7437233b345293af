"""A person's classes for the objects of an earlier inspection, from its `seeds.csv`."""

from collections import defaultdict
from pathlib import Path

import numpy as np

from seedscope.core.arrays import Array
from seedscope.core.errors import InputError
from seedscope.files.tables import Table


class Reviews:
    """Rows are matched to objects by photo and position, so they hold when trays are added."""

    def __init__(self, path: Path) -> None:
        self._path, table = path, Table(path)
        image, x, y, kind = (table.require(name) for name in ("image", "x_px", "y_px", "reviewed_class"))
        self._rows: dict[str, list[tuple[int, complex, str]]] = defaultdict(list)
        for row in (row for row in table.rows if row.text(kind)):
            across, down = row.number(x), row.number(y)
            if across is None or down is None:
                raise row.error(x if across is None else y, "is no position. Take the row from seeds.csv as it was")
            self._rows[row.text(image)].append((row.line, complex(across, down), row.text(kind)))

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
