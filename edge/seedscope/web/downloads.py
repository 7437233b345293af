"""Files to take away."""

from collections.abc import Iterator
from datetime import UTC, datetime

from fastapi import APIRouter
from fastapi.responses import FileResponse, Response, StreamingResponse

from seedscope.core.errors import NotFoundError
from seedscope.station.backups import zipped
from seedscope.store.records import Frame
from seedscope.web.visit import Number, Visiting

router = APIRouter()


@router.get("/tests/{number}/results.zip")
def results(visit: Visiting, number: Number) -> Response:
    return _zip(zipped(visit.store, run=visit.store.run(number).id, photos=False), f"test-{number}-results")


@router.get("/tests/{number}/export.zip")
def export(visit: Visiting, number: Number) -> Response:
    return _zip(zipped(visit.store, run=visit.store.run(number).id), f"test-{number}")


@router.get("/device/backup.zip")
def backup(visit: Visiting) -> Response:
    return _zip(zipped(visit.store), f"backup-{datetime.fromtimestamp(visit.instrument.time.now(), UTC):%Y-%m-%d}")


@router.get("/tests/{number}/photos/{frame}")
def photo(visit: Visiting, number: Number, frame: Number) -> Response:
    record = visit.store.log.one(Frame, "run = ? AND number = ?", number, frame)
    path = min(visit.store.archive.paths(visit.store.run(number), record).values())
    if not path.is_file():
        raise NotFoundError(f"Photo {frame} is missing from the disk. Restoring a backup brings it back.")
    return FileResponse(path, filename=path.name.lstrip("."), content_disposition_type="inline")


def _zip(parts: Iterator[bytes], name: str) -> Response:
    headers = {"content-disposition": f'attachment; filename="seedscope-{name}.zip"'}
    return StreamingResponse(parts, media_type="application/zip", headers=headers)
