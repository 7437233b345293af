"""Finding the same seed in two pictures, by its well or by where it lies among the others."""

import re

import numpy as np
from scipy.spatial import KDTree

from seedscope.core.arrays import Array, Points
from seedscope.core.errors import InputError
from seedscope.vision.alignment import align, carry, pair
from seedscope.vision.seeds import Seeds

_OFF_CENTRE = 0.4
"""Of the distance between wells, or between neighbouring seeds."""
_SEED_LENGTH = 0.35
"""Of the distance between neighbouring seeds. Two cameras' sizes do not compare, so this stands in for it."""


def well_name(text: str) -> str:
    """`a01` and `A1` are one well."""
    return re.sub(r"(?<=[A-Z])[ -]?0*(?=\d)", "", text.strip().upper())


def wells_of(centres: Points, plate: str, *, where: str) -> list[str]:
    """The well of each seed of a plate such as `8x12`, seen squarely with A1 at the top left."""
    if (
        not (shape := re.fullmatch(r"(\d\d?)\s*[x\u00d7]\s*(\d\d?)", plate.lower()))
        or not 2 <= int(shape[1]) <= 26
        or int(shape[2]) < 2
    ):
        raise InputError(f"--plate is {plate!r}. Give rows x columns, such as 8x12.")
    last = np.array([int(shape[2]), int(shape[1])]) - 1
    wells = np.rint((centres - centres.min(axis=0)) / np.maximum(np.ptp(centres, axis=0), 1e-9) * last)
    for _ in range(3):
        terms = np.column_stack([centres, np.ones(len(centres))])
        wells = np.rint(places := terms @ np.linalg.lstsq(terms, wells, rcond=None)[0])
    spans = np.array_equal([wells.min(axis=0), wells.max(axis=0)], [(0, 0), last])
    if not spans or np.abs(places - wells).max() > _OFF_CENTRE or len(np.unique(wells, axis=0)) < len(wells):
        raise InputError(
            f"{where}: its seeds do not lie one to a well, with some in every outer row, of a {plate} plate. Check it."
        )
    return [f"{chr(ord('A') + row)}{column + 1}" for column, row in wells.astype(int).tolist()]


def same_seeds(dry: Points, sown: Points) -> tuple[list[int], list[int]]:
    """Pairs of places in the two, if they are the same seeds in one layout at any scale and turn; else none."""
    if min(len(dry), len(sown)) < 5:
        return [], []
    one, other = _as_seeds(dry), _as_seeds(sown)
    # A guess that fits nothing: a grid of seeds that fits several ways round must then be refused, not assumed upright.
    if (matrix := align(one, other, np.array([(1, 0, 1e6), (0, 1, 1e6), (0, 0, 1.0)]))) is None:
        return [], []
    return pair(carry(matrix, one.centres), other.centres, _OFF_CENTRE * float(other.lengths[0]) / _SEED_LENGTH)


def _as_seeds(centres: Points) -> Seeds:
    places: Array = (centres - centres.mean(axis=0)) / centres.std(axis=0).mean() * 300
    length = np.full(len(places), _SEED_LENGTH * np.median(KDTree(places).query(places, [2])[0]))
    return Seeds(
        places, length, length, length * 0, length**2 * np.pi / 4, np.ones(len(places)), np.arange(len(places))
    )
