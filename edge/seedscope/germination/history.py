"""What was seen of each seed of a dish in each photo."""

from dataclasses import dataclass

import numpy as np

from seedscope.core.arrays import Array
from seedscope.core.flags import Flag

OBSERVATION = np.dtype(
    [("centre", "f4", 2), ("probability", "f4"), ("radicle_px", "f4"), ("flags", "i4"), ("candidate", "i4")]
)
"""One seed in one photo. `candidate` is its row in that photo's sighting, or -1 if it was not seen."""


@dataclass(frozen=True)
class History:
    frames: Array
    """The photos that the dish was found in, as positions in its series."""
    observations: Array
    """Frames x seeds of `OBSERVATION`."""
    zooms: Array
    """How much larger the dish is in each photo than in its first."""
    flags: Flag
    diameter_px: float
    """Of the typical seed, in the dish's first photo."""

    @property
    def seen(self) -> Array:
        return np.asarray(self.observations["candidate"] >= 0)

    @property
    def present(self) -> Array:
        """Whether each seed was in the dish: until it was last seen, and through dark photos right after that."""
        present = np.logical_or.accumulate(self.seen[::-1], axis=0)[::-1]
        for row in np.flatnonzero((self.observations["flags"][1:] & int(Flag.DARK)).any(axis=1)) + 1:
            present[row] |= present[row - 1]
        return np.asarray(present)
