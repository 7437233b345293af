"""The scale sheet, as a page to print."""

from pathlib import Path

import cv2
import numpy as np
import PIL.Image

from seedscope.core.arrays import Array
from seedscope.vision.sheet import DICTIONARY, FIELD_MM, HEIGHT_MM, MARKER_MM, MARKERS_MM, WIDTH_MM

PX_PER_MM = 12
PAGE_MM = (210, 279)
"""As wide as A4 and as high as US Letter, so that it fits both at full size."""
MARGIN_MM = np.subtract(PAGE_MM, (WIDTH_MM, HEIGHT_MM)) / 2


def draw_sheet() -> Array:
    page = np.full(np.multiply(PAGE_MM[::-1], PX_PER_MM), 255, np.uint8)

    def pixel(x_mm: float, y_mm: float) -> list[int]:
        return [round(value * PX_PER_MM) for value in MARGIN_MM + np.array([x_mm, y_mm])]

    for number, corner in MARKERS_MM.items():
        (left, top), side = pixel(*corner), MARKER_MM * PX_PER_MM
        page[top : top + side, left : left + side] = cv2.aruco.generateImageMarker(DICTIONARY, number, side)
    cv2.rectangle(page, pixel(*FIELD_MM[:2]), pixel(*FIELD_MM[2:]), 120, 3)
    lines = {(24, 11): "Seedscope scale sheet", (104, 11): "Seeds go in the frame", (24, 241): "Print at 100%"}
    for place, text in {**lines, (104, 241): f"Frame: {WIDTH_MM} mm wide"}.items():
        cv2.putText(page, text, pixel(*place), cv2.FONT_HERSHEY_SIMPLEX, 1.5, 0, 2, cv2.LINE_AA)
    return page


def write_sheet(path: Path) -> None:
    """As PDF or PNG, by the file's ending."""
    PIL.Image.fromarray(draw_sheet()).save(path, dpi=(PX_PER_MM * 25.4,) * 2)
