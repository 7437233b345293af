"""What lies on the simulated belt, as rows of pixels: seeds from a feeder, or strips that a real camera took."""

from collections.abc import Callable
from pathlib import Path
from typing import Protocol

import cv2
import numpy as np

from seedscope.core.arrays import Array, Image
from seedscope.core.errors import InputError, PhotoError
from seedscope.files.photos import read_photo
from seedscope.simulation.landing import Bins, Laid
from seedscope.simulation.sprites import Sprite
from seedscope.sorting.layout import Layout

PIECE_PX = 256

_TOUCHING = 0.02
_GAP_SHAPE = 2
"""Gaps follow a gamma distribution. At 1 they would be as if dropped at random; a feeder's groove evens them out."""
_TEXTURES = 5


class Surface(Protocol):
    width_px: int

    def piece(self, number: int) -> Image:
        """So many rows of belt. Pieces are asked for once each, in order, shortly before they come into view."""


class FedBelt:
    def __init__(
        self,
        layout: Layout,
        bins: Bins,
        sprites: list[Sprite],
        shares: Array,
        *,
        size: tuple[int, int],
        pitch_mm: float,
        colour: tuple[int, int, int],
        feeding: Callable[[], bool],
        rng: np.random.Generator,
    ) -> None:
        """`shares` are how often each sprite comes, and `pitch_mm` the mean distance of seeds within a lane."""
        self._layout, self._bins, self._sprites, self._feeding, self._rng = layout, bins, sprites, feeding, rng
        self.width_px, self._height_px = size
        self._chances, self._px = shares.cumsum() / shares.sum(), size[0] / (layout.lanes * layout.belt.lane_mm)
        length = np.average([np.ptp(self._turned(sprite)[1].imag) for sprite in sprites], weights=shares)
        self._gap_px = pitch_mm * self._px - length
        if self._gap_px < 0.02 * length:
            raise InputError(
                f"Seeds {length / self._px:.1f} mm long do not fit on the belt at this rate. "
                f"Give a --rate under {100 * pitch_mm * self._px / length / 1.02:.0f}% of it."
            )
        self._deck: list[int] = []
        self._free_px = [0.0] * layout.lanes
        self._last: list[Laid | None] = [None] * layout.lanes
        self._lying: list[tuple[int, int, Array]] = []
        lanes = 1 - 0.15 * np.cos(np.pi * layout.lanes * np.arange(size[0]) / size[0])[:, None] ** 16
        grains = (cv2.blur(rng.normal(1, 0.1, (PIECE_PX, size[0])), (3, 5))[..., None] for _ in range(_TEXTURES))
        self._textures = [cv2.convertScaleAbs(grain * lanes * colour) for grain in grains]

    def piece(self, number: int) -> Image:
        top, end = number * PIECE_PX, (number + 1) * PIECE_PX
        for lane in range(self._layout.lanes):
            if not self._feeding():
                self._free_px[lane], self._last[lane] = max(self._free_px[lane], end + 4), None
            while self._free_px[lane] < end + 4:
                self._feed(lane)
        piece = self._textures[number % _TEXTURES].copy()
        self._lying = [seed for seed in self._lying if seed[1] + len(seed[2]) > top]
        for x, y, picture in self._lying:
            part = picture[max(top - y, 0) : max(end - y, 0), max(-x, 0) : self.width_px - x]
            if part.size:
                under = piece[max(y - top, 0) :, max(x, 0) :][: part.shape[0], : part.shape[1]]
                shown = cv2.multiply(under, cv2.cvtColor(~part[..., 3], cv2.COLOR_GRAY2BGR), scale=1 / 255)
                under[:] = cv2.add(shown, cv2.cvtColor(part, cv2.COLOR_BGRA2BGR))
        return np.asarray(piece)

    def _turned(self, sprite: Sprite) -> tuple[complex, Array]:
        """Any way round that fits its lane, or else the narrowest."""
        turns = np.exp(1j * (self._rng.uniform(0, 2 * np.pi) + np.arange(8) * np.pi / 8))
        widths = np.ptp((turns[:, None] * sprite.outline).real, axis=1)
        turn = turns[np.maximum(widths, 0.85 * self._layout.belt.lane_mm * self._px).argmin()]
        return turn, turn * sprite.outline

    def _feed(self, lane: int) -> None:
        rng, lane_px = self._rng, self._layout.belt.lane_mm * self._px
        if not self._deck:
            evenly = (np.arange(len(self._sprites)) + rng.random()) / len(self._sprites)
            self._deck = rng.permutation(self._chances.searchsorted(evenly)).tolist()
        sprite = self._sprites[self._deck.pop()]
        turn, outline = self._turned(sprite)
        touching = rng.random() < _TOUCHING
        gap = 0 if touching else rng.gamma(_GAP_SHAPE, self._gap_px / (1 - _TOUCHING) / _GAP_SHAPE)
        x = (lane + 0.5 + np.clip(rng.normal(0, 0.03), -0.07, 0.07)) * lane_px
        y = self._free_px[lane] + gap - outline.imag.min()
        self._free_px[lane] = y + outline.imag.max()
        left, top = int(x + outline.real.min()) - 2, int(y + outline.imag.min()) - 2
        shift = complex(x - left, y - top) - turn * sprite.centre
        pose = np.array([[turn.real, -turn.imag, shift.real], [turn.imag, turn.real, shift.imag]])
        size = int(np.ptp(outline.real)) + 6, int(np.ptp(outline.imag)) + 6
        self._lying.append((left, top, cv2.warpAffine(sprite.picture, pose, size, flags=cv2.INTER_CUBIC)))
        centre_mm, length_mm = (y - self._height_px / 2) / self._px, np.ptp(outline.imag) / self._px
        seed = Laid(sprite.kind, lane, centre_mm, length_mm, rng.uniform(0.15, 0.3), rng.random() < 0.5)
        if (last := self._last[lane]) and gap < 0.1 * self._px:
            seed.touches.append(last)
            last.touches.append(seed)
        self._last[lane] = seed
        self._bins.lay(seed)


class Strips:
    """Pictures that join top to bottom. They pass once while the feeder is on, between lengths of bare belt."""

    def __init__(self, paths: list[Path], *, feeding: Callable[[], bool]) -> None:
        self._paths, self._feeding = iter(paths), feeding
        first = _read(paths[0])
        self.width_px, self._rows = first.shape[1], first[:0]
        self._bare = np.repeat(np.median(first[::4], axis=0, keepdims=True).astype(np.uint8), PIECE_PX, axis=0)

    def piece(self, number: int) -> Image:
        while len(self._rows) < PIECE_PX:
            path = next(self._paths, None) if self._feeding() else None
            if (strip := _read(path) if path else self._bare).shape[1] != self.width_px:
                raise InputError(f"{path}: it is not {self.width_px} px wide like the first. Give strips of one belt.")
            self._rows = np.concatenate([self._rows, strip])
        piece, self._rows = self._rows[:PIECE_PX], self._rows[PIECE_PX:]
        return piece


def _read(path: Path) -> Image:
    try:
        return read_photo(path)
    except PhotoError as error:
        raise InputError(f"{path}: {error}. Take it out of the folder.") from None
