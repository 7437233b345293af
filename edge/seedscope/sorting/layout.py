"""The belt and its gates, as the rig file describes them."""

from dataclasses import dataclass
from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from seedscope.core.parts import Part, Pin

RERUN = "rerun"
"""The bin at the end of the belt, which gets whatever no gate takes."""
ALL_OTHERS = "*"

Share = Annotated[float, Field(ge=0, le=1)]


class Gate(Part):
    """A row of solenoids across the belt, which is named after the bin that it fills."""

    name: str = Field(min_length=1, max_length=40)
    pin: Annotated[list[Pin], Field(min_length=1), BeforeValidator(lambda pin: [pin] if isinstance(pin, int) else pin)]
    """One for each lane."""
    classes: list[str] = Field(default_factory=list)
    clean: bool = False
    distance_mm: float = Field(default=0, ge=0, le=2000)
    """From the middle of the picture."""
    delay_ms: float = Field(default=0, ge=0, le=200)
    """From the pin to the gate's effect."""
    longest_ms: float = Field(default=250, ge=5, le=2000)
    duty: float = Field(default=0.5, gt=0, le=1)


class Belt(Part):
    lane_mm: float = Field(ge=1, le=1000)
    feeder_pin: Pin
    stop_pin: Pin
    moves: Annotated[Literal["up", "down", "left", "right"], BeforeValidator(lambda way: str(way).lower())] = "up"
    """In the picture."""
    span: tuple[Share, Share] = (0, 1)
    """Where the lanes begin and end across the picture, once that is turned so that the belt moves up."""
    fps: float = Field(default=30, ge=10, le=120)
    exposure_us: int = Field(default=250, ge=20, le=10_000)
    reach_mm: float = Field(default=2, gt=0, le=100)
    """The length of belt that a gate acts on."""
    smallest_mm: float = Field(default=1, gt=0, le=100)
    """Anything narrower is dust."""
    sure: float | None = Field(default=None, ge=0.5, lt=1)
    """The least probability of a bin that a seed is sent to."""
    idle_s: float = Field(default=10, ge=1, le=600)

    @model_validator(mode="after")
    def _wide_enough(self) -> Self:
        if self.span[1] - self.span[0] < 0.1:
            raise ValueError("span must run from left to right, over a tenth of the picture or more")
        return self


@dataclass(frozen=True)
class Layout:
    belt: Belt
    gates: list[Gate]

    @property
    def lanes(self) -> int:
        return len(self.gates[0].pin)

    @property
    def outputs(self) -> list[int]:
        return [self.belt.feeder_pin, *(pin for gate in self.gates for pin in gate.pin)]

    def check(self) -> None:
        """Raises `ValueError` with what the rig file lacks."""
        listed = [name.casefold() for gate in self.gates for name in gate.classes]
        if not any(gate.clean for gate in self.gates):
            raise ValueError("a belt needs a gate with clean = true")
        if twice := [name for name in listed if listed.count(name) > 1]:
            raise ValueError(f"class {twice[0]} is listed twice")
        for gate in self.gates:
            unnamed = gate.clean and {ALL_OTHERS, "other", "unknown"} & {name.casefold() for name in gate.classes}
            faults = {
                "has the name of the bin at the belt's end": gate.name.casefold() == RERUN,
                f"needs {self.lanes} pins like the first, one for each lane": len(gate.pin) != self.lanes,
                "needs its distance_mm": not gate.distance_mm,
                "needs its classes": not gate.classes,
                "is clean, so it takes only classes that are named": unnamed,
            }
            if fault := next((text for text, true in faults.items() if true), None):
                raise ValueError(f"gate {gate.name} {fault}")
