"""What seeds and dishes lie on: paper, towel, agar, sand, cloth and wood."""

import cv2
import numpy as np
from numpy.random import Generator

from seedscope.core.arrays import Array
from seedscope.simulation.paint import Lamp, blur, direction, fixed_point, hsv, mix, noise, slope, spread, wander


def surface_colour(rng: Generator) -> Array:
    hues, saturations, values = [
        ((0, 360), (0, 0.1), (0.5, 0.95)),  # white paper, at any exposure
        ((0, 360), (0, 0.2), (0.03, 0.3)),  # black cloth
        ((140, 230), (0.1, 0.45), (0.25, 0.65)),  # dark cloth under a blue cast
        ((20, 48), (0.12, 0.45), (0.35, 0.8)),  # brown towel, sand and wood
        ((170, 240), (0.4, 1), (0.3, 0.85)),  # blue blotter
        ((0, 360), (0, 0.7), (0.2, 0.9)),
    ][rng.choice(6, p=[0.3, 0.15, 0.18, 0.23, 0.07, 0.07])]
    return hsv(rng.uniform(*hues), rng.uniform(*saturations), rng.uniform(*values))


def surface(rng: Generator, shape: tuple[int, int], colour: Array, lamp: Lamp, *, unit_px: float) -> Array:
    """A textured sheet. `unit_px` is the size of a seed on it."""
    light = 1 + spread(rng, 0.005, 0.07) * noise(rng, shape, unit_px * spread(rng, 1, 8))
    light += spread(rng, 0.004, 0.05) * noise(rng, shape, unit_px * spread(rng, 0.05, 0.4), spread(rng, 1, 3))
    kind = rng.choice(["plain", "wrinkled", "woven", "grained", "sand", "ruled"], p=[0.4, 0.3, 0.09, 0.07, 0.06, 0.08])
    shine = None
    if kind == "wrinkled":
        facing = slope(_wrinkles(rng, shape, unit_px), lamp.towards)
        facing *= np.exp(rng.uniform(0, 0.7) * noise(rng, shape, unit_px * 4))
        facing /= facing.std() + 1e-6
        light += np.tanh(facing / 3) * np.where(facing < 0, 1.5, 0.8) * spread(rng, 0.1, 0.55)
        if rng.random() < 0.6:
            shine = np.clip((facing + 0.8 * noise(rng, shape, unit_px * 0.3) - rng.uniform(2.2, 5)) * 1.5, 0, 0.9)
    elif kind == "woven":
        across, along = _waves(rng, shape, unit_px * spread(rng, 0.2, 2))
        light += spread(rng, 0.02, 0.12) * (across + along * rng.random())
    elif kind == "grained":
        light += spread(rng, 0.02, 0.1) * noise(rng, shape, unit_px * spread(rng, 0.08, 0.6), 14)
    elif kind == "sand":
        light += spread(rng, 0.05, 0.16) * noise(rng, shape, unit_px * spread(rng, 0.08, 0.25))
    sheet = colour * light[..., None]
    sheet[..., rng.integers(3)] *= 1 + spread(rng, 0.004, 0.04) * noise(rng, shape, unit_px * spread(rng, 1, 8))
    if kind == "ruled":
        lines = np.clip((np.maximum(*_waves(rng, shape, unit_px * spread(rng, 2, 8))) - 0.97) * 33, 0, 1)
        sheet = mix(sheet, surface_colour(rng), lines[..., None] * rng.uniform(0.2, 0.9))
    return np.asarray(sheet if shine is None else mix(sheet, lamp.colour, shine[..., None]), np.float32)


def perforate(rng: Generator, sheet: Array, *, unit_px: float) -> None:
    """Punch the rows of holes of a basket or a bench top."""
    holes = np.minimum(*_waves(rng, sheet.shape, unit_px * spread(rng, 0.8, 3)))
    sheet *= 1 - rng.uniform(0.3, 0.9) * np.clip((holes - rng.uniform(0, 0.5)) * 5, 0, 1)[..., None]


def _waves(rng: Generator, shape: tuple[int, ...], period_px: float) -> tuple[Array, Array]:
    y, x = np.indices(shape[:2], np.float32)
    cos, sin = (direction(rng.uniform(0, np.pi)) * 2 * np.pi / max(period_px, 2.5)).astype(np.float32)
    return np.sin(x * cos + y * sin), np.sin(y * cos - x * sin)


def _wrinkles(rng: Generator, shape: tuple[int, int], unit_px: float) -> Array:
    height = np.zeros(shape, np.float32)
    grain, disorder = rng.uniform(0, np.pi), spread(rng, 0.2, 2)
    for _ in range(min(int(height.size / unit_px**2 * spread(rng, 0.02, 0.25)) + 1, 150)):
        start = rng.random(2) * shape[::-1]
        fold = wander(rng, start, rng.normal(grain, disorder), length=unit_px * spread(rng, 1, 12), curl=0.35)
        width = max(1, round(unit_px * spread(rng, 0.08, 0.5)))
        cv2.polylines(height, [fixed_point(fold)], False, rng.uniform(0.3, 1), width, shift=4)
    lumps = np.abs(noise(rng, shape, unit_px * spread(rng, 1, 4), spread(rng, 1, 3)))
    lumps += np.abs(noise(rng, shape, unit_px * spread(rng, 0.4, 1.5))) * rng.uniform(0, 0.4)
    return np.asarray(blur(height, max(0.7, unit_px * spread(rng, 0.04, 0.25))) - lumps * rng.uniform(0, 1.2))
