"""The self-test: each check says what it found and, if that is wrong, what to do."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import Literal

from seedscope.core.errors import RigError, SeedscopeError, StoreError
from seedscope.core.hardware import Subject
from seedscope.core.saving import drafted
from seedscope.model.finder import shipped_mapper
from seedscope.model.runtime import Model
from seedscope.rig.calibration import field_of
from seedscope.station.instrument import Instrument
from seedscope.station.models import Shelf
from seedscope.station.runs import under_the_camera
from seedscope.store.home import Store
from seedscope.store.records import Installed

_BOOT_CONFIG = Path("/boot/firmware/config.txt")
_ROOM_BYTES = 4e9
"""Two weeks of full-size photos, one every half hour."""
_LIT = 12
"""In grey levels: a light that adds less to the picture does not work."""
_STRAY = 40


@dataclass(frozen=True)
class Finding:
    name: str
    state: Literal["ok", "warning", "failed", "skipped"]
    text: str


def check_store(store: Store) -> list[Finding]:
    return [
        _tried(name, partial(check, store)) for name, check in [("Disk", _disk), ("Log", _log), ("Models", _models)]
    ]


def check_rig(instrument: Instrument) -> list[Finding]:
    return [*_camera(instrument), *_others(instrument)]


def _tried(name: str, check: Callable[[], tuple[bool, str]]) -> Finding:
    try:
        good, text = check()
    except (SeedscopeError, OSError) as error:
        return Finding(name, "failed", str(error))
    return Finding(name, "ok" if good else "warning", text)


def _disk(store: Store) -> tuple[bool, str]:
    store.archive.check_room(1_000_000)
    with drafted(store.root, bytes(1_000_000)):
        free = store.archive.free_bytes()
    advice = "" if free > _ROOM_BYTES else " Export finished tests and delete them before a long test."
    return not advice, f"It takes writes, and has {free / 1e9:.1f} GB for photos.{advice}"


def _log(store: Store) -> tuple[bool, str]:
    if (answer := store.log.value("PRAGMA quick_check(1)")) != "ok":
        raise StoreError(f"{store.log.path}: {answer}. Restore a backup into a new data folder.")
    return True, f"Intact, with {store.log.value('SELECT count(*) FROM runs')} tests."


def _models(store: Store) -> tuple[bool, str]:
    shipped_mapper()
    offered = Shelf(store).offered()
    for model in store.log.select(Installed):
        if Model(path := store.model_path(model.sha256), task=model.task).sha256 != model.sha256:
            raise StoreError(f"{path}: it is no longer the model {model.name!r}. Install that again.")
    return True, f"The finder and {len(offered)} models give the answers on their cards."


def _camera(instrument: Instrument) -> Iterator[Finding]:
    imager, description = instrument.imager, instrument.rig.description
    with imager.reserved(None if under_the_camera(instrument.store) else Subject(kind="white card")):
        first = description.infrared or description.lights[0]

        def camera() -> tuple[bool, str]:
            dark = imager.expose(first, imager.exposure(first), lit=False)
            stray = bool(description.light and dark.mean() > _STRAY)
            advice = " They are bright with every light off: close the box, or find the light that stays on."
            return not stray, f"It gives frames of {dark.shape[1]} x {dark.shape[0]}.{advice * stray}"

        yield (found := _tried("Camera", camera))
        for light in description.light:
            name = f"Light {light.name}"
            try:
                instrument.photographer.check_light(light.name)
            except SeedscopeError:
                yield Finding(name, "skipped", "A dark test lies under the camera.")
                continue
            if found.state == "failed":
                yield Finding(name, "skipped", "It is tested with the camera.")
            else:
                yield _tried(name, partial(_light, instrument, light.name, light.pin))
    if not description.light:
        yield Finding("Lights", "warning", "The rig file lists none, so photos depend on the room's light.")


def _light(instrument: Instrument, light: str, pin: int) -> tuple[bool, str]:
    imager = instrument.imager
    dark, lit = (field_of(imager.expose(light, imager.exposure(light), lit=on)).mean() for on in (False, True))
    if lit - dark < _LIT:
        camera = " A camera with an infrared filter cannot see it." * (light == instrument.rig.description.infrared)
        raise RigError(f"The picture is no brighter with it on. Check its driver, its power and GPIO {pin}.{camera}")
    calibrated = light in imager.calibration.channels
    return calibrated, f"It adds {lit - dark:.0f} grey levels." + " Calibrate it with a white card." * (not calibrated)


def _others(instrument: Instrument) -> Iterator[Finding]:
    time, rig = instrument.time, instrument.rig
    reading = f"{datetime.fromtimestamp(time.now(), UTC):%Y-%m-%d %H:%M} UTC"
    if time.known:
        yield Finding("Clock", "ok", f"{reading}, from the {time.source}.")
    else:
        yield Finding("Clock", "warning", f"{reading} is a guess. Open the pages on a phone, which sets it.")
    if field_mm := instrument.imager.calibration.field_mm:
        yield Finding("Scale", "ok", f"The view is {field_mm:g} mm wide.")
    else:
        yield Finding("Scale", "warning", "Sizes are in pixels. Calibrate the scale for millimetres.")
    if thermometer := rig.description.thermometer:
        if (degrees := rig.temperature_c()) is None:
            yield Finding("Thermometer", "failed", f"{thermometer.file} gives no reading. Check its wiring and path.")
        else:
            yield Finding("Thermometer", "ok", f"{degrees:.1f} °C.")
    if rig.description.pins and _BOOT_CONFIG.exists():
        if re.search(r"^dtparam=.*strict_gpiod", _BOOT_CONFIG.read_text(errors="replace"), re.M):
            yield Finding("Pins", "ok", "They are released if the program dies.")
        else:
            yield Finding("Pins", "warning", f"A crash could leave one on. Add dtparam=strict_gpiod to {_BOOT_CONFIG}.")
