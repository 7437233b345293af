"""A Raspberry Pi camera through picamera2, with nothing left for it to adapt."""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

import numpy as np

from seedscope.core.arrays import Image
from seedscope.core.errors import CameraError, RigError
from seedscope.core.hardware import Exposure
from seedscope.rig.description import CameraPart
from seedscope.sorting.sorter import STALL_S

_BLUE_FIRST = "RGB888"
"""libcamera names the bytes from the last."""
_OFF = _MANUAL = 0
_LIGHT_SETTLES_NS = 10_000_000
_LENS_SETTLES_NS = 300_000_000
_TOLERANCE = 0.05
_LINE_US = 60
"""A sensor exposes for whole lines, and none takes longer than this."""
_MOST_FRAMES = 8
_STREAM_BUFFERS = 4
_OLDEST_S = 10
_ADAPTIVE = {"rpi.contrast": "ce_enable", "rpi.alsc": "n_iter"}
"""The tuning's steps that follow the scene, and the setting of each that 0 switches off."""


class PiCamera:
    def __init__(self, part: CameraPart) -> None:
        try:
            from picamera2 import Picamera2
        except (ImportError, ValueError) as error:
            raise RigError(
                f"picamera2 cannot be imported ({error}). On a Pi, run systemd/install.sh. "
                "Elsewhere, use `--simulate` or `--no-camera`."
            ) from None
        self._library, self._part = Picamera2, part
        self._camera: Any = None
        self._tuning_file = part.tuning
        self._exposure: Exposure | None = None

    def prepare(self, exposure: Exposure) -> None:
        if exposure == self._exposure:
            return
        with self._faults():
            camera, self._exposure = self._opened(), None
            # Controls set before the start hold from the first frame; later ones take an unknown number of frames.
            camera.stop()
            camera.set_controls(self._controls(exposure))
            camera.start()
            self._next(_LENS_SETTLES_NS if self.focus_range() else 0).release()
            self._exposure = exposure

    def capture(self) -> Image:
        with self._faults():
            for _ in range(_MOST_FRAMES):
                request = self._next(_LIGHT_SETTLES_NS)
                try:
                    if self._as_asked(metadata := request.get_metadata()):
                        return np.asarray(request.make_array("main"))
                finally:
                    request.release()
        raise CameraError(
            f"The camera exposes for {metadata['ExposureTime']} µs at gain {metadata['AnalogueGain']:.2f}, "
            "which is not what was set. Calibrate the lights again."
        )

    @contextmanager
    def streaming(self, exposure: Exposure, *, fps: float) -> Iterator[Callable[[], tuple[Image, float]]]:
        """Gives each frame in turn, with the middle of its exposure on the monotonic clock."""

        def frame() -> tuple[Image, float]:
            with self._faults(STALL_S):
                request = camera.capture_request(wait=STALL_S)
                try:
                    metadata = request.get_metadata()
                    # A Pi stamps a frame when it begins to read it out, at the end of the exposure.
                    at_s = metadata["SensorTimestamp"] / 1e9 - metadata["ExposureTime"] / 2e6
                    if not 0 < time.monotonic() - at_s < _OLDEST_S:
                        raise CameraError("The camera's time stamps are not on the monotonic clock. Restart the Pi.")
                    return np.asarray(request.make_array("main")), at_s
                finally:
                    request.release()

        self.close()
        try:
            with self._faults():
                camera, self._exposure = self._opened(buffers=_STREAM_BUFFERS), exposure
                if exposure.gain > (most := camera.camera_controls["AnalogueGain"][1]):
                    raise CameraError(
                        f"The belt's short exposure needs a gain of {exposure.gain:.0f}, past the camera's {most:.0f}. "
                        "Fit a brighter white light, and calibrate the lights."
                    )
                camera.set_controls(self._controls(exposure) | {"FrameDurationLimits": (round(1e6 / fps),) * 2})
                camera.start()
                self.capture()
            yield frame
        finally:
            with suppress(CameraError):
                self.close()

    def focus_range(self) -> tuple[float, float] | None:
        with self._faults():
            limits = self._opened().camera_controls.get("LensPosition")
        return (limits[0], limits[1]) if limits else None

    def close(self) -> None:
        camera, self._camera, self._exposure = self._camera, None, None
        if camera:
            with self._faults():
                # A job that timed out is still queued, and would block the stop for ever.
                camera.cancel_all_and_flush()
                camera.close()

    def _opened(self, buffers: int = 2) -> Any:
        if self._camera is None:
            self._camera = camera = self._library(self._part.number, tuning=self._tuning())
            full = tuple(camera.sensor_resolution)
            # Naming the sensor's mode keeps a small picture from selecting a cropped one.
            main = {"format": _BLUE_FIRST, "size": self._part.size or full}
            camera.configure(
                camera.create_still_configuration(main, sensor={"output_size": full}, buffer_count=buffers)
            )
            if (given := camera.camera_configuration()["main"]["format"]) != _BLUE_FIRST:
                raise CameraError(f"The camera gives {given} pictures, not colour ones. Use a Raspberry Pi camera.")
        return self._camera

    def _tuning(self) -> dict[str, Any]:
        if self._tuning_file is None:
            # Listing the cameras would start libcamera with the stock tuning. Closing the last camera stops it again.
            with self._library(self._part.number) as camera:
                self._tuning_file = f"{camera.camera_properties['Model']}.json"
        tuning: dict[str, Any] = self._library.load_tuning_file(self._tuning_file)
        for step in tuning["algorithms"]:
            for name in step.keys() & _ADAPTIVE.keys():
                step[name][_ADAPTIVE[name]] = 0
        return tuning

    def _controls(self, exposure: Exposure) -> dict[str, object]:
        offered = self._camera.camera_controls
        controls = {
            "AeEnable": False,
            "ExposureTime": exposure.time_us,
            "AnalogueGain": self._gain(exposure),
            "AwbEnable": False,
            "ColourGains": exposure.colour_gains,
            # On a Pi 5 every other mode mixes earlier frames, and so earlier lights, into this one.
            "NoiseReductionMode": _OFF,
            "Sharpness": 0,
            "AfMode": _MANUAL,
            "LensPosition": exposure.focus_dioptres,
        }
        return {name: value for name, value in controls.items() if name in offered}

    def _gain(self, exposure: Exposure) -> float:
        return float(max(exposure.gain, self._camera.camera_controls["AnalogueGain"][0]))

    def _next(self, after_ns: int) -> Any:
        return self._camera.capture_request(flush=time.monotonic_ns() + after_ns, wait=self._part.timeout_s)

    def _as_asked(self, metadata: dict[str, float]) -> bool:
        return (
            self._exposure is not None
            and math.isclose(metadata["ExposureTime"], self._exposure.time_us, rel_tol=_TOLERANCE, abs_tol=_LINE_US)
            and math.isclose(metadata["AnalogueGain"], self._gain(self._exposure), rel_tol=_TOLERANCE)
        )

    @contextmanager
    def _faults(self, timeout_s: float | None = None) -> Iterator[None]:
        try:
            yield
        except TimeoutError:
            raise CameraError(
                f"The camera gave no frame in {timeout_s or self._part.timeout_s:g} s. "
                "Switch off, and seat both ends of its cable."
            ) from None
        except (RuntimeError, OSError, IndexError) as error:
            raise CameraError(
                f"The camera failed ({error}). Check its cable, and that no other program is using it."
            ) from error
