"""The network that maps where seeds and sprouts lie, for OpenCV to segment."""

from functools import cache
from itertools import pairwise
from pathlib import Path

import numpy as np

from seedscope.core.arrays import Array
from seedscope.core.parallel import cores
from seedscope.model.card import SEED_MAPS
from seedscope.model.runtime import SHIPPED, Model

_STRIDE_PX = 16
_TILE_PX = 1024
"""Larger pictures are mapped in tiles, which bounds the memory that the network takes."""
_CONTEXT_PX = 48


class SeedMapper:
    def __init__(self, path: Path) -> None:
        self.model = Model(path, task=SEED_MAPS, threads=cores())

    def __call__(self, planes: Array) -> Array:
        """From an evened-out picture to probabilities of body, core and sprout; each 3 x height x width."""
        maps = np.empty_like(planes)
        for rows, inner_rows, kept_rows in _tiles(planes.shape[1]):
            for columns, inner_columns, kept_columns in _tiles(planes.shape[2]):
                tile = planes[:, rows, columns]
                padded = np.pad(tile, [(0, 0), *((0, -side % _STRIDE_PX) for side in tile.shape[1:])], mode="edge")
                (mapped,) = self.model.run(padded[None], "probabilities")
                maps[:, kept_rows, kept_columns] = mapped[0, :, inner_rows, inner_columns]
        return maps


def _tiles(side_px: int) -> list[tuple[slice, slice, slice]]:
    """For each tile along a side: what to read, the part of that to keep, and where it goes."""
    edges = np.linspace(0, side_px, -(-side_px // _TILE_PX) + 1).astype(int).tolist()
    tiles = []
    for start, end in pairwise(edges):
        first = max(start - _CONTEXT_PX, 0)
        tiles.append((slice(first, end + _CONTEXT_PX), slice(start - first, end - first), slice(start, end)))
    return tiles


@cache
def shipped_mapper() -> SeedMapper:
    return SeedMapper(SHIPPED / "finder.onnx")
