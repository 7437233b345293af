"""Changing a run: its state, its length, its details, its photos and its model."""

from typing import Annotated

from fastapi import APIRouter, Form, Query
from fastapi.responses import Response
from pydantic import Field

from seedscope.core.errors import InputError
from seedscope.model.card import DRY_SEED, GERMINATION
from seedscope.station import runs
from seedscope.station.lots import assessor_of
from seedscope.station.plans import MAX_DAYS, MAX_DISHES, DishPlan, Plan, Text
from seedscope.store.records import DRY_KINDS, Event, Frame, Kind, Scoring, State
from seedscope.web.home import standing
from seedscope.web.new import Positive, SampleForm, Seeds
from seedscope.web.visit import Number, Visiting

router = APIRouter(prefix="/tests/{number}")

_PER_PAGE = 24


class DetailsForm(SampleForm):
    temperature: Text = ""
    substrate: Text = ""
    dishes: int | None = Field(default=None, ge=1, le=MAX_DISHES)
    """Of a time-lapse, whose dishes are known only by their order in the photos."""
    treatment: list[Text] = Field(default_factory=list)
    seeds: list[Seeds | Annotated[str, Field(max_length=0)]] = Field(default_factory=list)


@router.get("/details")
def details(visit: Visiting, number: Number, page: Annotated[int, Query(ge=0, le=10**6)] = 0) -> Response:
    log, run = visit.store.log, visit.store.run(number)
    frames = log.select(Frame, "run = ? ORDER BY number DESC LIMIT ? OFFSET ?", number, _PER_PAGE + 1, page * _PER_PAGE)
    return visit.page(
        "details.html",
        at=standing(visit.instrument, run),
        frames=frames[:_PER_PAGE],
        more=len(frames) > _PER_PAGE,
        page=page,
        events=log.select(Event, "run = ? ORDER BY number DESC LIMIT 200", number),
        scorings=log.of(Scoring, number),
        models=visit.instrument.shelf.offered(DRY_SEED if run.kind in DRY_KINDS else GERMINATION),
    )


@router.post("/details")
def edit(visit: Visiting, number: Number, form: Annotated[DetailsForm, Form()]) -> Response:
    store, act = visit.store, visit.act()
    with store.log.writing(act):
        run = store.run(number)
        if not len(dishes := Plan.of(run).dishes) == len(form.treatment) == len(form.seeds):
            raise InputError("The dishes have changed. Reload the page.")
        changes = form.model_dump(include={"note", "temperature", "substrate"})
        changes["dishes"] = [
            dish.model_dump() | {"treatment": treatment, "seeds": seeds or None}
            for dish, treatment, seeds in zip(dishes, form.treatment, form.seeds, strict=True)
        ]
        if form.dishes and form.dishes != len(dishes) and run.kind == Kind.TIMELAPSE:
            more = [DishPlan(name=str(n + 1)).model_dump() for n in range(len(dishes), form.dishes)]
            changes["dishes"] = changes["dishes"][: form.dishes] + more
        was = {name: run.plan[name] for name in changes if run.plan[name] != changes[name]}
        if (sample := store.book_in(form.booked)) != run.sample:
            was["sample"] = list(vars(store.sample(run)).values())[1:]
        if was:
            runs.change_plan(store, number, act, why=f"Details changed. They were: {was}", **changes)
            store.log.change_run(number, sample=sample)
    return visit.done("Saved the details.", go=f"/tests/{number}/details")


@router.post("/state")
def change_state(visit: Visiting, number: Number, state: Annotated[State, Form()]) -> Response:
    runs.set_state(visit.store, number, state, visit.act())
    return visit.done()


@router.post("/extend")
def extend(visit: Visiting, number: Number, days: Annotated[float, Form(gt=0, le=MAX_DAYS)]) -> Response:
    visit.instrument.starter.extend(number, days * 24, visit.act())
    return visit.done("Extended the test.", go=f"/tests/{number}")


@router.post("/rescore")
def rescore(
    visit: Visiting,
    number: Number,
    model: Annotated[Text, Form()] = "",
    radicle_mm: Annotated[Positive | None, Form()] = None,
) -> Response:
    """With no `model`, by the one that it has."""
    store, act, run = visit.store, visit.act(), visit.store.run(number)
    plan, dry = Plan.of(run), run.kind in DRY_KINDS
    if run.kind == Kind.TYPED:
        raise InputError("A typed test has no photos to score.")
    if radicle_mm and not plan.dish_mm and store.log.select(Frame, "run = ? AND mm_per_px IS NULL LIMIT 1", number):
        raise InputError("A radicle length needs photos with a scale. Leave the length empty.")
    sha256 = visit.instrument.shelf.pin(model, DRY_SEED if dry else GERMINATION, act).sha256 if model else plan.model
    if dry:
        assessor_of(store, plan.model_copy(update={"model": sha256}))
    runs.score_again(store, number, act, model=sha256, radicle_mm=radicle_mm)
    return visit.done("Scoring again from the photos.", go=f"/tests/{number}")


@router.post("/photos/{frame}")
def withdraw(visit: Visiting, number: Number, frame: Number, withdrawn: Annotated[bool, Form()]) -> Response:
    runs.withdraw_photo(visit.store, number, frame, visit.act(), withdrawn=withdrawn)
    return visit.done(f"Photo {frame} is {'withdrawn' if withdrawn else 'back in'}.")


@router.post("/delete")
def delete(visit: Visiting, number: Number, sample: Annotated[Text, Form()]) -> Response:
    if sample != visit.store.sample(visit.store.run(number)).code:
        raise InputError("That is not this test's sample id. Type it exactly to delete the test.")
    runs.delete_run(visit.store, number)
    return visit.done(f"Deleted test {number}.", go="/history")
