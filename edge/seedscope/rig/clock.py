"""The machine's clocks."""

import time
from dataclasses import dataclass
from pathlib import Path
from threading import Event

_BOOT_ID = Path("/proc/sys/kernel/random/boot_id")
_SYNCHRONISED = Path("/run/systemd/timesync/synchronized")


@dataclass(frozen=True)
class SystemClock:
    battery: bool = False

    def boot_id(self) -> str:
        return _BOOT_ID.read_text().strip()

    def monotonic(self) -> float:
        return time.clock_gettime(time.CLOCK_BOOTTIME)

    def wall(self) -> float:
        return time.time()

    def synchronised(self) -> bool:
        return self.battery or _SYNCHRONISED.exists()

    def sleep(self, seconds: float | None, wake: Event) -> None:
        wake.wait(1 if seconds is None else min(seconds, 1))
