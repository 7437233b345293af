"""Writing files so that a power cut leaves the old one or the new one, whole."""

import fcntl
import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

DRAFT_PREFIX = ".draft-"


@contextmanager
def drafted(folder: Path, content: bytes | Iterator[bytes], *, mode: int = 0o666) -> Iterator[Path]:
    """A hidden file whose content is on the disk. It is deleted unless `settle` has given it a name."""
    folder.mkdir(parents=True, exist_ok=True)
    draft = folder / f"{DRAFT_PREFIX}{secrets.token_hex(8)}"
    try:
        with open(draft, "xb", opener=lambda path, flags: os.open(path, flags, mode)) as file:
            file.writelines([content] if isinstance(content, bytes) else content)
            file.flush()
            os.fsync(file.fileno())
        yield draft
    finally:
        draft.unlink(missing_ok=True)


def settle(draft: Path, path: Path) -> None:
    draft.replace(path)
    folder = os.open(path.parent, os.O_RDONLY)
    try:
        os.fsync(folder)
    finally:
        os.close(folder)


def save(path: Path, content: bytes | Iterator[bytes], *, private: bool = False) -> None:
    with drafted(path.parent, content, mode=0o600 if private else 0o666) as draft:
        settle(draft, path)


@contextmanager
def locked(path: Path, *, wait: bool = True) -> Iterator[None]:
    """Keep other processes out until the block ends, or this one dies. Raises `BlockingIOError` unless `wait`."""
    with path.open("a") as file:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB * (not wait))
        yield
