"""The steps of a calibration."""

from dataclasses import replace

import numpy as np

from seedscope.core.arrays import Array
from seedscope.core.errors import RigError
from seedscope.core.hardware import Subject
from seedscope.rig.calibration import Channel, field_of, packed
from seedscope.rig.description import WHITE
from seedscope.rig.imager import Imager
from seedscope.vision.quality import sharpness

_AIM = 215
_NEAR = 0.04
_GAMMA = 2.2
_ROUNDS = 14
_TIMES_US = (100, 1_000_000)
_STRAY_LIGHT = 0.25
"""Of the white frame. More than this in the dark frame comes from the room."""
_EVEN = 0.45
"""The darkest part of the card, over the brightest. Less cannot be corrected."""
_PLAIN = 0.08
"""How far the card's picture may depart from a smooth fall-off."""
_FOCUS_STEPS = 9


def calibrate_focus(imager: Imager, light: str) -> float:
    """Step the lens through its range, coarsely and then finely, and keep the sharpest position."""
    with imager.reserved(Subject(kind="good seed")):
        imager.expose(light, imager.exposure(light))
        if not (span := imager.rig.camera.focus_range()):
            raise RigError("This lens is focused by hand. Turn its ring while you watch the focus aid.")
        (low, high), exposure, seen = span, imager.exposure(light), {}
        for _ in range(3):
            for focus in np.linspace(low, high, _FOCUS_STEPS).tolist():
                seen[focus] = sharpness(imager.expose(light, replace(exposure, focus_dioptres=focus)))
            best, step = max(seen, key=seen.__getitem__), (high - low) / (_FOCUS_STEPS - 1)
            low, high = max(best - step, span[0]), min(best + step, span[1])
        if seen[best] < 1.3 * min(seen.values()):
            raise RigError("No lens position is sharper than the others. Put seeds or print under the camera.")
        imager.recalibrate(focus_dioptres=round(best, 2))
    return float(best)


def calibrate_lights(imager: Imager, *, at: float) -> None:
    """With a white card filling the view: each light's exposure and colour balance, and its dark and white frames."""
    with imager.reserved(Subject(kind="white card")):
        imager.recalibrate(channels={light: _channel(imager, light, at) for light in imager.rig.description.lights})


def _channel(imager: Imager, light: str, at: float) -> Channel:
    exposure = imager.exposure(light)
    for _ in range(_ROUNDS):
        white = field_of(imager.expose(light, exposure))
        levels = np.maximum(np.percentile(white.reshape(white.shape[0] * white.shape[1], -1), 95, axis=0), 1)
        if np.abs(levels / _AIM - 1).max() < _NEAR:
            break
        # A burnt-out card does not say by how much, nor in which colour.
        burnt = levels.max() > 250
        factor = 0.4 if burnt else min((_AIM / levels.max()) ** _GAMMA, 8)
        exposure = replace(exposure, time_us=int(np.clip(exposure.time_us * factor, *_TIMES_US)))
        if light == WHITE and not burnt and levels.min() > _AIM / 4:
            red, blue = np.clip(exposure.colour_gains * (levels[1] / levels[[2, 0]]) ** _GAMMA, 0.5, 8).tolist()
            exposure = replace(exposure, colour_gains=(red, blue))
    else:
        fault = "dim" if levels.min() < _AIM else "bright"
        raise RigError(f"The {light} light is too {fault} for any exposure. Check its wiring and its driver's current.")
    dark = field_of(imager.expose(light, exposure, lit=False)) if imager.rig.description.light else white * 0
    if dark.mean() > _STRAY_LIGHT * white.mean():
        raise RigError(f"The picture is bright with the {light} light off. Close the box, or check that it switches.")
    if white.min() < _EVEN * white.max() or _blotchy(white.reshape(*white.shape[:2], -1).mean(axis=2)):
        raise RigError(f"Under the {light} light the card is uneven. Fill the view with a clean white card.")
    return Channel(
        time_us=exposure.time_us, colour_gains=exposure.colour_gains, dark=packed(dark), white=packed(white), at=at
    )


def _blotchy(field: Array) -> bool:
    """Anything on the card would be stamped on every later photo."""
    y, x = np.meshgrid(*(np.linspace(-1, 1, side) for side in field.shape), indexing="ij")
    terms = np.polynomial.polynomial.polyvander2d(x.ravel(), y.ravel(), (6, 6))
    smooth = terms @ np.linalg.lstsq(terms, field.ravel(), rcond=None)[0]
    return bool(np.abs(field.ravel() / smooth - 1).max() > _PLAIN)
