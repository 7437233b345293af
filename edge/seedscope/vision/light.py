"""Evening out exposure, vignetting and shadows, and measuring what stands out."""

import cv2
import numpy as np

from seedscope.core.arrays import Array, Image

# The offset keeps sensor noise in black areas from being blown up by the logarithm.
_LOG_BRIGHTNESS = np.log(np.arange(256, dtype=np.float32) + 12)
_BLOCK_PX = 8
_LIGHT_SIGMA_BLOCKS = 3.0


def even_out(image: Image) -> Array:
    """Log brightness relative to the surroundings (about 24 px), as 3 x height x width floats.

    Light multiplies what a surface reflects, so this removes whatever varies slowly and keeps colour.
    """
    height, width = image.shape[:2]
    blocks = (max(1, width // _BLOCK_PX), max(1, height // _BLOCK_PX))
    grey = cv2.resize(cv2.cvtColor(image, cv2.COLOR_BGR2GRAY), blocks, interpolation=cv2.INTER_AREA)
    light = cv2.resize(cv2.GaussianBlur(_LOG_BRIGHTNESS[grey], (0, 0), _LIGHT_SIGMA_BLOCKS), (width, height))
    planes = np.empty((3, height, width), np.float32)
    for plane, channel in zip(planes, cv2.split(image), strict=True):
        np.subtract(cv2.LUT(channel, _LOG_BRIGHTNESS), light, out=plane)
    return planes


def difference(image: Image, ground: Image | tuple[float, ...]) -> Array:
    """How far each pixel lies from the ground, in the channel where that is farthest."""
    blue, green, red = cv2.split(cv2.absdiff(image, ground))
    return np.asarray(cv2.max(cv2.max(blue, green), red))
