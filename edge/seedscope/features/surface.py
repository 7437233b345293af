"""Colour and texture, from the faces of many seeds at once."""

from functools import cache, cached_property
from itertools import combinations

import cv2
import numpy as np

from seedscope.core.arrays import Array, Patches
from seedscope.features.histograms import Tally, mean_and_sd, percentiles

MAPS = (
    *(f"{channel}{band}" for channel in ("light", "red", "yellow") for band in ("", "_fine", "_broad", "_slope")),
    *("specks_pale", "specks_dark", "edges", "lines_fine", "grain_fine", "lines", "grain"),
    *("ridges", "cracks", "patches_pale", "patches_dark", "depth"),
)
"""What is mapped over each face. How two maps vary together tells, say, a sharp bite from a soft stain."""
PATTERN = [
    *(f"{name}_mean" for name in MAPS),
    *(f"{name}_spread" for name in MAPS),
    *(f"{one}_with_{other}" for one, other in combinations(MAPS, 2)),
]

_GLCM_LEVELS = 16
_ONE, _OTHER = np.divmod(np.arange(256.0), _GLCM_LEVELS)
_LAB_UNITS = {"lab_l": (100 / 255, 0), "lab_a": (1, -128), "lab_b": (1, -128)}
_RIDGE = 2e-7
"""Keeps rounding from making a correlation matrix negative in any direction."""
_TAILS = (1, 10, 90, 99)


