"""A whole simulated germination test: dishes under a camera, photographed as time passes."""

from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np

from seedscope.core.arrays import Array, Image, Points
from seedscope.simulation.optics import Optics
from seedscope.simulation.paint import spread
from seedscope.simulation.plants import Plant
from seedscope.simulation.scene import Scene, substrate_for
from seedscope.simulation.species import Species
from seedscope.simulation.stage import Vessel

_CONTRAST = 0.25
_NIGHT = (14, 22)
"""The hours of each day, from sowing, when the camera sees in infrared."""


@dataclass(frozen=True, kw_only=True)
class Trial:
    """The same `seed` gives the same photos. Each seed of the generator is also a new species."""

    seed: int = 0
    size: tuple[int, int] = (900, 900)
    layout: tuple[int, int] = (1, 1)
    """Dishes across and down."""
    square: bool = False
    seeds_per_dish: int = 25
    diameter_px: float = 28
    viability: float = 0.85
    median_h: tuple[float, ...] = (36,)
    """The median germination time of each dish in reading order, repeated as needed."""
    growth: float = 0.05
    """Of a radicle, in seed diameters an hour."""
    mouldy: float = 0
    drift_px: float = 2
    turning_deg: float = 0
    """How far the scene is turned, at most, between photos, as when a dish is put back by hand."""
    nights: bool = False
    species: Species | None = None
    substrate: tuple[float, float, float] | None = None

    @cached_property
    def scene(self) -> Scene:
        rng = np.random.default_rng([3, self.seed])
        species = self.species or Species.random(rng)
        substrate = (
            np.array(self.substrate, np.float32) if self.substrate else substrate_for(rng, species, contrast=_CONTRAST)
        )
        cell = np.divide(self.size, self.layout)
        radius = float(cell.min() * 0.46)
        vessels = []
        for down, across in np.ndindex(self.layout[::-1]):
            x, y = (np.array([across, down]) + 0.5) * cell
            box = Vessel((x, y), (cell[0] * 0.46, cell[1] * 0.46), radius * 0.12, radius * 0.08)
            vessels.append(box if self.square else Vessel.round(x, y, radius, wall_px=radius * 0.08))
        scene = Scene.random(rng, self.size[::-1], vessels, substrate, unit_px=self.diameter_px)
        spacing = np.sqrt(cell.prod() / max(self.seeds_per_dish, 1)) / self.diameter_px
        gap = float(np.clip(spacing * 0.5 - np.sqrt(species.aspect), 0, 2))
        for number, vessel in enumerate(vessels):
            for _ in range(self.seeds_per_dish):
                plant = Plant(rng, species, diameter_px=self.diameter_px * rng.lognormal(0, 0.08))
                plant.growth = self.growth * spread(rng, 0.7, 1.4)
                if rng.random() < self.viability:
                    plant.germinates_h = self.median_h[number % len(self.median_h)] * rng.lognormal(0, 0.22)
                elif rng.random() < self.mouldy:
                    plant.mouldy_h = rng.uniform(12, 48)
                if not any(scene.sow(rng, plant, vessel=vessel, gap=gap) for _ in range(20)):
                    raise ValueError("The seeds do not fit in the dish. Use fewer or smaller seeds.")
        return scene

    def photo(self, time_h: float, **changes: float) -> Image:
        """The photo at a time since sowing. `changes` override the optics, as in `fog=0.8` or `exposure=0.05`."""
        rng = np.random.default_rng([4, self.seed, round(time_h * 60)])
        blue, green, red = rng.lognormal(0, 0.02, 3)
        optics = Optics(exposure=rng.lognormal(0, 0.04), cast=(blue, green, red), blur_px=self.diameter_px * 0.025)
        if self.nights and _NIGHT[0] <= time_h % 24 < _NIGHT[1]:
            optics = replace(optics, exposure=0.55, monochrome=True, grain=0.012)
        canvas = cv2.warpAffine(self.scene.draw(time_h), self._pose(time_h), self.size, borderMode=cv2.BORDER_REPLICATE)
        return replace(optics, pattern=self.seed, **changes).photograph(rng, canvas)  # type: ignore[arg-type]

    def centres(self, time_h: float) -> Points:
        """Where each of `scene.plants` lies in the photo at that time."""
        centres = np.array([plant.centre_at(time_h) for plant in self.scene.plants]).reshape(-1, 2)
        pose = self._pose(time_h)
        return np.asarray(centres @ pose[:, :2].T + pose[:, 2])

    @property
    def germination_h(self) -> Array:
        """When each of `scene.plants` germinates; infinite for a dead seed."""
        return np.array([plant.germinates_h for plant in self.scene.plants])

    def _pose(self, time_h: float) -> Array:
        rng = np.random.default_rng([5, self.seed, round(time_h * 60)])
        pose = cv2.getRotationMatrix2D((self.size[0] / 2, self.size[1] / 2), rng.uniform(-1, 1) * self.turning_deg, 1)
        pose[:, 2] += rng.normal(0, self.drift_px, 2)
        return np.asarray(pose)
