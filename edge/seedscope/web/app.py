"""The web application."""

from importlib.resources import files

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse, Response
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException

from seedscope.core.errors import InputError, ModelError, NotFoundError, SeedscopeError
from seedscope.station.instrument import Instrument
from seedscope.store.log import AlreadyDoneError
from seedscope.web import api, details, device, downloads, germination, home, lots, models, new, review, signin, sorting
from seedscope.web.access import Access, TooManyTriesError
from seedscope.web.guard import Guard
from seedscope.web.pairing import Pairings
from seedscope.web.visit import Visit

_STATUS = {NotFoundError: 404, TooManyTriesError: 429, InputError: 400, ModelError: 400}


def make_app(
    instrument: Instrument, *, access: Access | None = None, names: list[str] | None = None, certificate: bytes = b""
) -> FastAPI:
    """Without `access`, it asks for no password and must listen on loopback only. `certificate` is its SHA-256."""
    # Left on, FastAPI's telemetry would report to wherever the environment's OTEL_ variables point.
    app = FastAPI(
        openapi_url=None, telemetry={"auto_configure": False, "tracing": False, "metrics": False, "logs": False}
    )
    app.state.instrument, app.state.access = instrument, access
    app.state.pairings = pairings = Pairings(instrument.store.root, certificate)
    for pages in (
        home,
        sorting,
        new,
        germination,
        review,
        lots,
        details,
        downloads,
        device,
        models,
        api,
        *[signin] * bool(access),
    ):
        app.include_router(pages.router)
    figures = (files("seedscope.reports") / "templates" / "figures.css").read_bytes()
    app.get("/static/figures.css")(lambda: Response(figures, media_type="text/css"))
    app.mount("/static", StaticFiles(packages=[("seedscope.web", "static")]))
    for kind in (SeedscopeError, OSError, RequestValidationError, HTTPException):
        app.add_exception_handler(kind, _explain)
    app.add_middleware(
        Guard,
        names=["localhost", *(names or [])],
        access=access,
        pairings=pairings,
        free_bytes=instrument.store.archive.free_bytes,
    )
    return app


def _explain(request: Request, error: Exception) -> Response:
    text, field = str(error), None
    status = next((code for kind, code in _STATUS.items() if isinstance(error, kind)), 503)
    if isinstance(error, AlreadyDoneError):
        return JSONResponse({"say": text, "go": "/" if request.scope["path"].startswith("/new") else None})
    if isinstance(error, RequestValidationError):
        fault = error.errors()[0]
        field = next(part for part in reversed(fault["loc"]) if isinstance(part, str))
        text, status = f"{field.replace('_', ' ').capitalize()}: {fault['msg'].lower()}.", 400
    elif isinstance(error, HTTPException):
        text, status = f"{error.detail}.", error.status_code
    elif isinstance(error, OSError):
        text = f"{error.filename or 'A file'}: {error.strerror}. Check the disk with the self-test."
    if request.method == "GET" and not request.scope["path"].startswith(("/static/", "/sign-in", "/api/")):
        return Visit(request).page("error.html", status, text=text)
    return JSONResponse({"error": text, "field": field}, status)
