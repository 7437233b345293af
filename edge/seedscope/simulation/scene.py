"""Seeds sown on a stage, drawn at any time after sowing."""

from dataclasses import dataclass, field

import cv2
import numpy as np
from numpy.random import Generator

from seedscope.core.arrays import Array
from seedscope.simulation import clutter
from seedscope.simulation.paint import Lamp, direction
from seedscope.simulation.plants import Plant
from seedscope.simulation.species import Species
from seedscope.simulation.stage import Vessel, build_stage
from seedscope.simulation.surfaces import surface_colour

_DRYING_H = 12.0
_SWOLLEN_H = 48.0
_SOWING_TRIES = 25
_ALLOWED_OVERLAP = 0.04


@dataclass
class Scene:
    stage: Array
    vessels: list[Vessel]
    lamp: Lamp
    unit_px: float
    wet: float
    glare: float
    wall_reflection: float
    pattern: int
    plants: list[Plant] = field(default_factory=list)

    def __post_init__(self) -> None:
        self._taken = np.zeros(self.stage.shape[:2], np.uint8)

    @classmethod
    def random(
        cls, rng: Generator, shape: tuple[int, int], vessels: list[Vessel], substrate: Array, *, unit_px: float
    ) -> "Scene":
        lamp = Lamp.random(rng)
        return cls(
            stage=build_stage(rng, shape, vessels, substrate, lamp, unit_px=unit_px),
            vessels=vessels,
            lamp=lamp,
            unit_px=unit_px,
            wet=rng.uniform(0.2, 1) * (rng.random() < 0.55),
            glare=rng.uniform(0.3, 1) * (rng.random() < 0.25),
            wall_reflection=rng.uniform(0.1, 0.3) * (rng.random() < 0.5),
            pattern=int(rng.integers(2**32)),
        )

    def sow(self, rng: Generator, plant: Plant, *, vessel: Vessel | None = None, gap: float = 0) -> bool:
        """Lay a seed on a free spot, at least `gap` diameters from the others; False if none was found."""
        for _ in range(_SOWING_TRIES):
            if vessel:
                plant.centre = vessel.centre + rng.uniform(-1, 1, 2) * vessel.half_size
            else:
                plant.centre = rng.random(2) * self.stage.shape[1::-1]
            if self.place(plant, gap=gap):
                return True
        return False

    def sow_touching(self, rng: Generator, plant: Plant, neighbour: Plant) -> bool:
        """Lay a seed against another, often side by side as long grains settle."""
        bearing = rng.uniform(0, 2 * np.pi)
        if rng.random() < 0.5:
            plant.angle = neighbour.angle + rng.normal(0, 0.15) + np.pi * rng.integers(2)
            bearing = neighbour.angle + rng.choice([-0.5, 0.5]) * np.pi + rng.normal(0, 0.5)
        for distance in np.arange(0.4, 2.2, 0.08) * plant.diameter_px:
            plant.centre = neighbour.centre + direction(bearing) * distance
            if self.place(plant):
                return True
        return False

    def place(self, plant: Plant, *, gap: float = 0) -> bool:
        """Add a seed where it is, unless it would lie on another, on a wall or outside the frame."""
        outline = plant.outline_at(min(plant.germinates_h, _SWOLLEN_H))
        if not ((plant.centre > 0) & (plant.centre < self.stage.shape[1::-1])).all():
            return False
        if self.vessels and not any(v.depth(*outline[::4].T).min() > v.wall_px * 0.9 for v in self.vessels):
            return False
        inner = (outline[::2, None] - plant.centre) * np.array([0.3, 0.7, 0.92])[:, None] + plant.centre
        x, y = np.clip(inner.reshape(-1, 2).round().astype(int), 0, np.array(self._taken.shape[::-1]) - 1).T
        if self._taken[y, x].mean() > _ALLOWED_OVERLAP:
            return False
        corners = [outline.round().astype(np.int32)]
        cv2.fillPoly(self._taken, corners, 1)
        if gap:
            cv2.polylines(self._taken, corners, True, 1, max(1, round(2 * gap * plant.diameter_px)))
        self.plants.append(plant)
        return True

    def present(self, time_h: float) -> list[Plant]:
        return [plant for plant in self.plants if time_h < plant.removed_h]

    def draw(self, time_h: float) -> Array:
        canvas, plants = self.stage.copy(), self.present(time_h)
        dampness = float(np.exp(-time_h / _DRYING_H))
        if self.glare:
            rng = np.random.default_rng(self.pattern)
            clutter.glare(rng, canvas, self.lamp, unit_px=self.unit_px, strength=self.glare * dampness)
        for plant in plants:
            plant.draw_below(canvas, time_h, self.lamp, wet=self.wet * (0.6 + 0.4 * dampness))
            self._reflect(canvas, plant, time_h)
        for plant in plants:
            plant.draw(canvas, time_h, self.lamp)
        return canvas

    def _reflect(self, canvas: Array, plant: Plant, time_h: float) -> None:
        """Mirror a seed in the wall that it lies next to."""
        for vessel in self.vessels if self.wall_reflection else []:
            here, right, below = vessel.depth(*(plant.centre + np.array([[0, 0], [1, 0], [0, 1]])).T)
            if 0 < (clearance := here - vessel.wall_px) < plant.diameter_px * 1.2:
                outwards = np.array([here - right, here - below])
                plant.draw_reflection(canvas, time_h, outwards * 2 * clearance, self.wall_reflection)


def substrate_for(rng: Generator, species: Species, *, contrast: float) -> Array:
    """A substrate that shows the seeds by at least `contrast` in some channel, and is darker than their roots."""
    while True:
        colour = surface_colour(rng)
        if np.abs(colour - species.colour).max() > contrast and (species.root_colour - colour).mean() > contrast * 0.7:
            return colour
