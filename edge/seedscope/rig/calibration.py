"""What a rig has learned of itself: focus, scale, and each light's exposure with its dark and white frames."""

import base64
from pathlib import Path

import cv2
import numpy as np
from pydantic import BaseModel, ConfigDict, ValidationError

from seedscope.core.arrays import Array, Image
from seedscope.core.errors import RigError
from seedscope.core.saving import save
from seedscope.sorting.layout import Layout

WHITE_LEVEL = 225
"""Where the white card lies after correction, which leaves room for what is shinier."""

_FIELD_PX = 96
_GAIN_STEPS = 100
"""Gains are applied as bytes, in hundredths."""


class _Saved(BaseModel):
    model_config = ConfigDict(frozen=True)


class Channel(_Saved):
    time_us: int
    colour_gains: tuple[float, float]
    dark: str
    white: str
    """Small PNGs in base 64. They hold the light's unevenness and none of the card's grain."""
    at: float

    def gains(self) -> Array:
        """A small map of the factor that evens out the light."""
        return np.asarray(WHITE_LEVEL / np.maximum(cv2.subtract(_unpacked(self.white), _unpacked(self.dark)), 1))

    def corrected(self, frame: Image) -> Image:
        """The frame as even light would show it. Changes `frame`."""
        gains, size = cv2.convertScaleAbs(self.gains(), alpha=_GAIN_STEPS), frame.shape[1::-1]
        cv2.subtract(frame, cv2.resize(_unpacked(self.dark), size), dst=frame)
        return np.asarray(cv2.multiply(frame, cv2.resize(gains, size), dst=frame, scale=1 / _GAIN_STEPS))


class Aimed(_Saved):
    distance_mm: float
    delay_ms: float
    instead_of: tuple[float, float]
    """What the rig file said. Once it says something else, the gate has been moved and that counts."""


class Calibration(_Saved):
    format: int = 1
    focus_dioptres: float | None = None
    field_mm: float | None = None
    """The width of the view, which holds at any size of picture."""
    channels: dict[str, Channel] = {}
    gates: dict[str, Aimed] = {}

    def aimed(self, layout: Layout) -> Layout:
        """With each gate where it was found."""
        gates = []
        for gate in layout.gates:
            found = self.gates.get(gate.name)
            stands = found and found.instead_of == (gate.distance_mm, gate.delay_ms)
            gates.append(gate.model_copy(update=found.model_dump(exclude={"instead_of"})) if found and stands else gate)
        return Layout(layout.belt, gates)

    def save(self, path: Path) -> None:
        save(path, self.model_dump_json().encode())


def load_calibration(path: Path) -> Calibration:
    try:
        return Calibration.model_validate_json(path.read_bytes()) if path.exists() else Calibration()
    except ValidationError:
        raise RigError(f"{path}: damaged. Delete it and calibrate again.") from None


def field_of(frame: Image) -> Image:
    """A frame's slow changes of brightness."""
    height = max(round(_FIELD_PX * frame.shape[0] / frame.shape[1]), 3)
    return np.asarray(cv2.medianBlur(cv2.resize(frame, (_FIELD_PX, height), interpolation=cv2.INTER_AREA), 3))


def _unpacked(text: str) -> Image:
    return np.asarray(cv2.imdecode(np.frombuffer(base64.b64decode(text), np.uint8), cv2.IMREAD_UNCHANGED))


def packed(field: Image) -> str:
    return base64.b64encode(cv2.imencode(".png", field)[1].tobytes()).decode()
