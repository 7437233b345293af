"""Backups and exports: one zip with a folder per run, written and restored while the instrument runs."""

import io
import json
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import IO, Any

from pydantic import ValidationError

from seedscope import __version__
from seedscope.core.errors import InputError, ModelError
from seedscope.core.saving import save
from seedscope.files.photos import MAX_BYTES
from seedscope.model.card import model_key
from seedscope.station.exports import write_results
from seedscope.station.models import Shelf
from seedscope.station.plans import Plan
from seedscope.station.runs import abandon_sort
from seedscope.store.extracts import extract, insert_extract, opened_extract
from seedscope.store.home import CALIBRATION_FILE, RIG_FILE, Store
from seedscope.store.records import Act, Frame, Installed, Kind, Run, State

FORMAT = 1

_MANIFEST = "seedscope.json"
_UID = re.compile(r"\d{8}-[A-Z\d]{6}")


@dataclass
class Restored:
    added: list[int] = field(default_factory=list)
    present: list[int] = field(default_factory=list)
    """Already in the log, and left as they are but for photos that had gone missing."""
    photos: int = 0
    models: int = 0

    def __str__(self) -> str:
        kept = f" {len(self.present)} tests were here already, and stay as they are." * bool(self.present)
        return f"Restored {len(self.added)} tests, {self.photos} photos and {self.models} models.{kept}"


class _Pipe(io.RawIOBase):
    """Holds what the zip has written until it is sent."""

    def __init__(self) -> None:
        self.parts: list[bytes] = []

    def write(self, data: Any) -> int:
        self.parts.append(bytes(data))
        return len(data)

    def take(self) -> bytes:
        data, self.parts = b"".join(self.parts), []
        return data


def zipped(store: Store, *, run: int | None = None, photos: bool = True) -> Iterator[bytes]:
    """The whole instrument or, with its tables and report, one run. It never holds the password or the TLS key."""
    runs = [store.run(run)] if run else store.log.select(Run, "1 ORDER BY id")
    used = {one.plan["model"] for one in runs}
    models = [m for m in store.log.select(Installed) if photos and (m.sha256 in used or (m.listed and not run))]
    pipe = _Pipe()
    with zipfile.ZipFile(pipe, "w", zipfile.ZIP_DEFLATED, compresslevel=1, strict_timestamps=False) as archive:
        for one in runs:
            for _ in _add_run(archive, store, one, photos=photos, results=bool(run)):
                yield pipe.take()
        for model in models:
            archive.write(store.model_path(model.sha256), f"models/{model.sha256}.onnx")
        for name in (RIG_FILE, CALIBRATION_FILE):
            if photos and (store.root / name).exists():
                archive.write(store.root / name, name)
        listed = [{"sha256": m.sha256, "name": m.name, "listed": bool(m.listed and not run)} for m in models]
        manifest = {"format": FORMAT, "seedscope": __version__, "runs": [_folder(r) for r in runs], "models": listed}
        if photos:
            archive.writestr(_MANIFEST, json.dumps(manifest, indent=2))
    yield pipe.take()


def _add_run(archive: zipfile.ZipFile, store: Store, run: Run, *, photos: bool, results: bool) -> Iterator[None]:
    with TemporaryDirectory() as folder:
        with store.log.reading():
            frames, rows = store.log.of(Frame, run.id), extract(store, run.id) if photos else None
            if results:
                write_results(store, run.id, Path(folder))
        for path in sorted(Path(folder).iterdir()):
            archive.write(path, f"{_folder(run)}/{path.name}")
    if rows:
        archive.writestr(f"{_folder(run)}/log.sqlite", rows)
    yield
    for frame in frames if photos else []:
        # A photo is renamed when the clock is set, or when it is withdrawn.
        current = store.archive.paths(run, store.log.one(Frame, "run = ? AND number = ?", run.id, frame.number))
        for part, name in frame.files.items():
            if current[part].exists():
                archive.write(current[part], f"{_folder(run)}/photos/{name}", zipfile.ZIP_STORED)
        yield


