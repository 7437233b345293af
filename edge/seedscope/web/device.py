"""The instrument itself: self-test, clock, live view, calibration and backups."""

from dataclasses import asdict
from typing import Annotated

from fastapi import APIRouter, Form, UploadFile
from fastapi.responses import JSONResponse, Response
from pydantic import BaseModel, Field

from seedscope.core.errors import InputError, StoreError
from seedscope.core.hardware import Subject
from seedscope.station import calibrating
from seedscope.station.backups import restore
from seedscope.station.doctor import check_rig, check_store
from seedscope.station.live import glance
from seedscope.station.plans import MAX_DISHES, Regime, Text
from seedscope.station.runs import under_the_camera
from seedscope.station.timekeeper import PHONE
from seedscope.web.new import Positive, Seeds
from seedscope.web.visit import PAGES, Visiting

router = APIRouter(prefix="/device")


class GlanceForm(BaseModel):
    light: Text
    """One of the rig's, or the regime of the test to come."""
    dishes: int = Field(default=1, ge=1, le=MAX_DISHES)
    seeds: Seeds = 25
    find: bool = False


@router.get("")
def device(visit: Visiting) -> Response:
    return visit.page("device.html", selftest=visit.store.log.setting("self-test"))


@router.post("/self-test")
def self_test(visit: Visiting) -> Response:
    findings = [*check_rig(visit.instrument), *check_store(visit.store)]
    try:
        visit.store.log.set("self-test", {"at": visit.instrument.time.now(), "findings": list(map(asdict, findings))})
    except StoreError:
        raise StoreError(" ".join(f"{one.name}: {one.text}" for one in findings if one.state == "failed")) from None
    return visit.done(go="/device")


@router.post("/clock")
def set_clock(visit: Visiting) -> Response:
    if not visit.phone_time or visit.instrument.rig.simulated:
        raise InputError("The simulator keeps its own time." if visit.phone_time else "The phone sent no time.")
    visit.instrument.time.set(visit.phone_time, PHONE, who=visit.who)
    return visit.done("The instrument's clock now follows this device.")


@router.get("/live")
def live(visit: Visiting) -> Response:
    return visit.page("live.html", occupied=under_the_camera(visit.store))


@router.post("/live")
def look(visit: Visiting, form: Annotated[GlanceForm, Form()]) -> Response:
    instrument = visit.instrument
    light = instrument.starter.light_for(Regime(form.light)) if form.light in list(Regime) else form.light
    subject = Subject(kind="dishes", key=(visit.store.next_run(), 0), dishes=form.dishes, seeds=form.seeds)
    seen = glance(instrument, light, subject, find=form.find)
    html = PAGES.get_template("glance.html").render(seen=seen, light=light)
    return JSONResponse({"html": html, "sharpness": seen.sharpness})


@router.get("/calibration")
def calibration(visit: Visiting) -> Response:
    return visit.page("calibration.html", occupied=under_the_camera(visit.store))


@router.post("/calibration/focus")
def calibrate_focus(visit: Visiting) -> Response:
    calibrating.focus(visit.instrument)
    return visit.done("The focus is set.")


@router.post("/calibration/lights")
def calibrate_lights(visit: Visiting) -> Response:
    calibrating.lights(visit.instrument)
    return visit.done("The lights are calibrated.")


@router.post("/calibration/scale")
def calibrate_scale(
    visit: Visiting,
    disc_mm: Annotated[Positive | None, Form()] = None,
    field_mm: Annotated[Positive | None, Form()] = None,
) -> Response:
    calibrating.scale(visit.instrument, disc_mm=disc_mm, field_mm=field_mm)
    return visit.done("The scale is set.")


@router.post("/restore")
def restore_backup(visit: Visiting, backup: UploadFile) -> Response:
    restored = restore(visit.store, backup.file, visit.act(), name=backup.filename or "The file")
    return visit.done(str(restored), go="/history")
