import sys
from contextlib import ExitStack
from dataclasses import replace

import numpy as np
import pytest
from gpiozero.pins.mock import MockFactory

import picamera_stand_in
from belts import described
from rigging import Bench, PiClock
from seedscope.core.errors import CameraError, RigError
from seedscope.core.hardware import Subject
from seedscope.files.bands import encode_banded, read_rows
from seedscope.files.photos import read_photo
from seedscope.rig import outputs, pi, procedures
from seedscope.rig.camera import PiCamera
from seedscope.rig.description import Description, read_description
from seedscope.rig.imager import Imager
from seedscope.rig.parts import Rig
from seedscope.rig.pi import read_temperature
from seedscope.simulation.rig import SHARPEST_DIOPTRES, simulated_rig

RIG = (
    "[[light]]\npin = 17\n[[light]]\npin = 27\nnm = 940\n[grow_light]\npin = 22\n[[gate]]\nname = 'reject'\npin = 23\n"
)


@pytest.fixture
def sensor(monkeypatch):
    sensor = picamera_stand_in.Sensor(autofocus=False)
    monkeypatch.setitem(sys.modules, "picamera2", picamera_stand_in.module(sensor))
    return sensor


@pytest.fixture
def imager(sensor, tmp_path):
    description = Description.model_validate({"light": [{"pin": 17}]})
    rig = Rig(description=description, camera=PiCamera(description.camera), clock=PiClock(), outputs={17: sensor})
    return Imager(rig, tmp_path / "calibration.json")


@pytest.fixture
def pins(monkeypatch, tmp_path):
    (tmp_path / "rig.toml").write_text(RIG)
    factory = MockFactory()
    monkeypatch.setattr(outputs, "_lgpio", lambda: factory)
    yield factory
    factory.reset()


def test_each_frame_is_exposed_after_its_light_came_on_and_is_blue_first(imager, sensor):
    for _ in range(4):
        assert imager.take("white")[0, 0].tolist() == [40, 120, 200]
        assert imager.expose("white", imager.exposure("white"), lit=False).max() == 2
    assert [lit for _, lit in sensor.switchings[1:]] == [True, False] * 4
    assert sensor.camera.held == 0


@pytest.mark.parametrize("autofocus", [True, False])
def test_nothing_is_left_to_adapt_even_after_a_restart(imager, sensor, tmp_path, autofocus):
    sensor.autofocus = autofocus
    imager.recalibrate(focus_dioptres=5.5)
    Imager(imager.rig, tmp_path / "calibration.json").take("white")
    lens = {"AfMode": 0, "LensPosition": 5.5} if autofocus else {}
    assert sensor.camera.controls == {
        **{"AeEnable": False, "ExposureTime": 10_000, "AnalogueGain": 1.12, "AwbEnable": False},
        **{"ColourGains": (2.0, 1.7), "NoiseReductionMode": 0, "Sharpness": 0, **lens},
    }
    assert sensor.manager_tuning["algorithms"][1:] == [{"rpi.alsc": {"n_iter": 0}}, {"rpi.contrast": {"ce_enable": 0}}]
    assert sensor.camera.configuration["sensor"] == {"output_size": (128, 96)}


def test_a_changed_exposure_holds_from_the_next_frame(imager, sensor):
    imager.take("white")
    imager.expose("white", replace(imager.exposure("white"), time_us=3000))
    assert sensor.camera.controls["ExposureTime"] == 3000


def test_a_frame_at_another_exposure_is_refused(imager, sensor):
    sensor.longest_us = 5000
    with pytest.raises(CameraError, match="exposes for 4992"):
        imager.take("white")


def test_a_hung_camera_is_opened_again(imager, sensor):
    imager.take("white")
    sensor.camera.silent = True
    assert imager.take("white").max() == 200
    sensor.camera.silent, sensor.silent_opens = True, 1
    with pytest.raises(CameraError, match=r"no frame in 10 s.*cable"):
        imager.take("white")
    assert (sensor.switchings[-1][1], sensor.camera) == (False, None)
    assert imager.take("white").max() == 200


@pytest.mark.parametrize(("fault", "message"), [({"connected": False}, "cable"), ({"format": "NV12"}, "NV12")])
def test_a_camera_that_cannot_work_says_why(imager, sensor, fault, message):
    vars(sensor).update(fault)
    with pytest.raises(CameraError, match=message):
        imager.take("white")
    assert not any(lit for _, lit in sensor.switchings)


def test_no_camera_is_an_error_and_never_the_simulator(command, pins, tmp_path, monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "picamera2", None)
    with pytest.raises(SystemExit, match="78"):
        command("seedscope", "serve", "--data-dir", tmp_path)
    assert "picamera2 cannot be imported" in capsys.readouterr().err


def test_pins_are_lit_only_for_the_exposure(pins, tmp_path):
    description = read_description(tmp_path / "rig.toml")
    rig = replace(simulated_rig(PiClock(), description), outputs=outputs.claim_outputs(description.pins))
    imager, during = Imager(rig, tmp_path / "calibration.json"), []
    rig.camera.capture = lambda: during.append([pins.pin(n).state for n in (17, 27, 22)]) or np.zeros((9, 9, 3), "u1")
    imager.set_day(True)
    imager.take("940nm")
    imager.end()
    assert during == [[False, True, False]]
    history = {n: [change.state for change in pins.pin(n).states] for n in description.pins}
    assert history == {17: [False], 27: [False, True, False], 22: [False, True, False, True, False], 23: [False]}
    with pytest.raises(RigError, match="shutting down"):
        imager.take("white")


