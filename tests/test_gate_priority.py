"""How the gate process gets the processor when it may not have real-time priority."""

import os
import platform
import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from seedscope.rig.gates import _wake_promptly

SCHEDULING = Path("/proc/thread-self/sched")
LINUX = tuple(map(int, re.findall(r"\d+", platform.release())[:2]))


@pytest.mark.skipif(LINUX < (6, 12) or not SCHEDULING.exists(), reason="needs Linux 6.12")
def test_without_the_privilege_it_asks_for_short_turns(monkeypatch):
    def refuse(*_):
        raise PermissionError

    monkeypatch.setattr(os, "sched_setscheduler", refuse)
    with ThreadPoolExecutor(1) as thread:
        thread.submit(_wake_promptly).result()
        assert re.search(r"se\.slice +: +100000\n", thread.submit(SCHEDULING.read_text).result())
