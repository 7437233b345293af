"""Training examples for both networks, rendered by the simulator."""

from dataclasses import replace

import cv2
import numpy as np
from numpy.random import Generator

from seedscope.core.arrays import Array, Image, Patches
from seedscope.simulation.optics import Optics
from seedscope.simulation.paint import Stencil, direction, hsv, spread, tube
from seedscope.simulation.plants import FIRST_VISIBLE, Plant
from seedscope.simulation.scene import Scene, substrate_for
from seedscope.simulation.species import Habit, Species
from seedscope.simulation.stage import Vessel
from seedscope.simulation.surfaces import perforate
from seedscope.simulation.tray import DRY_H, admixture, dry_scene, pour
from seedscope.vision.patches import PATCH_SPAN, cut_patches
from seedscope.vision.pyramid import Pyramid

TILE_PX = 160
SPROUT_MAP_PX = 16
_CORE = 0.55
"""A seed's core is its outline shrunk by this factor, which leaves gaps between touching seeds."""
_DRY_SHARE = 0.27
_SMALLEST_PX = 4.5
_CONTRAST = 0.16
_LEAST_SEEN_PX = 1.5
"""A shorter radicle leaves no trace in a photo, so it would teach the network to guess."""


def finder_example(seed: int) -> tuple[Image, Array]:
    """A tile and its maps of bodies, cores and sprouts (height x width x 3, 0 to 255)."""
    rng = np.random.default_rng([1, seed])
    scene, time_h, image = (_tray_tile if rng.random() < _DRY_SHARE else _dish_tile)(rng)
    maps = np.zeros((TILE_PX, TILE_PX, 3), np.float32)
    for plant in (plant for plant in scene.plants if plant.diameter_px > _SMALLEST_PX):
        outline, centre = plant.outline_at(time_h), plant.centre_at(time_h)
        sprouts = [tube(line, max(width / 2, 0.7)) for line, width in plant.sprout_lines(time_h)]
        for channel, outlines in enumerate([[outline], [centre + (outline - centre) * _CORE], sprouts]):
            if outlines:
                shape = Stencil(maps, outlines)
                shape.window[..., channel] = np.maximum(shape.window[..., channel], shape.cover)
    return image, cv2.convertScaleAbs(maps, alpha=255)


def _tray_tile(rng: Generator) -> tuple[Scene, float, Image]:
    diameter = spread(rng, 12, 21) if rng.random() < 0.8 else spread(rng, 7, 34)
    scene, species = dry_scene(rng, (TILE_PX, TILE_PX), diameter_px=diameter)
    cover, variation = rng.uniform(0.3, 0.78), rng.uniform(0.04, 0.15)
    count = min(round(cover * (TILE_PX / diameter) ** 2 * 4 / np.pi * rng.uniform(0.45, 1)), 90)
    plants = [Plant(rng, species, diameter_px=diameter * rng.lognormal(0, variation)) for _ in range(count)]
    for index in np.flatnonzero(rng.random(count) < rng.uniform(0, 0.2) * (rng.random() < 0.45)):
        plants[index] = admixture(rng, scene, species, diameter_px=diameter)
    reach = np.full(2, diameter * np.sqrt(count * np.pi / cover) / 4)
    middle, pull, room = TILE_PX * rng.uniform(0.4, 0.6, 2), rng.uniform(0, 0.008), rng.uniform(0.93, 1.1)
    pour(rng, scene, plants, middle=middle, reach_px=reach, pull=pull, room=room, aligned=rng.random() < 0.3)
    optics = replace(Optics.random(rng, unit_px=diameter * 0.7), fog=0, monochrome=False)
    return scene, DRY_H, optics.photograph(rng, scene.draw(DRY_H))


