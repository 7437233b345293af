"""What a paired workstation may do: read reviewed labels with their photos, and read and install models."""

from typing import Annotated, Any

from fastapi import APIRouter, Form, Request, UploadFile
from fastapi.responses import FileResponse, Response

from seedscope.core.errors import InputError, NotFoundError
from seedscope.model.card import GERMINATION
from seedscope.station.labels import labels_of
from seedscope.station.plans import Text
from seedscope.store.records import DRY_KINDS, Frame, Run
from seedscope.web.visit import Number, Visiting, uploaded

router = APIRouter(prefix="/api/1")


@router.post("/pair")
def pair(visit: Visiting, secret: Annotated[Text, Form()], name: Annotated[Text, Form(min_length=1)]) -> dict[str, Any]:
    token = visit.request.app.state.pairings.pair(secret, name, visit.instrument.time.now())
    return {"token": token, "simulated": visit.instrument.rig.simulated}


@router.get("/tests")
def tests(visit: Visiting) -> list[dict[str, Any]]:
    """The germination tests that someone has reviewed."""
    return [
        {"uid": run.uid, "revision": run.revision, "species": visit.store.sample(run).species}
        for run in visit.store.log.select(Run, "id IN (SELECT run FROM corrections) ORDER BY id")
        if run.kind not in DRY_KINDS
    ]


@router.get("/tests/{uid}/labels")
def labels(visit: Visiting, uid: str) -> list[dict[str, Any]]:
    return labels_of(visit.store, visit.store.log.one(Run, "uid = ?", uid).id)


@router.get("/tests/{uid}/photos/{number}")
def photo(visit: Visiting, uid: str, number: Number) -> Response:
    run = visit.store.log.one(Run, "uid = ?", uid)
    frame = visit.store.log.one(Frame, "run = ? AND number = ?", run.id, number)
    if not (path := visit.store.archive.paths(run, frame).get("photo")) or not path.is_file():
        raise NotFoundError(f"Photo {number} of test {run.id} is missing from the instrument's disk.")
    return FileResponse(path)


@router.get("/in-use")
def in_use(visit: Visiting, species: Text) -> dict[str, Any]:
    """The model that a new test of this species gets."""
    shelf = visit.instrument.shelf
    model = shelf.pin(shelf.for_species(species), GERMINATION, visit.instrument.act(""))
    return {"name": model.name, "sha256": model.sha256, "rolled_back": shelf.rolled_back(species)}


@router.get("/models/{sha256}")
def model(visit: Visiting, sha256: str) -> Response:
    return FileResponse(visit.store.model_path(visit.instrument.shelf.record(sha256).sha256))


@router.post("/models")
def push(
    visit: Visiting,
    request: Request,
    model: UploadFile,
    name: Annotated[Text, Form(min_length=1)],
    replaces: Annotated[Text, Form()] = "",
) -> dict[str, str]:
    """`replaces` is the model that it was compared with."""
    instrument = visit.instrument
    act = instrument.act(request.app.state.pairings.holder(request.headers["authorization"]))
    with uploaded(model) as path, instrument.vision:
        if replaces and in_use(visit, name)["sha256"] != replaces:
            raise InputError("The model in use has changed since the two were compared. Try again.")
        return {"sha256": instrument.install(path, act, name=name).sha256}
