"""The simulated rig: a camera that shows whatever its lights and settings would, and a clock that hurries."""

import math
import secrets
import time
from dataclasses import dataclass
from threading import Event, Lock

import cv2
import numpy as np

from seedscope.core.arrays import Array, Image
from seedscope.core.errors import CameraError
from seedscope.core.hardware import Exposure
from seedscope.rig.description import Description
from seedscope.rig.parts import Rig
from seedscope.simulation.conveyor import Feed, SimulatedBelt
from seedscope.simulation.optics import fall_off, grain
from seedscope.simulation.subjects import Stage

_SIZE = (1440, 1080)

DESCRIPTION = Description.model_validate(
    {
        "camera": {"size": _SIZE},
        "light": [{"pin": 17}, {"pin": 27, "nm": 940}],
        "grow_light": {"pin": 22},
        "thermometer": {"file": "simulated"},
        "belt": {"lane_mm": 10, "feeder_pin": 26, "stop_pin": 2},
        "gate": [
            {"name": "clean", "pin": [*range(3, 11)], "classes": ["pure", "good", "intact", "sound"], "clean": True}
            | {"distance_mm": 100, "delay_ms": 6},
            {"name": "reject", "pin": [*range(11, 17), 18, 19], "classes": ["*"], "distance_mm": 130, "delay_ms": 6},
        ],
    }
)
SHARPEST_DIOPTRES = 4.1

_RIGHT_US = 10_000
_RIGHT_GAINS = (2.1, 1.6)
_GAMMA = 2.2


class SimulatedClock:
    """Time runs `speed` times as fast while something is to come, and never past it. Each clock is a new boot."""

    def __init__(self, *, start: float, speed: float) -> None:
        self._id, self._start, self._speed = secrets.token_hex(8), start, speed
        self._seconds, self._lock = 0.0, Lock()

    def boot_id(self) -> str:
        return self._id

    def monotonic(self) -> float:
        return self._seconds

    def wall(self) -> float:
        return self._start + self._seconds

    def synchronised(self) -> bool:
        return True

    def sleep(self, seconds: float | None, wake: Event) -> None:
        seconds, speed = (1, 1) if seconds is None else (min(seconds, self._speed), self._speed)
        began = time.monotonic()
        self.advance(min((time.monotonic() - began) * speed, seconds) if wake.wait(seconds / speed) else seconds)

    def advance(self, seconds: float) -> None:
        with self._lock:
            self._seconds += seconds


@dataclass
class Lamp:
    lit: bool = False

    def on(self) -> None:
        self.lit = True

    def off(self) -> None:
        self.lit = False


class SimulatedCamera:
    def __init__(self, description: Description, lamps: dict[int, Lamp]) -> None:
        self.stage = Stage(description.camera.size or _SIZE)
        self.hung = False
        self._lights = [(light.nm, lamps[light.pin]) for light in description.light]
        self._exposure = Exposure(_RIGHT_US, 1, _RIGHT_GAINS, SHARPEST_DIOPTRES)

    def prepare(self, exposure: Exposure) -> None:
        self._exposure = exposure

    def capture(self) -> Image:
        if self.hung:
            raise CameraError("The simulated camera gave no frame. Restart it.")
        exposure, (red, blue) = self._exposure, np.divide(self._exposure.colour_gains, _RIGHT_GAINS)
        response = np.zeros((3, 3))
        for nm, lamp in self._lights:
            response += lamp.lit * (np.diag([blue, 1, red]) ** (1 / _GAMMA) if nm is None else _seen_at(nm))
        level = (exposure.time_us * exposure.gain / _RIGHT_US) ** (1 / _GAMMA)
        picture = cv2.multiply(self.stage.picture(), fall_off(self.stage.size), scale=1 / 255)
        picture = cv2.transform(picture, response * level)
        blur_px = math.hypot(0.6, 1.5 * (exposure.focus_dioptres - SHARPEST_DIOPTRES))
        cv2.GaussianBlur(picture, (0, 0), min(blur_px, 8), dst=picture)
        shift = round(self.stage.subject.hours * 60) % 61
        noise = grain(self.stage.size)[shift : shift + len(picture)]
        return np.asarray(cv2.add(picture, noise, dtype=cv2.CV_8U))

    def focus_range(self) -> tuple[float, float]:
        return 0, 10

    def close(self) -> None:
        pass


def described_for(feed: Feed | None) -> Description:
    """The usual rig, whose clean bin takes the feed's good class."""
    if not feed or feed.good == Feed.good:
        return DESCRIPTION
    clean, *others = DESCRIPTION.gate
    return DESCRIPTION.model_copy(update={"gate": [clean.model_copy(update={"classes": [feed.good]}), *others]})


def simulated_rig(clock: SimulatedClock, description: Description = DESCRIPTION, feed: Feed | None = None) -> Rig:
    lamps = {pin: Lamp() for pin in description.pins}
    camera = SimulatedCamera(description, lamps)

    def lit() -> bool:
        return not description.light or any(lamps[light.pin].lit for light in description.light)

    return Rig(
        description=description,
        camera=camera,
        clock=clock,
        outputs=dict(lamps),
        temperature_c=lambda: round(20 + 0.3 * math.sin(clock.wall() / 86400 * math.tau), 2),
        present=camera.stage.present,
        conveyor=SimulatedBelt(description.layout, feed or Feed(), lit=lit) if description.layout else None,
        simulated=True,
    )


def _seen_at(nm: int) -> Array:
    """A drawing has only three colours, so each wavelength sees a mix of them."""
    weights = [
        np.interp(nm, [470, 530, 660, 850], column) for column in [(1, 0, 0, 0.1), (0, 1, 0, 0.4), (0, 0, 1, 0.5)]
    ]
    return np.tile(weights, (3, 1))
