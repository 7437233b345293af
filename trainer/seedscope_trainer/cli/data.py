"""The options that say how data are read. Every command that takes data takes them all."""

import inspect
import sys
from collections.abc import Callable
from functools import wraps
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from seedscope.cli import options
from seedscope.core.errors import SeedscopeError

if TYPE_CHECKING:
    from seedscope_trainer.datasets.sources import Data


def require_libraries() -> None:
    if not all(map(find_spec, ("sklearn", "skl2onnx", "yaml", "httpx2"))):
        raise SeedscopeError(
            "The trainer's libraries are missing. In Seedscope's folder, run: pip install '.[trainer]'"
        )


def _data(
    data: Annotated[list[Path], Argument(help="Tables, cubes, a folder per class, labelled photos, or good seed.")],
    label: Annotated[str | None, Option(metavar="COL", help="A table's column of classes.")] = None,
    group: Annotated[str | None, Option(metavar="COL", help="The column of lots, dishes or scans; or `none`.")] = None,
    target: Annotated[str | None, Option(metavar="CLASS", help="The good, the viable or the germinated class.")] = None,
    where: Annotated[list[str] | None, Option(metavar="COL=VALUE", help="Use only these rows.")] = None,
    keep: Annotated[list[str] | None, Option(metavar="COL", help="Use a column that looks like bookkeeping.")] = None,
    drop: Annotated[list[str] | None, Option(metavar="COL", help="Do not use this column.")] = None,
    bands: options.BandsOption = None,
    white: options.WhiteOption = None,
    dark: options.DarkOption = None,
    ellipse: options.EllipseOption = None,
    corrections: Annotated[Path | None, Option(metavar="FILE", help="A review.csv with your corrections.")] = None,
    group_pattern: options.GroupPatternOption = None,
    crops: options.CropsOption = None,
    seed_px: options.SeedPxOption = None,
    mm_per_px: options.MmPerPxOption = None,
    reference_mm: options.ReferenceOption = None,
    sheet_mm: options.SheetMmOption = None,
    height_mm: options.HeightOption = None,
) -> "Data":
    require_libraries()
    from seedscope.workflows.spectra import Optics
    from seedscope.workflows.trays import Scale
    from seedscope_trainer.datasets.sources import Data
    from seedscope_trainer.datasets.tables import Columns

    return Data(
        data,
        target=target,
        columns=Columns(label=label, group=group, keep=keep or (), drop=drop or (), where=where or (), bands=bands),
        group_pattern=group_pattern,
        crops=crops,
        seed_px=seed_px,
        scale=Scale(mm_per_px=mm_per_px, reference_mm=reference_mm, sheet_mm=sheet_mm, height_mm=height_mm),
        optics=Optics(white=white, dark=dark, ellipse=ellipse),
        corrections=corrections,
    )


def takes_data(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the options above, and pass it what they describe as its parameter `data`."""
    shared, own = inspect.signature(_data).parameters, inspect.signature(command).parameters

    @wraps(command)
    def with_data(**given: Any) -> None:
        data = _data(**{name: given.pop(name) for name in shared})
        command(data=data, **given)

    merged = [one.replace(kind=inspect.Parameter.KEYWORD_ONLY) for one in {**own, **shared}.values()]
    with_data.__signature__ = inspect.Signature(merged)  # type: ignore[attr-defined]
    with_data.__annotations__ = {one.name: one.annotation for one in merged}
    return with_data


def show_progress(what: str, done: int, total: int) -> None:
    if sys.stderr.isatty():
        print(f"\r{what}: {done} of {total}", end="\n" if done == total else "", file=sys.stderr, flush=True)
    elif done in (1, total // 2, total):
        print(f"{what}: {done} of {total}", file=sys.stderr)
