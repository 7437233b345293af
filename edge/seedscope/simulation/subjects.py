"""What lies under the simulated camera."""

import math
import zlib
from dataclasses import replace

import cv2
import numpy as np

from seedscope.core.arrays import Image
from seedscope.core.hardware import Subject
from seedscope.simulation.lot import Lot
from seedscope.simulation.paint import hsv
from seedscope.simulation.species import Habit, Species
from seedscope.simulation.tray import DRY_H
from seedscope.simulation.trial import Trial
from seedscope.vision.codes import draw_code

FIELD_MM = 160
DISC_MM = 25

SPECIES = replace(
    Species.random(np.random.default_rng(0)),
    **dict.fromkeys(["beak", "spur", "awn", "mottle", "veins", "pale_tip", "hairs", "sideways"], 0),  # type: ignore[arg-type]
    aspect=1.5,
    colour=hsv(32, 0.65, 0.75),
    colour_spread=0.05,
    habit=Habit.TAPROOT,
    root_colour=hsv(50, 0.05, 0.95),
    root_width=0.2,
    root_opacity=1,
    root_curl=0.3,
    greens_at=np.inf,
)
_PAPER = (0.3, 0.22, 0.16)
_TRAY = (0.5, 0.25, 0.1)
_MOST_SEEDS = 1200
_MOST_DISHES = 24


class Stage:
    def __init__(self, size: tuple[int, int]) -> None:
        self.size = size
        self.subject = Subject(kind="dishes")
        self._trial: Trial | None = None
        self._drawn: tuple[Subject, Image] | None = None

    def present(self, subject: Subject) -> None:
        self.subject = subject

    def picture(self) -> Image:
        if self._drawn is None or self._drawn[0] != self.subject:
            self._drawn = self.subject, self._draw(self.subject)
        return self._drawn[1]

    def _draw(self, subject: Subject) -> Image:
        if subject.kind == "white card":
            return np.full((*self.size[::-1], 3), 235, np.uint8)
        if subject.kind == "dishes":
            return self._dishes(subject)
        self._trial = None
        count = self.size[0] * self.size[1] // 8000
        objects = {"good": count, **({"dark": 1, "stone": 1, "broken": 1} if subject.kind == "tray" else {})}
        lot = Lot(seed=_seed(subject), size=self.size, objects=objects, touching=0, species=SPECIES, substrate=_TRAY)
        picture = cv2.convertScaleAbs(lot.scene.draw(DRY_H), alpha=255)
        if subject.kind == "disc":
            centre, radius = (self.size[0] // 2, self.size[1] // 2), round(self.size[0] * DISC_MM / FIELD_MM / 2)
            cv2.circle(picture, centre, radius + 40, np.multiply(_TRAY, 255).tolist(), -1)
            cv2.circle(picture, centre, radius, (200, 205, 205), -1, cv2.LINE_AA)
        return np.asarray(picture)

    def trial(self, subject: Subject) -> Trial:
        """The truth behind some dishes."""
        dishes = min(subject.dishes, _MOST_DISHES)
        across = min(
            (n for n in range(1, dishes + 1) if dishes % n == 0), key=lambda n: abs(n - math.sqrt(dishes * 1.3))
        )
        layout, seeds = (across, dishes // across), min(subject.seeds, _MOST_SEEDS // dishes)
        room = math.prod(self.size) / dishes if dishes > 1 else min(self.size) ** 2 * 0.78
        trial = Trial(
            seed=_seed(subject),
            size=self.size,
            layout=layout,
            square=dishes > 1,
            seeds_per_dish=seeds,
            diameter_px=min(math.sqrt(room / seeds) / 3.6, 30),
            median_h=(52, 64),
            growth=0.015,
            viability=0.9,
            species=SPECIES,
            substrate=_PAPER,
        )
        if self._trial is None or (self._trial.seed, self._trial.layout, self._trial.seeds_per_dish) != (
            trial.seed,
            layout,
            seeds,
        ):
            self._trial = trial
        return self._trial

    def _dishes(self, subject: Subject) -> Image:
        picture = cv2.convertScaleAbs(self.trial(subject).scene.draw(subject.hours), alpha=255)
        if not subject.code:
            return np.asarray(picture)
        # A labelled dish is put back by hand.
        turn, *shift = np.random.default_rng([_seed(subject), round(subject.hours)]).uniform(-1, 1, 3)
        pose = cv2.getRotationMatrix2D((self.size[0] / 2, self.size[1] / 2), 40 * turn, 1)
        pose[:, 2] += np.multiply(shift, self.size[1] * 0.02)
        picture = cv2.warpAffine(picture, pose, self.size, borderMode=cv2.BORDER_REPLICATE)
        label = np.kron(draw_code(subject.code), np.ones((max(self.size[0] // 260, 3),) * 2, np.uint8))
        picture[8 : 8 + len(label), 8 : 8 + len(label)] = label[..., None] * 0.85
        return np.asarray(picture)


def _seed(subject: Subject) -> int:
    return zlib.crc32(repr(subject.key).encode())