def _dish_tile(rng: Generator) -> tuple[Scene, float, Image]:
    # Most tiles are near the working size. The rest are what the search for that size passes through.
    diameter = spread(rng, *[(10, 23), (5.5, 10), (23, 42), (1.5, 4)][rng.choice(4, p=[0.72, 0.13, 0.08, 0.07])])
    species = Species.random(rng)
    empty = rng.random() < 0.13
    unit = max(diameter * (spread(rng, 1, 4) if empty else spread(rng, 0.7, 1.5)), 4)
    vessels = _vessels(rng, TILE_PX, diameter) if rng.random() < 0.55 or diameter < _SMALLEST_PX else []
    substrate = substrate_for(rng, species, contrast=_CONTRAST)
    scene = Scene.random(rng, (TILE_PX, TILE_PX), vessels, substrate, unit_px=unit)
    if empty and rng.random() < 0.4:
        scene.glare = rng.uniform(0.6, 1.5)
    elif empty and rng.random() < 0.2:
        perforate(rng, scene.stage, unit_px=unit / 2)
    time_h = spread(rng, 1, 30)
    count = 0 if empty else min(round((TILE_PX / diameter) ** 2 * spread(rng, 0.025, 0.3)) + 1, 30)
    germinated, longest = rng.random() ** 0.7 * (rng.random() < 0.8), spread(rng, 0.6, 9)
    _sow(rng, scene, [species] * count, diameter, time_h, germinated=germinated, longest=longest)
    enlarged = rng.uniform(1.5, 3.5) if rng.random() < (0.5 if empty else 0.15) else 1
    return scene, time_h, _photograph(rng, scene, time_h, species, substrate, unit_px=max(diameter, 9) * enlarged)


def scorer_examples(seed: int, *, close_calls: bool = False) -> tuple[Patches, Array]:
    """Patches from one small scene, cut as imprecisely as real ones, and a coarse map of each seed's own sprouts.

    A seed has germinated when its map is not empty. `close_calls` draws more of the species that are hardest to call.
    """
    rng = np.random.default_rng([2, seed])
    diameter = spread(rng, 17, 32) if rng.random() < 0.78 else spread(rng, 9, 17)
    side = int(diameter * 8)
    species = _hard_species(rng) if close_calls and rng.random() < 0.55 else Species.random(rng)
    substrate = substrate_for(rng, species, contrast=_CONTRAST)
    vessels = _vessels(rng, side, diameter) if rng.random() < 0.15 else []
    scene = Scene.random(rng, (side, side), vessels, substrate, unit_px=diameter)
    time_h = spread(rng, 1, 30)
    longest = spread(rng, 0.25, 1.5) if rng.random() < 0.52 else spread(rng, 1.5, 6)
    # A shorter taproot cannot be told from the point of a coat, and would teach that points are roots.
    shortest = 0.17 * (close_calls and species.habit is Habit.TAPROOT)
    _sow(
        rng,
        scene,
        [species] * rng.integers(5, 13),
        diameter,
        time_h,
        germinated=0.5,
        longest=longest,
        shortest=shortest,
    )
    image = _photograph(rng, scene, time_h, species, substrate, unit_px=diameter)
    plants = [p for p in scene.plants if np.abs(p.centre_at(time_h) - side / 2).max() < side / 2 - diameter * 0.6]
    centres = np.array([plant.centre_at(time_h) for plant in plants]).reshape(-1, 2)
    centres += rng.normal(0, 0.05 * diameter, centres.shape)
    # Moments of a jittered outline: the axis of a long seed is found well, that of a round one at random.
    bodies = [plant.outline_at(time_h)[::3] + rng.normal(0, 0.06 * diameter, (16, 2)) for plant in plants]
    spreads, axes = np.linalg.eigh(np.array([np.cov(body.T) for body in bodies]).reshape(-1, 2, 2))
    lengths = np.sqrt(7.2 * spreads[:, 1]) * rng.lognormal(-0.02, 0.08, len(plants))
    angles = np.arctan2(axes[:, 1, 1], axes[:, 0, 1])
    maps = np.zeros((len(plants), SPROUT_MAP_PX, SPROUT_MAP_PX), np.uint8)
    for plant, centre, length, angle, own in zip(plants, centres, lengths, angles, maps, strict=True):
        zoom = SPROUT_MAP_PX / (length * PATCH_SPAN)
        turn = direction(angle + np.array([0, np.pi / 2])).T * zoom
        for line, width in plant.sprout_lines(time_h):
            shape = Stencil(own, [tube((line - centre) @ turn + (SPROUT_MAP_PX - 1) / 2, max(width * zoom / 2, 0.6))])
            shape.window[:] = np.maximum(shape.window, shape.cover * 255)
    return cut_patches(Pyramid(image), centres, lengths, angles), maps


