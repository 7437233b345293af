"""What the instrument asks of a camera, an output and a clock. A Pi and the simulator each supply them."""

import signal
from dataclasses import dataclass
from threading import Event
from typing import Literal, Protocol

from seedscope.core.arrays import Image

ENDING_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
"""Whoever holds an output switches it off at each of these."""


@dataclass(frozen=True)
class Exposure:
    """Everything that a camera would otherwise choose for itself."""

    time_us: int
    gain: float
    colour_gains: tuple[float, float]
    """Red and blue, relative to green."""
    focus_dioptres: float


class Camera(Protocol):
    """Every method that talks to the sensor raises `CameraError` within a time limit."""

    def prepare(self, exposure: Exposure) -> None:
        """Get ready to expose like this. It takes a while, so it is done before the light comes on."""

    def capture(self) -> Image:
        """A frame whose exposure began after this call."""

    def focus_range(self) -> tuple[float, float] | None:
        """In dioptres; None for a lens that is turned by hand."""

    def close(self) -> None:
        """Let go of the sensor, also after a fault. `prepare` opens it again."""


class Output(Protocol):
    """A light or a gate."""

    def on(self) -> None: ...

    def off(self) -> None: ...


class Clock(Protocol):
    def boot_id(self) -> str:
        """Readings of `monotonic` compare only while this stays the same."""

    def monotonic(self) -> float: ...

    def wall(self) -> float:
        """Unix time, which may be wrong and may jump."""

    def synchronised(self) -> bool:
        """Whether `wall` comes from a network or a battery."""

    def sleep(self, seconds: float | None, wake: Event) -> None:
        """Wait for `wake`, or until something is due in `seconds`, but no longer than a real second."""


@dataclass(frozen=True, kw_only=True)
class Subject:
    """What the user was asked to put under the camera."""

    kind: Literal["dishes", "tray", "good seed", "white card", "disc", "lot", "single seeds", "single seeds, faster"]
    key: tuple[int, ...] = ()
    """Tells one set of dishes, or one tray, from another."""
    dishes: int = 1
    seeds: int = 25
    hours: float = 0
    code: str = ""
    """On the dish's label."""
