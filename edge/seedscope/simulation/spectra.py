"""Simulated reflectance spectra of seeds, and hyperspectral scans of them."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator

from seedscope.core.arrays import Array, Points


@dataclass(frozen=True, kw_only=True)
class Spectra:
    """Each class absorbs in a band of its own. Seeds differ in scatter, and lots in what they absorb."""

    bands: int = 60
    class_peaks_nm: tuple[float, ...] = (660, 850)
    strength: float = 0.02
    seed_spread: float = 0.01
    lot_spread: float = 0
    noise: float = 0.002

    @property
    def wavelengths_nm(self) -> Array:
        return np.linspace(400, 990, self.bands)

    def of(self, rng: Generator, kinds: Array) -> Array:
        """Seeds x bands, for one lot."""
        nm, count = self.wavelengths_nm, len(kinds)
        dips = np.exp(-(((nm - np.array([*self.class_peaks_nm, 500, 750, 940])[:, None]) / 30) ** 2))
        depths = rng.normal(0, self.seed_spread, (count, len(dips))) + rng.normal(0, self.lot_spread, len(dips))
        depths[np.arange(count), kinds] += self.strength
        clean = 0.3 + 0.35 / (1 + np.exp((560 - nm) / 50)) - depths @ dips
        scattered = clean * rng.lognormal(0, 0.08, (count, 1)) + rng.normal(0, 0.02, (count, 1))
        return np.asarray(scattered + rng.normal(0, self.noise, scattered.shape))


def scan(rng: Generator, spectra: Array, centres: Points, *, size: tuple[int, int]) -> tuple[Array, Array, Array]:
    """Counts (lines x samples x bands) of seeds on a black belt under an uneven lamp, and the white and dark ones."""
    owners, bands = np.zeros(size[::-1], np.int32), spectra.shape[1]
    for number, (x, y) in enumerate(centres.round().astype(int).tolist(), start=1):
        cv2.ellipse(owners, (x, y), (10, 7), rng.uniform(0, 180), 0, 360, number, -1)
    reflectance = np.vstack([np.full(bands, 0.05), spectra])[owners]
    lamp = np.outer(1 - 0.3 * np.linspace(-1, 1, size[0]) ** 2, 1500 + 2000 * np.sin(np.linspace(0.3, 2.8, bands)))
    dark = rng.uniform(80, 120, lamp.shape)
    cube, white, black = (
        (levels * lamp + dark + rng.normal(0, 4, (len(levels), *lamp.shape))).round().astype(np.uint16)
        for levels in (reflectance, np.ones((5, 1, 1)), np.zeros((5, 1, 1)))
    )
    return cube, white, black
