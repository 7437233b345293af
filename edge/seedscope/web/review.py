"""Looking at a dish and at each of its seeds, and correcting them."""

import re
from threading import Semaphore
from typing import Annotated

import numpy as np
from fastapi import APIRouter, Form
from fastapi.responses import Response
from pydantic import BaseModel, Field

from seedscope.files.bands import read_rows
from seedscope.germination.corrections import GREW, RATINGS, Change
from seedscope.reports.pictures import THUMB_DIAMETERS, dish_thumbs, jpeg
from seedscope.station import review
from seedscope.station.tally import Tally, tally
from seedscope.store.dishes import load_overlay, locate
from seedscope.store.records import Correction, Dish, Frame, Seed
from seedscope.vision.pyramid import Pyramid
from seedscope.web.home import standing
from seedscope.web.visit import Number, Visiting, picture

router = APIRouter(prefix="/tests/{number}")

_THUMB_PX = 176
_decoding = Semaphore(2)
"""A browser asks for a whole filmstrip at once, and a photo from another camera must be decoded whole."""

Position = Annotated[float, Form(ge=0, le=100_000)]


class CorrectionForm(BaseModel):
    say: str = Field(pattern=r"^(drop|clear|rate \w+|call \d{0,9}-\d{0,9})$")
    """A call gives the photos last not germinated and first germinated; either may be empty."""
    seen: int
    everything: bool = False


@router.get("/dish")
def dish_page(visit: Visiting, number: Number, name: str) -> Response:
    log = visit.store.log
    with log.reading():
        results = tally(visit.store, number)
        dish = review.find_dish(results, name)
        overlay, frame = load_overlay(log, log.one(Dish, "run = ? AND name = ?", number, name))
        unseen = [seed.seed for seed in dish.seeds if seed.seed.place not in overlay.seeds]
        places = {seed.number: locate(log, seed, frame)[0] for seed in unseen}
    values = {"dish": dish, "view": overlay, "frame": frame, "places": places, "grew": GREW, "ratings": RATINGS}
    return visit.page("dish.html", at=standing(visit.instrument, results.run), **values)


@router.get("/dish.jpg")
def dish_picture(visit: Visiting, number: Number, name: str) -> Response:
    with (log := visit.store.log).reading():
        return picture(load_overlay(log, log.one(Dish, "run = ? AND name = ?", number, name))[0].jpeg)


@router.post("/dish/seeds")
def add_seed(
    visit: Visiting, number: Number, name: str, frame: Annotated[int, Form()], x_px: Position, y_px: Position
) -> Response:
    seed = review.add_seed(visit.store, number, name, visit.act(), frame=frame, x_px=x_px, y_px=y_px)
    return visit.done("Added the seed. When did it germinate?", go=f"/tests/{number}/review?seed={seed.number}")


@router.post("/dish/ratings")
def rate_rest(
    visit: Visiting, number: Number, name: str, germinated: Annotated[str, Form()], others: Annotated[str, Form()]
) -> Response:
    review.rate_rest(visit.store, number, name, visit.act(), germinated=germinated, others=others)
    return visit.done("Rated the rest of the dish.")


@router.get("/review")
def review_page(visit: Visiting, number: Number, seed: int = 0, after: int = 0, everything: bool = False) -> Response:
    results = tally(visit.store, number)
    waiting = [one.seed.number for one in review.queue(results, everything=everything)]
    values = {
        "tally": results,
        "left": len(waiting),
        "audit": review.audit(results),
        "everything": everything,
        "after": after,
    }
    at = standing(visit.instrument, results.run)
    if not (seed := seed or next(iter(waiting), 0)):
        return visit.page("reviewed.html", at=at, others=len(review.queue(results, everything=True)), **values)
    dish, shown = review.find_seed(results, seed)
    following = next((other for other in waiting if other != seed), None)
    return visit.page(
        "review.html",
        at=at,
        dish=dish,
        seed=shown,
        strip=review.filmstrip(dish, shown),
        following=following,
        next_strip=review.filmstrip(*review.find_seed(results, following)) if following else [],
        said=visit.store.log.select(Correction, "run = ? AND seed = ? ORDER BY number", number, seed),
        ratings=RATINGS,
        **values,
    )


@router.post("/seeds/{seed}")
def correct(visit: Visiting, number: Number, seed: Number, form: Annotated[CorrectionForm, Form()]) -> Response:
    kind, *words = re.split("[ -]", form.say)
    last_not, first = (int(word) if word else None for word in words) if kind == Change.CALL else (None, None)
    value = words[0] if kind == Change.RATE else ""
    before = tally(visit.store, number)
    review.correct(
        visit.store,
        before,
        seed,
        Change(kind),
        visit.act(),
        seen=form.seen,
        last_not=last_not,
        first=first,
        value=value,
    )
    stay = kind == Change.CLEAR or _can_narrow(before, seed, last_not, first)
    go = f"/tests/{number}/review?{'seed' if stay else 'after'}={seed}" + "&everything=1" * form.everything
    return visit.done("Saved. Now choose among the photos in between." * (stay and kind == Change.CALL), go=go)


def _can_narrow(results: Tally, number: int, last_not: int | None, first: int | None) -> bool:
    """Whether a new call has photos within it that the filmstrip did not show."""
    dish, seed = review.find_seed(results, number)
    changed = (last_not, first) != (seed.call.last_not, seed.call.first)
    return changed and any((last_not or 0) < frame.number < (first or 0) for frame in dish.frames)


@router.get("/seeds/{seed}/{frame}.jpg")
def seed_picture(visit: Visiting, number: Number, seed: Number, frame: Number) -> Response:
    store, log = visit.store, visit.store.log
    with log.reading():
        record = log.one(Seed, "run = ? AND number = ?", number, seed)
        centre, turn = locate(log, record, frame)
        sql = "SELECT zoom * diameter_px FROM observations JOIN dishes USING (run) WHERE name = dish AND "
        diameter = log.value(sql + "(run, dish, frame) = (?, ?, ?)", number, record.dish, frame)
        path = store.archive.paths(store.run(number), log.one(Frame, "run = ? AND number = ?", number, frame))["photo"]
    with _decoding:
        band, top = read_rows(path, centre.imag - THUMB_DIAMETERS * diameter, centre.imag + THUMB_DIAMETERS * diameter)
        place = np.array([(centre.real, centre.imag - top)])
        return picture(jpeg(dish_thumbs(Pyramid(band), place, diameter_px=diameter, turn=turn, side_px=_THUMB_PX)[0]))
