"""Brushes for a float BGR canvas with values from 0 to 1."""

import colorsys
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator

from seedscope.core.arrays import Array, Points

_OVERSAMPLE = 3
_FRACTION_BITS = 4


@dataclass(frozen=True)
class Lamp:
    """The light that falls on a scene."""

    angle: float
    relief: float
    shadow: float
    shadow_reach: float
    colour: Array

    @classmethod
    def random(cls, rng: Generator) -> "Lamp":
        return cls(
            angle=rng.uniform(0, 2 * np.pi),
            relief=rng.uniform(0.05, 0.7),
            shadow=rng.uniform(0, 0.65) * (rng.random() < 0.75),
            shadow_reach=spread(rng, 0.04, 0.5),
            colour=hsv(rng.uniform(150, 240), rng.uniform(0, 0.15), 1),
        )

    @property
    def towards(self) -> Array:
        return direction(self.angle)


def spread(rng: Generator, low: float, high: float) -> float:
    """Draw a size between `low` and `high`, every doubling equally likely."""
    return float(low * (high / low) ** rng.random())


def direction(angle: float | Array) -> Array:
    return np.stack([np.cos(angle), np.sin(angle)], axis=-1)


def hsv(hue_deg: float, saturation: float, value: float) -> Array:
    return np.array(colorsys.hsv_to_rgb(hue_deg / 360 % 1, saturation, value)[::-1], np.float32)


def mix(first: Array, second: Array | float, share: Array | float) -> Array:
    return np.asarray(first + (second - first) * share, np.float32)


def noise(rng: Generator, shape: tuple[int, ...], grain_px: float, stretch: float = 1) -> Array:
    """Smooth noise of about unit variance, with blobs `grain_px` high and `stretch` times as wide."""
    height, width = shape[:2]
    grain_px = max(grain_px, 1)
    grid = rng.standard_normal((int(height / grain_px) + 2, int(width / grain_px / stretch) + 2), np.float32)
    return np.asarray(cv2.resize(grid, (width, height), interpolation=cv2.INTER_CUBIC))


def blur(layer: Array, sigma_px: float) -> Array:
    return np.asarray(cv2.GaussianBlur(layer, (0, 0), sigma_px)) if sigma_px > 0.25 else layer


def slope(height: Array, towards: Array) -> Array:
    """How steeply a height map faces the lamp."""
    x, y = towards / 2
    return np.asarray(cv2.filter2D(height, -1, np.array([[0, y, 0], [x, 0, -x], [0, -y, 0]], np.float32)))


def wander(rng: Generator, start: Array, angle: float, *, length: float, curl: float, steps: int = 12) -> Points:
    """A smooth random path; `curl` is about the turn in radians along a quarter of it."""
    turns = np.interp(np.arange(steps), np.linspace(0, steps, 5), rng.normal(0, curl * 4 / steps, 5))
    return np.asarray(start + np.cumsum(direction(angle + np.cumsum(turns)), axis=0) * length / steps)


def tube(path: Points, radii: Array | float) -> Points:
    """The outline of a stroke along `path`, with round ends."""
    along = np.gradient(path, axis=0)
    heading = np.arctan2(along[:, 1], along[:, 0])
    radius = np.broadcast_to(radii, len(path))[:, None]
    side = direction(heading + np.pi / 2) * radius
    cap = np.array([1.05, 0.5, 0, -0.5, -1.05])
    front = path[-1] + direction(heading[-1] + cap) * radius[-1]
    back = path[0] - direction(heading[0] + cap) * radius[0]
    return np.vstack([path + side, front, (path - side)[::-1], back])


def fixed_point(points: Points) -> Array:
    """Coordinates for OpenCV's drawing functions, to be used with `shift=4`."""
    return np.asarray(np.rint(points * (1 << _FRACTION_BITS)), np.int32)


class Stencil:
    """The anti-aliased cover of some outlines, in a small window of the canvas."""

    def __init__(self, canvas: Array, outlines: list[Points], *, margin_px: float = 1) -> None:
        points = np.concatenate(outlines)
        limit = np.array(canvas.shape[1::-1])
        self.origin = np.clip(points.min(axis=0) - margin_px, 0, limit - 1).astype(int)
        end = np.clip(points.max(axis=0) + margin_px + 2, self.origin + 1, limit).astype(int)
        self.box = np.s_[self.origin[1] : end[1], self.origin[0] : end[0]]
        self.window = canvas[self.box]
        self.size = (int(end[0] - self.origin[0]), int(end[1] - self.origin[1]))
        fine = np.zeros((self.size[1] * _OVERSAMPLE, self.size[0] * _OVERSAMPLE), np.uint8)
        for outline in outlines:
            corners = fixed_point((outline - self.origin + 0.5) * _OVERSAMPLE - 0.5)
            cv2.fillPoly(fine, [corners], 255, shift=_FRACTION_BITS)
        self.cover: Array = cv2.resize(fine, self.size, interpolation=cv2.INTER_AREA) * np.float32(1 / 255)

    def fill(self, colour: Array, opacity: float | Array = 1, *, softness_px: float = 0) -> None:
        self.window += (colour - self.window) * (blur(self.cover, softness_px) * opacity)[..., None]

    def cast_shadow(self, lamp: Lamp, height_px: float) -> None:
        if lamp.shadow:
            dx, dy = -lamp.towards * lamp.shadow_reach * height_px
            moved = cv2.warpAffine(self.cover, np.array([[1, 0, dx], [0, 1, dy]]), self.size)
            self.window *= (1 - lamp.shadow * blur(moved, 0.11 * height_px))[..., None]

    def shade(self, lamp: Lamp, width_px: float, *, rim_dark: float) -> Array:
        """Brightness factors that make the cover look round."""
        dome = blur(self.cover, width_px * 0.2)
        lit = 1 + lamp.relief * slope(dome, lamp.towards) * width_px * 0.35 - rim_dark * (1 - dome) * 2
        return np.asarray(lit[..., None], np.float32)
