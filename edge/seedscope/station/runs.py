"""The life of a run in the log: opened, paused, extended, finished, scored again, deleted."""

import secrets
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any

from seedscope import __version__
from seedscope.core.errors import InputError
from seedscope.model.finder import shipped_mapper
from seedscope.sorting.tally import Tally
from seedscope.station.models import Shelf
from seedscope.station.plans import Plan
from seedscope.store.dishes import locate
from seedscope.store.home import Store
from seedscope.store.records import DRY_KINDS, Act, Dish, Frame, Kind, Run, Sample, Scoring, Seed, State
from seedscope.store.sorts import load_tally, save_tally
from seedscope.workflows.notes import identity

_LEGIBLE = "ACDEFHJKMNPRTVWXY34679"
_SCORING_SETTINGS = {"radicle_mm", "dish_mm", "seed_px", "region", "limits", "scale"}


def new_uid(act: Act) -> str:
    return f"{datetime.fromtimestamp(act.at, UTC):%Y%m%d}-{''.join(secrets.choice(_LEGIBLE) for _ in range(6))}"


def open_run(store: Store, kind: Kind, sample: Sample, plan: Plan, act: Act, **fields: Any) -> Run:
    """`fields` are those of `Run` that differ from a real run that starts now."""
    usual: dict[str, Any] = {
        "uid": new_uid(act),
        "state": State.RUNNING,
        "simulated": False,
        "sown_at": act.at,
        "boot": "",
        "time_known": True,
    }
    with store.log.writing(act):
        run = Run(
            id=store.next_run(),
            kind=kind,
            sample=store.book_in(sample),
            plan=plan.model_dump(mode="json"),
            who=act.who,
            **(usual | fields),
        )
        store.log.put([run])
        store.log.put([Scoring(run=run.id, number=1, provenance=provenance(store, run), who=act.who, at=act.at)])
        store.log.note(run.id, "Started.", act)
    return run


def provenance(store: Store, run: Run) -> dict[str, Any]:
    """What a scoring that starts now would rest on."""
    plan = Plan.of(run)
    models = {} if run.kind in (Kind.TYPED, Kind.SORT) else {"finder": identity(shipped_mapper().model)}
    if plan.model:
        model = Shelf(store).record(plan.model)
        facts = {"file": model.name, "sha256": model.sha256} | {n: model.facts[n] for n in ("method", "training_data")}
        models["classifier" if run.kind in (*DRY_KINDS, Kind.SORT) else "scorer"] = facts
    return {
        "seedscope": __version__,
        "settings": plan.model_dump(mode="json", include=_SCORING_SETTINGS),
        "models": models,
    }


def unfinished(store: Store) -> list[Run]:
    return store.log.select(Run, "state != ? ORDER BY id", State.FINISHED)


def under_the_camera(store: Store) -> Run | None:
    return next((run for run in unfinished(store) if run.kind == Kind.TIMELAPSE), None)


def set_state(store: Store, number: int, state: State, act: Act, *, why: str = "") -> None:
    with store.log.writing(act):
        run = store.run(number)
        if run.state == state:
            return
        _refuse_sort(run)
        if not run.boot:
            raise InputError("A logged folder takes no more photos. Log the folder again instead.")
        if run.state == State.FINISHED and run.kind == Kind.TIMELAPSE and (other := under_the_camera(store)):
            raise InputError(f"Test {other.id} lies under the camera. Stop it first.")
        store.log.change_run(number, state=state)
        words = {State.RUNNING: "Resumed.", State.PAUSED: "Paused.", State.FINISHED: "Stopped."}
        store.log.note(number, why or words[state], act)
        if state != State.RUNNING and run.kind == Kind.TIMELAPSE:
            store.log.set(f"paused {number}", store.log.next_number("frames", number) - 1)
        if state == State.FINISHED and not store.log.value("SELECT 1 FROM frames WHERE run = ? AND pending", number):
            store.log.run("DELETE FROM sightings WHERE run = ?", number)


def end_sort(store: Store, number: int, tally: Tally, act: Act) -> None:
    with store.log.writing():
        save_tally(store, number, tally)
        store.log.change_run(number, state=State.FINISHED)
        store.log.note(number, f"Ended: {tally.ending.rstrip('.')}.", act)


def abandon_sort(store: Store, number: int, act: Act, *, why: str) -> None:
    """Close a sort that no sorter is working on. None is ever taken up again."""
    end_sort(store, number, replace(load_tally(store, number), ending=why, overload=""), act)


def _refuse_sort(run: Run) -> None:
    if run.kind == Kind.SORT:
        raise InputError(f"Test {run.id} is a sort, whose seeds lie in their bins. Start another to sort them again.")


def change_plan(store: Store, number: int, act: Act, *, why: str, **changes: object) -> None:
    with store.log.writing(act):
        plan = Plan.model_validate(store.run(number).plan | changes)
        store.log.change_run(number, plan=plan.model_dump(mode="json"))
        store.log.note(number, why, act)


def score_again(store: Store, number: int, act: Act, **changes: object) -> None:
    """From the photos, with these changes to the plan. The old results stand until the new are complete."""
    log = store.log
    with log.writing(act):
        _refuse_sort(store.run(number))
        change_plan(store, number, act, why="Scoring again from the photos.", **changes)
        log.change_run(number, scoring=log.next_number("scorings", number))
        log.append(
            Scoring(run=number, number=0, provenance=provenance(store, store.run(number)), who=act.who, at=act.at)
        )
        log.run("UPDATE frames SET pending = 1 WHERE run = ?", number)


def withdraw_photo(store: Store, number: int, frame_number: int, act: Act, *, withdrawn: bool) -> None:
    """Leave a photo of the wrong dish or tray out of the results, or take it back in. It stays on the disk."""
    log = store.log
    with log.writing(act):
        run, frame = store.run(number), log.one(Frame, "run = ? AND number = ?", number, frame_number)
        _refuse_sort(run)
        if not frame.boot:
            raise InputError("A logged folder keeps all its photos. Log it again without this one.")
        for dish in log.select(Dish, "run = ? AND series = ?", number, frame.series) if withdrawn else []:
            # Its seeds must be known by their places in another photo.
            if other := next((shown for shown in dish.frames if shown != frame.number), None):
                seeds = log.select(Seed, "run = ? AND dish = ? AND frame = ?", number, dish.name, frame.number)
                places = [locate(log, seed, other)[0] for seed in seeds]
                log.put([replace(s, frame=other, x_px=p.real, y_px=p.imag) for s, p in zip(seeds, places, strict=True)])
        store.archive.change(run, replace(frame, withdrawn=withdrawn, pending=True))
        log.run("DELETE FROM sightings WHERE run = ? AND frame >= ?", number, frame.number)
        log.note(number, f"Photo {frame.number} {'withdrawn' if withdrawn else 'taken back in'}.", act)
        log.change_run(number)


def delete_run(store: Store, number: int) -> None:
    run = store.run(number)
    if run.state != State.FINISHED:
        raise InputError(f"Test {number} is not finished. Stop it first.")
    # The photos go first: on a disk with no byte free, the log cannot even delete.
    store.archive.delete(run)
    with store.log.writing():
        store.log.run("DELETE FROM runs WHERE id = ?", number)
