"""The geometry of charts, for a page to draw as SVG."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from seedscope.core.arrays import Array
from seedscope.germination.curves import Band

WIDTH, HEIGHT = 560, 300


@dataclass(frozen=True)
class Line:
    name: str
    path: str = ""
    band: str = ""
    dots: str = ""


@dataclass(frozen=True)
class Chart:
    lines: list[Line]
    x_ticks: list[tuple[float, float]]
    y_ticks: list[tuple[float, float]]
    """Each tick's value and position."""
    x_label: str
    y_label: str


def points_text(points: Array) -> str:
    return ("%.1f,%.1f " * len(points)) % tuple(points.ravel().tolist())


def chart(bands: dict[str, Band], *, time_unit: str, per_cent: bool) -> Chart:
    """Curves as steps: nothing is known of a seed between two looks."""
    x_ticks = _ticks(max(band.times[-1] for band in bands.values()))
    y_ticks = _ticks(100 if per_cent else max(np.nanmax([band.value, band.high]) for band in bands.values()))

    def steps(times: Array, values: Array) -> Array:
        kept = np.diff(values, prepend=np.nan) != 0
        kept[-1] = True
        corners = np.column_stack([np.repeat(times[kept], 2)[1:], np.repeat(values[kept], 2)[:-1]])
        return _placed(corners, x_ticks, y_ticks)

    lines = []
    for name, band in bands.items():
        edges = np.vstack([steps(band.times, band.high), steps(band.times, band.low)[::-1]])
        lines.append(Line(name, points_text(steps(band.times, band.value)), points_text(edges[~np.isnan(edges[:, 1])])))
    return _framed(
        lines,
        x_ticks,
        y_ticks,
        f"Time ({time_unit})",
        "Germinated (%)" if per_cent else "Germinated (seeds)",
    )


def plot(
    sets: Mapping[str, Array],
    x_label: str,
    y_label: str,
    *,
    dots: bool = False,
    y_span: tuple[float, float] | None = None,
) -> Chart:
    """Each set of points (N x 2) as a line, or as dots."""
    every = np.vstack(list(sets.values()))
    (left, low), (right, high) = every.min(axis=0), every.max(axis=0)
    low, high = y_span or (low, high)
    x_ticks, y_ticks = _ticks(right, start=left), _ticks(high, start=low)
    placed = {name: _placed(points, x_ticks, y_ticks) for name, points in sets.items()}
    lines = [Line(n, dots=_dots(p)) if dots else Line(n, points_text(p)) for n, p in placed.items()]
    return _framed(lines, x_ticks, y_ticks, x_label, y_label)


def _dots(points: Array) -> str:
    return "".join(f"M{x:g} {y:g}h0" for x, y in points.round().tolist())


def histogram(values: Array, name: str) -> Chart:
    """The few most extreme values join the outer bars, so that one straw does not flatten the seeds."""
    low, high = np.percentile(values, [0.5, 99.5])
    counts, edges = np.histogram(np.clip(values, low, high), int(np.clip(np.sqrt(len(values)), 5, 30)))
    x_ticks, y_ticks = _ticks(edges[-1], start=max(edges[0], 0)), _ticks(max(counts.max(), 5))
    bars = np.column_stack([np.repeat(edges, 2), [0, *np.repeat(counts, 2), 0]])
    outline = points_text(_placed(bars, x_ticks, y_ticks))
    measure, _, unit = name.rpartition("_")
    return _framed([Line("", outline, outline)], x_ticks, y_ticks, f"{measure.capitalize()} ({unit})", "Seeds")


def acceptance(sets: dict[str, Array], model: Mapping[str, Any]) -> Chart:
    """DD-SIMCA's distances h/h0 and q/q0, with the limits for acceptance and for outliers."""
    share = np.linspace(0, 1, 60)[:, None]
    edge = np.hstack([share / model["n_h"], (1 - share) / model["n_q"]])
    borders = {name.replace("_", " "): np.log1p(edge * model[name]) for name in ("limit", "outlier_limit")}
    logs = {name: np.log1p(distances) for name, distances in sets.items() if len(distances)}
    x_ticks, y_ticks = map(_ticks, np.vstack([*borders.values(), *logs.values()]).max(axis=0))
    lines = [Line(name, dots=_dots(_placed(points, x_ticks, y_ticks))) for name, points in logs.items()]
    lines += [Line(name, points_text(_placed(border, x_ticks, y_ticks))) for name, border in borders.items()]
    return _framed(lines, x_ticks, y_ticks, "Within the model: ln(1 + h/h₀)", "From the model: ln(1 + q/q₀)")


def _placed(points: Array, x_ticks: list[float], y_ticks: list[float]) -> Array:
    low, high = np.array([[x_ticks[0], y_ticks[0]], [x_ticks[-1], y_ticks[-1]]])
    return np.asarray((points - low) / (high - low) * [WIDTH, -HEIGHT] + [0, HEIGHT])


def _framed(lines: list[Line], x_ticks: list[float], y_ticks: list[float], x_label: str, y_label: str) -> Chart:
    across = list(zip(x_ticks, np.linspace(0, WIDTH, len(x_ticks)).tolist(), strict=True))
    return Chart(
        lines, across, list(zip(y_ticks, np.linspace(HEIGHT, 0, len(y_ticks)).tolist(), strict=True)), x_label, y_label
    )


def _ticks(end: float, *, start: float = 0) -> list[float]:
    """Round values from just before `start` to just past `end`."""
    span = end - start or 1
    power = 10 ** np.floor(np.log10(span / 7))
    step = next(power * factor for factor in (1, 2, 5, 10) if span / (power * factor) <= 7)
    return [float(step * index) for index in range(int(start // step), int(np.ceil((start + span) / step - 1e-9)) + 1)]
