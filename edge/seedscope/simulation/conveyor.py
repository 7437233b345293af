"""The simulated sorter's hardware: a camera over a moving belt, and gates in real or in stepped time."""

import math
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import cv2
import numpy as np

from seedscope.core.arrays import Array, Image
from seedscope.core.errors import CameraError
from seedscope.core.hardware import Exposure, Subject
from seedscope.rig.gates import GateProcess
from seedscope.simulation.belt import PIECE_PX, FedBelt, Strips, Surface
from seedscope.simulation.board import Board
from seedscope.simulation.landing import Bins, Drive
from seedscope.simulation.optics import fall_off, grain
from seedscope.simulation.sprites import Sprite, drawn_sprites, photographed_sprites
from seedscope.simulation.stepped import SteppedGates
from seedscope.sorting.layout import Layout
from seedscope.sorting.schedule import Gates
from seedscope.sorting.sorter import STALL_S, Conveyor, Truth

_BUFFERS = 4
_READOUT_S = 0.016
_SEED_LANES = 0.65
"""A seed's diameter, in widths of a lane."""
_LESSON_PITCH_LANES = 1.3
_SINGLE_PITCH_MM = 120
_BLUE, _BLACK = (150, 70, 25), (14, 13, 12)
_TURNS_BACK = {"down": cv2.ROTATE_180, "left": cv2.ROTATE_90_COUNTERCLOCKWISE, "right": cv2.ROTATE_90_CLOCKWISE}


@dataclass(frozen=True, kw_only=True)
class Feed:
    """What the simulated belt is given."""

    rate: float = 100
    """Seeds a second."""
    speed_mm_s: float = 200
    good: str = "good"
    good_share: float = 0.9
    crops: list[tuple[str, Path]] = field(default_factory=list)
    """Photos of single seeds, with their classes. Without them, seeds are drawn."""
    strips: list[Path] = field(default_factory=list)
    size: tuple[int, int] = (1456, 1088)
    stepped: bool = False
    """Time passes only while the camera waits, so that no run depends on the computer's speed."""


