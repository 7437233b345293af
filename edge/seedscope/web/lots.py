"""A lot check: its trays, suspects, weights and verdict."""

from typing import Annotated

import numpy as np
from fastapi import APIRouter, Form, UploadFile
from fastapi.responses import Response
from pydantic import Field

from seedscope.core.errors import InputError, NotFoundError
from seedscope.core.units import weight_g, weights_g
from seedscope.files.shots import Shot
from seedscope.lots.results import TrayResult
from seedscope.lots.summary import size_rows
from seedscope.lots.verdict import overall
from seedscope.model.classifier import OTHER
from seedscope.reports.pictures import seed_thumbs
from seedscope.station.lots import LotTally, assessor_of, lot_tally, reclassify
from seedscope.station.plans import Plan, Text
from seedscope.station.runs import change_plan
from seedscope.store.records import Frame
from seedscope.vision.pyramid import Pyramid
from seedscope.web.home import standing
from seedscope.web.visit import Number, Visit, Visiting, picture, uploaded

router = APIRouter(prefix="/tests/{number}")

_PER_PAGE = 48
_IMPURITIES = ["other seed", "inert matter"]


def lot_page(visit: Visit, number: int, *, template: str = "check.html", **values: object) -> Response:
    lot = lot_tally(visit.store, number)
    inspection = lot.inspection
    trays = list(zip(lot.shown, inspection.trays, strict=True)) if inspection else []
    # The order must not change as they are reviewed, or the next tap would land on another.
    suspects = [(frame, tray, place) for frame, tray in trays for place in np.flatnonzero(tray.suspects).tolist()]
    suspects.sort(key=lambda one: one[1].suspect_rank(one[2]))
    open_ = [index for index, (_, tray, place) in enumerate(suspects) if not tray.reviewed[place]]
    asked = visit.request.query_params.get("page", "")[:6]
    page = int(asked) if asked.isdecimal() else open_[0] // _PER_PAGE if open_ else 0
    return visit.page(
        template,
        at=standing(visit.instrument, lot.run),
        lot=lot,
        trays=trays,
        counted=sum(int(tray.whole.sum()) for _, tray in trays),
        verdict=overall(inspection.judgements) if inspection else None,
        sizes=size_rows(inspection.sizes) if inspection else [],
        suspects=suspects[page * _PER_PAGE :][:_PER_PAGE],
        open=len(open_),
        pages=range(-(-len(suspects) // _PER_PAGE)),
        page=page,
        classes=_classes(visit, lot),
        **values,
    )


@router.post("/trays")
def photograph_tray(visit: Visiting, number: Number) -> Response:
    frame = visit.instrument.photographer.tray(visit.store.run(number), visit.act())
    return visit.done(f"Saved tray {frame.number}.")


@router.post("/trays/upload")
def upload_tray(visit: Visiting, number: Number, photo: UploadFile) -> Response:
    with uploaded(photo) as path, visit.instrument.vision:
        frame = visit.instrument.photographer.upload(visit.store.run(number), path, visit.act())
    return visit.done(f"Saved tray {frame.number}.")


@router.get("/trays/{frame}.jpg")
def tray_picture(visit: Visiting, number: Number, frame: Number) -> Response:
    return picture(_tray(lot_tally(visit.store, number), frame)[1].jpeg)


@router.get("/trays/{frame}")
def tray_page(visit: Visiting, number: Number, frame: Number, place: int = -1) -> Response:
    lot = lot_tally(visit.store, number)
    shown, tray = _tray(lot, frame)
    values = {"frame": shown, "tray": tray, "place": place if 0 <= place < len(tray.seed_flags) else None}
    return visit.page("tray.html", at=standing(visit.instrument, lot.run), classes=_classes(visit, lot), **values)


@router.get("/trays/{frame}/{place}.jpg")
def object_picture(visit: Visiting, number: Number, frame: Number, place: Number) -> Response:
    lot = lot_tally(visit.store, number)
    shown, tray = _tray(lot, frame)
    if place >= len(tray.seed_flags):
        raise NotFoundError("The tray has no such object. Reload the page.")
    if place in tray.thumbs:
        return picture(tray.thumbs[place])
    with visit.instrument.vision:
        photo = Pyramid(Shot("", visit.store.archive.paths(lot.run, shown)).read().image)
        return picture(seed_thumbs(photo, tray.measures, np.array([place]))[place])


@router.post("/trays/{frame}/{place}")
def classify(
    visit: Visiting, number: Number, frame: Number, place: Number, name: Annotated[Text, Form()] = ""
) -> Response:
    if name not in ("", *_classes(visit, lot_tally(visit.store, number))):
        raise InputError(f"{name!r} is no class of this check. Reload the page.")
    reclassify(visit.store, number, [(frame, place)], name, visit.act())
    return visit.done()


@router.post("/weights")
def weigh(
    visit: Visiting,
    number: Number,
    weighings: Annotated[str, Form(max_length=1000)] = "",
    name: Annotated[list[Text], Form()] = [],  # noqa: B006
    grams: Annotated[list[Text], Form()] = [],  # noqa: B006
) -> Response:
    fractions = {one: weight_g(text) for one, text in zip(name, grams, strict=False) if text}
    changes = {"weighings_g": weights_g(weighings), "fractions_g": fractions}
    assessor_of(visit.store, Plan.of(visit.store.run(number)).model_copy(update=changes))
    change_plan(
        visit.store, number, visit.act(), why=f"Weighings: {changes['weighings_g']}. Fractions: {fractions}.", **changes
    )
    return visit.done("Saved the weights.")


@router.post("/teach")
def teach(visit: Visiting, number: Number, name: Annotated[Text, Field(min_length=1), Form()]) -> Response:
    # It brings in onnx, which a test of weeks need not hold in memory.
    from seedscope.station.teaching import teach_species

    with visit.instrument.vision:
        summary = teach_species(visit.store, number, name, visit.act())
    accepted = f"It accepts {summary['sensitivity']:.0%} of held-out good seed." if summary["sensitivity"] else ""
    return visit.done(f"Learned {name} from {summary['seeds']} seeds. {accepted}", go="/new/lot")


def _tray(lot: LotTally, number: int) -> tuple[Frame, TrayResult]:
    for frame, tray in zip(lot.shown, lot.inspection.trays if lot.inspection else [], strict=True):
        if frame.number == number:
            return frame, tray
    raise NotFoundError("That tray has no result. Go back to the check.")


def _classes(visit: Visit, lot: LotTally) -> list[str]:
    """What a person may call an object, the good seed first."""
    plan = Plan.of(lot.run)
    known = visit.instrument.shelf.record(plan.model).facts["classes"] if plan.model else ["pure"]
    limited = [name for limit in plan.limits if not limit.least for name in limit.classes]
    return [name for name in dict.fromkeys([*known, *_IMPURITIES, *limited]) if name != OTHER]
