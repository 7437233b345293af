"""One request: who makes it, and how it is answered."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import Annotated, TypeAlias
from urllib.parse import unquote

from fastapi import Depends, Header, Request, UploadFile
from fastapi import Path as PathPart
from fastapi.responses import HTMLResponse, JSONResponse, Response
from markupsafe import Markup

from seedscope.core.errors import InputError, SeedscopeError
from seedscope.core.flags import Flag
from seedscope.germination.tolerances import whole
from seedscope.reports.pages import environment
from seedscope.station.instrument import Instrument
from seedscope.station.timekeeper import PHONE
from seedscope.store.records import Act
from seedscope.web.guard import TOKEN_HEADER

Number: TypeAlias = Annotated[int, PathPart(ge=0, lt=2**31)]


class Visit:
    def __init__(
        self,
        request: Request,
        x_phone_time: Annotated[float | None, Header(gt=1.7e9, lt=4.1e9)] = None,
        x_phone_offset: Annotated[int, Header(ge=-900, le=900)] = 0,
    ) -> None:
        self.request = request
        self.instrument: Instrument = request.app.state.instrument
        self.store = self.instrument.store
        self.phone_time, self.phone_offset_s = x_phone_time, x_phone_offset * 60
        self.who = " ".join(unquote(request.headers.get("x-who", "")).split())[:80]

    def act(self) -> Act:
        """A phone that acts on an instrument with no clock gives it the time."""
        if not self.who:
            raise InputError("The log records who did what. Give your name first.")
        if self.phone_time and not self.instrument.time.known:
            self.instrument.time.set(self.phone_time, PHONE, who=self.who)
        return self.instrument.act(self.who, self.request.headers[TOKEN_HEADER])

    def page(self, template: str, status: int = 200, /, **values: object) -> HTMLResponse:
        instrument = self.instrument
        context = {"path": self.request.scope["path"], "instrument": instrument, "now": instrument.time.now()}
        context |= {"pulse": self.pulse(), "guarded": self.request.app.state.access is not None}
        return HTMLResponse(PAGES.get_template(template).render(context | values), status)

    def pulse(self) -> str:
        """Changes whenever a page might."""
        changes = self.store.log.value("SELECT total(revision) || '.' || count(*) || '.' || count(headline) FROM runs")
        if preview := self.instrument.worker.preview:
            changes += f".{preview.looked + preview.done + bool(preview.problem)}"
        if job := self.instrument.belt.job:
            changes += f".{job.seeds}.{job.running}"
        return f"{changes}.{len(self.instrument.warnings())}.{self.instrument.time.now() // 60:.0f}"

    def done(self, say: str = "", *, go: str | None = None) -> JSONResponse:
        """The answer to a form, once what it asked for is on the disk."""
        self.instrument.wake()
        return JSONResponse({"say": say, "go": go})


Visiting: TypeAlias = Annotated[Visit, Depends()]


@contextmanager
def uploaded(upload: UploadFile) -> Iterator[Path]:
    """As a file with its own name, which is all that messages about it show."""
    name = (
        PurePosixPath((upload.filename or "").replace("\\", "/").replace("\0", "")).name[-60:].lstrip(".") or "upload"
    )
    with TemporaryDirectory() as folder:
        with (path := Path(folder, name)).open("wb") as file:
            shutil.copyfileobj(upload.file, file)
        try:
            yield path
        except SeedscopeError as error:
            raise type(error)(str(error).replace(f"{folder}/", "")) from error


def picture(jpeg: bytes) -> Response:
    """Its address must change with its content."""
    return Response(jpeg, media_type="image/jpeg", headers={"cache-control": "private, max-age=3600"})


def _moment(at: float) -> Markup:
    """The browser shows it in its own time zone."""
    moment = datetime.fromtimestamp(at, UTC)
    return Markup('<time datetime="{:%Y-%m-%dT%H:%M:%SZ}">{:%Y-%m-%d %H:%M} UTC</time>').format(moment, moment)


def _span(hours: float) -> str:
    if hours < 1.5:
        return f"{round(hours * 60)} min"
    return f"{round(hours, 1):g} h" if hours < 48 else f"{round(hours / 24, 1):g} days"


PAGES = environment("seedscope.web")
PAGES.filters.update(
    moment=_moment, whole=whole, span=_span, flag=lambda flags: Flag(int(flags)), gb=lambda size: f"{size / 1e9:.1f} GB"
)
