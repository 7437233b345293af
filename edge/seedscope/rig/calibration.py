"""What a rig has learned of itself: focus, scale, and each light's exposure with its dark and white frames."""

import base64
from pathlib import Path

import cv2
import numpy as np
from pydantic import BaseModel, ConfigDict, ValidationError

from seedscope.core.arrays import Image
from seedscope.core.errors import RigError
from seedscope.core.saving import save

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

    def corrected(self, frame: Image) -> Image:
        """The frame as even light would show it. Changes `frame`."""
        dark, white = (
            cv2.imdecode(np.frombuffer(base64.b64decode(text), np.uint8), cv2.IMREAD_UNCHANGED)
            for text in (self.dark, self.white)
        )
        gains = cv2.convertScaleAbs(WHITE_LEVEL * _GAIN_STEPS / np.maximum(cv2.subtract(white, dark), 1))
        size = frame.shape[1::-1]
        cv2.subtract(frame, cv2.resize(dark, size), dst=frame)
        return np.asarray(cv2.multiply(frame, cv2.resize(gains, size), dst=frame, scale=1 / _GAIN_STEPS))


class Calibration(_Saved):
    format: int = 1
    focus_dioptres: float | None = None
    field_mm: float | None = None
    """The width of the view, which holds at any size of picture."""
    channels: dict[str, Channel] = {}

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


def packed(field: Image) -> str:
    return base64.b64encode(cv2.imencode(".png", field)[1].tobytes()).decode()
