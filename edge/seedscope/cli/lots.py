"""The commands for dry seed."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from seedscope.cli import logged, options
from seedscope.cli.output import print_lot, print_scores, show_progress
from seedscope.core.errors import InputError
from seedscope.core.units import weight_g, weights_g


def inspect(
    photos: Annotated[list[Path], Argument(help="One sample: photos of trays, ENVI cubes or tables of spectra.")],
    out: options.OutOption,
    model: Annotated[str | None, Option(metavar="FILE", help="A purity, class or grade model.")] = None,
    crops: Annotated[bool, Option("--crops", help="Each file shows one seed.")] = False,
    mm_per_px: options.MmPerPxOption = None,
    reference_mm: options.ReferenceOption = None,
    sheet_mm: options.SheetMmOption = None,
    height_mm: options.HeightOption = None,
    white: options.WhiteOption = None,
    dark: options.DarkOption = None,
    ellipse: options.EllipseOption = None,
    limits: Annotated[Path | None, Option(metavar="FILE", help="A TOML file of limits.")] = None,
    claim: Annotated[list[str] | None, Option(help="A limit, such as 'purity 98% by count'. Repeatable.")] = None,
    reviewed: Annotated[Path | None, Option(metavar="FILE", help="A seeds.csv with reviewed_class filled in.")] = None,
    weighing: Annotated[
        list[str] | None, Option(metavar="GRAMS", help="Of 100 seeds. Repeat it, or use spaces.")
    ] = None,
    seeds_per_weighing: Annotated[int, Option(help="Seeds in each weighing.")] = 100,
    fraction: Annotated[list[str] | None, Option(metavar="CLASS=GRAMS", help="A weighed fraction. Repeatable.")] = None,
    log: options.LogOption = None,
    data_dir: options.DataDirOption = None,
    overwrite: options.OverwriteOption = False,
    as_json: options.JsonOption = False,
) -> None:
    """Count, measure and classify dry seed, and judge the lot against limits."""
    from seedscope.workflows.inspect import Check, inspect
    from seedscope.workflows.spectra import Optics
    from seedscope.workflows.tables import is_tabular
    from seedscope.workflows.trays import Scale

    fractions = [text.rpartition("=") for text in fraction or []]
    if not all(name.strip() for name, _, _ in fractions) or len({name for name, _, _ in fractions}) < len(fractions):
        raise InputError("A --fraction has no class of its own. Write each like pure=98.2.")
    check = Check(
        model=model,
        crops=crops,
        scale=Scale(mm_per_px=mm_per_px, reference_mm=reference_mm, sheet_mm=sheet_mm, height_mm=height_mm),
        optics=Optics(white=white, dark=dark, ellipse=ellipse),
        limits=limits,
        claims=claim or [],
        reviewed=reviewed,
        weighings_g=weights_g(" ".join(weighing or [])),
        seeds_per_weighing=seeds_per_weighing,
        fractions_g={name.strip(): weight_g(grams) for name, _, grams in fractions},
    )
    if log and (crops or is_tabular(photos)):
        raise InputError("The log keeps photos of trays, not crops, cubes or tables. Leave out --log.")
    keep = logged.keeper(log, data_dir, check, photos)
    print_lot(inspect(photos, out, check, overwrite=overwrite, progress=show_progress, keep=keep), as_json=as_json)


def teach(
    photos: Annotated[list[Path], Argument(help="Photos of good seed, or a folder with a subfolder per class.")],
    out: options.ModelOutOption,
    target: Annotated[str | None, Option(metavar="CLASS", help="The name of the good seed.")] = None,
    mm_per_px: options.MmPerPxOption = None,
    reference_mm: options.ReferenceOption = None,
    sheet_mm: options.SheetMmOption = None,
    height_mm: options.HeightOption = None,
    overwrite: options.OverwriteOption = False,
    as_json: options.JsonOption = False,
) -> None:
    """Learn what good seed looks like from a clean sample, for `inspect --model`."""
    from seedscope.workflows.teach import teach
    from seedscope.workflows.trays import Scale

    scale = Scale(mm_per_px=mm_per_px, reference_mm=reference_mm, sheet_mm=sheet_mm, height_mm=height_mm)
    print_scores(teach(photos, out, target=target, scale=scale, overwrite=overwrite), as_json=as_json)


def spectra(
    cubes: Annotated[list[Path], Argument(help="ENVI headers, or folders of them.")],
    out: Annotated[Path, Option(metavar="FILE", help="The CSV table to write.")],
    white: options.WhiteOption = None,
    dark: options.DarkOption = None,
    ellipse: options.EllipseOption = None,
    bands: options.BandsOption = None,
    width: options.BinOption = None,
    overwrite: options.OverwriteOption = False,
    as_json: options.JsonOption = False,
) -> None:
    """Find the seeds in hyperspectral cubes, and write each one's mean spectrum."""
    from seedscope.workflows.spectra import Optics, spectra

    done = spectra(
        cubes, out, Optics(white=white, dark=dark, ellipse=ellipse), bands=bands, bin=width, overwrite=overwrite
    )
    lines = [*done["notes"], f"Wrote {done['table']}: {done['seeds']} seeds, {done['bands']}."]
    print(json.dumps(done) if as_json else "\n".join(lines))


def sheet(
    out: Annotated[Path, Option(metavar="FILE", help="A .pdf or .png to write.")] = Path("scale-sheet.pdf"),
    overwrite: options.OverwriteOption = False,
) -> None:
    """Write the printable sheet that gives hand-held photos their scale."""
    from seedscope.reports.folder import refuse_existing
    from seedscope.reports.sheet import write_sheet

    if out.suffix.lower() not in (".pdf", ".png"):
        raise InputError(f"{out}: the sheet is a PDF or a PNG. End --out with .pdf or .png.")
    refuse_existing([out], overwrite=overwrite)
    write_sheet(out)
    print(f"Wrote {out}. Print it at 100% and check the frame's width with a ruler.")


COMMANDS: tuple[Callable[..., None], ...] = (inspect, teach, spectra, sheet)
