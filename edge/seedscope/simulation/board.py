"""Simulated pins, in memory that the gate process shares. They keep their history, and their level when it dies."""

import mmap
import os
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from seedscope.core.hardware import Output
from seedscope.sorting.layout import Layout

_KEPT = 1 << 14
_LAYOUT = np.dtype([("changes", "i8"), ("pressed", "i8"), ("levels", "i8", 28), ("history", "f8", (_KEPT, 3))])


class Board:
    def __init__(self, path: str | None = None, *, now: Callable[[], float] = time.monotonic) -> None:
        """A new board or, given its `path`, one that another process has made."""
        self._file = Path(path).open("r+b") if path else os.fdopen(os.memfd_create("board"), "r+b")  # noqa: SIM115
        self._file.truncate(_LAYOUT.itemsize)
        self._memory = np.frombuffer(mmap.mmap(self._file.fileno(), 0), _LAYOUT)[0]
        self._now, self._read = now, 0
        self.path = f"/proc/{os.getpid()}/fd/{self._file.fileno()}"

    def __reduce__(self) -> tuple[type["Board"], tuple[str]]:
        return Board, (self.path,)

    def __del__(self) -> None:
        self._file.close()

    @contextmanager
    def claim(self, layout: Layout) -> Iterator[tuple[Mapping[int, Output], Callable[[], bool]]]:
        for pin in layout.outputs:
            self.drive(pin, False)
        yield {pin: _Pin(self, pin) for pin in layout.outputs}, lambda: bool(self._memory["pressed"])

    def drive(self, pin: int, level: bool) -> None:
        if self._memory["levels"][pin] != level:
            self._memory["levels"][pin] = level
            self._memory["history"][self._memory["changes"] % _KEPT] = self._now(), pin, level
            self._memory["changes"] += 1

    def press_stop(self) -> None:
        self._memory["pressed"] = 1

    def high(self) -> list[int]:
        return list(np.flatnonzero(self._memory["levels"].copy()).tolist())

    def news(self) -> list[tuple[float, int, bool]]:
        """The time, pin and level of each change since the last call."""
        first, self._read = self._read, int(self._memory["changes"])
        rows = self._memory["history"][np.arange(first, self._read) % _KEPT].tolist()
        return [(at_s, int(pin), bool(level)) for at_s, pin, level in rows]


@dataclass(frozen=True)
class _Pin:
    board: Board
    number: int

    def on(self) -> None:
        self.board.drive(self.number, True)

    def off(self) -> None:
        self.board.drive(self.number, False)
