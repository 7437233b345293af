"""From photos of dry seed to counts, sizes, classes and a verdict."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from seedscope import __version__
from seedscope.core.errors import InputError
from seedscope.core.flags import Flag
from seedscope.files.limits import parse_claim, read_limits
from seedscope.files.photos import common_folder, find_photos
from seedscope.files.reviews import Reviews, holds_reviews
from seedscope.files.shots import group_shots
from seedscope.lots.results import Inspection, TrayResult
from seedscope.lots.sample import Assessor
from seedscope.lots.summary import USUAL_CV_PCT, thousand_seed_weight
from seedscope.lots.verdict import Limit
from seedscope.model.classifier import Classifier, find_model
from seedscope.model.finder import shipped_mapper
from seedscope.model.tabular import TableClassifier
from seedscope.reports.folder import result_folder
from seedscope.reports.lots import FILES, write_inspection
from seedscope.workflows.looking import look_at_trays
from seedscope.workflows.notes import Progress, identity, notes_on, recorded
from seedscope.workflows.spectra import Optics
from seedscope.workflows.tables import is_tabular, score_tables
from seedscope.workflows.trays import Scale


@dataclass(frozen=True, kw_only=True)
class Check:
    """The options of an inspection."""

    model: Path | str | None = None
    """A file, or the name of an example model."""
    crops: bool = False
    scale: Scale = field(default_factory=Scale)
    optics: Optics = field(default_factory=Optics)
    limits: Path | None = None
    claims: Sequence[str] = ()
    reviewed: Path | None = None
    weighings_g: Sequence[float] = ()
    seeds_per_weighing: int = 100
    fractions_g: Mapping[str, float] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if self.seeds_per_weighing < 1 or not all(0 < grams < np.inf for grams in self.weighings_g):
            raise InputError(
                "A weighing is not above 0. Give grams for --weighing, and a count for --seeds-per-weighing."
            )
        grams = list(self.fractions_g.values())
        if grams and (len(grams) < 2 or not all(0 <= one < np.inf for one in grams) or not sum(grams)):
            raise InputError(
                "The fractions are not a whole sample. Give each --fraction in grams, at least two; 0 for an empty one."
            )

    def all_limits(self) -> list[Limit]:
        return [*(read_limits(Path(self.limits)) if self.limits else []), *map(parse_claim, self.claims)]


def inspect(
    photos: Iterable[Path | str],
    out: Path | str,
    check: Check | None = None,
    *,
    overwrite: bool = False,
    progress: Progress | None = None,
    keep: Callable[[Inspection], dict[str, Any]] = lambda inspection: {},
) -> dict[str, Any]:
    """Inspect the trays of one sample, write the tables and `report.html` to `out`, and return a summary.

    `keep` is given the results once they are written, and may add to the summary.
    """
    check = check or Check()
    if overwrite and not check.reviewed and holds_reviews(earlier := Path(out, "seeds.csv")):
        raise InputError(f"{earlier} holds your reviews. Keep them with --reviewed, or choose another --out.")
    with result_folder(Path(out), overwrite=overwrite, replaces=FILES) as folder:
        sources = [Path(source) for source in photos]
        if is_tabular(sources):
            inspection = _inspect_tables(sources, check)
        else:
            inspection = inspect_photos(sources, check, progress=progress, ignore=Path(out))
        summary = write_inspection(inspection, folder)
    return {**summary, "report": str(Path(out, "report.html")), **keep(inspection)}


def inspect_photos(
    sources: list[Path], check: Check, *, progress: Progress | None = None, ignore: Path | None = None
) -> Inspection:
    """Inspect without writing anything. Files under `ignore` that are not photos go unmentioned."""
    model = Classifier(find_model(check.model)) if check.model else None
    assessor = Assessor(model, check.all_limits(), check.fractions_g)
    reviews = Reviews(Path(check.reviewed), model.card.classes if model else []) if check.reviewed else None
    photos, left_out = find_photos(sources, ignore=ignore)
    shots, unused = group_shots(photos)
    trays, skipped = [], {file.name: file.reason for file in (*left_out, *unused)}
    firsts: dict[bytes, str] = {}
    results = look_at_trays(shots, check.scale, model, assessor, crops=check.crops)
    for done, (shot, result) in enumerate(zip(shots, results, strict=True), start=1):
        if progress:
            progress(done, len(shots))
        if isinstance(result, str):
            skipped[shot.name] = result
            continue
        if result.jpeg and firsts.setdefault(result.jpeg, shot.name) != shot.name:
            result.mark_as_copy()
        trays.append(result)
    if not trays:
        name = next((shot.name for shot in shots), None) or next(iter(skipped), None)
        why = f"{name}: {skipped[name]}" if name else "it is empty. Give JPEG, PNG, TIFF or HEIC photos"
        raise InputError(f"{sources[0]}: no photo could be inspected. {why}.")
    if reviews:
        for tray in trays:
            tray.reviewed = reviews.classes(
                tray.name, tray.measures["x_px"] + 1j * tray.measures["y_px"], tray.measures["width_px"]
            )
        reviews.check_used()
    if check.crops:
        assessor.classify(trays)
    inspection = add_up(trays, check, assessor, failed=[shot.name for shot in shots if shot.name in skipped])
    models = {} if check.crops else {"finder": identity(shipped_mapper().model)}
    models |= {"classifier": identity(model.model)} if model else {}
    return replace(inspection, skipped=skipped, provenance=_provenance(sources, check, models))


def _inspect_tables(sources: list[Path], check: Check) -> Inspection:
    if not check.model or check.reviewed:
        raise InputError(f"{sources[0]}: a table or a cube is scored by a --model, and takes no --reviewed. Give one.")
    model = TableClassifier(find_model(check.model))
    assessor = Assessor(model, check.all_limits(), check.fractions_g)
    trays, lots, notes = score_tables(sources, model, assessor, check.optics)
    if lots and check.all_limits():
        raise InputError(
            f"{sources[0]}: it holds several lots, and a verdict is on one. Give each in a file of its own."
        )
    inspection = add_up(trays, check, assessor, failed=[])
    provenance = _provenance(sources, check, {"classifier": identity(model.model)})
    notes += inspection.notes
    return replace(inspection, crops=not trays[0].jpeg, lots=lots, notes=notes, provenance=provenance)


def _provenance(sources: list[Path], check: Check, models: dict[str, dict[str, str]]) -> dict[str, Any]:
    return {
        "seedscope": __version__,
        "photos": str(common_folder(sources)),
        "settings": recorded(check),
        "models": models,
    }


def add_up(trays: list[TrayResult], check: Check, assessor: Assessor, *, failed: list[str]) -> Inspection:
    """The sample's figures, verdict and notes. `failed` names the photos that gave no tray."""
    inspection = assessor.assess(trays)
    weight = thousand_seed_weight(check.weighings_g, seeds_each=check.seeds_per_weighing) if check.weighings_g else None
    notes = [*_notes(check, trays, failed), *inspection.notes]
    if not check.crops and len(trays) > 2 and np.median([tray.whole.sum() for tray in trays]) < 2:
        notes.append("If each file shows one seed, add --crops.")
    if weight and (weight["cv_pct"] or 0) > USUAL_CV_PCT:
        notes.append(
            f"The weighings vary by more than {USUAL_CV_PCT}%. Unless the seed is chaffy, weigh as many again."
        )
    return replace(inspection, crops=check.crops, weight=weight, notes=notes)


