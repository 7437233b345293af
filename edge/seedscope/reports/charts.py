"""The geometry of a germination chart, for a page to draw as SVG."""

from dataclasses import dataclass

import numpy as np

from seedscope.core.arrays import Array
from seedscope.germination.curves import Band

WIDTH, HEIGHT = 560, 300


@dataclass(frozen=True)
class Line:
    name: str
    path: str
    band: str


@dataclass(frozen=True)
class Chart:
    lines: list[Line]
    x_ticks: list[tuple[float, float]]
    y_ticks: list[tuple[float, float]]
    """Each tick's value and position."""
    x_label: str
    y_label: str


def points_text(points: Array) -> str:
    return " ".join(f"{x:.1f},{y:.1f}" for x, y in points.tolist())


def chart(bands: dict[str, Band], *, time_unit: str, per_cent: bool) -> Chart:
    """Curves as steps: nothing is known of a seed between two looks."""
    x_ticks = _ticks(max(band.times[-1] for band in bands.values()))
    y_ticks = _ticks(100 if per_cent else max(np.nanmax([band.value, band.high]) for band in bands.values()))
    scale = np.array([WIDTH / x_ticks[-1], -HEIGHT / y_ticks[-1]])

    def steps(times: Array, values: Array) -> Array:
        kept = np.diff(values, prepend=np.nan) != 0
        kept[-1] = True
        corners = np.column_stack([np.repeat(times[kept], 2)[1:], np.repeat(values[kept], 2)[:-1]])
        return np.asarray(corners * scale + [0, HEIGHT])

    lines = []
    for name, band in bands.items():
        edges = np.vstack([steps(band.times, band.high), steps(band.times, band.low)[::-1]])
        lines.append(Line(name, points_text(steps(band.times, band.value)), points_text(edges[~np.isnan(edges[:, 1])])))
    return Chart(
        lines,
        [(tick, tick * scale[0]) for tick in x_ticks],
        [(tick, HEIGHT + tick * scale[1]) for tick in y_ticks],
        f"Time ({time_unit})",
        "Germinated (%)" if per_cent else "Germinated (seeds)",
    )


def _ticks(end: float) -> list[float]:
    """Round values from 0 to just past `end`."""
    end = end or 1
    power = 10 ** np.floor(np.log10(end / 7))
    step = next(power * factor for factor in (1, 2, 5, 10) if end / (power * factor) <= 7)
    return [float(step * index) for index in range(int(np.ceil(end / step - 1e-9)) + 1)]
