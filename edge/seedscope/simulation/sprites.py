"""Single seeds to lay on the simulated belt: drawn ones, or real ones cut out of their photos."""

from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import cv2
import numpy as np

from seedscope.core.arrays import Array, Image
from seedscope.core.errors import InputError, PhotoError
from seedscope.core.geometry import equivalent_diameter
from seedscope.core.parallel import ordered_map
from seedscope.files.photos import read_photo
from seedscope.simulation.lot import variant
from seedscope.simulation.paint import Lamp
from seedscope.simulation.plants import Plant
from seedscope.simulation.subjects import SPECIES
from seedscope.simulation.tray import DRY_H
from seedscope.vision.crops import outline_crops
from seedscope.vision.edges import areas, centroids, xy
from seedscope.vision.pyramid import Pyramid

_DRAWN = {"good": 340, "dark": 12, "spotted": 12, "small": 12, "broken": 12}
_FRACTION_BITS = 4


@dataclass(frozen=True)
class Sprite:
    kind: str
    picture: Array
    """Blue, green, red and cover. The colours are multiplied by the cover."""
    centre: complex
    outline: Array
    """Complex positions from the centre."""


@cache
def drawn_sprites(diameter_px: float, *, batch: int, good_only: bool) -> list[Sprite]:
    """Another `batch` gives other seeds of the same species."""
    rng, sprites = np.random.default_rng([9, batch]), []
    lamp = replace(Lamp.random(np.random.default_rng(1)), relief=0.15, shadow=0)
    for kind in np.repeat(list(_DRAWN), list(_DRAWN.values())).tolist()[: _DRAWN["good"] if good_only else None]:
        species, size = variant(
            replace(SPECIES, aspect=1.15, gloss=0, stripes=0.1, roughness=0.008, taper=0, bend=0), kind
        )
        plant = Plant(rng, species, diameter_px=diameter_px * size * 0.97 * rng.lognormal(0, 0.04))
        canvas = np.zeros((side := round(diameter_px * 1.5), side, 3), np.float32) + species.colour.astype(np.float32)
        plant.centre = np.full(2, side / 2)
        plant.draw(canvas, DRY_H, lamp)
        sprites.append(_cut(kind, cv2.convertScaleAbs(canvas, alpha=255), plant.outline_at(DRY_H) @ [1, 1j]))
    return sprites


def photographed_sprites(crops: list[tuple[str, Path]], *, largest_px: float) -> list[Sprite]:
    """All are shrunk alike, if the usual one is wider than `largest_px`."""

    def outlined(crop: tuple[str, Path]) -> tuple[str, Image, Array]:
        try:
            image = read_photo(crop[1])
        except PhotoError as error:
            raise InputError(f"{crop[1]}: {error}. Take it out of the folder.") from None
        return crop[0], image, outline_crops([Pyramid(image)])[0][0]

    sizes = [areas(outline) for *_, outline in map(outlined, crops[:: len(crops) // 20 + 1]) if len(outline)]
    if not sizes:
        raise InputError(f"{crops[0][1].parent}: no seed was found in its pictures. Give crops of one seed each.")
    zoom = min(largest_px / equivalent_diameter(np.median(sizes)), 1)
    return [
        _cut(
            kind,
            cv2.resize(image, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA),
            (outline[0] + 0.5 + 0.5j) * zoom - 0.5 - 0.5j,
        )
        for kind, image, outline in ordered_map(outlined, crops)
        if len(outline)
    ]


def _cut(kind: str, image: Image, outline: Array) -> Sprite:
    cover = np.zeros(image.shape[:2], np.uint8)
    corners = np.rint(xy(outline) * (1 << _FRACTION_BITS)).astype(np.int32)
    cv2.fillPoly(cover, [corners], 255, cv2.LINE_AA, _FRACTION_BITS)
    picture = cv2.multiply(cv2.cvtColor(image, cv2.COLOR_BGR2BGRA), cv2.merge([cover] * 4), scale=1 / 255)
    centre = complex(centroids(outline[None] if areas(outline[None])[0] > 0 else outline[None, ::-1])[0])
    return Sprite(kind, picture, centre, outline - centre)
