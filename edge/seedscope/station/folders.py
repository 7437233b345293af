"""Logging what a folder command has scored, with copies of its photos, so that the pages can review it."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np

from seedscope.core.saving import save
from seedscope.files.photos import common_folder, find_photos
from seedscope.files.shots import group_shots
from seedscope.germination import results
from seedscope.lots.results import Inspection
from seedscope.model.classifier import find_model
from seedscope.model.scorer import SHIPPED_SCORER
from seedscope.station.lots import reclassify
from seedscope.station.models import Shelf
from seedscope.station.plans import DishPlan, Plan
from seedscope.station.runs import new_uid, open_run
from seedscope.store.archive import digest
from seedscope.store.dishes import save_dishes
from seedscope.store.home import Store
from seedscope.store.records import Act, Frame, Kind, Run, Sample, State
from seedscope.store.trays import save_tray
from seedscope.workflows.inspect import Check
from seedscope.workflows.settings import Settings


def log_germination(store: Store, scored: results.Run, settings: Settings, sample: str, act: Act) -> Run:
    root = Path(scored.provenance["photos"])
    photos = sorted((p for p in scored.photos if not p.reason), key=lambda photo: (photo.series, photo.time_h or 0))
    hours = {photo.image: photo.time_h for photo in photos}
    planned = [
        DishPlan(
            name=dish.name,
            treatment=dish.treatment,
            seeds=dish.expected,
            shift_h=0 if dish.hours is None else float(dish.hours[0]) - (hours[dish.images[0]] or 0),
        )
        for dish in scored.dishes
        if "@" not in dish.name.removeprefix(dish.series)
    ]
    hints = {name: getattr(settings, name) for name in ("radicle_mm", "dish_mm", "seed_px", "region")}
    plan = Plan(model=Shelf(store).keep(settings.model or SHIPPED_SCORER, act).sha256, dishes=planned, **hints)
    files = [{"photo": root / photo.image} for photo in photos]
    with _logged(store, Kind.FOLDER, Sample(code=sample), plan, act, root, files) as (run, frames):
        facts = [{"series": p.series, "hours": p.time_h, "flags": int(p.flags or 0), "found": p.seeds} for p in photos]
        store.log.put([replace(f, mm_per_px=settings.mm_per_px, **more) for f, more in zip(frames, facts, strict=True)])  # type: ignore[arg-type]
        numbers = {photo.image: frame.number for photo, frame in zip(photos, frames, strict=True)}
        for series in {dish.series for dish in scored.dishes}:
            dishes = [
                replace(dish, history=replace(dish.history, frames=np.array([numbers[name] for name in dish.images])))
                for dish in scored.dishes
                if dish.series == series
            ]
            save_dishes(store.log, run, series, dishes, np.arange(len(frames) + 1))
    return run


def log_inspection(
    store: Store, sources: list[Path], inspection: Inspection, check: Check, sample: str, act: Act
) -> Run:
    shots = {shot.name: shot.files for shot in group_shots(find_photos(sources)[0])[0]}
    plan = Plan(
        model=Shelf(store).keep(find_model(check.model), act).sha256 if check.model else None,
        limits=check.all_limits(),
        scale=asdict(check.scale),
        weighings_g=list(check.weighings_g),
        seeds_per_weighing=check.seeds_per_weighing,
        fractions_g=dict(check.fractions_g),
    )
    files = [shots[tray.name] for tray in inspection.trays]
    with _logged(store, Kind.LOT, Sample(code=sample), plan, act, common_folder(sources), files) as (run, frames):
        for frame, tray in zip(frames, inspection.trays, strict=True):
            frame = replace(frame, series=f"tray-{frame.number}", flags=int(tray.flags), found=len(tray.seed_flags))
            store.log.put([frame])
            save_tray(store.log, run, frame, tray)
            for place in np.flatnonzero(tray.reviewed != "").tolist():
                reclassify(store, run.id, [(frame.number, place)], tray.reviewed[place], act)
    return run


@contextmanager
def _logged(
    store: Store, kind: Kind, sample: Sample, plan: Plan, act: Act, root: Path, shots: list[dict[str, Path]]
) -> Iterator[tuple[Run, list[Frame]]]:
    """Copy the photos, and then open the run in a transaction, so that it is logged whole or not at all."""
    store.archive.check_room(sum(path.stat().st_size for files in shots for path in files.values()))
    uid = new_uid(act)
    copies = [_copied(files, root, store.root / "photos" / uid) for files in shots]
    with store.log.writing():
        run = open_run(store, kind, sample, plan, act, uid=uid, state=State.FINISHED)
        yield run, [Frame(run=run.id, number=n, series="", pending=False, **copy) for n, copy in enumerate(copies, 1)]


def _copied(files: Mapping[str, Path], root: Path, folder: Path) -> dict[str, Any]:
    names, contents = {part: path.relative_to(root).as_posix() for part, path in files.items()}, []
    for part, path in files.items():
        contents.append(path.read_bytes())
        save(folder / names[part], contents[-1])
    return {"files": names, "bytes": sum(map(len, contents)), "sha256": digest(*contents)}
