"""How far the belt has moved, from how the objects on it move between frames."""

from collections import deque

import numpy as np

from seedscope.core.arrays import Array
from seedscope.vision.belt import Blobs

_SMOOTHING_S = 0.25
_SAME_AREA = 0.25
_EXPECTED = 0.1
"""A shift within this share of what the last speed gives is no surprise."""
_SLOWEST = 0.3
"""Of the fastest speed so far. Below it, the belt has stopped."""
_STILL_FRAMES = 2


class Odometer:
    """In pixels. With nothing in view, the belt is taken to keep its speed."""

    def __init__(self, *, height_px: int, tolerance_px: float) -> None:
        self._height, self._tolerance = height_px, tolerance_px
        self._before: tuple[Blobs, float] | None = None
        self._steps: deque[tuple[float, float]] = deque()
        self._fastest = 0.0
        self._still = 0
        self.travel_px = self.speed_px_s = 0.0

    @property
    def stopped(self) -> bool:
        return self._still >= _STILL_FRAMES

    def advance(self, blobs: Blobs, at_s: float) -> float:
        """Returns how far the belt has moved since the frame before."""
        (before, then), self._before = self._before or (None, at_s), (blobs, at_s)
        expected = self.speed_px_s * (seconds := at_s - then)
        shift = self._shift(before, blobs, expected) if before and seconds > 0 else None
        if shift is not None:
            if abs(shift - expected) > _EXPECTED * expected:
                self._steps.clear()
            self._steps.append((shift, seconds))
            while sum(step[1] for step in self._steps) - self._steps[0][1] > _SMOOTHING_S:
                self._steps.popleft()
            self.speed_px_s = max(float(np.divide(*np.sum(self._steps, axis=0))), 0)
            if len(self._steps) > _STILL_FRAMES:
                self._fastest = max(self._fastest, self.speed_px_s)
            self._still = self._still + 1 if shift < max(_SLOWEST * self._fastest * seconds, self._tolerance) else 0
        self.travel_px += (moved := expected if shift is None else shift)
        return moved

    def _shift(self, before: Blobs, after: Blobs, expected: float) -> float | None:
        """Each pair of like objects in one line votes for the shift between them.

        Seeds in a lane are about as far apart as the belt moves in a frame, so the nearest one is often another.
        """
        gaps = before.centres[:, None] - after.centres
        change = np.log(before.areas[:, None] / after.areas) / _SAME_AREA
        aside = gaps[..., 0] / (2 * self._tolerance)
        usual = np.abs(gaps[..., 1] - expected) < _EXPECTED * expected
        possible = usual | ((gaps[..., 1] > -self._tolerance) & (gaps[..., 1] < self._height / 2))
        pairs = possible & before.whole[:, None] & after.whole & (np.abs(change) < 1) & (np.abs(aside) < 1)
        if not pairs.any():
            return None
        order = np.argsort(gaps[..., 1][pairs])
        shifts, usual = gaps[..., 1][pairs][order], usual[pairs][order]
        weights = np.exp(-4 * (change[pairs] ** 2 + aside[pairs] ** 2))[order]
        first, last = np.searchsorted(shifts, [shifts - self._tolerance, shifts + self._tolerance])
        totals = np.append(0, weights.cumsum())
        best = ((totals[last] - totals[first]) * (1 + usual / 2)).argmax()
        agreeing = slice(first[best], last[best])
        shift = float(np.average(shifts[agreeing], weights=weights[agreeing]))
        witnesses = max(self._in_both(before, -shift).sum(), self._in_both(after, shift).sum())
        return shift if usual[best] or 2 * (last[best] - first[best]) >= witnesses else None

    def _in_both(self, blobs: Blobs, shift: float) -> Array:
        return np.asarray(blobs.whole & (blobs.boxes[:, 1] + shift > 0) & (blobs.boxes[:, 3] + shift < self._height))