def _folder(run: Run) -> str:
    return f"test-{run.id}"


def restore(store: Store, source: IO[bytes], act: Act, *, name: str) -> Restored:
    """Add what the log lacks. Nothing in it is replaced, so restoring twice does no harm."""
    restored = Restored()
    try:
        with zipfile.ZipFile(source) as archive:
            manifest = json.loads(_read(archive, _MANIFEST))
            if manifest["format"] > FORMAT:
                raise InputError(f"{name}: written by a newer Seedscope. Upgrade this one.")
            for model in manifest["models"]:
                restored.models += _restore_model(store, archive, model, act)
            for folder in manifest["runs"]:
                _restore_run(store, archive, folder, act, restored)
    except KeyError:
        raise InputError(f"{name}: no whole Seedscope backup. Choose a backup, or an export with photos.") from None
    except (zipfile.BadZipFile, zlib.error, ValueError, TypeError, RuntimeError, ValidationError) as error:
        raise InputError(f"{name}: damaged, or no zip ({str(error).splitlines()[0]}). Copy it again.") from None
    return restored


def _read(archive: zipfile.ZipFile, name: str) -> bytes:
    if archive.getinfo(name).file_size > MAX_BYTES:
        raise ValueError(f"{name} is over the limit of {MAX_BYTES // 10**9} GB")
    return archive.read(name)


def _restore_model(store: Store, archive: zipfile.ZipFile, model: dict[str, Any], act: Act) -> bool:
    shelf, act = Shelf(store), Act(act.who, act.at)
    new = not store.log.select(Installed, "sha256 = ?", model["sha256"])
    with TemporaryDirectory() as folder:
        (path := Path(folder, "model.onnx")).write_bytes(_read(archive, f"models/{model['sha256']}.onnx"))
        offer = new and model["listed"] and model_key(model["name"]) not in (model_key(m.name) for m in shelf.offered())
        # One that this instrument would not offer, perhaps as too slow, still belongs to its tests.
        if offer:
            with suppress(ModelError):
                shelf.install(path, act, name=model["name"])
        shelf.keep(path, act, name=model["name"])
    return new


def _restore_run(store: Store, archive: zipfile.ZipFile, folder: str, act: Act, restored: Restored) -> None:
    with opened_extract(_read(archive, f"{folder}/log.sqlite"), name=folder) as small:
        ((uid, plan),) = small.execute("SELECT uid, plan FROM runs")
        Plan.model_validate_json(plan)
        names = [name for (files,) in small.execute("SELECT files FROM frames") for name in json.loads(files).values()]
        if not _UID.fullmatch(uid) or any(n.startswith("/") or ".." in PurePosixPath(n).parts for n in names):
            raise ValueError("it names a file outside its folder")
        known = store.log.select(Run, "uid = ?", uid)
        if known:
            names = [
                name for frame in store.log.of(Frame, known[0].id) for name in frame.files.values() if name in names
            ]
        for name in names:
            path, entry = store.root / "photos" / uid / name, f"{folder}/photos/{name}"
            if not path.exists() and entry in archive.NameToInfo:
                store.archive.check_room(archive.getinfo(entry).file_size)
                save(path, _read(archive, entry))
                restored.photos += 1
        if known:
            restored.present.append(known[0].id)
            return
        with store.log.writing():
            run = store.run(insert_extract(store, small))
            # Its dishes may no longer lie under this camera.
            if run.kind == Kind.TIMELAPSE and run.state != State.FINISHED:
                store.log.change_run(run.id, state=State.FINISHED)
            if run.kind == Kind.SORT and run.state != State.FINISHED:
                abandon_sort(store, run.id, act, why="the backup was made before the run had ended")
            store.log.note(run.id, "Restored from a backup.", act)
        restored.added.append(run.id)
