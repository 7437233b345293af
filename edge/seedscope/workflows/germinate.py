"""From photos of dishes to germination results and their files."""

from collections.abc import Callable, Iterable
from itertools import count
from pathlib import Path
from typing import Any

from seedscope import __version__
from seedscope.core.errors import InputError
from seedscope.core.flags import Flag
from seedscope.core.parallel import ordered_map
from seedscope.files.photos import common_folder, find_photos, natural_order
from seedscope.files.series import Series, group_photos, time_series
from seedscope.files.sheet import SheetRow, read_sheet
from seedscope.germination.curves import spelling_notes
from seedscope.germination.results import DishResult, PhotoResult, Run
from seedscope.model.finder import shipped_mapper
from seedscope.model.scorer import Scorer, shipped_scorer
from seedscope.reports.folder import result_folder
from seedscope.reports.germination import write_run
from seedscope.workflows.notes import Progress, identity, notes_on, recorded
from seedscope.workflows.series import SeriesScorer
from seedscope.workflows.settings import Settings


def germinate(
    photos: Iterable[Path | str],
    out: Path | str,
    settings: Settings | None = None,
    *,
    overwrite: bool = False,
    progress: Progress | None = None,
    keep: Callable[[Run], dict[str, Any]] = lambda run: {},
) -> dict[str, Any]:
    """Score files and folders of photos, write the tables and `report.html` to `out`, and return a summary.

    `keep` is given the results once they are written, and may add to the summary.
    """
    with result_folder(Path(out), overwrite=overwrite) as folder:
        run = score_photos(
            [Path(source) for source in photos], settings or Settings(), progress=progress, ignore=Path(out)
        )
        summary = write_run(run, folder)
    return {**summary, "report": str(Path(out, "report.html")), **keep(run)}


def score_photos(
    sources: list[Path], settings: Settings, *, progress: Progress | None = None, ignore: Path | None = None
) -> Run:
    """Score photos without writing anything. Files under `ignore` that are not photos go unmentioned."""
    scorer = Scorer(settings.model) if settings.model else shipped_scorer()
    sheet = read_sheet(settings.sheet) if settings.sheet else {}
    photos, skipped = find_photos(sources, ignore=ignore)
    root = common_folder(sources)
    groups = {p.name: [p] for p in photos} if settings.stills else group_photos(photos, root_name=root.resolve().name)
    series = []
    for name, members in groups.items():
        timed, left_out = time_series(name, members, interval_h=settings.interval_h)
        series.append(timed)
        skipped += left_out
    done, total = count(1), sum(len(one.photos) for one in series)
    score = SeriesScorer(settings, scorer, sheet, len(series) == 1, lambda: progress and progress(next(done), total))
    mapper = shipped_mapper()
    # Lone photos share the cores with each other; a longer series spreads its own photos over them.
    results = list((ordered_map if total == len(series) else map)(score, series))
    files = [photo for result in results for photo in result.photos]
    files += [PhotoResult(file.name, reason=file.reason) for file in skipped]
    files.sort(key=lambda file: natural_order(file.image))
    if all(file.reason for file in files):
        first = max(files, key=lambda file: bool(file.series), default=None)
        why = (
            f"{first.image}: {first.reason.rstrip('.')}"
            if first
            else "It is empty. Give JPEG, PNG, TIFF or HEIC photos"
        )
        raise InputError(f"{sources[0]}: no photo could be scored. {why}.")
    dishes = [dish for result in results for dish in result.dishes if dish.count]
    provenance = {
        "seedscope": __version__,
        "photos": str(root),
        "criterion": f"a radicle of {settings.radicle_mm:g} mm" if settings.radicle_mm else "visible emergence",
        "settings": recorded(settings),
        "models": {"finder": identity(mapper.model), "scorer": identity(scorer.model)},
        "times_from": {one.name: one.time_source for one in series},
    }
    notes = [*_notes(settings, series, dishes, files, sheet), *(note for result in results for note in result.notes)]
    return Run(dishes, files, notes, provenance)


def _notes(
    settings: Settings,
    series: list[Series],
    dishes: list[DishResult],
    files: list[PhotoResult],
    sheet: dict[str, SheetRow],
) -> list[str]:
    """What the reader must know before trusting the totals."""
    used = {dish.sheet_name for dish in dishes}
    findings = {
        "No seeds were found in": [file.image for file in files if file.seeds == 0],
        "A dish could not be matched to its earlier photos (for unrelated photos, use --stills) in": [
            file.image for file in files if Flag.UNMATCHED in (file.flags or Flag(0))
        ],
        "Much that was found may not be seed, so check the outlines in": [
            dish.name for dish in dishes if Flag.COUNT_UNSURE in dish.flags
        ],
        "The count is not the one expected in": [
            f"{dish.name} ({dish.count} found, {dish.expected} expected)"
            for dish in dishes
            if Flag.COUNT_DIFFERS in dish.flags
        ],
        "Not every photo has a time of its own, so times are frame numbers (see --interval) in": [
            one.name for one in series if one.hours is None and len(one.photos) > 1
        ],
        "No rim was found, so there are no millimetres for": [
            dish.name for dish in dishes if settings.dish_mm and not dish.mm_per_px
        ],
        "The sheet has no row for": [dish.name for dish in dishes if sheet and dish.sheet_name is None],
        "No dish was found for the sheet's rows": [row.dish for row in sheet.values() if row.dish not in used],
    }
    return notes_on(findings) + spelling_notes([dish.curve for dish in dishes])