class SimulatedBelt:
    def __init__(self, layout: Layout, feed: Feed, *, lit: Callable[[], bool]) -> None:
        self.layout, self.feed, self._lit = layout, feed, lit
        self.hung = False
        self._photographed: list[Sprite] = []
        self._runs = 0

    @contextmanager
    def __call__(self, layout: Layout, subject: Subject, exposure: Exposure) -> Iterator[Conveyor]:
        """The sorter believes this `layout`. The machine is as it was built."""
        feed = self.feed
        sprites, self._runs = self._sprites(subject), self._runs + 1
        self.gates: Gates
        self.sleep: Callable[[float], None]
        if feed.stepped:
            self.gates = stepped = SteppedGates(layout)
            self.board, self.now, self.sleep = stepped.board, stepped.now, stepped.sleep
        else:
            self.board, self.now, self.sleep = Board(), time.monotonic, time.sleep
            self.gates = GateProcess(layout, self.board)
        try:
            self.drive = Drive(self.now(), feed.speed_mm_s * (1.6 if subject.kind == "single seeds, faster" else 1))
            self.bins = Bins(self.layout, self.drive)
            self._surface = self._lay_out(subject, sprites)
            self._pieces: dict[int, Image] = {}
            self._exposure_s, self._frames = exposure.time_us / 1e6, 0
            self.drive.start_s = self.now()
            truth = None if feed.strips else Truth(self._audit, self._holds)
            with ThreadPoolExecutor(1) as self._painter:
                self._ahead = self._painter.submit(self._draw_next)
                yield Conveyor(layout=layout, frame=self._frame, now=self.now, gates=self.gates, truth=truth)
        finally:
            self.gates.close()

    def _feeding(self) -> bool:
        return self.layout.belt.feeder_pin in self.board.high()

    def _sprites(self, subject: Subject) -> list[Sprite]:
        feed, teaching = self.feed, subject.kind == "good seed"
        diameter_px = _SEED_LANES * feed.size[0] / self.layout.lanes
        if not feed.crops:
            return [] if feed.strips else drawn_sprites(diameter_px, batch=int(teaching), good_only=teaching)
        self._photographed = self._photographed or photographed_sprites(feed.crops, largest_px=diameter_px)
        return [sprite for sprite in self._photographed if sprite.kind == feed.good or not teaching]

    def _lay_out(self, subject: Subject, sprites: list[Sprite]) -> Surface:
        feed, layout = self.feed, self.layout
        if feed.strips:
            return Strips(feed.strips, feeding=self._feeding)
        good = np.array([sprite.kind == (feed.good if feed.crops else "good") for sprite in sprites])
        shares = np.where(good, feed.good_share / max(good.sum(), 1), (1 - feed.good_share) / max((~good).sum(), 1))
        pitches = {
            "lot": layout.lanes * feed.speed_mm_s / feed.rate,
            "good seed": _LESSON_PITCH_LANES * layout.belt.lane_mm,
        }
        return FedBelt(
            layout,
            self.bins,
            sprites,
            shares + 1e-12,
            size=feed.size,
            pitch_mm=pitches.get(subject.kind, _SINGLE_PITCH_MM),
            colour=_BLACK if feed.crops else _BLUE,
            feeding=self._feeding,
            rng=np.random.default_rng([10, self._runs]),
        )

    def _frame(self) -> tuple[Image, float]:
        """Each is drawn ahead, on another thread. One that waits too long is lost, as in a real camera."""
        if self.hung:
            self.sleep(STALL_S)
            raise CameraError("The simulated camera gave no frame. Restart it.")
        picture, at_s = self._ahead.result()
        self.sleep(max(at_s + _READOUT_S - self.now(), 0))
        self._ahead = self._painter.submit(self._draw_next)
        if self.feed.stepped:
            self._ahead.result()
        return picture, at_s

    def _draw_next(self) -> tuple[Image, float]:
        fps, start_s, now = self.layout.belt.fps, self.drive.start_s, self.now()
        self._frames = max(self._frames + 1, math.ceil((now - _READOUT_S - start_s) * fps) - _BUFFERS)
        self.bins.follow(self.board.news(), self.drive.travel_mm(now))
        return self._picture(at_s := start_s + self._frames / fps), at_s

    def _picture(self, at_s: float) -> Image:
        belt, size = self.layout.belt, (self._surface.width_px, self.feed.size[1])
        px_per_mm = size[0] / (self.layout.lanes * belt.lane_mm)
        begins, ends = self.drive.travel_mm(at_s + np.array([-0.5, 0.5]) * self._exposure_s) * px_per_mm
        top, taps = max(math.floor(begins) - 2, 0), math.ceil(ends - begins) + 6
        # Each row is lit for as long as it lies under a pixel, which blurs the motion.
        apart = np.arange(taps) + top - np.linspace(begins, ends, 16)[:, None]
        blur = (np.sinc(apart) * np.sinc(apart / 3) * (np.abs(apart) < 3)).mean(axis=0)
        rows = self._rows(top, size[1] + taps)
        picture = cv2.sepFilter2D(rows, -1, np.ones(1), blur / blur.sum() * self._lit(), anchor=(0, 0))[: size[1]]
        if not self.feed.strips:
            cv2.multiply(picture, fall_off(size), picture, 1 / 255)
            cv2.add(picture, grain(size)[self._frames * 7 % 61 :][: size[1]], picture, dtype=cv2.CV_8U)
        if belt.span != (0, 1):
            edges = (
                round(share * size[0] / (belt.span[1] - belt.span[0])) for share in (belt.span[0], 1 - belt.span[1])
            )
            picture = cv2.copyMakeBorder(picture, 0, 0, *edges, cv2.BORDER_CONSTANT)
        return np.asarray(cv2.rotate(picture, _TURNS_BACK[belt.moves]) if belt.moves in _TURNS_BACK else picture)

    def _rows(self, top: int, count: int) -> Array:
        first, last = top // PIECE_PX, (top + count) // PIECE_PX
        for number in range(max(self._pieces, default=-1) + 1, last + 1):
            self._pieces[number] = self._surface.piece(number)
        self._pieces = {number: piece for number, piece in self._pieces.items() if number >= first}
        return np.concatenate(list(self._pieces.values()))[top - first * PIECE_PX :][:count]

    def _audit(self, lanes: Array, seen_s: Array, bins: Array) -> dict[str, object]:
        return self._run_out().audit(lanes, seen_s, bins)

    def _holds(self, name: str) -> int:
        return sum(count for (where, _), count in self._run_out().held.items() if where == name)

    def _run_out(self) -> Bins:
        wait([self._ahead])
        self.bins.follow(self.board.news(), math.inf)
        return self.bins
