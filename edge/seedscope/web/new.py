"""The forms that start a test."""

import re
from datetime import datetime, timedelta, timezone
from typing import Annotated, Literal

from fastapi import APIRouter, Form, Query, UploadFile
from fastapi.responses import JSONResponse, Response
from pydantic import BaseModel, ConfigDict, Field

from seedscope.core.errors import InputError
from seedscope.core.units import duration_h
from seedscope.files.sheet import SheetRow, read_sheet
from seedscope.lots.verdict import Limit
from seedscope.model.card import DRY_SEED, GERMINATION
from seedscope.station.plans import MAX_DAYS, MAX_DISHES, DishPlan, Plan, Regime, Text
from seedscope.station.runs import under_the_camera
from seedscope.store.records import Kind, Sample
from seedscope.web.visit import Visit, Visiting, uploaded

router = APIRouter(prefix="/new")

_KINDS = {
    "time-lapse": Kind.TIMELAPSE,
    "bench": Kind.BENCH,
    "typed": Kind.TYPED,
    "lot": Kind.LOT,
    "teach": Kind.TEACHING,
}
Germinating = Literal["time-lapse", "bench", "typed"]
Positive = Annotated[float, Field(gt=0, le=10_000)]
Seeds = Annotated[int, Field(ge=1, le=10_000)]


class SampleForm(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)
    sample: Annotated[Text, Field(min_length=1)]
    lot: Text = ""
    species: Text = ""
    note: Text = ""

    @property
    def booked(self) -> Sample:
        return Sample(code=self.sample, lot=self.lot, species=self.species)


class LengthForm(BaseModel):
    dishes: int = Field(ge=1, le=MAX_DISHES)
    interval: Text
    days: float = Field(gt=0, le=MAX_DAYS)

    @property
    def interval_h(self) -> float:
        if not 0 < (hours := duration_h(self.interval)) <= MAX_DAYS * 24:
            raise InputError(f"The interval is {self.interval}. Give one such as 30 min or 1 day.")
        return hours


class GerminationForm(SampleForm, LengthForm):
    seeds: Seeds
    treatments: Annotated[str, Field(max_length=10_000)] = ""
    sheet: UploadFile | None = None
    sown: float | None = Field(default=None, gt=0, lt=4.1e9)
    """By the phone's clock."""
    light: Regime
    day_h: float = Field(default=16, gt=0, lt=24)
    dawn: str = Field(default="06:00", pattern=r"^([01]\d|2[0-3]):[0-5]\d$")
    temperature: Text = ""
    substrate: Text = ""
    model: Text = ""
    radicle_mm: Positive | None = None
    retest_of: int | None = Field(default=None, ge=1, lt=2**31)


class LotForm(SampleForm):
    model: Text = ""
    reference_mm: Positive | None = None
    basis: Literal["count", "weight"] = "count"
    least_class: Text = ""
    least_pct: float | None = Field(default=None, gt=0, le=100)
    most_class: Text = ""
    most_pct: float | None = Field(default=None, ge=0, lt=100)


@router.get("")
def choose(visit: Visiting) -> Response:
    return visit.page("new.html")


@router.get("/lot")
@router.get("/teach")
def lot_form(
    visit: Visiting,
) -> Response:
    teach = visit.request.scope["path"].endswith("teach")
    return visit.page("new_lot.html", teach=teach, models=visit.instrument.shelf.offered(DRY_SEED))


@router.post("/lot")
@router.post("/teach")
def start_lot(visit: Visiting, form: Annotated[LotForm, Form()]) -> Response:
    claims = [(form.least_class, form.least_pct, True), (form.most_class, form.most_pct, False)]
    if any(pct is not None and not (name and form.model) for name, pct, _ in claims):
        raise InputError("A limit needs a model and a class. Choose them, or teach this species first.")
    limits = [Limit((name,), pct, least, form.basis == "weight") for name, pct, least in claims if pct is not None]
    plan = Plan(note=form.note, limits=limits, scale={"reference_mm": form.reference_mm})
    kind = _KINDS[visit.request.scope["path"].rpartition("/")[2]]
    run = visit.instrument.starter.dry_seed(kind, form.booked, plan, visit.act(), model=form.model)
    return visit.done(go=f"/tests/{run.id}")


