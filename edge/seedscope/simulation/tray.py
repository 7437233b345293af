"""Dry seed poured on a tray, from a thin scatter to a tight heap."""

from dataclasses import replace

import numpy as np
from numpy.random import Generator
from scipy.spatial import KDTree

from seedscope.core.arrays import Array
from seedscope.simulation.paint import Stencil, direction, hsv, noise, spread
from seedscope.simulation.plants import Plant
from seedscope.simulation.scene import Scene
from seedscope.simulation.species import Species

DRY_H = 100.0
"""Any time will do for seed that never germinates; by this one it has its full size."""


_SETTLING_STEPS = 45


def pour(
    rng: Generator,
    scene: Scene,
    plants: list[Plant],
    *,
    middle: Array,
    reach_px: Array,
    pull: float = 0,
    room: float = 1.07,
    aligned: bool = False,
) -> None:
    """Drop seeds within `reach_px` of `middle` and jostle them apart.

    `pull` draws them into a heap, `room` under 1 lets their edges overlap, and `aligned` lays them side by side.
    """
    if not plants:
        return
    # Each seed is a row of discs along its axis.
    owners, along, radii = [], [], []
    for number, plant in enumerate(plants):
        plant.centre, plant.angle = np.zeros(2), 0
        outline = plant.outline_at(DRY_H)
        width, (tail, tip) = np.ptp(outline[:, 1]), (outline[:, 0].min(), outline[:, 0].max())
        places = np.linspace(tail + width * 0.4, tip - width * 0.4, max(2, round(1.6 * (tip - tail) / width)))
        owners += [number] * len(places)
        along += list(places)
        radii += [np.hypot(outline[:, 0] - place, outline[:, 1]).min() * room for place in places]
    owner, offset, radius = np.array(owners), np.array(along), np.array(radii)
    centres = (middle + rng.uniform(-1, 1, (len(plants), 2)) * reach_px) @ [1, 1j]
    angles, inertia = rng.uniform(0, 2 * np.pi, len(plants)), np.bincount(owner, offset**2 + radius**2)
    if aligned:
        angles = angles[0] + np.pi * rng.integers(2, size=len(plants))
    for step in range(_SETTLING_STEPS):
        arms = offset * np.exp(1j * angles[owner])
        discs = centres[owner] + arms
        one, other = (
            KDTree(np.column_stack([discs.real, discs.imag])).query_pairs(2 * radius.max(), output_type="ndarray").T
        )
        gaps = discs[one] - discs[other] + 1e-6
        pushes = gaps * np.maximum((radius[one] + radius[other]) / np.abs(gaps) - 1, 0) * (owner[one] != owner[other])
        force = np.zeros(len(discs), complex)
        np.add.at(force, np.append(one, other), np.append(pushes, -pushes))
        shove = np.zeros(len(plants), complex)
        np.add.at(shove, owner, force)
        centres += 0.6 * shove / np.bincount(owner) + (middle @ [1, 1j] - centres) * pull * (
            step < _SETTLING_STEPS * 0.6
        )
        angles += 0.8 * np.bincount(owner, (force * arms.conj()).imag) / inertia
    for plant, centre, angle in zip(plants, centres, angles, strict=True):
        plant.centre, plant.angle = np.array([centre.real, centre.imag]), angle
    scene.plants += plants


def dry_scene(rng: Generator, shape: tuple[int, int], *, diameter_px: float) -> tuple[Scene, Species]:
    """An empty tray of some kind, and a species that shows on it."""
    species = Species.random(rng)
    if rng.random() < 0.4:  # Angular, like maize and pulses.
        species = replace(species, aspect=rng.uniform(1.1, 1.7), roughness=rng.uniform(0.02, 0.06), spur=0, awn=0)
    kind = rng.choice(["backlit", "black", "any"], p=[0.27, 0.3, 0.43])
    substrate = hsv(rng.uniform(0, 360), rng.uniform(0, 0.06), rng.uniform(0.8, 1.1))
    if kind == "backlit":
        shade = hsv(rng.uniform(0, 360), rng.uniform(0, 0.25), spread(rng, 0.06, 0.4))
        plain = dict.fromkeys(["mottle", "veins", "pale_tip", "gloss", "scar", "crease", "stripes"], 0)
        species = replace(species, colour=shade, colour_spread=0.04, rim_dark=rng.uniform(-0.1, 0.1), **plain)  # type: ignore[arg-type]
    elif kind == "black" and species.colour.max() > 0.3:
        substrate *= rng.uniform(0, 0.2) * (rng.random() < 0.6)
    else:
        while np.abs(substrate - species.colour).max() < 0.2 or rng.random() < 0.7:
            substrate = hsv(rng.uniform(0, 360), rng.random() ** 2, rng.uniform(0.1, 1))
    scene = Scene.random(rng, shape, [], substrate, unit_px=diameter_px)
    scene.wet = scene.glare = 0
    if kind != "any" or rng.random() < 0.6:
        scene.stage[:] = substrate * (1 + 0.015 * noise(rng, shape, diameter_px * spread(rng, 0.1, 5)))[..., None]
    if kind == "backlit":
        scene.lamp = replace(scene.lamp, relief=rng.uniform(0, 0.1), shadow=rng.uniform(0, 0.3), shadow_reach=0.01)
    return scene, species


def admixture(rng: Generator, scene: Scene, species: Species, *, diameter_px: float) -> Plant:
    """Something else in a lot of `species`: a broken piece, or another seed or a stone that shows on the tray."""
    if rng.random() < 0.35:
        piece = replace(species, aspect=rng.uniform(1, 1.6), roughness=0.09, squareness=0.8, awn=0)
        return Plant(rng, piece, diameter_px=diameter_px * rng.uniform(0.5, 0.75))
    other, ground = Species.random(rng), np.median(scene.stage[::8, ::8], axis=(0, 1))
    while np.abs(other.colour - ground).max() < 0.2:
        other = Species.random(rng)
    if rng.random() < 0.4:
        other = replace(other, roughness=rng.uniform(0.04, 0.09), squareness=0.75, awn=0)
    return Plant(rng, other, diameter_px=diameter_px * spread(rng, 0.55, 1.9))


def add_disc(scene: Scene, centre: Array, *, diameter_px: float, colour: Array) -> None:
    """Lay a coin or a size marker on the tray."""
    Stencil(scene.stage, [centre + direction(np.linspace(0, 2 * np.pi, 180)) * diameter_px / 2]).fill(colour)
