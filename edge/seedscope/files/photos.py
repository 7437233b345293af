"""Finding photo files and reading them whole, upright and in 8-bit colour."""

import io
import re
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

import cv2
import numpy as np
import PIL.Image
import simplejpeg
from PIL.ExifTags import IFD, Base

from seedscope.core.arrays import Array, Image
from seedscope.core.errors import InputError, PhotoError

MAX_PIXELS = 120_000_000
MAX_BYTES = 1_000_000_000
MIN_SIDE_PX = 32

_FORMATS = ("JPEG", "PNG", "TIFF", "BMP", "WEBP")
_HEIF_SUFFIXES = {".heic", ".heif"}
_SUFFIXES = {".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".tif", ".tiff", ".bmp", ".webp", *_HEIF_SUFFIXES}
_THUMBNAIL = re.compile(r"(?:^|[\W_])thumb(?:nail)?s?(?:$|[\W_])|^@eaDir$", re.IGNORECASE)
# Some phones write odd headers on sound pictures. Every other complaint of the decoder means lost pixels.
_HARMLESS_JPEG = re.compile("Invalid SOS parameters|unknown JFIF revision|Unknown Adobe color")
_SENSOR_BITS = (8, 10, 12, 14, 16)

# Size and damage are judged here, and reported with the photo's name.
warnings.filterwarnings("ignore", module="PIL")


@dataclass(frozen=True)
class Photo:
    path: Path
    name: str
    """The path from the folder that the user gave, with forward slashes."""


@dataclass(frozen=True)
class Skipped:
    name: str
    reason: str


def natural_order(name: str) -> list[str | int]:
    """A sort key that puts `img2` before `img10`."""
    return [int(part) if part.isdecimal() else part for part in re.split(r"(\d+)", name.casefold())]


def find_photos(sources: Iterable[Path], *, ignore: Path | None = None) -> tuple[list[Photo], list[Skipped]]:
    """The photos among some files and folders, and every other file with the reason it is left out.

    Other files under `ignore`, such as earlier results, go unmentioned.
    """
    sources = [source.absolute() for source in sources]
    for source in sources:
        if not source.exists():
            raise InputError(f"{source}: no such file or folder. Check the path.")
    root = common_folder(sources)
    photos, skipped = [], []
    given = set(sources)
    files = {file for source in sources for file in (source.rglob("*") if source.is_dir() else [source])}
    for path in sorted(files, key=lambda file: (natural_order(str(file)), str(file))):
        if not (is_file := path.is_file()) and path.is_dir():
            continue
        parts = path.parts[len(root.parts) :]
        # Bytes in a name that are not UTF-8 could not be written to any table.
        name = "/".join(parts).encode(errors="replace").decode()
        if any(part.startswith(".") or part == "__MACOSX" for part in parts):
            skipped.append(Skipped(name, "hidden file"))
        elif path.suffix.lower() not in _SUFFIXES or not is_file:
            skipped.append(Skipped(name, "not a JPEG, PNG, TIFF, HEIC, BMP or WebP file"))
        elif path not in given and any(_THUMBNAIL.search(part) for part in parts):
            skipped.append(Skipped(name, "thumbnail"))
        else:
            photos.append(Photo(path, name))
    return photos, [s for s in skipped if not (ignore and (root / s.name).is_relative_to(ignore.absolute()))]


def common_folder(sources: list[Path]) -> Path:
    """The deepest folder that holds all the sources. Photos are named from it."""
    folders = [(source if source.is_dir() else source.parent).absolute() for source in sources]
    return next(up for up in [folders[0], *folders[0].parents] if all(f.is_relative_to(up) for f in folders))


def read_photo(path: Path, *, min_side_px: int = MIN_SIDE_PX) -> Image:
    """Decode a photo, or raise `PhotoError` if any part of it is missing."""
    return as_colour(_decode(path, min_side_px))


def read_levels(path: Path) -> Array:
    """Decode a picture of one channel, with the numbers that the file holds."""
    pixels = _decode(path, MIN_SIDE_PX)
    return pixels if pixels.ndim == 2 else np.asarray(cv2.cvtColor(pixels[..., :3], cv2.COLOR_BGR2GRAY))


def _decode(path: Path, min_side_px: int) -> Array:
    with _opened(path) as header:
        if header.width * header.height > MAX_PIXELS or path.stat().st_size > MAX_BYTES:
            raise PhotoError(f"over the limit of {MAX_PIXELS // 10**6} megapixels or {MAX_BYTES // 10**9} GB")
        if min(header.size) < min_side_px:
            raise PhotoError(f"under {min_side_px} pixels on a side")
        if header.format == "HEIF":
            return np.asarray(cv2.cvtColor(np.asarray(header.convert("RGBA")), cv2.COLOR_RGBA2BGRA))
        data = path.read_bytes()
        if header.format in ("JPEG", "MPO"):
            return _upright(_decode_jpeg(data), header)
        pixels = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_UNCHANGED)
        if pixels is None:
            raise PhotoError("damaged: the picture cannot be decoded")
        # OpenCV turns a TIFF upright itself.
        return np.asarray(pixels) if header.format == "TIFF" else _upright(pixels, header)


