"""A germination test's progress, typed counts, report and labels."""

from dataclasses import replace
from typing import Annotated

import cv2
from fastapi import APIRouter, Form, UploadFile
from fastapi.responses import Response
from pydantic import BaseModel, Field

from seedscope.core.errors import InputError
from seedscope.germination.corrections import RATINGS
from seedscope.germination.indices import dish_indices
from seedscope.model.card import GERMINATION, model_key
from seedscope.reports.germination import curve_charts
from seedscope.reports.pictures import jpeg
from seedscope.station.counts import type_count
from seedscope.station.plans import MAX_DAYS, Plan, dish_code
from seedscope.station.replicates import EMERGENCE, cautions, pools
from seedscope.station.review import audit, queue
from seedscope.station.tally import tally
from seedscope.store.records import DRY_KINDS, Kind, Run, Scoring
from seedscope.vision.codes import draw_code
from seedscope.web import lots, sorting
from seedscope.web.home import standing
from seedscope.web.visit import Number, Visit, Visiting, uploaded

router = APIRouter(prefix="/tests/{number}")

Tallied = Annotated[int | None, Field(ge=0, le=10_000)]


class CountForm(BaseModel):
    dish: int = Field(ge=1, le=10_000)
    day: float = Field(ge=0, le=MAX_DAYS)
    germinated: Tallied = None
    normal: Tallied = None
    abnormal: Tallied = None
    hard: Tallied = None
    fresh: Tallied = None
    dead: Tallied = None
    take_back: bool = False


@router.get("")
def progress(visit: Visiting, number: Number) -> Response:
    if (run := visit.store.run(number)).kind == Kind.SORT:
        return sorting.sort_page(visit, run)
    if run.kind in DRY_KINDS:
        return lots.lot_page(visit, number)
    plan, shelf = Plan.of(run), visit.instrument.shelf
    used, species = plan.model, visit.store.sample(run).species
    names = [model_key(shelf.record(used).name), model_key(shelf.for_species(species, plan.light))] if used else []
    later = (m for m in shelf.offered(GERMINATION) if m.listed and model_key(m.name) in names and m.sha256 != used)
    return visit.page("test.html", other_model=next(later, None), **_results(visit, number))


@router.get("/report")
def report(visit: Visiting, number: Number) -> Response:
    run = visit.store.run(number)
    scoring = visit.store.log.one(Scoring, "run = ? AND number = ?", number, run.scoring)
    if run.kind == Kind.SORT:
        return sorting.sort_page(visit, run, template="sort_report.html", scoring=scoring)
    if run.kind in DRY_KINDS:
        return lots.lot_page(visit, number, template="lot_report.html", scoring=scoring)
    return visit.page("test_report.html", scoring=scoring, **_results(visit, number))


@router.post("/dishes/{dish}/photo")
def photograph_dish(visit: Visiting, number: Number, dish: Number) -> Response:
    frame = visit.instrument.photographer.dish(visit.store.run(number), dish, visit.act())
    return visit.done(f"Saved photo {frame.number}.")


@router.post("/dishes/{dish}/upload")
def upload_dish(visit: Visiting, number: Number, dish: Number, photo: UploadFile) -> Response:
    with uploaded(photo) as path, visit.instrument.vision:
        frame = visit.instrument.photographer.upload(visit.store.run(number), path, visit.act(), dish=dish)
    return visit.done(f"Saved photo {frame.number}.")


@router.get("/counts")
def counts(visit: Visiting, number: Number, dish: int = 0) -> Response:
    results = tally(visit.store, number)
    return visit.page(
        "typed.html", at=standing(visit.instrument, results.run), tally=results, chosen=dish, ratings=RATINGS
    )


@router.post("/counts")
def save_count(visit: Visiting, number: Number, form: Annotated[CountForm, Form()]) -> Response:
    ratings = form.model_dump(include=set(RATINGS), exclude_none=True)
    if form.take_back == (form.germinated is not None or bool(ratings)) or (form.germinated is not None and ratings):
        raise InputError("Give either the number germinated so far, or the final ratings.")
    type_count(
        visit.store, number, form.dish, visit.act(), hours=form.day * 24, germinated=form.germinated, ratings=ratings
    )
    return visit.done("Took the count back." if form.take_back else "Saved the count.")


@router.get("/labels")
def labels(visit: Visiting, number: Number) -> Response:
    run = visit.store.run(number)
    codes = [dish_code(run, dish) for dish in range(1, len(Plan.of(run).dishes) + 1)]
    drawn = [jpeg(cv2.resize(draw_code(code), None, fx=8, fy=8, interpolation=cv2.INTER_NEAREST)) for code in codes]
    return visit.page("labels.html", at=standing(visit.instrument, run), codes=codes, drawn=drawn)


def _results(visit: Visit, number: int) -> dict[str, object]:
    results = tally(visit.store, number)
    run, pooled = results.run, pools(results)
    charts = []
    for unit in ("hours", "frames"):
        curves = [dish.curve for dish in results.dishes if dish.curve and dish.time_unit == unit]
        treated = all(curve.treatment for curve in curves)
        named = [replace(curve, dish=curve.treatment if treated else f"Dish {curve.dish}") for curve in curves]
        charts += curve_charts(named, unit, pooled=treated and len(pooled) < len(curves))
    return {
        "at": standing(visit.instrument, run),
        "tally": results,
        "pools": pooled,
        "measure": pooled[0].measure if len({pool.measure for pool in pooled}) == 1 else EMERGENCE,
        "charts": charts,
        "indices": [dish_indices(dish.curve, hill=False) if dish.curve else {} for dish in results.dishes],
        "cautions": cautions(results),
        "audit": audit(results),
        "to_review": len(queue(results)),
        "retests": visit.store.log.select(Run, "retest_of = ? ORDER BY id", run.uid),
        "original": next(iter(visit.store.log.select(Run, "uid = ?", run.retest_of)), None),
        "ratings": RATINGS,
    }
