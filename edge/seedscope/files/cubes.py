"""ENVI cubes, read a few lines at a time."""

import re
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from seedscope.core.arrays import Array
from seedscope.core.errors import InputError

MAX_PIXELS = 50_000_000
MAX_BANDS = 10_000

_DATA_SUFFIXES = ("", ".raw", ".img", ".dat", ".bil", ".bip", ".bsq", ".bin", ".cube", ".hyspex", ".spec")
_TYPES = {1: "u1", 2: "i2", 3: "i4", 4: "f4", 5: "f8", 12: "u2", 13: "u4"}
_PIECE_VALUES = 4_000_000
_REFERENCE = re.compile(r"(?<![a-z])(white|dark|black)[-_ ]?(?:ref(?:erence)?|cal\w*|current)|^(white|dark)\d*$", re.I)

warnings.filterwarnings("ignore", module="spectral")


@dataclass(frozen=True)
class Cube:
    header: Path
    lines: int
    samples: int
    wavelengths_nm: Array
    interleave: str
    dtype: np.dtype[np.generic]
    offset: int
    full_scale: float | None
    """What stands for a reflectance of 1, if the header says."""

    def pieces(self) -> Iterator[tuple[int, Array]]:
        """Each piece's first line, and its lines x samples x bands."""
        bands, path = len(self.wavelengths_nm), self.data_file()
        step = max(_PIECE_VALUES // (self.samples * bands), 1)
        with path.open("rb") as file:

            def read(start: int, count: int) -> Array:
                file.seek(self.offset + start * self.dtype.itemsize)
                return np.fromfile(file, self.dtype, count)

            for top in range(0, self.lines, step):
                pixels = min(step, self.lines - top) * self.samples
                if self.interleave == "bsq":
                    planes = [read((band * self.lines + top) * self.samples, pixels) for band in range(bands)]
                    yield top, np.reshape(planes, (bands, -1, self.samples)).transpose(1, 2, 0)
                elif self.interleave == "bil":
                    yield (
                        top,
                        read(top * self.samples * bands, pixels * bands)
                        .reshape(-1, bands, self.samples)
                        .swapaxes(1, 2),
                    )
                else:
                    yield top, read(top * self.samples * bands, pixels * bands).reshape(-1, self.samples, bands)

    def data_file(self) -> Path:
        stem = self.header.with_suffix("")
        names = (stem.with_name(stem.name + ending) for suffix in _DATA_SUFFIXES for ending in (suffix, suffix.upper()))
        if (path := next((name for name in names if name.is_file()), None)) is None:
            raise InputError(f"{self.header}: its data file is missing. Put {stem.name}.raw beside it.")
        size = self.offset + self.lines * self.samples * len(self.wavelengths_nm) * self.dtype.itemsize
        if path.stat().st_size != size:
            raise InputError(
                f"{path}: it has {path.stat().st_size:,} bytes, and its header says {size:,}. Copy both again."
            )
        return path


def read_header(path: Path) -> Cube:
    from spectral.io.envi import EnviException, FileNotAnEnviHeader, read_envi_header

    try:
        fields = read_envi_header(str(path))
        wavelengths = np.array([text for text in fields["wavelength"] if text], float)
        lines, samples, bands, kind = (int(fields[name]) for name in ("lines", "samples", "bands", "data type"))
        interleave, offset = fields["interleave"].lower(), int(fields.get("header offset", 0))
        # Every current camera and computer is little-endian, and PlantCV leaves the field out.
        order, scale = "<>"[int(fields.get("byte order", 0))], float(fields.get("reflectance scale factor", 0))
    except FileNotAnEnviHeader:
        raise InputError(f"{path}: not an ENVI header. Export the cube as ENVI from the camera's software.") from None
    except KeyError as error:
        raise InputError(f"{path}: the header has no {error}. Add it, or export the cube again.") from None
    except (EnviException, ValueError, IndexError, AttributeError) as error:
        raise InputError(f"{path}: the header is damaged ({error}). Export the cube again.") from None
    if kind not in _TYPES or interleave not in ("bil", "bip", "bsq") or min(lines, samples, offset + 1) < 1:
        raise InputError(
            f"{path}: data type {kind}, {interleave}, {samples} x {lines} cannot be read. Export it again."
        )
    if len(wavelengths) != bands or bands < 3 or not np.isfinite(wavelengths).all():
        raise InputError(f"{path}: it lists {len(wavelengths)} wavelengths for {bands} bands. Correct the header.")
    if lines * samples > MAX_PIXELS or bands > MAX_BANDS:
        raise InputError(
            f"{path}: over the limit of {MAX_PIXELS // 10**6} megapixels or {MAX_BANDS:,} bands. Split it."
        )
    in_nm = wavelengths * 1000 if wavelengths.max() < 100 else wavelengths
    return Cube(path, lines, samples, in_nm, interleave, np.dtype(order + _TYPES[kind]), offset, scale or None)


def find_cubes(sources: list[Path]) -> list[Path]:
    """The headers among files and folders, but for white and dark references. A data file stands for its header."""
    headers = []
    for source in sources:
        if source.is_dir():
            found = (path for path in source.rglob("[!.]*") if path.suffix.lower() == ".hdr")
            headers += sorted(path for path in found if not reference_kind(path))
        else:
            beside = (
                Path(f"{stem}{suffix}") for stem in (source.with_suffix(""), source) for suffix in (".hdr", ".HDR")
            )
            if source.suffix.lower() in (".hdr", *_DATA_SUFFIXES):
                headers += [path for path in beside if path.is_file()][:1]
    return list(dict.fromkeys(headers))


def reference_kind(header: Path) -> str | None:
    """`white` or `dark`, for names such as WHITEREF_scan1.hdr, darkReference.hdr and white.bil.hdr."""
    found = _REFERENCE.search(header.name.partition(".")[0])
    return (found[1] or found[2]).lower().replace("black", "dark") if found else None


def find_reference(header: Path, kind: str) -> Path | None:
    """The one in the cube's folder or, where there are several, the one named after the cube."""
    found = [path for path in header.parent.glob("[!.]*.[hH][dD][rR]") if reference_kind(path) == kind]
    name = re.compile(rf"(?<![^\W_]){re.escape(header.name.partition('.')[0])}(?![^\W_])")
    if len(found) > 1 and len(found := [path for path in found if name.search(path.name)]) != 1:
        raise InputError(f"{header}: there are several {kind} references beside it. Choose one with --{kind}.")
    return next(iter(found), None)
