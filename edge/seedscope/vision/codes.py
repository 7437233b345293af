"""The QR code on a dish's label."""

import cv2
import numpy as np

from seedscope.core.arrays import Array, Image
from seedscope.vision.pyramid import Pyramid

_WORKING_PX = 1600


def draw_code(text: str) -> Array:
    """One pixel per square, with a white margin."""
    return np.asarray(cv2.QRCodeEncoder.create().encode(text))


def read_codes(image: Image) -> list[str]:
    small = Pyramid(image).within(_WORKING_PX)
    return sorted(set(filter(None, cv2.QRCodeDetectorAruco().detectAndDecodeMulti(small)[1])))
