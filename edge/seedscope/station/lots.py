"""A lot check on the instrument: trays added one by one, and suspects reclassified."""

from collections import defaultdict
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
from scipy.spatial import KDTree

from seedscope.files.shots import Shot
from seedscope.germination.corrections import Change
from seedscope.lots.results import Inspection, TrayResult
from seedscope.lots.sample import Assessor
from seedscope.station.models import Shelf
from seedscope.station.plans import Plan
from seedscope.store.home import Store
from seedscope.store.records import Act, Correction, Frame, Run, Seed
from seedscope.store.trays import load_tray, save_tray
from seedscope.workflows.inspect import Check, add_up
from seedscope.workflows.looking import look_at_trays
from seedscope.workflows.trays import Scale

_UNMOVED = 0.8
"""With this share of its seeds within a quarter of a width of an earlier tray's, it is that tray again."""
_FEWEST_TO_TELL = 5


@dataclass(frozen=True)
class LotTally:
    run: Run
    frames: list[Frame]
    shown: list[Frame]
    """The frame of each tray of the inspection."""
    inspection: Inspection | None


def check_of(plan: Plan, frame: Frame | None = None) -> Check:
    """The rig's own photos bring their scale with them."""
    scale = Scale(mm_per_px=frame.mm_per_px) if frame and frame.mm_per_px else Scale(**plan.scale)
    return Check(
        scale=scale,
        weighings_g=plan.weighings_g,
        seeds_per_weighing=plan.seeds_per_weighing,
        fractions_g=plan.fractions_g,
    )


def assessor_of(store: Store, plan: Plan) -> Assessor:
    """Raises `InputError` if a claim or a fraction does not fit the model."""
    return Assessor(Shelf(store).classifier(plan.model), plan.limits, check_of(plan).fractions_g)


def score_tray(store: Store, run: Run, series: str) -> None:
    log, plan = store.log, Plan.of(run)
    frame = log.one(Frame, "run = ? AND series = ?", run.id, series)
    shot, model = Shot(series, store.archive.paths(run, frame)), Shelf(store).classifier(plan.model)
    (result,) = (
        [""] if frame.withdrawn else look_at_trays([shot], check_of(plan, frame).scale, model, assessor_of(store, plan))
    )
    tray, problem = (None, result) if isinstance(result, str) else (result, "")
    with log.writing():
        if (
            store.run(run.id).scoring == run.scoring
            and log.one(Frame, "run = ? AND series = ?", run.id, series) == frame
        ):
            save_tray(log, run, frame, tray)
            flags, found = (int(tray.flags), len(tray.seed_flags)) if tray else (0, None)
            log.put([replace(frame, pending=False, flags=flags, found=found, problem=problem)])
            log.change_run(run.id)


def lot_tally(store: Store, number: int) -> LotTally:
    run = store.run(number)
    return _lot_tally(store, number, run.uid, run.revision)


@lru_cache(2)
def _lot_tally(store: Store, number: int, *version: object) -> LotTally:
    log = store.log
    with log.reading():
        run, frames = store.run(number), log.of(Frame, number)
        loaded = [(frame, _own_tray(store, run, frame)) for frame in frames if not frame.withdrawn]
        corrected = log.select(Seed, "run = ?1 AND number IN (SELECT seed FROM corrections WHERE run = ?1)", number)
        said = {correction.seed: correction.value for correction in log.of(Correction, number)}
    trays = {frame.number: tray for frame, tray in loaded if tray}
    for seed in corrected:
        if seed.place is not None and seed.frame in trays:
            trays[seed.frame].reviewed[seed.place] = said[seed.number]
    _mark_repeats(list(trays.values()))
    plan, failed = Plan.of(run), [f"tray {frame.number} ({frame.problem})" for frame, _ in loaded if frame.problem]
    inspection = add_up([*trays.values()], check_of(plan), assessor_of(store, plan), failed=failed) if trays else None
    return LotTally(run, frames, [frame for frame, tray in loaded if tray], inspection)


def _own_tray(store: Store, run: Run, frame: Frame) -> TrayResult | None:
    """A copy that reviews can be written into."""
    scoring = store.log.value("SELECT scoring FROM trays WHERE run = ? AND frame = ?", run.id, frame.number)
    if not (tray := scoring and _stored_tray(store, run.id, frame.number, run.uid, scoring)):
        return None
    return replace(tray, **{name: getattr(tray, name).copy() for name in ("reviewed", "seed_flags", "suspects")})


@lru_cache(32)
def _stored_tray(store: Store, run: int, frame: int, *version: object) -> TrayResult | None:
    return load_tray(store.log, run, frame)


def _mark_repeats(trays: list[TrayResult]) -> None:
    """A second tap on the same tray would count its seeds twice, and make a verdict look surer than it is."""
    earlier: dict[tuple[int, int], list[KDTree]] = defaultdict(list)
    for tray in (tray for tray in trays if len(tray.seed_flags) >= _FEWEST_TO_TELL):
        centres, reach = (
            np.column_stack([tray.measures["x_px"], tray.measures["y_px"]]),
            np.median(tray.measures["width_px"]) / 4,
        )
        glance = centres[:: max(len(centres) // 40, 1)]
        if any((other.query(glance)[0] < reach).mean() > _UNMOVED for other in earlier[tray.size]):
            tray.mark_as_copy()
        earlier[tray.size].append(KDTree(centres))


def reclassify(store: Store, run: int, objects: list[tuple[int, int]], name: str, act: Act) -> None:
    """Give objects, each a frame and a place in it, a person's class. An empty name takes that back."""
    log = store.log
    with log.writing(act):
        for frame, place in objects:
            seed = log.one(Seed, "run = ? AND frame = ? AND place = ?", run, frame, place)
            kind = Change.CALL if name else Change.CLEAR
            log.append(Correction(run=run, seed=seed.number, kind=kind, seen=frame, value=name, who=act.who, at=act.at))
        log.change_run(run)
