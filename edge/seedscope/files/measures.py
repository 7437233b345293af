"""A table with a row per seed: its measures or spectrum, and what else is noted beside them."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from seedscope.core.arrays import Array
from seedscope.core.errors import InputError
from seedscope.features.bands import find_spectrum
from seedscope.files.tables import Table, key

_NAMES = {"lot", "plot", "sample", "variety", "class", "label", "well", "plate", "dish", "id", "name", "scan", "batch"}


@dataclass(frozen=True)
class SeedTable:
    source: Path
    names: list[str]
    values: Array
    """Rows x the columns that hold numbers, NaN where one is missing."""
    texts: dict[str, Array]
    """Every column but the spectrum's, as it is written."""
    ids: Array
    """What finds each row again, such as `wheat.csv:17`."""
    spectrum: list[int]
    """Among `names`, in order of wavelength."""
    wavelengths_nm: Array | None
    notes: list[str]

    def __getitem__(self, chosen: Array) -> "SeedTable":
        texts = {name: column[chosen] for name, column in self.texts.items()}
        return replace(self, values=self.values[chosen], texts=texts, ids=self.ids[chosen])

    def find(self, *headings: str) -> str | None:
        """The first of these that it has, in its own spelling."""
        spellings = {key(name): name for name in self.texts}
        return next((spellings[key(heading)] for heading in headings if key(heading) in spellings), None)

    def require(self, heading: str) -> str:
        if (name := self.find(heading)) is None:
            raise InputError(f"{self.source}: no column {heading!r}. Choose from: {', '.join(list(self.texts)[:20])}.")
        return name

    def numbers(self, heading: str) -> Array:
        name = self.find(heading)
        return self.values[:, self.names.index(name)] if name in self.names else np.full(len(self.ids), np.nan)


def read_seed_table(path: Path) -> SeedTable:
    """Columns with no heading are called `column 1` and so on, or continue an evenly spaced spectrum."""
    table, notes = Table(path, of_measures=True), []
    headings = [heading or f"column {place}" for place, heading in enumerate(table.headings, start=1)]
    bands, wavelengths = find_spectrum(table.headings)
    if wavelengths is not None and table.headings[(after := bands[-1] + 1) : after + 1] == [""]:
        steps = np.diff(wavelengths)
        if (
            table.holds_numbers(after)
            and np.allclose(steps, steps[0])
            and _continues(table.numbers([*bands[-2:], after]))
        ):
            bands, wavelengths = [*bands, after], np.append(wavelengths, wavelengths[-1] + steps[0])
            headings[after] = f"{wavelengths[-1]:g}"
            notes.append(
                f"The column after {headings[after - 1]} has no heading, and is taken as {headings[after]} nm."
            )
    table.headings = headings
    if len(set(headings)) < len(headings):
        twice = next(name for name in headings if headings.count(name) > 1)
        raise InputError(f"{path}: two columns are headed {twice!r}. Remove or rename one.")
    others = sorted(set(range(len(headings))) - set(bands))
    numeric = [*bands, *(column for column in others if table.holds_numbers(column) and not _is_named(table, column))]
    return SeedTable(
        source=path,
        names=[headings[column] for column in numeric],
        values=table.numbers(numeric),
        texts={headings[column]: table.texts(column) for column in others},
        ids=np.array([f"{path.name}:{row.line}" for row in table.rows], object),
        spectrum=list(range(len(bands))),
        wavelengths_nm=wavelengths,
        notes=notes,
    )


def stacked(tables: list[SeedTable]) -> SeedTable:
    first = tables[0]
    for table in tables[1:]:
        if odd := set(map(key, [*table.names, *table.texts])) ^ set(map(key, [*first.names, *first.texts])):
            raise InputError(
                f"{table.source}: its columns are not those of {first.source} ({min(odd)}). Make them agree."
            )
    places = [{key(name): place for place, name in enumerate(table.names)} for table in tables]
    names = [name for name in first.names if all(key(name) in place for place in places)]
    return (
        replace(
            first,
            names=names,
            values=np.vstack(
                [t.values[:, [p[key(name)] for name in names]] for t, p in zip(tables, places, strict=True)]
            ),
            texts={
                name: np.concatenate([table.texts[table.require(name)] for table in tables]) for name in first.texts
            },
            ids=np.concatenate([table.ids for table in tables]),
            notes=list(dict.fromkeys(note for table in tables for note in table.notes)),
        )
        if len(tables) > 1
        else first
    )


def _continues(last_three: Array) -> bool:
    """Whether a column is as near to the last band as that is to the one before, give or take. A class is not."""
    before, after = np.nanmedian(np.abs(np.diff(last_three)), axis=0)
    return bool(after <= 10 * before)


def _is_named(table: Table, column: int) -> bool:
    """Names such as `12` and `12b` may mix, and are no measure."""
    return key(table.headings[column]) in _NAMES
