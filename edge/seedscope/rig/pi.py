"""Putting a real rig together."""

from functools import partial
from pathlib import Path

from seedscope.core.arrays import Image
from seedscope.core.errors import CameraError
from seedscope.core.hardware import Exposure
from seedscope.rig.camera import PiCamera
from seedscope.rig.clock import SystemClock
from seedscope.rig.description import Description
from seedscope.rig.outputs import claim_outputs
from seedscope.rig.parts import Rig

_POWER_ON_C = 85
"""What a DS18B20 answers when it has lost power during the measurement."""


def pi_rig(description: Description) -> Rig:
    # The pins come first, so that a light left on goes off even if the camera is missing.
    outputs = claim_outputs(description.pins)
    return Rig(
        description=description,
        camera=PiCamera(description.camera),
        clock=SystemClock(battery=description.clock.battery),
        outputs=outputs,
        temperature_c=partial(read_temperature, description.thermometer.file if description.thermometer else None),
    )


def rig_without_camera() -> Rig:
    """For uploaded photos, typed counts and logged folders."""
    return Rig(description=Description(), camera=_NoCamera(), clock=SystemClock(battery=True), outputs={})


def read_temperature(file: Path | None) -> float | None:
    try:
        degrees = int(file.read_text()) / 1000 if file else None
    except (OSError, ValueError):
        return None
    return None if degrees == _POWER_ON_C else degrees


class _NoCamera:
    def prepare(self, exposure: Exposure) -> None:
        self.capture()

    def capture(self) -> Image:
        raise CameraError("This instrument was started without a camera. Upload a photo instead.")

    def focus_range(self) -> None:
        return None

    def close(self) -> None:
        pass
