"""Spreading work over the cores while keeping its order and a bounded amount in memory."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import chain, islice
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

_MOST_WORKERS = 4
"""Each worker holds a decoded photo, and a Raspberry Pi has four cores."""
_WORKER = "seedscope-worker"


def cores() -> int:
    usable = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(usable or 1, _MOST_WORKERS)


def cores_are_taken() -> bool:
    """Whether this thread is one of several that share out a larger piece of work."""
    return threading.current_thread().name.startswith(_WORKER)


def ordered_map(function: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """Like `map`, on threads: decoding, OpenCV and onnxruntime all release the interpreter.

    The outermost call with several items gets the cores, so a lone photo spreads its parts over them.
    """
    first = list(islice(rest := iter(items), 2))
    if len(first) < 2 or cores_are_taken() or (workers := cores()) == 1:
        yield from map(function, chain(first, rest))
        return
    with ThreadPoolExecutor(workers, _WORKER) as pool:
        pending: deque[Future[Result]] = deque()
        for item in chain(first, rest):
            pending.append(pool.submit(function, item))
            if len(pending) > workers:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
