"""Calibrating the rig from the pages."""

import numpy as np

from seedscope.core.errors import InputError
from seedscope.core.hardware import Subject
from seedscope.files.photos import as_colour
from seedscope.model.finder import shipped_mapper
from seedscope.rig import procedures
from seedscope.station.instrument import Instrument
from seedscope.station.runs import under_the_camera
from seedscope.vision.alignment import carry
from seedscope.vision.tray import find_tray


def focus(instrument: Instrument) -> None:
    _check_idle(instrument)
    procedures.calibrate_focus(instrument.imager, instrument.starter.light_for(None))


def lights(instrument: Instrument) -> None:
    _check_idle(instrument)
    procedures.calibrate_lights(instrument.imager, at=instrument.time.now())


def scale(instrument: Instrument, *, disc_mm: float | None, field_mm: float | None) -> None:
    """From the width of the view as read off a ruler, else from a coin among some seeds, else from the scale sheet."""
    _check_idle(instrument)
    if not field_mm:
        with instrument.imager.reserved(Subject(kind="disc")):
            image = as_colour(instrument.imager.take(instrument.starter.light_for(None)))
        with instrument.vision:
            tray = find_tray(image, shipped_mapper(), has_disc=bool(disc_mm))
        height, width = image.shape[:2]
        if tray.to_mm is not None:
            field_mm = float(
                np.hypot(*np.subtract(*carry(tray.to_mm, np.array([(0, height / 2), (width, height / 2)]))))
            )
        elif disc_mm and len(tray.discs_px) == 1:
            field_mm = disc_mm / tray.discs_px[0] * width
        else:
            raise InputError("No single coin was found. Lay one among a few seeds, or type the width of the view.")
    instrument.imager.recalibrate(field_mm=round(field_mm, 2))


def _check_idle(instrument: Instrument) -> None:
    if run := under_the_camera(instrument.store):
        raise InputError(
            f"Test {run.id} lies under the camera, and calibrating would change its photos. Stop it first."
        )
