"""The pages of models: installing and rolling back, pairing workstations, and trying a model on a test."""

from typing import Annotated

from fastapi import APIRouter, Form, UploadFile
from fastapi.responses import Response

from seedscope.model.card import GERMINATION
from seedscope.station.plans import Text
from seedscope.station.preview import Preview
from seedscope.store.records import Frame
from seedscope.web.home import standing
from seedscope.web.pairing import CODE_S
from seedscope.web.visit import Number, Visiting, uploaded

router = APIRouter()

Name = Annotated[Text, Form()]


@router.get("/device/models")
def models(visit: Visiting) -> Response:
    shelf, pairings = visit.instrument.shelf, visit.request.app.state.pairings
    return visit.page(
        "models.html",
        models=[(model, shelf.earlier(model.name)) for model in shelf.offered()],
        refusal=visit.store.log.setting("refused model"),
        pairings=pairings,
        minutes=CODE_S // 60,
        address=str(visit.request.base_url).rstrip("/"),
    )


@router.post("/device/models")
def install(visit: Visiting, model: UploadFile) -> Response:
    with uploaded(model) as path, visit.instrument.vision:
        return visit.done(f"Installed {visit.instrument.install(path, visit.act()).name}.")


@router.post("/device/models/withdraw")
def withdraw(visit: Visiting, name: Name) -> Response:
    visit.instrument.shelf.withdraw(name)
    return visit.done(f"{name} is no longer offered. Tests that used it keep it.")


@router.post("/device/models/rollback")
def roll_back(visit: Visiting, name: Name) -> Response:
    return visit.done(visit.instrument.shelf.roll_back(name, visit.act()))


@router.post("/device/workstations")
def invite(visit: Visiting) -> Response:
    visit.request.app.state.pairings.invite()
    return visit.done()


@router.post("/device/workstations/revoke")
def revoke(visit: Visiting, key: Name) -> Response:
    visit.request.app.state.pairings.revoke(key)
    return visit.done("That workstation is no longer paired.")


@router.post("/tests/{number}/preview")
def start_preview(visit: Visiting, number: Number, model: Name) -> Response:
    run, instrument = visit.store.run(number), visit.instrument
    instrument.worker.try_out(Preview(visit.store, run, instrument.shelf.pin(model, GERMINATION, visit.act())))
    return visit.done(go=f"/tests/{number}/preview")


@router.get("/tests/{number}/preview")
def preview(visit: Visiting, number: Number) -> Response:
    run, latest = visit.store.run(number), visit.instrument.worker.preview
    return visit.page(
        "preview.html",
        at=standing(visit.instrument, run),
        preview=latest if latest and (latest.run.uid, latest.run.scoring) == (run.uid, run.scoring) else None,
        frames={frame.number: frame for frame in visit.store.log.of(Frame, number)},
    )