def test_off_clears_what_a_killed_process_left_on(command, pins, tmp_path):
    for number in (17, 23):
        pins.pin(number).output_with_state(True)
    assert "4 pins" in command("seedscope", "off", "--data-dir", tmp_path)
    assert [[change.state for change in pins.pin(n).states] for n in (17, 23)] == [[False, True, False]] * 2


def test_the_doctor_names_the_light_that_does_not_work(command, pins, sensor, tmp_path, capsys):
    sensor.lit_throughout = lambda start, end: pins.pin(17).state
    with pytest.raises(SystemExit, match="1"):
        command("seedscope", "doctor", "--data-dir", tmp_path)
    lines = {line[9:21].strip(): line for line in capsys.readouterr().out.splitlines()}
    assert lines["Light 940nm"].startswith("failed") and "GPIO 27" in lines["Light 940nm"]
    assert lines["Light white"].startswith("warning") and "white card" in lines["Light white"]
    assert all(lines[name].startswith("ok") for name in ("Camera", "Log", "Models"))
    assert {"Disk", "Clock"} < lines.keys()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (RIG.replace("23", "17"), "pin 17 is listed twice"),
        (RIG.replace("nm = 940", ""), "light white is listed twice"),
        (RIG.replace("27", "40"), "light 2 pin: .* less than or equal to 27"),
        (RIG.replace("nm =", "wavelength ="), "light 2 wavelength: no such setting"),
        ("[camera\n", "not TOML.*line 1"),
        ("format = 2", "format"),
    ],
)
def test_a_wrong_rig_file_names_the_place(tmp_path, text, message):
    (path := tmp_path / "rig.toml").write_text(text)
    with pytest.raises(RigError, match=message):
        read_description(path)


def test_a_rig_file_from_notepad(tmp_path):
    (path := tmp_path / "rig.toml").write_text(RIG, encoding="utf-8-sig", newline="\r\n")
    assert (read_description(path).pins, read_description(path).infrared) == ([17, 27, 22, 23], "940nm")
    assert Description.model_validate({"light": [{"pin": 5, "nm": 730}]}).infrared is None


@pytest.mark.parametrize(("text", "degrees"), [("20312\n", 20.312), ("-1500", -1.5), ("85000", None), ("", None)])
def test_the_thermometer(tmp_path, text, degrees):
    (path := tmp_path / "temperature").write_text(text)
    assert read_temperature(path) == degrees


def test_calibration_evens_out_the_light_and_finds_the_focus(tmp_path):
    imager = Bench(tmp_path, camera={"size": (560, 420), "exposure_ms": 200, "focus_dioptres": 6}).instrument.imager
    procedures.calibrate_lights(imager, at=0)
    assert imager.exposure("white").colour_gains == pytest.approx((2.1, 1.6), rel=0.1)
    for light in ("white", "940nm"):
        card = imager.take(light).reshape(6, 70, 8, 70, -1).mean(axis=(1, 3))
        assert np.abs(card - 225).max() < 3
    assert procedures.calibrate_focus(imager, "white") == pytest.approx(SHARPEST_DIOPTRES, abs=0.15)


def test_a_card_with_seeds_on_it_or_an_open_box_is_no_calibration(tmp_path):
    bench = Bench(tmp_path)
    card = np.full((420, 560, 3), 235, np.uint8)
    card[200:225, 300:330] = 150
    bench.rig.camera.stage.picture = lambda: card
    assert "clean white card" in bench.refusal("/device/calibration/lights")
    card[:] = 235
    bench.rig.outputs[27].on()
    assert "Close the box" in bench.refusal("/device/calibration/lights")
    assert not bench.instrument.imager.calibration.channels


@pytest.mark.parametrize("light", ["white", "940nm"])
def test_a_band_of_a_photo_has_the_same_pixels(tmp_path, light):
    imager = Bench(tmp_path, size=(555, 421)).instrument.imager
    with imager.reserved(Subject(kind="dishes")):
        (path := tmp_path / "photo.jpg").write_bytes(encode_banded(imager.take(light)))
    whole = read_photo(path)
    for top, bottom in [(-30, 40), (130, 200), (390, 460)]:
        band, start = read_rows(path, top, bottom)
        assert len(band) < 200 and start <= max(top, 0) and start + len(band) >= min(bottom, 421)
        assert np.array_equal(band[1:-1], whole[start + 1 : start + len(band) - 1])


def test_a_pi_streams_the_belt_and_lends_its_pins_to_the_gates(sensor, pins, monkeypatch, tmp_path):
    def in_this_process(layout, wiring):
        (claims := ExitStack()).enter_context(wiring.claim(layout))
        return claims

    monkeypatch.setattr(pi, "GateProcess", in_this_process)
    imager = Imager(rig := pi.pi_rig(described(exposure_us=1000)), tmp_path / "calibration.json")
    with imager.conveyor(Subject(kind="lot")) as conveyor:
        _, at_s = conveyor.frame()
        # The stand-in ends an exposure every 20 ms.
        assert (at_s + 988e-6 / 2) * 50 == pytest.approx(round(at_s * 50), abs=1e-4)
        controls = sensor.camera.controls
        assert (controls["AnalogueGain"], controls["FrameDurationLimits"]) == (10, (33333, 33333))
        assert pins.pin(17).state and 26 not in rig.outputs
        sensor.camera.silent = True
        with pytest.raises(CameraError, match=r"no frame in 0\.5 s"):
            conveyor.frame()
    assert (sorted(rig.outputs), sensor.camera) == (sorted(rig.description.pins), None)
    assert not any(pins.pin(pin).state for pin in rig.outputs)
    rig = replace(rig, description=described())
    with pytest.raises(CameraError, match="brighter white light"), Imager(rig, tmp_path / "c").conveyor(None):
        pass
