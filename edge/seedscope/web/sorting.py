"""The belt: sorting a lot, teaching a model on it, and calibrating its gates."""

from typing import Annotated

from fastapi import APIRouter, Form
from fastapi.responses import Response
from pydantic import Field

from seedscope.model.card import DRY_SEED
from seedscope.sorting import aiming, lesson
from seedscope.station.plans import Text
from seedscope.station.sort_results import sort_results
from seedscope.store.records import Run
from seedscope.web.home import standing
from seedscope.web.new import SampleForm
from seedscope.web.visit import Visit, Visiting

router = APIRouter()


class SortForm(SampleForm):
    model: Annotated[Text, Field(min_length=1)]


def sort_page(visit: Visit, run: Run, *, template: str = "sorting.html", **values: object) -> Response:
    return visit.page(template, at=standing(visit.instrument, run), **sort_results(visit.store, run), **values)


@router.get("/new/sort")
def sort_form(visit: Visiting) -> Response:
    return visit.page("new_sort.html", models=visit.instrument.shelf.offered(DRY_SEED), wanted=lesson.SEEDS)


@router.post("/new/sort")
def start_sort(visit: Visiting, form: Annotated[SortForm, Form()]) -> Response:
    act = visit.act()
    model = visit.instrument.shelf.pin(form.model, DRY_SEED, visit.instrument.act(act.who))
    return visit.done(go=f"/tests/{visit.instrument.belt.sort(form.booked, model, act, note=form.note).run}")


@router.post("/belt/teach")
def teach(visit: Visiting, name: Annotated[Text, Field(min_length=1), Form()]) -> Response:
    visit.instrument.belt.teach(name, visit.act())
    return visit.done()


@router.post("/belt/finish")
def finish(visit: Visiting) -> Response:
    visit.instrument.belt.finish()
    return visit.done("The feeder is off. What is on the belt is still sorted.")


@router.post("/belt/stop")
def stop(visit: Visiting) -> Response:
    visit.instrument.belt.stop()
    visit.instrument.belt.wait(5)
    return visit.done()


@router.get("/device/gates")
def gates(visit: Visiting) -> Response:
    imager = visit.instrument.imager
    return visit.page("gates.html", layout=imager.belt_layout(), wanted=aiming.SEEDS, rounds=aiming.ROUNDS)


@router.post("/device/gates/round")
def run_round(visit: Visiting, gate: Annotated[Text | None, Form()] = None) -> Response:
    visit.instrument.belt.aim(gate)
    return visit.done()


@router.post("/device/gates/count")
def count(visit: Visiting, caught: Annotated[int | None, Form()] = None) -> Response:
    found = visit.instrument.belt.count(caught)
    return visit.done(
        f"Saved: {found.distance_mm:.1f} mm and {found.delay_ms:.1f} ms." if found else "", go="/device/gates"
    )
