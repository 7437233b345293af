"""A stand-in for picamera2, with the documented behaviour that would spoil a measurement.

Frames come every 20 ms of real time. Each shows the lights that were on for the whole of its exposure.
"""

import copy
import time
from types import SimpleNamespace

import numpy as np

FRAME_NS = 20_000_000
STOCK = {
    "version": 2,
    "algorithms": [{"rpi.agc": {}}, {"rpi.alsc": {"n_iter": 100}}, {"rpi.contrast": {"ce_enable": 1}}],
}


class Sensor:
    """What outlives a Picamera2 object: the hardware, and libcamera's manager."""

    def __init__(self, *, autofocus=True):
        self.autofocus, self.connected = autofocus, True
        self.silent_opens = 0
        """For this many openings, no frame comes."""
        self.longest_us = 10**6
        self.format = None
        self.manager_tuning = self.camera = None
        self.switchings = [(0, False)]
        self.opens = 0

    def on(self):
        self.switchings.append((time.monotonic_ns(), True))

    def off(self):
        self.switchings.append((time.monotonic_ns(), False))

    def lit_throughout(self, start, end):
        return [lit for at, lit in self.switchings if at <= start][-1] and all(
            lit for at, lit in self.switchings if start < at <= end
        )


def module(sensor):
    class Picamera2:
        sensor_resolution = (128, 96)
        camera_properties = {"Model": "imx708_noir"}  # noqa: RUF012

        @staticmethod
        def global_camera_info():
            sensor.manager_tuning = sensor.manager_tuning or STOCK
            return [Picamera2.camera_properties]

        @staticmethod
        def load_tuning_file(name):
            if name != "imx708_noir.json":
                raise RuntimeError("Tuning file not found")
            return copy.deepcopy(STOCK)

        def __init__(self, camera_num=0, tuning=None):
            if not sensor.connected or sensor.camera:
                raise RuntimeError("Camera __init__ sequence did not complete.")
            # A tuning counts only if this call is what starts the manager.
            sensor.manager_tuning = sensor.manager_tuning or tuning or STOCK
            sensor.camera, sensor.opens = self, sensor.opens + 1
            names = ["AeEnable", "AwbEnable", "ColourGains", "ExposureTime", "NoiseReductionMode", "Sharpness"]
            names += ["FrameDurationLimits"]
            self.camera_controls = dict.fromkeys(names, (0, 1, None)) | {"AnalogueGain": (1.12, 16.0, None)}
            if sensor.autofocus:
                self.camera_controls |= {"AfMode": (0, 2, 0), "LensPosition": (0.0, 15.0, 1.0)}
            self.controls, self.pending, self.started_ns = {"NoiseReductionMode": 2}, None, None
            self.held = self.queued_jobs = 0
            self.silent = False

        def __enter__(self):
            return self

        def __exit__(self, *error):
            self.close()

        def create_still_configuration(self, main=(), sensor=(), buffer_count=1):
            main = {"format": "BGR888", "size": self.sensor_resolution, **dict(main)}
            return {"main": main, "sensor": dict(sensor), "buffer_count": buffer_count}

        def configure(self, configuration):
            self.configuration = configuration
            configuration["main"]["format"] = sensor.format or configuration["main"]["format"]
            self.silent, sensor.silent_opens = sensor.silent_opens > 0, max(sensor.silent_opens - 1, 0)

        def camera_configuration(self):
            return self.configuration

        def set_controls(self, controls):
            if unknown := controls.keys() - self.camera_controls.keys():
                raise RuntimeError(f"Control {unknown} is not advertised by libcamera")
            if self.started_ns is None:
                self.controls |= controls
            else:
                self.pending = controls

        def start(self):
            self.started_ns = time.monotonic_ns()

        def stop(self):
            assert not (self.queued_jobs and self.silent), "stop() would block for ever"
            self.started_ns = self.pending = None

        def close(self):
            self.stop()
            sensor.camera = sensor.manager_tuning = None

        def cancel_all_and_flush(self):
            self.queued_jobs = 0

        def capture_request(self, wait=None, flush=None):
            if self.silent or self.started_ns is None or self.held >= self.configuration["buffer_count"]:
                assert isinstance(wait, float | int), "it would wait for ever"
                self.queued_jobs += 1
                raise TimeoutError
            exposure_us = min(self.controls.get("ExposureTime") or 33_000, sensor.longest_us) // 26 * 26
            # A finished frame is kept waiting, so without a flush it predates the call.
            end = time.monotonic_ns() // FRAME_NS * FRAME_NS
            while flush and end - exposure_us * 1000 < flush:
                end += FRAME_NS
            time.sleep(max(end - time.monotonic_ns(), 0) / 1e9)
            red_green_blue = (200, 120, 40) if sensor.lit_throughout(end - exposure_us * 1000, end) else (2, 2, 2)
            main = self.configuration["main"]
            pixels = np.full(
                (*main["size"][::-1], 3), red_green_blue[:: -1 if main["format"] == "RGB888" else 1], np.uint8
            )
            self.held += 1
            metadata = {"ExposureTime": exposure_us, "AnalogueGain": max(self.controls.get("AnalogueGain") or 8, 1.12)}
            metadata["SensorTimestamp"] = end
            return SimpleNamespace(get_metadata=lambda: metadata, make_array=lambda name: pixels, release=self.release)

        def release(self):
            self.held -= 1

    return SimpleNamespace(Picamera2=Picamera2)