class Surfaces:
    """The faces of at most 256 seeds, held one below another so that each filter runs once for all."""

    def __init__(self, faces: Patches, masks: Array) -> None:
        self._seeds, self._side = masks.shape[:2]
        self._bgr = faces.reshape(-1, self._side, 3)
        self._lab = cv2.cvtColor(self._bgr, cv2.COLOR_BGR2LAB)
        self._masks = masks

    def colour(self) -> dict[str, Array]:
        """Median CIELAB, its spread, and how far the darkest, palest and most coloured parts lie from it."""
        features: dict[str, Array] = {}
        for (name, (unit, zero)), plane in zip(_LAB_UNITS.items(), cv2.split(self._lab), strict=True):
            shares = self._tally(plane)
            median, *tails = percentiles(shares, 50, *_TAILS) * unit
            features |= {name: median + zero, f"{name}_sd": mean_and_sd(shares)[1] * unit}
            features |= {f"{name}_p{at}": np.abs(tail - median) for at, tail in zip(_TAILS, tails, strict=True)}
        return features

    def grey(self) -> dict[str, Array]:
        """The mean and variance of grey, and its co-occurrence matrix over the four directions at one pixel."""
        grey = cv2.cvtColor(self._bgr, cv2.COLOR_BGR2GRAY)
        mean, sd = mean_and_sd(self._tally(grey))
        high, low = grey & 0xF0, grey >> 4
        steps = (1, self._side - 1, self._side, self._side + 1)
        pairs = np.mean([self._tally(high | np.roll(low, step)) for step in steps], axis=0)
        pairs = (pairs + pairs[:, (_OTHER * _GLCM_LEVELS + _ONE).astype(int)]) / 2
        contrast, variance = pairs @ (_ONE - _OTHER) ** 2, pairs @ _ONE**2 - (pairs @ _ONE) ** 2
        return {
            "grey_mean": mean,
            "grey_variance": sd**2,
            "glcm_contrast": contrast,
            "glcm_correlation": 1 - contrast / (2 * np.maximum(variance, 1e-4)),
            "glcm_energy": (pairs**2).sum(axis=1),
            "glcm_homogeneity": pairs @ (1 / (1 + np.abs(_ONE - _OTHER))),
        }

    def pattern(self) -> Array:
        """A row of `PATTERN` for each seed: each map's mean and log spread, and each pair's link."""
        inner = _inside(_half(self._masks.reshape(-1, self._side)) > 127, self._side // 2).astype(np.float32)
        weights = inner.reshape(self._seeds, 1, -1)
        counts = weights.sum(axis=2, keepdims=True)
        maps = np.empty((self._seeds, len(MAPS), weights.shape[2]), np.float32)
        for name, values in self._maps(inner).items():
            maps[:, MAPS.index(name)] = values.reshape(self._seeds, -1)
        means = maps @ weights.swapaxes(1, 2) / counts
        maps -= means
        maps *= weights
        covariance = maps @ maps.swapaxes(1, 2) / counts
        spread = np.sqrt(np.einsum("nii->ni", covariance) + 1e-3)
        # The square root of the correlation matrix plays down what two maps share only through a third.
        links = _square_roots(covariance / (spread[:, None] * spread[..., None]))
        return np.hstack([means[..., 0], np.log(spread), links[(..., *np.triu_indices(len(MAPS), 1))]])

    @cached_property
    def _tally(self) -> Tally:
        return Tally(_inside(_inside(self._masks > 0, self._side), self._side).reshape(self._masks.shape))

    def _maps(self, inner: Array) -> dict[str, Array]:
        """At half the faces' size. Maps of strength are logarithms, so that one sharp edge does not swamp them."""
        light = self._lab[..., 0].astype(np.float32)
        fine = light - _blur(light, 1)
        across, down = _slopes(light)
        net, total = _half(fine), _half(np.abs(fine))
        maps = {"specks_pale": _log(total + net, 0.6), "specks_dark": _log(total - net, 0.6)}
        maps["edges"] = _log(_half(cv2.magnitude(across, down)), 0.5)
        tensor = (_blur(_half(part), 1) for part in (across * across, down * down, across * down))
        maps["lines_fine"], maps["grain_fine"] = _lines_and_grain(*tensor)
        # Averages leave the ground out, so that the same seed measures the same on any tray.
        broad_px = self._side / 16
        near, far = _blur(inner, 1) + 1e-6, _blur(inner, broad_px) + 1e-6
        for name, plane in zip(("light", "red", "yellow"), cv2.split(_half(self._lab.astype(np.float32))), strict=True):
            own = plane * inner
            smooth = _blur(own, 1) / near
            plane = own + smooth * (1 - inner)
            across, down = _slopes(plane)
            maps |= {name: plane, f"{name}_fine": plane - smooth, f"{name}_broad": smooth - _blur(own, broad_px) / far}
            maps[f"{name}_slope"] = _log(cv2.magnitude(across, down), 0.5)
            if name == "light":
                tensor = (_blur(part, 1.5) for part in (across * across, down * down, across * down))
                maps["lines"], maps["grain"] = _lines_and_grain(*tensor)
        for pale, dark, size in (("ridges", "cracks", 3), ("patches_pale", "patches_dark", 7)):
            apart, square = _apart(maps["light"], size - 1), np.ones((size, size), np.uint8)
            for name, operation in ((pale, cv2.MORPH_TOPHAT), (dark, cv2.MORPH_BLACKHAT)):
                maps[name] = _log(_closed_up(cv2.morphologyEx(apart, operation, square), size - 1), 2)
        return {**maps, "depth": far}


def _square_roots(correlations: Array) -> Array:
    """By Newton and Schulz's iteration, scaled as by Chen and Chow. It takes a third of the time of eigenvectors."""
    unit = np.eye(len(MAPS), dtype=np.float32)
    roots, inverses, least = correlations / len(MAPS) + unit * _RIDGE, unit, _RIDGE**0.5
    while least < 1 - 1e-5:
        gain = (3 / (1 + least + least**2)) ** 0.5 / 1.002
        step = (inverses @ roots) * (-(gain**3) / 2) + unit * (1.5 * gain)
        roots, inverses, least = roots @ step, step @ inverses, gain * least * (3 - (gain * least) ** 2) / 2
    return np.asarray(roots * len(MAPS) ** 0.5)


def _inside(masks: Array, side_px: int) -> Array:
    """Masks less their rim, where seed and ground mix. The rim of a sliver is all there is, so that stays."""
    whole = masks.reshape(-1, side_px, side_px).view(np.uint8).copy()
    whole[:, side_px // 2, side_px // 2] |= ~whole.any(axis=(1, 2))
    framed = whole.copy()
    framed[:, 0] = 0
    inner = cv2.erode(framed.reshape(-1, side_px), None, borderValue=0).reshape(whole.shape)
    return np.where(inner.any(axis=(1, 2), keepdims=True), inner, whole).reshape(-1, side_px)


def _half(plane: Array) -> Array:
    return np.asarray(cv2.resize(plane, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA))


def _blur(plane: Array, sigma_px: float) -> Array:
    """As two matrix products, in which no face can show in the next."""
    side = plane.shape[1]
    kernel = _blurring(side, sigma_px)
    return np.asarray((kernel @ plane.reshape(-1, side, side)).reshape(-1, side) @ kernel.T)


@cache
def _blurring(side_px: int, sigma_px: float) -> Array:
    return np.asarray(cv2.GaussianBlur(np.eye(side_px, dtype=np.float32), (1, 2 * round(2 * sigma_px) + 1), sigma_px))


def _slopes(plane: Array) -> tuple[Array, Array]:
    apart = _apart(plane, 1)
    across, down = (_closed_up(cv2.Sobel(apart, -1, *way, scale=1 / 8), 1) for way in ((1, 0), (0, 1)))
    return across, down


def _apart(plane: Array, rows: int) -> Array:
    """Each face between mirrored rows of its own, so that a filter treats it as if it were alone."""
    side = plane.shape[1]
    mirrored = side - 1 - np.abs(side - 1 - np.abs(np.arange(-rows, side + rows)))
    return np.asarray(plane.reshape(-1, side, side).take(mirrored, axis=1).reshape(-1, side))


def _closed_up(apart: Array, rows: int) -> Array:
    side = apart.shape[1]
    return apart.reshape(-1, side + 2 * rows, side)[:, rows:-rows].reshape(-1, side)


def _log(plane: Array, noise: float) -> Array:
    return np.asarray(np.log(plane + np.float32(noise)))


def _lines_and_grain(xx: Array, yy: Array, xy: Array) -> tuple[Array, Array]:
    """From a structure tensor: the share of its strength that runs one way, and the strength that does not."""
    total, directed = xx + yy, cv2.magnitude(xx - yy, 2 * xy)
    return directed / (total + np.float32(0.3)), _log(np.abs(total - directed), 0.3)
