"""What models learn dry seed from: sets of features, and what each says in words."""

import re
from collections.abc import Sequence

import numpy as np

from seedscope.core.arrays import Array
from seedscope.features.dry import Measures
from seedscope.features.shape import SIZES
from seedscope.features.surface import PATTERN

_SPREADS = [f"lab_{channel}_{part}" for channel in "lab" for part in ("sd", "p1", "p10", "p90", "p99")]
_COLOUR = ["lab_l", "lab_a", "lab_b", *(f"log_{name}" for name in _SPREADS)]
_LEVELS = ["lab_l", "lab_a", "lab_b", "light_mean", "red_mean", "yellow_mean"]
_FORM = ("aspect_ratio", "circularity", "solidity", "extent", "taper", "bend", "unevenness", "roughness")
_GLCM = [f"glcm_{name}" for name in ("contrast", "correlation", "energy", "homogeneity")]
_PATTERN_COLUMNS = {name: column for column, name in enumerate(PATTERN)}
_LOG_FROM = {**dict.fromkeys(_SPREADS, -0.5), "circularity": 1.005, "solidity": 1.005}
"""Skewed features are taken as the log of their distance from a value just past their range."""
_LOG_FROM_DEFAULT = -0.003

FIRST_WORDS = ["too small", "too large", "too short", "too long", "too dark", "too pale", "spotted"]
"""Reasons that bring others with them: a dark seed also has less yellow, and a spotted one is also rough."""
_WORDS = {
    "area": ("too small", "too large"),
    "diameter": ("too small", "too large"),
    "length": ("too short", "too long"),
    "width": ("too narrow", "too wide"),
    "height": ("too flat", "too thick"),
    "volume": ("too small", "too large"),
    "aspect_ratio": ("too round", "too slender"),
    "solidity": ("misshapen", ""),
    **dict.fromkeys(["log_solidity", "taper", "bend", "unevenness", "roughness"], ("", "misshapen")),
    **dict.fromkeys(["lab_l", "grey_mean"], ("too dark", "too pale")),
    "lab_a": ("too little red", "too red"),
    "lab_b": ("too little yellow", "too yellow"),
    **dict.fromkeys(["lab_l_p1", "lab_l_p10", "grey_variance", "patches_dark_spread"], ("", "spotted")),
    **dict.fromkeys([name for name in _SPREADS if not name.startswith("lab_l")], ("", "discoloured")),
    **dict.fromkeys(["lab_l_p99", "patches_pale_spread"], ("", "pale patches")),
    **dict.fromkeys(["cracks_spread", "ridges_spread", "edges_spread"], ("", "cracked or scarred")),
    **dict.fromkeys(["edges_mean", "grain_fine_mean", "glcm_contrast"], ("too smooth", "rough")),
}


def rich_set(measures: Measures, *, sized: bool) -> list[str]:
    """Every feature that `measures` allow. Without `sized`, none that depends on the picture's scale."""
    sizes = [*_sizes(measures), *(name for name in ("height_mm", "volume_mm3", "plumpness") if name in measures)]
    surface = [*_COLOUR, *PATTERN] if "lab_l" in measures else _factors(measures)
    return [*(f"log_{name}" for name in (*sizes * sized, *_FORM)), *surface]


def paper_set(measures: Measures, *, sized: bool) -> list[str]:
    """Two colour moments, eight features of size and shape, and four of the grey co-occurrence matrix."""
    sizes = [name for name in _sizes(measures) if not name.startswith("diameter")]
    return ["grey_mean", "grey_variance", *sizes * sized, *_FORM[:4], *_GLCM]


def grade_set(measures: Measures) -> list[str]:
    """In the order that they are tried: colour, size, shape."""
    others = ["diameter_mm" if "diameter_mm" in measures else "diameter_px", "height_mm", "volume_mm3"]
    others += ["circularity", "plumpness", "aspect_ratio"]
    return [*_factors(measures), *(f"log_{name}" for name in others if name in measures)]


def feature_rows(measures: Measures, names: Sequence[str]) -> Array:
    """The table that a model takes. Raises `KeyError` with the name of a measure that is missing."""
    rows = np.empty((len(measures["x_px"]), len(names)), np.float32)
    sources = np.array([_PATTERN_COLUMNS.get(name, -1) for name in names])
    if (sources >= 0).any():
        rows[:, sources >= 0] = measures["pattern"][:, sources[sources >= 0]]
    for column in np.flatnonzero(sources < 0).tolist():
        name = names[column]
        if (plain := name.removeprefix("log_")) != name:
            rows[:, column] = np.log(np.abs(measures[plain] - _LOG_FROM.get(plain, _LOG_FROM_DEFAULT)))
        else:
            rows[:, column] = measures[name]
    return rows


def least_spreads(names: Sequence[str]) -> Array:
    """What a camera can tell apart, so that a very even training lot does not make every other seed a stranger."""
    logs = [0.01 * (name in _PATTERN_COLUMNS or name.startswith("log_")) for name in names]
    return np.where(np.isin(names, _LEVELS), 0.5, logs)


def block_weights(names: Sequence[str]) -> Array:
    """The hundreds of pattern features each count for less, or they would drown size, shape and colour."""
    return np.array([0.5 if name in _PATTERN_COLUMNS else 1.0 for name in names])


def plain_features(names: Sequence[str]) -> Array:
    """Which features anyone sees at a glance: size, and overall colour."""
    return np.array([bool(re.fullmatch(r"log_(area|length|width|factor)_.*|lab_[lab]", name)) for name in names])


def words_for(name: str) -> tuple[str, str]:
    """What a seed is when it has far too little of a feature, and far too much; empty where that says nothing."""
    plain = name.removeprefix("log_")
    if plain.startswith("factor_"):
        return f"too dark in {plain[7:]}", f"too pale in {plain[7:]}"
    return _WORDS.get(name) or _WORDS.get(re.sub(r"_(px|mm\d?)$", "", plain), ("", ""))


def _sizes(measures: Measures) -> list[str]:
    return [f"{name}_{unit if 'area_mm2' in measures else 'px'}" for name, unit in SIZES.items()]


def _factors(measures: Measures) -> list[str]:
    return [f"log_{name}" for name in measures if name.startswith("factor_")]
