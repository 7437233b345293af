"""A rig's parts, ready to use."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass

from seedscope.core.hardware import Camera, Clock, Exposure, Output, Subject
from seedscope.rig.description import Description
from seedscope.sorting.layout import Layout
from seedscope.sorting.sorter import Conveyor


@dataclass(frozen=True, kw_only=True)
class Rig:
    description: Description
    camera: Camera
    clock: Clock
    outputs: dict[int, Output]
    """By pin."""
    temperature_c: Callable[[], float | None] = lambda: None
    present: Callable[[Subject], None] = lambda subject: None
    """On a real rig, a person has done this already."""
    conveyor: Callable[[Layout, Subject, Exposure], AbstractContextManager[Conveyor]] | None = None
    """Streams the camera and hands the belt's pins to the gates, for the length of the block."""
    simulated: bool = False
    """Only so that results are labelled, and kept apart from real ones."""

    def switch_off(self) -> None:
        for output in list(self.outputs.values()):
            output.off()