def _notes(check: Check, trays: list[TrayResult], failed: list[str]) -> list[str]:
    def having(flags: Flag) -> list[str]:
        return [tray.name for tray in trays if flags & tray.flags]

    unscaled = [tray.name for tray in trays if len(tray.seed_flags) and not tray.mm_per_px]
    return notes_on(
        {
            "These could not be inspected, and are not in the totals": failed,
            "These are copies of other photos, and are counted once": having(Flag.COPY),
            "Objects cut by the edge are listed, but left out of shares and sizes, in": [
                tray.name for tray in trays if (tray.seed_flags & int(Flag.AT_EDGE)).any()
            ],
            "No seeds were found in": having(Flag.NO_SEEDS),
            "Many objects are odd, could not be split or may not be seed, so check the outlines in": having(
                Flag.COUNT_UNSURE
            ),
            "The picture is too blurred or coarse for fine measures in": having(Flag.BLURRED | Flag.SMALL_SEEDS),
            "The light differs from the model's training photos, so its classes are in doubt in": having(
                Flag.LIGHT_DIFFERS
            ),
            "The scale differs from the model's training photos, so its classes are in doubt in": having(
                Flag.SCALE_DIFFERS
            ),
            "No scale sheet, nor one size of disc seen from above, was found, so there are no millimetres for": unscaled
            if check.scale.reference_mm or len(unscaled) < sum(len(tray.seed_flags) > 0 for tray in trays)
            else [],
            "Set aside as no part of the sample": [
                f"a {kind} in {tray.name}"
                for tray in trays
                for kind, _ in tray.aside
                if kind == "label" or (kind == "disc" and not check.scale.reference_mm)
            ],
        }
    )