def true_suffix(path: Path) -> str:
    """The ending that a photo's content calls for."""
    with _opened(path) as header:
        return {"JPEG": ".jpg", "MPO": ".jpg", "HEIF": ".heic"}.get(str(header.format), f".{header.format}".lower())


def taken_at(path: Path) -> datetime | None:
    """When the shutter fired by the camera's clock, with its UTC offset if it recorded one."""
    with _opened(path) as header:
        # Pillow would decode a whole PNG to look for EXIF after the pixels.
        if header.format == "PNG" and "exif" not in header.info:
            return None
        exif = header.getexif().get_ifd(IFD.Exif)
    stamp = str(exif.get(Base.DateTimeOriginal, "")).strip("\0 ").replace(":", "-", 2)
    offset = str(exif.get(Base.OffsetTimeOriginal, "")).strip("\0 :")
    try:
        return datetime.fromisoformat(stamp + offset)
    except ValueError:
        return None


@contextmanager
def _opened(path: Path) -> Iterator[PIL.Image.Image]:
    if path.suffix.lower() in _HEIF_SUFFIXES:
        import pillow_heif

        pillow_heif.register_heif_opener()
    try:
        with PIL.Image.open(path, formats=[*_FORMATS, *{"HEIF"} & set(PIL.Image.OPEN)]) as header:
            yield header
    except PIL.Image.DecompressionBombError:
        raise PhotoError(f"over the limit of {MAX_PIXELS // 10**6} megapixels") from None
    except PIL.UnidentifiedImageError:
        raise PhotoError("damaged: it is empty or not a picture") from None
    except (OSError, ValueError, EOFError, SyntaxError, RuntimeError, cv2.error) as error:
        raise PhotoError(f"damaged or unreadable: {' '.join(str(error).split())}") from None


def _decode_jpeg(data: bytes) -> Image:
    try:
        return np.asarray(simplejpeg.decode_jpeg(data, colorspace="BGR"))
    except ValueError as error:
        if not _HARMLESS_JPEG.search(str(error)):
            raise
    with PIL.Image.open(io.BytesIO(data)) as picture:
        return np.asarray(cv2.cvtColor(np.asarray(picture.convert("RGB")), cv2.COLOR_RGB2BGR))


def _upright(image: Array, header: PIL.Image.Image) -> Array:
    orientation = header.getexif().get(Base.Orientation) if "exif" in header.info else None
    if orientation in (5, 6, 7, 8):
        image = cv2.transpose(image)
    flip = {2: 1, 3: -1, 4: 0, 6: 1, 7: -1, 8: 0}.get(orientation or 1)
    return image if flip is None else np.asarray(cv2.flip(image, flip))


def as_colour(pixels: Array) -> Image:
    if pixels.ndim == 2:
        pixels = cv2.cvtColor(pixels, cv2.COLOR_GRAY2BGR)
    colour = np.ascontiguousarray(pixels[..., :3])
    if colour.dtype != np.uint8:
        # Cameras put 10, 12 or 14 bits in a 16-bit file without saying so.
        peak = float(np.nanmax(colour))
        white = (
            max(peak, 1) if colour.dtype.kind == "f" else next((2**b - 1 for b in _SENSOR_BITS if peak < 2**b), peak)
        )
        colour = cv2.convertScaleAbs(colour, alpha=255 / white)
    if pixels.shape[2] == 4 and (clear := pixels[..., 3] == 0).any():
        # What is transparent is not in the picture: it takes the colour of what is.
        colour[clear] = np.median(colour[~clear][::97], axis=0) if not clear.all() else 0
    return colour
