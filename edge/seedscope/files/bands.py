"""JPEGs that can be decoded a few rows at a time, so that one seed's filmstrip does not cost nine whole photos."""

import re
import struct
from pathlib import Path

import cv2
import numpy as np
import simplejpeg

from seedscope.core.arrays import Image
from seedscope.files.photos import read_photo

_QUALITY = 95
_BAND_PX = 128
"""Eight rows of 16 px blocks, since restart markers are numbered 0 to 7."""
_MARK = b"\xff\xfe\x00\x11seedscope bands"
_RESTART = re.compile(b"\xff[\xd0-\xd7]")


def encode_banded(image: Image) -> bytes:
    """An ordinary JPEG, with a restart marker after each 16 rows."""
    blocks = -(-image.shape[1] // 16) if image.ndim == 3 else -(-image.shape[1] // 8) * 2
    options = [cv2.IMWRITE_JPEG_QUALITY, _QUALITY, cv2.IMWRITE_JPEG_RST_INTERVAL, blocks]
    data = cv2.imencode(".jpg", image, options)[1].tobytes()
    return bytes(data.replace(b"\xff\xdb", _MARK + b"\xff\xdb", 1))


def read_rows(path: Path, top: float, bottom: float) -> tuple[Image, int]:
    """Part of any photo that includes these rows, and the row that it starts at."""
    data = path.read_bytes()
    if _MARK not in data[:64]:
        return read_photo(path), 0
    try:
        size_at, scan_at = data.index(b"\xff\xc0") + 5, data.index(b"\xff\xda")
        (height,), (length,) = struct.unpack_from(">H", data, size_at), struct.unpack_from(">H", data, scan_at + 2)
        start = int(np.clip(top, 0, height - 1)) // _BAND_PX * _BAND_PX
        end = min(-(-int(max(bottom, start + 1)) // 16) * 16, height)
        edges = [scan_at + length, *(found.start() for found in _RESTART.finditer(data, scan_at)), len(data) - 2]
        header = data[:size_at] + struct.pack(">H", end - start) + data[size_at + 2 : edges[0] + 2]
        band = header + data[edges[start // 16] + 2 : edges[-(-end // 16)]] + b"\xff\xd9"
        return np.asarray(simplejpeg.decode_jpeg(band, colorspace="BGR")), start
    except (ValueError, IndexError):
        return read_photo(path), 0
