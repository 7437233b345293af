"""The card inside every model file: what it is for, what it needs, and how it did."""

import base64
import json
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np

from seedscope.core.arrays import Array

CARD_KEY = "seedscope.card"
CARD_FORMAT = 1

GERMINATION = "germination"
SEED_MAPS = "seed-maps"
DRY_SEED = "dry-seed"
TABLE = "table"
GERMINATION_CLASSES = ["not germinated", "germinated"]


@dataclass(frozen=True)
class Card:
    task: str
    method: str
    classes: list[str]
    feature_version: int
    training_data: str
    features: list[str] = field(default_factory=list)
    """The named features that the graph takes. Empty for a graph that takes pixels."""
    training_photos: list[str] = field(default_factory=list)
    """The start of each training photo's SHA-256, by which an evaluation on them is recognised."""
    credit: str = ""
    lights: list[str] = field(default_factory=list)
    """The light channels it needs. Empty for ordinary colour or grey photos."""
    mm_per_px: float | None = None
    """The scale of its training photos, if it was known."""
    details: dict[str, Any] = field(default_factory=dict)
    """What only models of this task have."""
    validation: dict[str, Any] = field(default_factory=dict)
    check_input: dict[str, Any] = field(default_factory=dict)
    check_output: dict[str, Any] = field(default_factory=dict)
    format: int = CARD_FORMAT

    def to_json(self) -> str:
        return json.dumps(asdict(self))


def model_key(name: str) -> str:
    """A model's name, or the species that it is named after, however it was typed."""
    return " ".join(name.casefold().split())


def pack(array: Array) -> dict[str, Any]:
    return {"type": array.dtype.str, "shape": array.shape, "data": base64.b64encode(array.tobytes()).decode()}


def unpack(packed: dict[str, Any]) -> Array:
    return np.frombuffer(base64.b64decode(packed["data"]), packed["type"]).reshape(packed["shape"])
