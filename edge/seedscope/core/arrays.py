"""Names for the arrays that pass between layers."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]

Image: TypeAlias = NDArray[np.uint8]
"""Height x width x 3, in OpenCV's order: blue, green, red."""

Points: TypeAlias = NDArray[Any]
"""N x 2 floats: x and y in pixels, with (0, 0) at the centre of the top left pixel."""

Outlines: TypeAlias = NDArray[Any]
"""N x K complex positions (x + iy): K points around each object, in the order that makes its area positive."""

Patches: TypeAlias = NDArray[np.uint8]
"""N x side x side x 3: one square picture around each seed."""
