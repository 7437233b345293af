"""One run's rows as a small log of their own, for a backup, and back again."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager

from seedscope.core.errors import InputError
from seedscope.store.home import Store
from seedscope.store.records import Sample
from seedscope.store.schema import migrate

_OF_A_RUN = (
    "scorings",
    "frames",
    "dishes",
    "overlays",
    "observations",
    "trays",
    "seeds",
    "corrections",
    "counts",
    "events",
    "sorts",
    "sorted",
)


def extract(store: Store, run: int) -> bytes:
    with closing(sqlite3.connect(":memory:", isolation_level=None)) as small, store.log.reading():
        migrate(small, name="the extract")
        _copy(store.log.db, small, "samples", "id = (SELECT sample FROM runs WHERE id = ?)", run)
        _copy(store.log.db, small, "runs", "id = ?", run)
        for table in _OF_A_RUN:
            _copy(store.log.db, small, table, "run = ?", run)
        return small.serialize()


@contextmanager
def opened_extract(content: bytes, *, name: str) -> Iterator[sqlite3.Connection]:
    """Brought up to this version's schema."""
    with closing(sqlite3.connect(":memory:", isolation_level=None)) as small:
        try:
            small.deserialize(content)
            small.execute("PRAGMA trusted_schema = OFF")
            if small.execute("SELECT 1 FROM sqlite_schema WHERE type IN ('view', 'trigger')").fetchone():
                raise sqlite3.DatabaseError("it holds more than tables")
            migrate(small, name=name)
            yield small
        except sqlite3.Error as error:
            raise InputError(f"{name}: damaged ({error}). Copy the backup again.") from None


def insert_extract(store: Store, small: sqlite3.Connection) -> int:
    """Within a transaction: add the run under its old number or, if that is taken, the next. Returns the number."""
    old, code, lot, species = small.execute(
        "SELECT runs.id, code, lot, species FROM runs JOIN samples ON samples.id = sample"
    ).fetchone()
    new = store.next_run() if store.log.value("SELECT 1 FROM runs WHERE id = ?", old) else old
    _copy(
        small,
        store.log.db,
        "runs",
        "id = ?",
        old,
        id=new,
        sample=store.book_in(Sample(code=code, lot=lot, species=species)),
    )
    for table in _OF_A_RUN:
        _copy(small, store.log.db, table, "run = ?", old, run=new)
    return int(new)


def _copy(source: sqlite3.Connection, target: sqlite3.Connection, table: str, where: str, key: int, **new: int) -> None:
    names = [row[1] for row in target.execute(f"PRAGMA table_info({table})")]
    rows = source.execute(f"SELECT {', '.join(str(new.get(n, n)) for n in names)} FROM {table} WHERE {where}", [key])
    target.executemany(f"INSERT INTO {table} VALUES ({', '.join('?' * len(names))})", rows)
