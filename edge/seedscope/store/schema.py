"""Bringing a log up to this version's schema. Each file in `migrations` is one version, and never changes."""

import sqlite3
from pathlib import Path

from seedscope.core.errors import StoreError

MIGRATIONS = [path.read_text() for path in sorted((Path(__file__).parent / "migrations").glob("*.sql"))]


def migrate(db: sqlite3.Connection, *, name: object, keep_in: Path | None = None) -> None:
    """Each step happens whole or not at all. Before the first, a copy of the old log goes to the folder `keep_in`."""
    (version,) = db.execute("PRAGMA user_version").fetchone()
    if version > len(MIGRATIONS):
        raise StoreError(f"{name}: written by a newer Seedscope (schema {version}). Upgrade this one.")
    if keep_in and 0 < version < len(MIGRATIONS):
        (copy := keep_in / f"log-schema-{version}.sqlite").unlink(missing_ok=True)
        db.execute("VACUUM INTO ?", [str(copy)])
    for number, script in enumerate(MIGRATIONS[version:], start=version + 1):
        try:
            db.executescript(f"BEGIN IMMEDIATE; {script}; PRAGMA user_version = {number}; COMMIT")
        finally:
            db.rollback()
