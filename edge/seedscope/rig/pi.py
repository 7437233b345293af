"""Putting a real rig together."""

import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from seedscope.core.arrays import Image
from seedscope.core.errors import CameraError
from seedscope.core.hardware import Exposure, Subject
from seedscope.rig.camera import PiCamera
from seedscope.rig.clock import SystemClock
from seedscope.rig.description import Description
from seedscope.rig.gates import GateProcess
from seedscope.rig.outputs import PiWiring, claim_outputs
from seedscope.rig.parts import Rig
from seedscope.sorting.layout import Layout
from seedscope.sorting.sorter import Conveyor

_POWER_ON_C = 85
"""What a DS18B20 answers when it has lost power during the measurement."""


def pi_rig(description: Description) -> Rig:
    # The pins come first, so that a light left on goes off even if the camera is missing.
    outputs = claim_outputs(description.pins)
    camera = PiCamera(description.camera)
    return Rig(
        description=description,
        camera=camera,
        clock=SystemClock(battery=description.clock.battery),
        outputs=outputs,
        temperature_c=partial(read_temperature, description.thermometer.file if description.thermometer else None),
        conveyor=partial(_conveyor, camera, outputs),
    )


@contextmanager
def _conveyor(
    camera: PiCamera, outputs: dict[int, Any], layout: Layout, subject: Subject, exposure: Exposure
) -> Iterator[Conveyor]:
    with ExitStack() as stack:
        # Only one process can hold a pin.
        for pin in layout.outputs:
            outputs.pop(pin).close()
        stack.callback(lambda: outputs.update(claim_outputs(layout.outputs)))
        frame = stack.enter_context(camera.streaming(exposure, fps=layout.belt.fps))
        gates = stack.enter_context(closing(GateProcess(layout, PiWiring())))
        yield Conveyor(layout=layout, frame=frame, now=time.monotonic, gates=gates)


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
