"""Measuring radicles by following them out from the seed."""

import cv2
import numpy as np

from seedscope.core.arrays import Array, Points
from seedscope.vision.seeds import Seeds

_ON_SPROUT = 0.3
_STEP_PX = 1.5
_TURNS = np.radians([0, -12, 12, -25, 25, -40, 40])
"""A root bends only this much in a step, which carries the trace straight over another that crosses it."""
_STRAIGHTNESS = 1 - 0.25 * np.abs(_TURNS)
_LOOK_AHEAD_PX = np.array([1.5, 3.0, 4.5])
_BEARINGS = np.linspace(0, 2 * np.pi, 40, endpoint=False)
_STARTS = 3
_LONGEST_SEED_LENGTHS = 12


def trace_radicles(seeds: Seeds, labels: Array, sprouts: Array) -> tuple[Array, Array]:
    """The length in pixels of each seed's longest sprout from the coat to the tip, and the seed it runs into.

    `sprouts` is the probability of a root or shoot at each pixel. The second result is a label, or 0.
    """
    if not len(seeds):
        return np.zeros(0), np.zeros(0, int)
    labels = labels.astype(np.float32)
    position, heading, alive = _exits(seeds, labels, sprouts)
    own = np.repeat(seeds.labels, _STARTS)
    lengths, met = np.zeros(len(position)), np.zeros(len(position), int)
    for _ in range(int(_LONGEST_SEED_LENGTHS * np.median(seeds.lengths) / _STEP_PX)):
        if not len(live := np.flatnonzero(alive)):
            break
        options = heading[live, None] * np.exp(1j * _TURNS)
        ahead = _sample(sprouts, position[live, None, None] + options[..., None] * _LOOK_AHEAD_PX)
        choice = np.arange(len(live)), (ahead @ [0.45, 0.35, 0.2] * _STRAIGHTNESS).argmax(axis=1)
        heading[live] = options[choice]
        position[live] += heading[live] * _STEP_PX
        under = _label_at(labels, position[live] + heading[live] * _STEP_PX)
        met[live] = np.where(under == own[live], 0, under)
        on = ahead[choice][:, :2].max(axis=1) > _ON_SPROUT
        lengths[live] += np.where(on, _STEP_PX, _STEP_PX / 2)
        alive[live] = on & (_label_at(labels, position[live]) == 0)
    return lengths.reshape(-1, _STARTS).max(axis=1), met.reshape(-1, _STARTS).max(axis=1)


def _exits(seeds: Seeds, labels: Array, sprouts: Array) -> tuple[Array, Array, Array]:
    """The likeliest places where sprouts leave each coat, as complex positions and headings."""
    centres = (seeds.centres @ [1, 1j])[:, None]
    axis = np.exp(1j * seeds.angles)[:, None]
    rays = axis * (np.outer(seeds.lengths, np.cos(_BEARINGS)) + 1j * np.outer(seeds.widths, np.sin(_BEARINGS))) / 2
    # The true outline departs from the ellipse, as at a kernel's tip.
    places = rays.astype(np.complex64)[..., None] * np.linspace(0.025, 1.575, 32, dtype=np.float32)
    places += centres.astype(np.complex64)[..., None]
    within = _label_at(labels, places) == seeds.labels[:, None, None]
    coat = centres + rays * (within.sum(axis=2) * 0.05)
    outward = axis * np.exp(
        1j * np.arctan2(np.outer(seeds.lengths, np.sin(_BEARINGS)), np.outer(seeds.widths, np.cos(_BEARINGS)))
    )
    strength = _sample(sprouts, coat[..., None] + outward[..., None] * np.array([0.5, 2.0])).mean(axis=2)
    peaks = (strength >= np.roll(strength, 1, axis=1)) & (strength > np.roll(strength, -1, axis=1))
    best = np.arange(len(seeds))[:, None], np.argsort(-strength * peaks, axis=1)[:, :_STARTS]
    return coat[best].ravel(), outward[best].ravel(), ((strength * peaks)[best] > _ON_SPROUT / 2).ravel()


def _sample(picture: Array, points: Points, method: int = cv2.INTER_LINEAR, border: int = cv2.BORDER_CONSTANT) -> Array:
    places = np.ascontiguousarray(points, np.complex64).reshape(len(points), -1, 1).view(np.float32)
    values = cv2.remap(picture, places, None, method, borderMode=border)
    return np.asarray(values.reshape(points.shape))


def _label_at(labels: Array, points: Points) -> Array:
    return _sample(labels, points, cv2.INTER_NEAREST, cv2.BORDER_REPLICATE)
