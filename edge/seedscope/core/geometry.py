"""Plane geometry that several layers share."""

from typing import Any

import numpy as np

from seedscope.core.arrays import Array


def equivalent_diameter(area: Array | np.floating[Any] | float) -> Any:
    """That of a disc with this area, or with each of these."""
    return np.sqrt(4 / np.pi * area)
