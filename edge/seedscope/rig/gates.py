"""The gates' own process, which nothing in the sorter's can hold up. Each switches everything off if the other dies."""

import ctypes
import gc
import os
import select
import signal
import socket
import struct
import subprocess
import sys
import time
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, suppress
from multiprocessing.connection import Connection
from typing import Protocol

from seedscope.core.errors import RigError
from seedscope.core.hardware import ENDING_SIGNALS, Output
from seedscope.sorting.layout import Layout
from seedscope.sorting.schedule import SILENCE_S, Ending, Keeper, Order, Report

_START_S = 30
_PRIORITY = 20
_SLICE_NS = 100_000
_SCHED_SETATTR = {"x86_64": 314, "aarch64": 274}
"""The number of a system call that neither Python nor glibc before 2.41 wraps."""


class Wiring(Protocol):
    """It is pickled for the gate process."""

    def claim(self, layout: Layout) -> AbstractContextManager[tuple[Mapping[int, Output], Callable[[], bool]]]:
        """The outputs, driven low, and whether the stop button is pressed."""


class GateProcess:
    def __init__(self, layout: Layout, wiring: Wiring) -> None:
        self._layout, self._wiring = layout, wiring
        ours, theirs = socket.socketpair()
        with theirs:
            command = [sys.executable, "-P", "-m", __name__, str(theirs.fileno())]
            self.process = subprocess.Popen(command, pass_fds=[theirs.fileno()], stdin=subprocess.DEVNULL)
        self._line = Connection(ours.detach())
        self._unanswered_since: float | None = None
        try:
            self._line.send((layout, wiring))
            fault = self._line.recv() if self._line.poll(_START_S) else "The gate process did not start in time."
        except (EOFError, OSError):
            fault = "The gate process died as it started. Read the journal, and reinstall Seedscope."
        if fault:
            self._end()
            raise RigError(fault)

    def exchange(self, orders: list[Order]) -> list[Report]:
        reports: list[Report] = []
        if self._line.closed:
            return reports
        with suppress(EOFError, OSError):
            while self._line.poll():
                reports += self._line.recv()
                self._unanswered_since = None
            self._unanswered_since = self._unanswered_since or time.monotonic()
            if time.monotonic() - self._unanswered_since < SILENCE_S:
                self._line.send(orders)
                return reports
        self._end()
        return [*reports, Ending.GATES]

    def close(self) -> list[Report]:
        reports: list[Report] = []
        if not self._line.closed:
            with suppress(EOFError, OSError):
                self._line.send(None)
                while self._line.poll(SILENCE_S):
                    reports += self._line.recv()
            self._end()
        return reports

    def _end(self) -> None:
        """A Pi keeps driving the pins of a process that was killed, so they are claimed and driven low again."""
        self._line.close()
        self.process.kill()
        self.process.wait()
        with self._wiring.claim(self._layout):
            pass


def _wake_promptly() -> None:
    """Real-time priority takes a privilege. Anyone may ask for short turns, which Linux 6.12 and later serve first."""
    try:
        os.sched_setscheduler(0, os.SCHED_FIFO, os.sched_param(_PRIORITY))
    except PermissionError:
        if number := _SCHED_SETATTR.get(os.uname().machine):
            attributes = struct.pack("IIQiIQQQ", 48, os.SCHED_OTHER, 0, os.nice(0), 0, _SLICE_NS, 0, 0)
            ctypes.CDLL(None).syscall(number, 0, attributes, 0)


def _keep(line: Connection, keeper: Keeper) -> None:
    caught: list[int] = []
    for number in ENDING_SIGNALS:
        signal.signal(number, lambda number, _: caught.append(number))
    _wake_promptly()
    gc.freeze()
    line.send("")
    while True:
        if caught:
            keeper.halt(Ending.ASKED)
        wake, orders = keeper.step(), []
        if asked := select.select([line], [], [], max(wake - time.monotonic(), 0))[0]:
            if (orders := line.recv()) is None:
                keeper.halt(Ending.DONE)
            keeper.take(orders or [])
        if (reports := keeper.reports()) or asked:
            line.send(reports)
        if orders is None:
            return


def _serve(line: Connection) -> None:
    layout, wiring = line.recv()
    try:
        with wiring.claim(layout) as (outputs, stopped):
            keeper = Keeper(layout, outputs, stopped=stopped, now=time.monotonic)
            try:
                _keep(line, keeper)
            finally:
                keeper.halt(Ending.SORTER)
    except RigError as error:
        line.send(str(error))


if __name__ == "__main__":
    with suppress(EOFError, ConnectionError):
        _serve(Connection(int(sys.argv[1])))
