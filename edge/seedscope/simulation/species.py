"""Invented species: how their seeds look and how their seedlings grow.

Sizes are in seed diameters: the diameter of a disc with the seed's area.
"""

from dataclasses import dataclass
from enum import Enum

import numpy as np
from numpy.random import Generator

from seedscope.core.arrays import Array, Points
from seedscope.simulation.paint import hsv, mix, noise, spread

COAT_PX = 40
"""Side of the square picture that is stretched over a seed."""


class Habit(Enum):
    TAPROOT = "one root, and later a green hook that lifts the coat"
    CEREAL = "the coat splits over the embryo; roots and a shoot follow"


@dataclass(frozen=True)
class Species:
    aspect: float
    taper: float
    beak: float
    spur: float
    bend: float
    squareness: float
    roughness: float
    awn: float
    colour: Array
    colour_spread: float
    second_colour: Array
    mottle: float
    stripes: float
    crease: float
    pale_tip: float
    scar: float
    gloss: float
    rim_dark: float
    habit: Habit
    root_colour: Array
    root_width: float
    root_opacity: float
    root_curl: float
    sideways: float
    veins: float
    hairs: float
    greens_at: float

    @classmethod
    def random(cls, rng: Generator) -> "Species":
        def sometimes(chance: float, low: float, high: float) -> float:
            return rng.uniform(low, high) * (rng.random() < chance)

        aspect = spread(rng, *[(1, 1.35), (1.3, 2.2), (2.2, 4.8)][rng.choice(3, p=[0.36, 0.38, 0.26])])
        colour = _coat_colour(rng)
        cereal = rng.random() < (0.75 if aspect > 1.4 else 0.1)
        return cls(
            aspect=aspect,
            taper=sometimes(0.6, -0.1, 0.45),
            beak=sometimes(0.45, 0.03, 0.24),
            spur=sometimes(0.6 if aspect < 1.35 else 0.2, 0.08, 0.3),
            bend=sometimes(0.3, 0, 0.3),
            squareness=rng.uniform(0.75, 1.25 if aspect > 2 else 1.05),
            roughness=spread(rng, 0.006, 0.045),
            awn=sometimes(0.25 * (aspect > 2.5), 0.2, 0.8),
            colour=colour,
            colour_spread=spread(rng, 0.03, 0.22),
            second_colour=mix(colour, _coat_colour(rng), rng.uniform(0.4, 1)),
            mottle=sometimes(0.6, 0.1, 1),
            stripes=sometimes(0.3, 0.02, 0.12),
            crease=sometimes(0.6 * (aspect > 1.4), 0.2, 0.6),
            pale_tip=sometimes(0.5, -0.5, 0.4),
            scar=sometimes(0.4, 0.2, 0.8),
            gloss=sometimes(0.55, 0.15, 0.9),
            rim_dark=rng.uniform(0, 0.4),
            habit=Habit.CEREAL if cereal else Habit.TAPROOT,
            root_colour=hsv(rng.uniform(35, 90), rng.random() ** 2 * 0.3, rng.uniform(max(0.72, colour.max()), 1.05)),
            root_width=spread(rng, 0.11, 0.34),
            root_opacity=min(1, rng.uniform(0.65, 1.6)),
            root_curl=spread(rng, 0.15, 1.1),
            sideways=sometimes(0.7 if aspect > 2.2 else 0.25, 0.6, 1),
            veins=sometimes(0.3, 0.15, 0.6),
            hairs=sometimes(0.5, 0.15, 0.8),
            greens_at=spread(rng, 0.4, 2.5) if rng.random() < 0.75 else np.inf,
        )

    def outline(self, rng: Generator) -> Points:
        """One seed's outline with its tip towards +x, centred, with the area of a disc of diameter 1."""
        turn = np.linspace(0, 2 * np.pi, 48, endpoint=False)
        waves = np.arange(2, 7)[:, None]
        bumps = rng.normal(0, self.roughness, (5, 1)) * np.cos(waves * turn + rng.uniform(0, 7, (5, 1))) * 2 / waves
        x = np.cos(turn)
        y = np.sign(np.sin(turn)) * np.abs(np.sin(turn)) ** self.squareness * (1 - self.taper * x)
        y += self.bend * rng.uniform(-1, 1) * x**2
        x = x + 2 * self.beak * rng.uniform(0.3, 1) * np.exp(-((np.minimum(turn, 2 * np.pi - turn) / 0.35) ** 2))
        points = np.column_stack([x * self.aspect * rng.lognormal(0, 0.09), y]) * (1 + bumps.sum(axis=0))[:, None]
        if self.spur:  # The hilum of a pepper or the stalk of a grain: a sharp point, often beside a notch.
            away = (turn - rng.normal(0, 0.7 / self.aspect**2) + np.pi) % (2 * np.pi) - np.pi
            point, notch = (
                np.exp(-(((away - at) / rng.uniform(0.1, 0.25)) ** 2)) for at in (0, rng.choice([-0.4, 0.4]))
            )
            points *= 1 + self.spur / self.aspect * (point * rng.uniform(0.2, 1) - notch * rng.uniform(0, 0.5))[:, None]
        following = np.roll(points, -1, axis=0)
        cross = points[:, 0] * following[:, 1] - points[:, 1] * following[:, 0]
        centre = ((points + following) * cross[:, None]).sum(axis=0) / (3 * cross.sum())
        return np.asarray((points - centre) * np.sqrt(np.pi / 2 / cross.sum()))

    def coat(self, rng: Generator) -> Array:
        """One seed's colours, to be stretched over the box around its outline."""
        shape = (COAT_PX, COAT_PX)
        x = np.linspace(-1, 1, COAT_PX, dtype=np.float32)[None, :, None]
        y = x.reshape(-1, 1, 1)

        def spot(at_x: float, at_y: float, length: float, width: float) -> Array:
            return np.asarray(np.exp(-((((x - at_x) / length) ** 2 + ((y - at_y) / width) ** 2) ** 1.5)))

        base = self.colour ** np.exp(rng.normal(0, self.colour_spread * 1.6)) * rng.lognormal(0, self.colour_spread / 2)
        blotches = noise(rng, shape, spread(rng, 3, 22))[..., None] + rng.uniform(-0.5, 0.8) * x
        coat = mix(base, self.second_colour, np.clip(blotches * self.mottle, 0, 1))
        coat *= 1 + (self.stripes * noise(rng, shape, 3, 10) + rng.uniform(0, 0.05) * noise(rng, shape, 2.5))[..., None]
        if self.veins:  # Pale wrinkles and worn dressing.
            veins = np.clip(noise(rng, shape, spread(rng, 2.5, 7), spread(rng, 1, 3)) - 0.5, 0, 1)[..., None]
            coat = mix(coat, hsv(50, rng.uniform(0, 0.35), 0.92), veins * self.veins * rng.uniform(0.3, 1))
        end = spot(rng.choice([1, 1, -1]), 0, rng.uniform(0.3, 0.8), 2)
        coat = mix(coat, 0.9 if self.pale_tip > 0 else 0.1, end * abs(self.pale_tip) * rng.uniform(0.3, 1))
        if self.crease and rng.random() < 0.5:
            coat = mix(coat, coat**2 * 0.5, spot(0, rng.normal(0, 0.2), 1, rng.uniform(0.07, 0.2)) * self.crease)
        if self.scar and rng.random() < 0.6:
            scar = spot(rng.uniform(-0.3, 0.65), rng.normal(0, 0.25), spread(rng, 0.15, 0.55), spread(rng, 0.15, 0.5))
            coat = mix(coat, coat ** rng.choice([0.55, 2, 3]), scar * self.scar)
        return np.asarray(np.clip(coat, 0.01, 1))


def _coat_colour(rng: Generator) -> Array:
    hues, saturations, values = [
        ((24, 52), (0.3, 0.75), (0.5, 0.95)),  # straw, tan and amber
        ((10, 40), (0.35, 0.8), (0.2, 0.6)),  # brown
        ((30, 65), (0, 0.3), (0.6, 1)),  # cream and white
        ((0, 60), (0, 0.4), (0.06, 0.25)),  # black
        ((45, 100), (0.15, 0.55), (0.35, 0.8)),  # olive and pea green
        ((-25, 15), (0.25, 0.7), (0.5, 0.95)),  # dressed pink or red
        ((0, 360), (0.2, 0.7), (0.35, 0.9)),  # any other dressing
    ][rng.choice(7, p=[0.42, 0.14, 0.13, 0.07, 0.1, 0.1, 0.04])]
    return hsv(rng.uniform(*hues), rng.uniform(*saturations), rng.uniform(*values))
