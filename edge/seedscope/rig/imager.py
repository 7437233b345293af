"""Taking a picture: one at a time, lit only for its exposure, and again if the camera fails."""

import math
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from threading import RLock

import cv2
import numpy as np

from seedscope.core.arrays import Image
from seedscope.core.errors import CameraError, InputError, RigError
from seedscope.core.hardware import Exposure, Subject
from seedscope.rig.calibration import Calibration, load_calibration
from seedscope.rig.description import WHITE
from seedscope.rig.parts import Rig
from seedscope.sorting.layout import Layout
from seedscope.sorting.sorter import Conveyor

_PATIENCE_S = 45
_STUCK_S = 90
_IDLE_S = 10
_USUAL_COLOUR_GAINS = (2.0, 1.7)
"""About right for a Raspberry Pi sensor under a white LED."""


class Imager:
    def __init__(self, rig: Rig, calibration_file: Path) -> None:
        self.rig = rig
        self.calibration = load_calibration(calibration_file)
        self._file = calibration_file
        self._lock = RLock()
        self._lights = {light.name: rig.outputs[light.pin] for light in rig.description.light}
        grow_light = rig.description.grow_light
        self._grow_light = rig.outputs[grow_light.pin] if grow_light else None
        self._day = self._ended = self._streaming = False
        self._used = -math.inf
        self._depth = 0

    @property
    def stuck(self) -> bool:
        """Whether a call to the camera has outlasted all its time limits, as one stuck in the driver does."""
        return self._depth > 0 and time.monotonic() - self._used > _STUCK_S

    @contextmanager
    def reserved(self, subject: Subject | None = None) -> Iterator[None]:
        """Keep the camera to one caller for several pictures."""
        self.check_not_sorting()
        if not self._lock.acquire(timeout=_PATIENCE_S):
            raise CameraError("The camera is still busy with an earlier picture. Try again in a minute.")
        self._depth, self._used = self._depth + 1, time.monotonic()
        try:
            if subject:
                self.rig.present(subject)
            yield
        finally:
            self._depth -= 1
            self._lock.release()

    @contextmanager
    def conveyor(self, subject: Subject) -> Iterator[Conveyor]:
        """The belt under the white light, as bright as a still picture but exposed too briefly to blur."""
        layout, still, channel = self.belt_layout(), self.exposure(WHITE), self.calibration.channels.get(WHITE)
        time_us = min(layout.belt.exposure_us, still.time_us)
        exposure = replace(still, time_us=time_us, gain=still.gain * still.time_us / time_us)
        evenness = channel.gains().mean(axis=2, dtype=np.float32) if channel else None
        assert self.rig.conveyor
        with self.reserved(), self._lit(WHITE), self.rig.conveyor(layout, subject, exposure) as conveyor:

            def frame() -> tuple[Image, float]:
                self._used = time.monotonic()
                return conveyor.frame()

            self._streaming = True
            try:
                yield replace(conveyor, frame=frame, evenness=evenness)
            finally:
                self._streaming = False

    def check_not_sorting(self) -> None:
        if self._streaming:
            raise InputError("The sorter is using the camera. Stop it first.")

    def belt_layout(self) -> Layout:
        if not (layout := self.rig.description.layout) or WHITE not in self.rig.description.lights:
            raise InputError("Sorting needs a [belt], its gates and a white light. Add them to the rig file.")
        return self.calibration.aimed(layout)

    def take(self, light: str) -> Image:
        """A calibrated picture. Under a single wavelength it is grey, with two dimensions."""
        frame, channel = self.expose(light, self.exposure(light)), self.calibration.channels.get(light)
        return channel.corrected(frame) if channel else frame

    def exposure(self, light: str) -> Exposure:
        camera, channel = self.rig.description.camera, self.calibration.channels.get(light)
        focus = camera.focus_dioptres if self.calibration.focus_dioptres is None else self.calibration.focus_dioptres
        if channel:
            return Exposure(channel.time_us, 1, channel.colour_gains, focus)
        return Exposure(round(camera.exposure_ms * 1000), 1, _USUAL_COLOUR_GAINS if light == WHITE else (1, 1), focus)

    def expose(self, light: str, exposure: Exposure, *, lit: bool = True) -> Image:
        """A picture as the camera gives it; unless `lit`, the dark frame that goes with it."""
        if light not in self.rig.description.lights:
            raise RigError(f"The rig has no {light} light. Add it to the rig file, or choose another.")
        with self.reserved():
            try:
                frame = self._attempt(light, exposure, lit)
            except CameraError:
                frame = self._attempt(light, exposure, lit)
        return frame if light == WHITE else _grey(frame, int(light.removesuffix("nm")))

    def set_day(self, day: bool) -> None:
        if day != self._day:
            with self.reserved():
                self._day = day
                self._restore_grow_light()

    def rest(self) -> None:
        """Stop a sensor that nobody is using. It would warm the dishes and drain a battery."""
        if not self._depth and _IDLE_S < time.monotonic() - self._used < math.inf:
            self._close()
            self._used = -math.inf

    def end(self) -> None:
        """Switch everything off for good, without waiting for a picture that may never come."""
        self._ended = True
        self.rig.switch_off()

    def recalibrate(self, **changes: object) -> None:
        calibration: Calibration = self.calibration.model_copy(update=changes)
        calibration.save(self._file)
        self.calibration = calibration

    def _attempt(self, light: str, exposure: Exposure, lit: bool) -> Image:
        try:
            self.rig.camera.prepare(exposure)
            with self._lit(light if lit else None):
                return self.rig.camera.capture()
        except CameraError:
            self._close()
            raise

    def _close(self) -> None:
        with self.reserved(), suppress(CameraError):
            self.rig.camera.close()

    @contextmanager
    def _lit(self, name: str | None) -> Iterator[None]:
        light = self._lights.get(name or "")
        if self._ended:
            raise RigError("The instrument is shutting down. Try again once it is back.")
        try:
            if self._grow_light:
                self._grow_light.off()
            if light:
                light.on()
            yield
        finally:
            if light:
                light.off()
            self._restore_grow_light()

    def _restore_grow_light(self) -> None:
        if self._grow_light:
            (self._grow_light.on if self._day and not self._ended else self._grow_light.off)()


def _grey(frame: Image, nm: int) -> Image:
    """The sensor's colour that is most sensitive there. In the infrared, all three see alike."""
    weights = (1, 0, 0) if nm < 490 else (0, 1, 0) if nm < 580 else (0, 0, 1) if nm < 800 else (1 / 3,) * 3
    return np.asarray(cv2.transform(frame, np.array([weights], np.float32)))
