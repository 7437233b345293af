"""The printed scale sheet: where its markers lie, and the millimetres that they give a photo."""

from dataclasses import dataclass

import cv2
import numpy as np

from seedscope.core.arrays import Array, Image, Points
from seedscope.core.errors import PhotoError
from seedscope.vision.alignment import carry
from seedscope.vision.pyramid import Pyramid

# Millimetres from the top left corner of the first marker. The whole fits on A4 and on US Letter.
WIDTH_MM, HEIGHT_MM, MARKER_MM = 180, 250, 20
MARKERS_MM = {40 + 3 * row + column: (80 * column, 230 * row) for row in range(2) for column in range(3)}
FIELD_MM = (0, 25, WIDTH_MM, 225)
"""Left, top, right and bottom of the frame that the seeds go in."""
DICTIONARY = cv2.aruco.getPredefinedDictionary(cv2.aruco.DICT_4X4_50)

_SQUARE = np.array([(0, 0), (1, 0), (1, 1), (0, 1)])
_INSET_MM = 1.5
_FEWEST_MARKERS = 4
"""With three in a row, this many put one at each end of the sheet."""
_WORST_MISS_MM = 1.0


@dataclass(frozen=True)
class Sheet:
    to_mm: Array
    """The perspective transform from the photo's pixels."""
    field: Points


def find_sheet(photo: Pyramid, small: Image) -> Sheet | None:
    """Look for the markers in `small`, a reduced copy, and place their corners in the photo itself."""
    options = cv2.aruco.DetectorParameters()
    options.adaptiveThreshWinSizeMin = options.adaptiveThreshWinSizeMax = 23
    options.minMarkerPerimeterRate = 0.08
    quads, ids, _ = cv2.aruco.ArucoDetector(DICTIONARY, options).detectMarkers(small)
    found = {int(n): quad[0] for n, quad in zip(np.ravel(ids) if quads else [], quads, strict=True) if n in MARKERS_MM}
    if len(found) < 2:
        return None
    if len(found) < _FEWEST_MARKERS:
        raise PhotoError(
            f"only {len(found)} markers of the scale sheet show. Take it again with the whole sheet in view"
        )
    zoom = photo.size[0] / small.shape[1]
    corners = (np.concatenate(list(found.values())) + 0.5) * zoom - 0.5
    reach, precision = round(2 * zoom) + 1, (cv2.TERM_CRITERIA_EPS | cv2.TERM_CRITERIA_COUNT, 30, 0.01)
    grey = cv2.cvtColor(photo[0], cv2.COLOR_BGR2GRAY)
    corners = cv2.cornerSubPix(grey, corners.astype(np.float32), (reach, reach), (-1, -1), precision)
    printed = np.concatenate([MARKERS_MM[number] + _SQUARE * MARKER_MM for number in found])
    to_mm = cv2.findHomography(corners, printed.astype(np.float32))[0]
    if to_mm is None or np.hypot(*(carry(to_mm, corners) - printed).T).max() > _WORST_MISS_MM:
        raise PhotoError("the scale sheet does not lie flat. Flatten it and take the photo again")
    low, high = np.reshape(FIELD_MM, (2, 2)) + np.array([[_INSET_MM], [-_INSET_MM]])
    return Sheet(to_mm, carry(np.linalg.inv(to_mm), low + _SQUARE * (high - low)))
