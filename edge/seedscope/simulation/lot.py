"""A simulated tray of dry seed with its exact truth: good seed, and whatever else a lot holds."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from numpy.random import Generator

from seedscope.core.arrays import Array, Image, Points
from seedscope.simulation.optics import Optics
from seedscope.simulation.paint import Stencil, blur, hsv
from seedscope.simulation.plants import Plant
from seedscope.simulation.scene import Scene
from seedscope.simulation.species import Species
from seedscope.simulation.tray import DRY_H, dry_scene

_TRIES = 300
_SMOOTH = dict.fromkeys(["beak", "spur", "taper", "bend", "awn", "crease", "scar"], 0.0)


def variant(species: Species, kind: str) -> tuple[Species, float]:
    """What an object of this kind looks like, and its diameter relative to a good seed's."""
    changes, size = {
        "good": ({}, 1),
        "dark": ({"colour": species.colour * 0.62, "second_colour": species.second_colour * 0.62}, 1),
        "spotted": ({"mottle": 1, "second_colour": hsv(20, 0.5, 0.2)}, 1),
        "small": ({}, 0.68),
        "broken": ({"aspect": 1.2, "roughness": 0.09, "squareness": 0.8}, 0.6),
        "stone": ({**_SMOOTH, "colour": hsv(210, 0.1, 0.55), "aspect": 1.2, "roughness": 0.07}, 1.7),
        "straw": ({**_SMOOTH, "colour": hsv(50, 0.5, 0.85), "aspect": 18, "roughness": 0.005, "squareness": 0.3}, 1.2),
    }[kind]
    return replace(species, **changes), size  # type: ignore[arg-type]


@dataclass(frozen=True, kw_only=True)
class Lot:
    """The same `seed` gives the same tray. Without a `species` and a `substrate`, it invents both."""

    seed: int = 0
    size: tuple[int, int] = (900, 900)
    objects: dict[str, int] = field(default_factory=lambda: {"good": 100})
    """How many are good, dark, spotted, small, broken, stone and straw."""
    diameter_px: float = 36
    spread: float = 0.78
    """The share of the photo's width and height that the seed is poured on."""
    touching: float = 0.2
    """The share that is laid against another, half of them side by side."""
    species: Species | None = None
    substrate: tuple[float, float, float] | None = None

    @cached_property
    def kinds(self) -> Array:
        return np.repeat(list(self.objects), list(self.objects.values()))

    @cached_property
    def scene(self) -> Scene:
        rng = np.random.default_rng([6, self.seed])
        scene, species = dry_scene(rng, self.size[::-1], diameter_px=self.diameter_px)
        scene.stage[:] = self.substrate or np.median(scene.stage[::8, ::8], axis=(0, 1))
        if self.species:
            species, scene.lamp = self.species, replace(scene.lamp, angle=1, relief=0.2, shadow=0.3, shadow_reach=0.1)
        variants = [variant(species, kind) for kind in self.kinds]
        plants = [
            Plant(rng, one, diameter_px=self.diameter_px * size * rng.lognormal(0, 0.06)) for one, size in variants
        ]
        for plant in sorted(plants, key=lambda plant: -plant.diameter_px):
            if not any(self._lay(rng, scene, plant) for _ in range(_TRIES)):
                raise ValueError("The objects do not fit on the tray. Use fewer or smaller ones.")
        scene.plants = plants
        return scene

    def _lay(self, rng: Generator, scene: Scene, plant: Plant) -> bool:
        middle = np.divide(self.size, 2)
        inner = [other for other in scene.plants if (np.abs(other.centre / middle - 1) < self.spread * 0.85).all()]
        if inner and rng.random() < self.touching:
            return scene.sow_touching(rng, plant, inner[rng.integers(len(inner))])
        plant.centre = middle * (1 + rng.uniform(-1, 1, 2) * self.spread)
        return scene.place(plant)

    @property
    def outlines(self) -> list[Points]:
        return [plant.outline_at(DRY_H) for plant in self.scene.plants]

    @property
    def centres(self) -> Points:
        return np.array([plant.centre for plant in self.scene.plants]).reshape(-1, 2)

    def photo(self, **changes: float) -> Image:
        """`changes` override the optics, as in `exposure=0.6`."""
        optics = replace(Optics(blur_px=self.diameter_px * 0.02, pattern=self.seed), **changes)  # type: ignore[arg-type]
        return optics.photograph(np.random.default_rng([7, self.seed]), self.scene.draw(DRY_H))

    def under_lights(self, reflectances: Array, *, thickness_mm: float) -> tuple[Array, Array]:
        """A picture per light (0 to 1) and the heights in millimetres, for `reflectances` of objects x lights.

        As under a line scanner's lights, a surface is brighter in proportion to its height.
        """
        rng = np.random.default_rng([8, self.seed])
        heights = np.zeros(self.size[::-1], np.float32)
        channels = np.zeros((*heights.shape, reflectances.shape[1]), np.float32)
        for plant, reflectance in zip(self.scene.plants, reflectances, strict=True):
            body = Stencil(heights, [plant.outline_at(DRY_H)], margin_px=self.diameter_px / 2)
            dome = np.sqrt(np.maximum(2 * blur(body.cover, self.diameter_px / 6) - 0.5, 0) / 1.5) * body.cover
            dome *= plant.diameter_px / self.diameter_px
            body.window += dome * thickness_mm
            channels[body.box] += dome[..., None] * reflectance
        channels += 0.02 + 0.004 * rng.standard_normal(channels.shape, np.float32) - 0.02 * (heights > 0)[..., None]
        return np.clip(channels.transpose(2, 0, 1), 0, 1), heights
