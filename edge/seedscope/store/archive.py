"""The original photos, a folder per run. A photo is on the disk before the log speaks of it."""

import hashlib
import re
import shutil
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path, PurePosixPath

from seedscope.core.errors import StoreError
from seedscope.core.saving import DRAFT_PREFIX, drafted, settle
from seedscope.store.log import Log
from seedscope.store.records import Act, Frame, Run

RESERVE_BYTES = 200_000_000
"""Photos stop this far short of a full disk, so that the log and the system can still write."""

_NAME = re.compile(r"(?:\.withdrawn-)?(?P<number>\d{5,})(?:_[\d.]+h)?(?P<rest>.*)")


class DiskFullError(StoreError):
    """There is no room for another photo."""


class Archive:
    def __init__(self, root: Path, log: Log) -> None:
        self._root, self._log = root, log
        root.mkdir(exist_ok=True)

    def folder(self, run: Run) -> Path:
        return self._root / run.uid

    def paths(self, run: Run, frame: Frame) -> dict[str, Path]:
        return {part: self.folder(run) / name for part, name in frame.files.items()}

    def free_bytes(self) -> int:
        return max(shutil.disk_usage(self._root).free - RESERVE_BYTES, 0)

    def check_room(self, needed: int) -> None:
        if needed > (free := self.free_bytes()):
            raise DiskFullError(
                f"The disk is full: {needed / 1e6:,.1f} MB are needed and {free / 1e6:,.1f} MB are free. "
                "Export finished tests and delete them."
            )

    def add(
        self, run: Run, pictures: Mapping[str, tuple[str, bytes]], describe: Callable[[], Frame], act: Act
    ) -> Frame:
        """Store a frame. `pictures` has each part's suffix and content. `describe` runs in the transaction."""
        contents = [content for _, content in pictures.values()]
        self.check_room(size := sum(map(len, contents)))
        paths: dict[str, Path] = {}
        try:
            with ExitStack() as stack:
                drafts = [stack.enter_context(drafted(self.folder(run), content)) for content in contents]
                with self._log.writing(act):
                    frame = replace(describe(), number=self._log.next_number("frames", run.id), bytes=size)
                    subfolder = f"{frame.series}/" if frame.series.startswith("dish-") else ""
                    files = {
                        part: f"{subfolder}{_stem(frame)}{f'_{part}' * (part != 'photo')}{suffix}"
                        for part, (suffix, _) in pictures.items()
                    }
                    frame = replace(frame, files=files, sha256=digest(*contents))
                    paths = self.paths(run, frame)
                    for draft, path in zip(drafts, paths.values(), strict=True):
                        path.parent.mkdir(exist_ok=True)
                        settle(draft, path)
                    self._log.put([frame])
                    self._log.change_run(run.id)
        except (OSError, StoreError) as error:
            for path in paths.values():
                path.unlink(missing_ok=True)
            raise DiskFullError(f"The photo could not be saved ({error}). Check the disk.") from error
        return frame

    def change(self, run: Run, frame: Frame) -> None:
        """Within a transaction: store a frame whose time changed or that was withdrawn, and name its files to suit."""
        files = {}
        for part, name in frame.files.items():
            old = PurePosixPath(name)
            files[part] = str(old.with_name(_stem(frame) + _NAME.sub(r"\g<rest>", old.name)))
            if (path := self.folder(run) / name).exists():
                settle(path, self.folder(run) / files[part])
        self._log.put([replace(frame, files=files)])

    def tidy(self, run: Run) -> None:
        """After a crash, make the folder agree with the log. No photo is deleted."""
        folder = self.folder(run)
        wanted = {folder / name for frame in self._log.of(Frame, run.id) for name in frame.files.values()}
        present = {path for path in folder.rglob("*") if path.is_file()}
        missing = {_identity(path): path for path in wanted - present}
        for path in present - wanted:
            if path.name.startswith(DRAFT_PREFIX):
                path.unlink()
            elif _NAME.fullmatch(path.name):
                path.replace(missing.pop(_identity(path), path.with_name(f".unlogged-{path.name}")))

    def delete(self, run: Run) -> None:
        if self.folder(run).exists():
            shutil.rmtree(self.folder(run))


def digest(*contents: bytes) -> str:
    return hashlib.sha256(b"".join(contents)).hexdigest()


def _stem(frame: Frame) -> str:
    """`seedscope germinate` reads the same hours from this name, and passes over a hidden file."""
    return f"{'.withdrawn-' * frame.withdrawn}{frame.number:05d}" + (
        "" if frame.hours is None else f"_{frame.hours:.4f}h"
    )


def _identity(path: Path) -> Path:
    return path.with_name(_NAME.sub(r"\g<number>\g<rest>", path.name))