def _hard_species(rng: Generator) -> Species:
    """A flat seed with a pointed hilum and an early green hook, or a plump grain whose coat splits over the embryo."""
    species, straw = Species.random(rng), hsv(rng.uniform(28, 58), rng.uniform(0.3, 0.8), rng.uniform(0.35, 0.9))
    if rng.random() < 0.7:
        species = replace(species, colour=straw, second_colour=straw**1.4, mottle=species.mottle / 2)
    if rng.random() < 0.55:
        aspect, spur, roughness = rng.uniform(1, 1.3), rng.uniform(0.12, 0.4), rng.uniform(0.015, 0.06)
        flat = replace(species, habit=Habit.TAPROOT, awn=0, aspect=aspect, spur=spur, roughness=roughness)
        return replace(flat, pale_tip=rng.uniform(-0.7, 0.1), greens_at=spread(rng, 0.2, 1.2))
    return replace(species, habit=Habit.CEREAL, awn=0, aspect=rng.uniform(1.4, 2.3), pale_tip=rng.uniform(-0.3, 0.1))


def _vessels(rng: Generator, side_px: int, diameter_px: float) -> list[Vessel]:
    """A dish whose wall crosses the tile, or a plate of small ones."""
    radius = diameter_px * spread(rng, 5, 30)
    half = (radius, radius * rng.uniform(0.7, 1))
    square = rng.random() < 0.4
    wall = max(radius * spread(rng, 0.04, 0.2), 2)
    bearing = direction(rng.uniform(0, 2 * np.pi))
    centre = side_px / 2 + bearing * max(radius - side_px * rng.uniform(0.1, 0.6), 0)
    centres = [centre - bearing * step * radius * rng.uniform(2.05, 2.6) for step in range(rng.integers(1, 3))]
    if radius < side_px / 6:
        centres = list((np.argwhere(np.ones((4, 4))) + 0.5) * radius * rng.uniform(2.1, 2.6))
    angle, corner = rng.uniform(0, np.pi), half[1] * spread(rng, 0.03, 0.3)
    return [
        Vessel((x, y), half, corner, wall, angle) if square else Vessel.round(x, y, radius, wall_px=wall)
        for x, y in centres
    ]


def _sow(
    rng: Generator,
    scene: Scene,
    seeds: list[Species],
    diameter_px: float,
    time_h: float,
    *,
    germinated: float,
    longest: float,
    shortest: float = 0,
) -> None:
    """Sow seeds, with the share `germinated` showing radicles of up to `longest` diameters at `time_h`."""
    touching, mouldy = rng.random() * 0.7 * (rng.random() < 0.33), 0.3 * (rng.random() < 0.15)
    variation, gap = rng.uniform(0.04, 0.16), spread(rng, 0.15, 1.5)
    for species in seeds:
        plant = Plant(rng, species, diameter_px=diameter_px * rng.lognormal(0, variation))
        if rng.random() < germinated:
            # A cereal's split coat shows before its root has any length.
            least = max(FIRST_VISIBLE, _LEAST_SEEN_PX / diameter_px) * (1 if species.habit is Habit.CEREAL else 1.4)
            radicle = spread(rng, max(least, shortest, longest / 5), longest)
            plant.germinates_h = time_h / 2
            plant.growth = (radicle - FIRST_VISIBLE) / (time_h / 2)
        if rng.random() < mouldy:
            plant.mouldy_h = time_h - rng.uniform(5, 30)
        if scene.plants and rng.random() < touching:
            scene.sow_touching(rng, plant, scene.plants[rng.integers(len(scene.plants))])
        else:
            scene.sow(rng, plant, gap=gap)


def _photograph(
    rng: Generator, scene: Scene, time_h: float, species: Species, substrate: Array, *, unit_px: float
) -> Image:
    """Photograph through random optics, but never in grey when only colour shows the seeds."""
    while True:
        optics = Optics.random(rng, unit_px=unit_px)
        if not optics.monochrome or abs((substrate - species.colour) @ [0.11, 0.59, 0.3]) > _CONTRAST:
            return optics.photograph(rng, scene.draw(time_h))
