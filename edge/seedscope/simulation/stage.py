"""The still part of a scene: a bench with dishes on it, before anything is sown."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from seedscope.core.arrays import Array
from seedscope.simulation import clutter
from seedscope.simulation.paint import Lamp, direction, hsv, mix, noise, spread
from seedscope.simulation.surfaces import perforate, surface, surface_colour


@dataclass(frozen=True)
class Vessel:
    """A dish or tray: a rectangle with round corners, which is a circle when they meet."""

    centre: tuple[float, float]
    half_size: tuple[float, float]
    corner_px: float
    wall_px: float
    angle: float = 0

    @classmethod
    def round(cls, x: float, y: float, radius_px: float, *, wall_px: float) -> "Vessel":
        return cls((x, y), (radius_px, radius_px), radius_px, wall_px)

    def depth(self, x: Array, y: Array) -> Array:
        """Distance inwards from the outer rim, in pixels; negative outside."""
        cos, sin = direction(self.angle).tolist()
        x, y = x - self.centre[0], y - self.centre[1]
        u = np.abs(x * cos + y * sin) - (self.half_size[0] - self.corner_px)
        v = np.abs(y * cos - x * sin) - (self.half_size[1] - self.corner_px)
        beyond = np.hypot(np.maximum(u, 0), np.maximum(v, 0)) + np.minimum(np.maximum(u, v), 0)
        return np.asarray(self.corner_px - beyond, np.float32)


def build_stage(
    rng: Generator, shape: tuple[int, int], vessels: list[Vessel], substrate: Array, lamp: Lamp, *, unit_px: float
) -> Array:
    """Paint the bench and its vessels, lined with `substrate`. With no vessel, that fills the frame."""
    lining = surface(rng, shape, substrate, lamp, unit_px=unit_px)
    if not vessels:
        canvas = lining
    else:
        bench = substrate * rng.uniform(0.7, 1.2) if rng.random() < 0.3 else surface_colour(rng)
        canvas = surface(rng, shape, bench, lamp, unit_px=unit_px * spread(rng, 0.7, 3))
        if rng.random() < 0.22:
            perforate(rng, canvas, unit_px=unit_px)
        if rng.random() < 0.4:
            clutter.labels(rng, canvas, lamp, unit_px=unit_px)
        clutter.scatter(rng, canvas, lamp, unit_px=unit_px)
        _add_vessels(rng, canvas, lining, vessels, lamp)
    clutter.scatter(rng, canvas, lamp, unit_px=unit_px, amount=0.75)
    return canvas


def _add_vessels(rng: Generator, canvas: Array, lining: Array, vessels: list[Vessel], lamp: Lamp) -> None:
    y, x = np.ogrid[: canvas.shape[0], : canvas.shape[1]]
    y, x = y.astype(np.float32), x.astype(np.float32)
    wall = vessels[0].wall_px
    depth = np.max([vessel.depth(x, y) for vessel in vessels], axis=0)
    ragged = depth + wall * spread(rng, 0.01, 0.3) * noise(rng, depth.shape, wall * 2)
    canvas *= 1 - lamp.shadow * 0.6 * np.exp(-np.abs(depth) / wall * 2)[..., None]
    canvas[:] = mix(canvas, lining, np.clip(ragged - wall * rng.uniform(0.5, 1), 0, 1)[..., None])
    near = (depth > -2) & (depth < wall + 2)
    inwards, rim = depth[near], canvas[near]
    plastic = hsv(rng.uniform(120, 230), rng.uniform(0, 0.35), rng.uniform(0.5, 0.95))
    rim = mix(rim, plastic, (np.clip(np.minimum(inwards, wall - inwards), 0, 1) * rng.uniform(0.05, 0.5))[:, None])
    for at in [0, *rng.random(rng.integers(2, 7))]:
        line = np.exp(-(((inwards - at * wall) / max(0.7, wall * spread(rng, 0.02, 0.14))) ** 2))
        broken = noise(rng, depth.shape, wall * spread(rng, 0.4, 8))[near] * rng.uniform(0.05, 0.45)
        colour = lamp.colour if rng.random() < 0.6 else plastic * 0.2
        rim = mix(rim, colour, (line * np.clip(rng.uniform(0.25, 0.8) + broken, 0, 1))[:, None])
    canvas[near] = rim