@router.get("/{kind}")
def germination_form(visit: Visiting, kind: Germinating, retest: Annotated[int, Query(ge=0, lt=2**31)] = 0) -> Response:
    earlier = visit.store.run(retest) if retest else None
    usual = Plan(interval_h={"time-lapse": 0.5, "bench": 24, "typed": 168}[kind], duration_h=14 * 24)
    return visit.page(
        "new_test.html",
        kind=kind,
        retest=earlier,
        plan=Plan.of(earlier) if earlier else usual,
        sample=visit.store.sample(earlier) if earlier else Sample(code=""),
        models=visit.instrument.shelf.offered(GERMINATION),
        occupied=under_the_camera(visit.store),
    )


@router.post("/{kind}")
def start_germination(visit: Visiting, kind: Germinating, form: Annotated[GerminationForm, Form()]) -> Response:
    act = visit.act()
    phone_now = visit.phone_time or act.at
    sown = form.sown or phone_now
    if form.sheet and form.sheet.filename:
        with uploaded(form.sheet) as path:
            dishes, sown = _from_sheet(visit, list(read_sheet(path).values()), form, phone_now)
    else:
        dishes = _from_lines(form)
    dawn_h = int(form.dawn[:2]) + int(form.dawn[3:]) / 60
    plan = Plan(
        **form.model_dump(include={"note", "temperature", "substrate", "radicle_mm", "day_h"}),
        dishes=dishes,
        interval_h=form.interval_h,
        duration_h=form.days * 24,
        regime=form.light,
        dawn_h=(dawn_h - (sown + visit.phone_offset_s) / 3600) % 24,
    )
    # Only how long ago it was counts, so the two clocks need not agree.
    options = {"sown_at": act.at - (phone_now - sown), "model": form.model, "retest_of": form.retest_of}
    run = visit.instrument.starter.germination(_KINDS[kind], form.booked, plan, act, **options)  # type: ignore[arg-type]
    return visit.done(go=f"/tests/{run.id}")


@router.post("/{kind}/forecast")
def forecast(visit: Visiting, kind: Germinating, form: Annotated[LengthForm, Form()]) -> Response:
    plan = Plan(dishes=[DishPlan(name="")] * form.dishes, interval_h=form.interval_h, duration_h=form.days * 24)
    return JSONResponse({"say": visit.instrument.starter.forecast(_KINDS[kind], plan)})


def _from_lines(form: GerminationForm) -> list[DishPlan]:
    treatments = [line.strip()[:200] for line in form.treatments.splitlines() if line.strip()] or [""] * form.dishes
    if len(treatments) != form.dishes:
        raise InputError(f"There are {len(treatments)} treatments for {form.dishes} dishes. Give a line for each dish.")
    return [DishPlan(name=str(n), treatment=name, seeds=form.seeds) for n, name in enumerate(treatments, start=1)]


def _from_sheet(visit: Visit, rows: list[SheetRow], form: GerminationForm, now: float) -> tuple[list[DishPlan], float]:
    """The dishes in reading order, and when the last of them was sown."""
    if len(rows) != form.dishes:
        raise InputError(f"The sheet lists {len(rows)} dishes, and the form says {form.dishes}. Make them agree.")
    numbers = [int(found[0]) if (found := re.search(r"\d{1,3}$", row.dish)) else 0 for row in rows]
    if sorted(numbers) == list(range(1, len(rows) + 1)):
        rows = [rows[numbers.index(number)] for number in sorted(numbers)]
    zone = timezone(timedelta(seconds=visit.phone_offset_s))
    sown = [
        row.sown.replace(tzinfo=row.sown.tzinfo or zone).timestamp()
        if isinstance(row.sown, datetime)
        else form.sown or now
        if row.sown is None
        else now - row.sown * 3600
        for row in rows
    ]
    return [
        DishPlan(name=row.dish, treatment=row.treatment, seeds=row.seeds or form.seeds, shift_h=(max(sown) - at) / 3600)
        for row, at in zip(rows, sown, strict=True)
    ], max(sown)
