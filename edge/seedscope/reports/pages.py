"""Rendering a self-contained page."""

import base64
from functools import cache
from pathlib import Path

import jinja2

from seedscope import __version__
from seedscope.reports import charts


def figure_text(value: object, digits: int = 1) -> str:
    """A figure for people to read; a dash for one that the data cannot give."""
    return "-" if value is None else f"{value:.{digits}f}" if isinstance(value, float) else str(value)


def render(
    template: str, path: Path, *packages: str, helpers: dict[str, object] | None = None, **values: object
) -> None:
    """`helpers` are what imported macros may use too."""
    environment(*packages).get_template(template, globals=helpers).stream(**values).dump(str(path), encoding="utf-8")


@cache
def environment(*packages: str) -> jinja2.Environment:
    """Templates come from these packages, and then from this one."""
    pages = jinja2.Environment(
        loader=jinja2.ChoiceLoader([jinja2.PackageLoader(package) for package in (*packages, "seedscope.reports")]),
        autoescape=True,
        auto_reload=False,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    pages.globals.update(version=__version__, WIDTH=charts.WIDTH, HEIGHT=charts.HEIGHT)
    pages.filters.update(
        figure=figure_text,
        points=charts.points_text,
        jpeg=lambda data: "data:image/jpeg;base64," + base64.b64encode(data).decode(),
    )
    return pages
