"""The `seedscope` command. Each command imports its work when run, which keeps `--help` quick."""

from itertools import count
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from seedscope import __version__
from seedscope.cli import instrument, logged, lots, sorting
from seedscope.cli.options import DataDirOption, JsonOption, LogOption, MmPerPxOption, OutOption, OverwriteOption
from seedscope.cli.output import make_app, print_summary, run, show_progress
from seedscope.core.errors import InputError
from seedscope.core.units import duration_h

app = make_app("Seedscope, an open seed-testing instrument.")


def _print_version(asked: bool) -> None:
    if asked:
        print(__version__)
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[bool, Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    pass


@app.command()
def demo(
    out: Annotated[Path | None, Option(metavar="DIR", help="An empty folder. [default: a new seedscope-demo]")] = None,
    as_json: JsonOption = False,
) -> None:
    """Simulate a germination test, score it and write its report."""
    from seedscope.workflows.demo import demo

    folders = (Path("seedscope-demo" if number == 1 else f"seedscope-demo-{number}") for number in count(1))
    out = out or next(folder for folder in folders if not folder.exists())
    print_summary(demo(out, progress=show_progress), as_json=as_json)


@app.command()
def germinate(
    photos: Annotated[list[Path], Argument(help="Photos, or folders of them.")],
    out: OutOption,
    stills: Annotated[bool, Option("--stills", help="Score each photo by itself, not as a time series.")] = False,
    interval: Annotated[str | None, Option(help="Time per unit of the last number in the names, such as 30m.")] = None,
    sown: Annotated[str | None, Option(help="Time zero: '2024-03-01 09:30', or '2h' before the first photo.")] = None,
    sheet: Annotated[Path | None, Option(help="A table of dishes with treatments, sowing times and counts.")] = None,
    model: Annotated[Path | None, Option(help="A model from seedscope-trainer instead of the shipped one.")] = None,
    radicle_mm: Annotated[float | None, Option(help="Count a seed once its radicle is this long.")] = None,
    mm_per_px: MmPerPxOption = None,
    dish_mm: Annotated[float | None, Option(help="The dish's outer diameter or longer side, for the scale.")] = None,
    seeds: Annotated[int | None, Option(help="Seeds expected in each dish. A difference is reported.")] = None,
    seed_px: Annotated[float | None, Option(help="About how many pixels a seed is across.")] = None,
    region: Annotated[str | None, Option(metavar="LEFT,TOP,WIDTH,HEIGHT", help="Look only here, in pixels.")] = None,
    log: LogOption = None,
    data_dir: DataDirOption = None,
    overwrite: OverwriteOption = False,
    as_json: JsonOption = False,
) -> None:
    """Find when each seed germinated, from photos of dishes."""
    from seedscope.files.sheet import parse_sowing
    from seedscope.workflows.germinate import germinate
    from seedscope.workflows.settings import Settings

    settings = Settings(
        stills=stills,
        interval_h=None if interval is None else duration_h(interval),
        sown=parse_sowing([sown])[0] if sown else None,
        sheet=sheet,
        model=model,
        radicle_mm=radicle_mm,
        mm_per_px=mm_per_px,
        dish_mm=dish_mm,
        seeds=seeds,
        seed_px=seed_px,
        region=None if region is None else _parse_region(region),
    )
    keep = logged.keeper(log, data_dir, settings)
    summary = germinate(photos, out, settings, overwrite=overwrite, progress=show_progress, keep=keep)
    print_summary(summary, as_json=as_json)


@app.command()
def curves(
    table: Annotated[Path, Argument(help="Counts as CSV, TSV or Excel: wide, long or in intervals.")],
    out: OutOption,
    cumulative: Annotated[bool | None, Option(help="Whether the counts are running totals.")] = None,
    seeds: Annotated[int | None, Option(help="Seeds sown in each dish, where the table does not say.")] = None,
    overwrite: OverwriteOption = False,
    as_json: JsonOption = False,
) -> None:
    """Compute germination indices and curves from a table of counts."""
    from seedscope.workflows.curves import curves

    print_summary(curves(table, out, cumulative=cumulative, seeds=seeds, overwrite=overwrite), as_json=as_json)


for command in (*lots.COMMANDS, sorting.sort, *instrument.COMMANDS, *logged.COMMANDS):
    app.command()(command)
app.add_typer(logged.models, name="models")


def _parse_region(text: str) -> tuple[int, int, int, int]:
    try:
        left, top, width, height = map(int, text.split(","))
    except ValueError:
        raise InputError(f"--region is {text!r}. Give left,top,width,height in pixels, such as 0,0,800,600.") from None
    return left, top, width, height


def main() -> None:
    run(app)
