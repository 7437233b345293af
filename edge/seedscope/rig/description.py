"""The rig file: what is wired where."""

from pathlib import Path
from typing import Annotated, Self

from pydantic import Field, ValidationError, model_validator

from seedscope.core.errors import RigError
from seedscope.core.parts import Part, Pin
from seedscope.core.toml import read_toml
from seedscope.sorting.layout import Belt, Gate, Layout

WHITE = "white"
INFRARED_NM = 850
"""Seeds sense far red, to about 780 nm, and an LED's band reaches some 60 nm below its peak."""


Side = Annotated[int, Field(ge=64, le=10_000)]


class CameraPart(Part):
    number: int = Field(default=0, ge=0)
    size: tuple[Side, Side] | None = None
    tuning: str | None = None
    timeout_s: float = Field(default=10, gt=0, le=20)
    exposure_ms: float = Field(default=10, gt=0, le=1000)
    focus_dioptres: float = Field(default=4, ge=0, le=35)


class Light(Part):
    pin: Pin
    nm: int | None = Field(default=None, ge=300, le=1100)

    @property
    def name(self) -> str:
        return f"{self.nm}nm" if self.nm else WHITE


class GrowLight(Part):
    pin: Pin


class Thermometer(Part):
    file: Path
    """Holds thousandths of a degree Celsius, as the kernel's sensor drivers give them."""


class ClockPart(Part):
    battery: bool = False


class Description(Part):
    format: int = Field(default=1, ge=1, le=1)
    camera: CameraPart = CameraPart()
    light: list[Light] = Field(default_factory=list)
    grow_light: GrowLight | None = None
    belt: Belt | None = None
    gate: list[Gate] = Field(default_factory=list)
    thermometer: Thermometer | None = None
    clock: ClockPart = ClockPart()

    @property
    def pins(self) -> list[int]:
        """The outputs."""
        gates = self.layout.outputs if self.layout else [pin for gate in self.gate for pin in gate.pin]
        return [*(part.pin for part in (*self.light, self.grow_light) if part), *gates]

    @property
    def layout(self) -> Layout | None:
        return Layout(self.belt, self.gate) if self.belt else None

    @property
    def lights(self) -> list[str]:
        """A rig with no LEDs sees by the room's light, which counts as white."""
        return [light.name for light in self.light] or [WHITE]

    @property
    def infrared(self) -> str | None:
        """The light that seeds are blindest to."""
        return f"{nm}nm" if (nm := max((light.nm or 0 for light in self.light), default=0)) >= INFRARED_NM else None

    @model_validator(mode="after")
    def _distinct(self) -> Self:
        pins = [str(pin) for pin in (*self.pins, self.belt and self.belt.stop_pin) if pin]
        gates = [gate.name for gate in self.gate]
        for kind, names in {"pin": pins, "light": self.lights, "gate": gates}.items():
            if twice := [name for name in names if names.count(name) > 1]:
                raise ValueError(f"{kind} {twice[0]} is listed twice")
        if self.layout:
            self.layout.check()
        return self


def read_description(path: Path) -> Description:
    try:
        return Description.model_validate(read_toml(path, RigError))
    except OSError as error:
        raise RigError(f"{path}: {error.strerror}. Describe the rig in it, or try `--simulate`.") from None
    except ValidationError as error:
        fault = error.errors()[0]
        place = " ".join(str(part + 1 if isinstance(part, int) else part) for part in fault["loc"])
        why = "no such setting" if fault["type"] == "extra_forbidden" else fault["msg"].removeprefix("Value error, ")
        raise RigError(f"{path}: {place}{': ' * bool(place)}{why}. Correct it.") from None
