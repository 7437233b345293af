"""Arrays and a few facts about them as one NumPy `.npz` file, for a BLOB."""

import io
import json
from collections.abc import Mapping
from typing import Any

import numpy as np

from seedscope.core.arrays import Array


def pack(arrays: Mapping[str, Array | bytes], **facts: object) -> bytes:
    named: dict[str, Any] = {
        name: np.frombuffer(value, np.uint8) if isinstance(value, bytes) else value
        for name, value in {**arrays, "facts": json.dumps(facts).encode()}.items()
    }
    np.savez(buffer := io.BytesIO(), **named)
    return buffer.getvalue()


def unpack(blob: bytes) -> dict[str, Any]:
    """The arrays and the facts together."""
    with np.load(io.BytesIO(blob), allow_pickle=False) as file:
        arrays = dict(file)
    return dict(json.loads(arrays.pop("facts").tobytes()), **arrays)
