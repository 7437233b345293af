"""Things in a photo that are not seeds: droplets, glare, dust, writing, labels and tape."""

import string

import cv2
import numpy as np
from numpy.random import Generator

from seedscope.core.arrays import Array
from seedscope.simulation.paint import Lamp, Stencil, blur, direction, hsv, mix, noise, spread, tube, wander


def scatter(rng: Generator, canvas: Array, lamp: Lamp, *, unit_px: float, amount: float = 1) -> None:
    """Add a random choice of clutter. `amount` scales the chance of each kind."""
    for chance, add in [
        (0.3, _droplets),
        (0.3, _streaks),
        (0.5, _dust),
        (0.4, _writing),
        (0.15, _stains),
        (0.07, _dashes),
    ]:
        if rng.random() < chance * amount:
            add(rng, canvas, lamp, unit_px)


def glare(rng: Generator, canvas: Array, lamp: Lamp, *, unit_px: float, strength: float) -> None:
    """The sparkle of a lamp on wet cloth."""
    specks = noise(rng, canvas.shape, unit_px * spread(rng, 0.06, 0.3), spread(rng, 1, 3))
    specks += 0.7 * noise(rng, canvas.shape, unit_px * spread(rng, 3, 12))
    canvas[:] = mix(canvas, lamp.colour, np.clip(specks - rng.uniform(1, 2.6), 0, 1)[..., None] * strength)


def labels(rng: Generator, canvas: Array, lamp: Lamp, *, unit_px: float) -> None:
    """Paper labels, strips of tape, and torn remains of them."""
    for _ in range(rng.integers(1, 5)):
        along = direction(rng.uniform(0, np.pi))
        half = np.array([along * spread(rng, 1, 6), along[::-1] * [1, -1]]) * unit_px * spread(rng, 0.35, 3)
        corners = np.array([[-1, -1], [0, -1], [1, -1], [1, 1], [0, 1], [-1, 1]]) + rng.normal(0, 0.08, (6, 2))
        label = Stencil(canvas, [_anywhere(rng, canvas) + corners @ half])
        label.fill(hsv(rng.uniform(0, 360), rng.choice([0.03, 0.03, 0.6]), rng.uniform(0.6, 1)), rng.uniform(0.5, 1))
        if rng.random() < 0.5:
            _writing(rng, label.window, lamp, unit_px)


def _anywhere(rng: Generator, canvas: Array) -> Array:
    return np.asarray(rng.random(2) * canvas.shape[1::-1])


def _droplets(rng: Generator, canvas: Array, lamp: Lamp, unit_px: float) -> None:
    """Clear lenses: the surface shows through, with a dark edge and a spark."""
    middle, edge, spark = _anywhere(rng, canvas), rng.uniform(0.05, 0.4), rng.uniform(0.2, 1)
    ring, squash = direction(np.linspace(0, 6, 16)), np.array([1, rng.uniform(0.45, 1)])
    for _ in range(rng.integers(3, 25)):
        centre, radius = middle + rng.normal(0, unit_px * 4, 2), unit_px * spread(rng, 0.1, 0.8)
        drop = Stencil(canvas, [centre + ring * squash * radius * rng.lognormal(0, 0.05, (16, 1))], margin_px=radius)
        lens = (2 - drop.shade(lamp, radius * 2, rim_dark=-edge)) * rng.uniform(0.9, 1.15)
        drop.fill(drop.window * lens)
        glint = centre + lamp.towards * radius * 0.45 + ring * radius * rng.uniform(0.08, 0.3, 2)
        Stencil(canvas, [glint]).fill(lamp.colour, spark)


def _streaks(rng: Generator, canvas: Array, lamp: Lamp, unit_px: float) -> None:
    for _ in range(rng.integers(1, 12)):
        length = unit_px * spread(rng, 0.2, 5)
        path = wander(rng, _anywhere(rng, canvas), rng.uniform(0, 7), length=length, curl=0.35)
        radii = unit_px * spread(rng, 0.015, 0.09) * np.abs(rng.normal(0.8, 0.4, len(path)))
        Stencil(canvas, [tube(path, radii)]).fill(lamp.colour, rng.uniform(0.3, 1))


def _dashes(rng: Generator, canvas: Array, _lamp: Lamp, unit_px: float) -> None:
    """Dashed lines: printed guides, stitches, and boxes drawn on the photo."""
    step = direction(rng.uniform(0, np.pi)) * unit_px * spread(rng, 0.5, 1.6)
    starts = _anywhere(rng, canvas) + np.arange(-25, 25)[:, None] * step
    radius, dash = unit_px * spread(rng, 0.05, 0.2), np.outer([0, rng.uniform(0.25, 0.6)], step)
    colour = hsv(rng.choice([0, 0, 120, 230]), rng.choice([0, 0.85, 0.85]), rng.choice([0.1, 0.6, 0.9]))
    Stencil(canvas, [tube(start + dash, radius) for start in starts]).fill(colour)


def _dust(rng: Generator, canvas: Array, _lamp: Lamp, unit_px: float) -> None:
    for _ in range(rng.integers(2, 20)):
        speck = _anywhere(rng, canvas) + rng.normal(0, unit_px * spread(rng, 0.03, 0.13), (5, 2))
        Stencil(canvas, [speck]).fill(hsv(30, rng.uniform(0, 0.5), rng.random()), rng.uniform(0.3, 1))


def _stains(rng: Generator, canvas: Array, _lamp: Lamp, unit_px: float) -> None:
    for _ in range(rng.integers(1, 5)):
        blot = _anywhere(rng, canvas) + rng.normal(0, unit_px * spread(rng, 0.4, 2), (6, 2))
        colour = hsv(rng.uniform(0, 360), rng.uniform(0, 0.5), rng.random())
        Stencil(canvas, [blot], margin_px=unit_px).fill(colour, rng.uniform(0.1, 0.4), softness_px=unit_px * 0.3)


def _writing(rng: Generator, canvas: Array, _lamp: Lamp, unit_px: float) -> None:
    """Print, moulded lettering and marker pen."""
    ink: Array = np.zeros(canvas.shape[:2], np.uint8)
    height = unit_px * spread(rng, 0.5, 3)
    pen = max(1, round(height * spread(rng, 0.05, 0.17)))
    for _ in range(rng.integers(1, 5)):
        start = _anywhere(rng, canvas)
        text = "".join(rng.choice(list(string.ascii_letters + string.digits + " -"), rng.integers(1, 9)))
        if rng.random() < 0.6:
            cv2.putText(ink, text, start.astype(int).tolist(), int(rng.integers(8)), height / 22, 255, pen, cv2.LINE_AA)
            continue
        for stroke in range(len(text) * 3):
            nib = start + np.array([stroke * height / 3, 0]) + rng.normal(0, height / 4, 2)
            line = wander(rng, nib, rng.uniform(0, 7), length=height * rng.uniform(0.3, 1.2), curl=0.8)
            cv2.polylines(ink, [line.astype(np.int32)], False, 255, pen, cv2.LINE_AA)
    turn = cv2.getRotationMatrix2D((ink.shape[1] / 2, ink.shape[0] / 2), rng.uniform(0, 360), 1)
    cover = blur(cv2.warpAffine(ink, turn, ink.shape[::-1]) * np.float32(rng.uniform(0.4, 1) / 255), 0.5)
    colour = hsv(rng.choice([0, 0, 120, 230]), rng.choice([0, 0.85]), rng.choice([0.08, 0.4, 0.9]))
    canvas[:] = mix(canvas, colour, cover[..., None])
