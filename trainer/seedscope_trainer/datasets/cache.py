"""Keeping the measures of a set of pictures, so that the next method to be tried need not take them again."""

import hashlib
import os
import zipfile
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import cv2
import numpy as np

import seedscope
from seedscope.core.saving import save
from seedscope.files.shots import Shot
from seedscope.lots.examples import Examples
from seedscope.model.runtime import SHIPPED
from seedscope.store.packing import pack, unpack
from seedscope.workflows.examples import load_examples

_MOST_BYTES = 1_000_000_000
_MEASURING = ("core", "features", "files", "model", "vision", "workflows")
_FACTS = ("sized", "lights", "face_px", "mm_per_px", "ground", "notes")


def cached_examples(labelled: list[tuple[str, Shot]], **options: Any) -> Examples:
    """As `load_examples`. The key is the pictures' content, so a changed or renamed one is never taken for another."""
    folder = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "seedscope", "features")
    try:
        path = folder / f"{_key(labelled, options)}.npz"
    except OSError:
        return load_examples(labelled, **options)
    with suppress(OSError, EOFError, KeyError, ValueError, zipfile.BadZipFile):
        saved = unpack(path.read_bytes())
        path.touch()
        return Examples(
            measures={name: saved[f"measure {name}"] for name in saved["names"]},
            classes=np.array([name for name, _ in labelled])[saved["sources"]],
            sources=saved["sources"],
            photos=[shot.path for _, shot in labelled],
            groups=saved.get("groups"),
            **{name: saved[name] for name in _FACTS},
        )
    seeds = load_examples(labelled, **options)
    arrays = {"sources": seeds.sources, **{f"measure {name}": values for name, values in seeds.measures.items()}}
    arrays |= {} if seeds.groups is None else {"groups": seeds.groups}
    with suppress(OSError):
        save(path, pack(arrays, names=list(seeds.measures), **{name: getattr(seeds, name) for name in _FACTS}))
        _trim(folder)
    return seeds


def _key(labelled: list[tuple[str, Shot]], options: dict[str, Any]) -> str:
    settled = {name: sorted(value) if isinstance(value, set) else value for name, value in sorted(options.items())}
    key = hashlib.sha256(f"{_code()} {settled!r}".encode())
    for name, shot in labelled:
        for part, path in shot.files.items():
            with path.open("rb") as file:
                key.update(ascii((name, shot.name, part, hashlib.file_digest(file, "sha256").digest())).encode())
    return key.hexdigest()[:32]


@cache
def _code() -> str:
    """Changes with whatever could change a measure."""
    sources = sorted(path for part in _MEASURING for path in (Path(seedscope.__file__).parent / part).glob("*.py"))
    digest = hashlib.sha256(b"".join(path.read_bytes() for path in (*sources, SHIPPED / "finder.onnx")))
    return f"{digest.hexdigest()} {np.__version__} {cv2.__version__}"


def _trim(folder: Path) -> None:
    """The sets that were used last stay."""
    total = 0
    for path in sorted(folder.glob("*.npz"), key=lambda path: -path.stat().st_mtime):
        if (total := total + path.stat().st_size) > _MOST_BYTES:
            path.unlink()
