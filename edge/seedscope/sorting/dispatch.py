"""Settling which seeds a gate may take. None is taken if the pulse could move a neighbour that is bound elsewhere."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.sparse.csgraph import connected_components

from seedscope.core.arrays import Array
from seedscope.core.flags import Flag
from seedscope.sorting.judging import Judged
from seedscope.sorting.layout import Layout
from seedscope.sorting.schedule import MARGIN_S, Motion, Pulse, Rerun
from seedscope.sorting.tracking import ALL_KNOWN

_WATCHED_TO = 0.2
"""In heights of the picture, from its top. By then a seed has shown whether it lies still."""
_TOUCHING_PX = 3
_OVERHANG = 0.1
"""Of a lane's width. A seed that reaches further into the next lane is in the way of that lane's gates."""


@dataclass(frozen=True)
class Aim:
    """How pulses are placed, where that is not simply on each seed."""

    room_mm: float
    """Only a seed with no other this near gets a pulse."""
    window: Callable[[Judged], tuple[float, float] | None]
    """Where a seed's pulse opens and closes, from the middle of the picture."""


class Dispatcher:
    def __init__(self, layout: Layout, *, height_px: int, mm_per_px: float, aim: Aim | None = None) -> None:
        self._layout, self._height_mm, self._mm, self._aim = layout, height_px * mm_per_px, mm_per_px, aim
        self.waiting: list[Judged] = []

    def release(self, motion: Motion) -> tuple[list[Judged], list[Pulse]]:
        """The seeds whose neighbours are all known by now, and the pulses for those that have a gate."""
        if not (seeds := self.waiting) or motion.speed_mm_s <= 0:
            return [], []
        boxes = np.array([seed.track.box for seed in seeds]) * self._mm
        along = np.array([seed.track.centre[1] for seed in seeds]) * self._mm - motion.travel_mm
        room = self._aim.room_mm if self._aim else self._layout.belt.reach_mm
        settled = boxes[:, 3] - motion.travel_mm + room < ALL_KNOWN * self._height_mm
        settled &= along < _WATCHED_TO * self._height_mm
        missed = self._height_mm / 2 - along > min(gate.distance_mm for gate in self._layout.gates)
        chains, touching = self._chains(boxes, room)
        for seed, touches in zip(seeds, touching.tolist(), strict=True):
            seed.flags |= Flag.TOUCHING * touches
            if seed.track.flags:
                seed.drop(Rerun.UNSURE)
        for chain in np.flatnonzero(np.bincount(chains) > 1):
            members = np.flatnonzero(chains == chain)
            gates = {id(seeds[member].gate) for member in members}
            if len(gates) > 1 or self._aim or missed[members].any():
                for member in members:
                    seeds[member].drop(Rerun.CROWDED)
            if seeds[members[0]].gate:
                settled[members] = settled[members].all()
        released = [seed for seed, done in zip(seeds, settled, strict=True) if done]
        self.waiting = [seed for seed, done in zip(seeds, settled, strict=True) if not done]
        return released, [pulse for seed in released if (pulse := self.place(seed, motion))]

    def place(self, seed: Judged, motion: Motion) -> Pulse | None:
        """Give a seed its lane and its time."""
        belt, (x_mm, along_mm) = self._layout.belt, (seed.track.centre * self._mm).tolist()
        middle_mm = along_mm - self._height_mm / 2
        seed.x_mm, seed.lane = x_mm, min(int(x_mm / belt.lane_mm), self._layout.lanes - 1)
        seed.seen_s = motion.time_at(middle_mm) if motion.speed_mm_s > 0 else motion.at_s
        seed.flags |= seed.track.flags
        if not seed.gate:
            return None
        half_mm = belt.reach_mm / 2 + motion.speed_mm_s * MARGIN_S
        window = (
            self._aim.window(seed) if self._aim else (seed.gate.distance_mm - half_mm, seed.gate.distance_mm + half_mm)
        )
        if window is None:
            seed.drop(Rerun.STOPPED)
            return None
        return Pulse(middle_mm + window[0], middle_mm + window[1], seed.gate.pin[seed.lane], seed.track.number)

    def _chains(self, boxes: Array, room_mm: float) -> tuple[Array, Array]:
        """A number for each row of seeds that touch or lie within reach of each other's pulses, and which touch."""
        first, last = np.floor(boxes[:, [0, 2]] / self._layout.belt.lane_mm + [_OVERHANG, -_OVERHANG]).T
        lanes = np.floor(boxes[:, [0, 2]].mean(axis=1) / self._layout.belt.lane_mm)
        first, last = np.minimum(first, lanes), np.maximum(last, lanes)
        in_the_way = (first <= lanes[:, None]) & (lanes[:, None] <= last)
        gaps = np.maximum(boxes[:, None, :2] - boxes[:, 2:], boxes[:, :2] - boxes[:, None, 2:])
        halves = (boxes[:, 3] - boxes[:, 1]) / 2
        touching = gaps.max(axis=2) < _TOUCHING_PX * self._mm
        close = touching | (in_the_way & (gaps[..., 1] + halves[:, None] < room_mm))
        return connected_components(close, directed=False)[1], touching.sum(axis=1) > 1
