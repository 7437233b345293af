"""The SQLite log: one writer at a time among all threads and processes, and readers that never wait."""

import json
import sqlite3
import threading
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import fields, replace
from pathlib import Path
from typing import Any, TypeVar, get_origin

from seedscope.core.errors import NotFoundError, SeedscopeError, StoreError
from seedscope.core.saving import locked
from seedscope.store.records import Act, Event, Record
from seedscope.store.schema import migrate

R = TypeVar("R", bound=Record)

_WAL_BYTES = 16_000_000


class AlreadyDoneError(SeedscopeError):
    """The request was carried out before, and its answer got lost."""


class Log:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._turn, self._local = threading.RLock(), threading.local()
        with self._faults(), locked(path.with_suffix(".lock")):
            self._writer = self._connect()
            for pragma in ("journal_mode = WAL", "synchronous = FULL", f"journal_size_limit = {_WAL_BYTES}"):
                self._writer.execute(f"PRAGMA {pragma}")
            migrate(self._writer, name=path, keep_in=path.parent)
            self._writer.execute("PRAGMA foreign_keys = ON")

    @contextmanager
    def writing(self, act: Act | None = None) -> Iterator[None]:
        """A transaction that is on the disk when the outermost block ends."""
        if getattr(self._local, "writing", False):
            yield
            return
        # Before 3.51.3, SQLite can corrupt a log that two connections write and checkpoint at once.
        with self._turn, self._faults(), locked(self.path.with_suffix(".lock")):
            self._local.writing = True
            try:
                self.db.execute("BEGIN IMMEDIATE")
                if act and act.token and not self.run("INSERT OR IGNORE INTO requests VALUES (?)", act.token).rowcount:
                    raise AlreadyDoneError("This was saved already.")
                yield
                self.db.commit()
            finally:
                self._local.writing = False
                self._writer.rollback()

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Everything read in the block is of one moment."""
        if (db := self.db).in_transaction:
            yield
            return
        db.execute("BEGIN")
        try:
            yield
        finally:
            db.rollback()

    @property
    def db(self) -> sqlite3.Connection:
        if getattr(self._local, "writing", False):
            return self._writer
        if not hasattr(self._local, "reader"):
            self._local.reader = self._connect()
            self._local.reader.executescript("PRAGMA query_only = ON; PRAGMA cache_size = -256")
        return self._local.reader  # type: ignore[no-any-return]

    def run(self, sql: str, *values: object) -> sqlite3.Cursor:
        with self._faults():
            return self.db.execute(sql, values)

    def value(self, sql: str, *values: object) -> Any:
        return next(iter(self.run(sql, *values).fetchall()), [None])[0]

    def select(self, kind: type[R], where: str = "1", *values: object, without: Collection[str] = ()) -> list[R]:
        """`where` may end with ORDER BY and LIMIT. Columns that are not needed can be left out."""
        # As one JSON text: fetching row by row would wait for the interpreter at each while photos are scored.
        names = {name: is_json for name, is_json in _columns(kind).items() if name not in without}
        cells = ", ".join(f"json({name})" if is_json else name for name, is_json in names.items())
        sql = f"SELECT json_group_array(json_array({cells})) FROM (SELECT * FROM {kind.table} WHERE {where})"
        return [_filled(kind, zip(names, row, strict=True)) for row in json.loads(self.value(sql, *values))]

    def of(self, kind: type[R], run: int) -> list[R]:
        return self.select(kind, "run = ? ORDER BY number", run)

    def one(self, kind: type[R], where: str, *values: object) -> R:
        if not (found := self.select(kind, f"{where} LIMIT 1", *values)):
            raise NotFoundError(f"The log has no such entry among its {kind.table}. It may have been deleted.")
        return found[0]

    def put(self, records: Sequence[Record]) -> None:
        """Insert records of one kind, or update those that have their keys."""
        if records:
            names = _columns(kind := type(records[0]))
            rows = ([_cell(getattr(record, name)) for name in names] for record in records)
            self.put_rows(kind.table, list(names), rows)

    def put_rows(self, table: str, names: list[str], rows: Iterable[Sequence[object]]) -> None:
        """Rows that have not changed are not written, which spares the SD card."""
        old, new, marks = ", ".join(names), ", ".join(f"excluded.{n}" for n in names), ", ".join("?" * len(names))
        self.db.executemany(
            f"INSERT INTO {table} ({old}) VALUES ({marks}) "
            f"ON CONFLICT DO UPDATE SET ({old}) = ({new}) WHERE ({old}) IS NOT ({new})",
            rows,
        )

    def append(self, record: R) -> R:
        """Give a record the next number in its run, and store it."""
        numbered = replace(record, number=self.next_number(record.table, record.run))  # type: ignore[attr-defined, call-arg]
        self.put([numbered])
        return numbered

    def next_number(self, table: str, run: int) -> int:
        return int(self.value(f"SELECT coalesce(max(number), 0) + 1 FROM {table} WHERE run = ?", run))

    def change_run(self, run: int, **changes: object) -> None:
        """Also with no `changes`: whatever was worked out from the run is out of date."""
        sets = "".join(f", {name} = ?" for name in changes)
        sql = f"UPDATE runs SET revision = revision + 1, headline = NULL{sets} WHERE id = ?"
        self.run(sql, *map(_cell, changes.values()), run)

    def note(self, run: int, text: str, act: Act) -> None:
        with self.writing():
            self.append(Event(run=run, text=text, who=act.who, at=act.at))

    def setting(self, name: str) -> Any:
        return json.loads(self.value("SELECT value FROM settings WHERE name = ?", name) or "null")

    def set(self, name: str, value: object) -> None:
        with self.writing():
            self.put_rows("settings", ["name", "value"], [(name, json.dumps(value))])

    def _connect(self) -> sqlite3.Connection:
        return sqlite3.connect(self.path, timeout=30, isolation_level=None, check_same_thread=False)

    @contextmanager
    def _faults(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.DatabaseError as error:
            if type(error) is sqlite3.OperationalError:
                raise StoreError(f"{self.path}: {error}. Check the disk's free space and permissions.") from error
            if type(error) is sqlite3.DatabaseError:
                raise StoreError(f"{self.path}: {error}. Restore a backup into a new data folder.") from error
            raise


def _columns(kind: type[Record]) -> dict[str, bool]:
    """Each column, and whether it holds JSON."""
    return {column.name: get_origin(column.type) in (dict, list) for column in fields(kind)}


def _filled(kind: type[R], cells: Iterable[tuple[str, object]]) -> R:
    """Several times as fast as a frozen dataclass's own `__init__`."""
    record = object.__new__(kind)
    vars(record).update(cells)
    return record


def _cell(value: object) -> object:
    return json.dumps(value) if isinstance(value, dict | list) else value
