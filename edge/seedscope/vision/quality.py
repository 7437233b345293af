"""Whether a photo, and each seed in it, can be judged at all."""

import cv2
import numpy as np

from seedscope.core.arrays import Array, Image, Patches
from seedscope.vision.patches import PATCH_PX

BLURRED_EDGE = 0.33
"""In seed lengths. A softer edge hides a spot, or a radicle that has just come out."""

_DARK_LEVEL = 28
"""Below this grey level a seed spans too few levels to show a radicle above the noise."""
_CLIPPED_LEVEL = 250
_BODY = np.s_[:, PATCH_PX * 7 // 16 : PATCH_PX * 9 // 16, PATCH_PX * 5 // 16 : PATCH_PX * 11 // 16]
_SEED_PX = PATCH_PX / 2


def is_dark(image: Image) -> bool:
    step = max(1, max(image.shape) // 400)
    sample = image[::step, ::step]
    return bool(np.count_nonzero(sample >= _DARK_LEVEL) < sample.size / 1000)


def washed_out(patches: Patches) -> Array:
    """Which seeds are mostly burnt to white."""
    return np.asarray((patches[_BODY].min(axis=3) >= _CLIPPED_LEVEL).mean(axis=(1, 2)) > 0.6)


def clarity(patches: Patches) -> tuple[float, float]:
    """The typical seed's contrast relative to its brightness, and the width of its edge in seed lengths."""
    contrasts, channels = [], []
    for patch in patches[:: max(1, len(patches) // 24)]:
        smooth = cv2.GaussianBlur(patch[8:-8, 8:-8].astype(np.float32), (0, 0), 0.7)
        mean, spread = cv2.meanStdDev(smooth)
        channels.append(smooth[..., spread.argmax()])
        contrasts.append(spread.max() / (mean.mean() + 10))
    if not channels:
        return 0, 0
    low, high = np.percentile(channels, [3, 97], axis=(1, 2))
    steepest = np.percentile(np.hypot(*np.gradient(channels, axis=(1, 2))), 98, axis=(1, 2))
    return float(np.median(contrasts)), float(np.median((high - low) / (steepest + 1e-3)) / _SEED_PX)


def sharpness(image: Image) -> float:
    """Larger for a sharper picture of the same scene: the steepest edges in its middle, in per cent of its level."""
    height, width = image.shape[:2]
    middle = image[height // 6 : -height // 6, width // 6 : -width // 6]
    grey = cv2.GaussianBlur(middle if middle.ndim == 2 else cv2.cvtColor(middle, cv2.COLOR_BGR2GRAY), (3, 3), 0)
    steps = np.hypot(*(slope[::3, ::3].astype(np.float32) for slope in cv2.spatialGradient(grey))) / 8
    return float(100 * np.sqrt(np.mean(np.square(steps[steps >= np.percentile(steps, 99)]))) / (grey.mean() + 10))
