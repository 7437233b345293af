"""A rig's parts, ready to use."""

from collections.abc import Callable
from dataclasses import dataclass

from seedscope.core.hardware import Camera, Clock, Output, Subject
from seedscope.rig.description import Description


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
    simulated: bool = False
    """Only so that results are labelled, and kept apart from real ones."""

    def switch_off(self) -> None:
        for output in self.outputs.values():
            output.off()
