"""What is due today, and the history."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import APIRouter, Form, Query
from fastapi.responses import PlainTextResponse, Response

from seedscope.station.instrument import Instrument
from seedscope.station.plans import Plan, Text
from seedscope.station.runs import unfinished
from seedscope.station.schedule import bench_due_h, is_due, latest_frame
from seedscope.store.records import Frame, Kind, Run, Sample, State
from seedscope.web.visit import Visiting

router = APIRouter()

_PER_PAGE = 40


@dataclass(frozen=True)
class Standing:
    """Where a run has got to."""

    run: Run
    plan: Plan
    sample: Sample
    now_h: float
    latest: Frame | None
    due_h: list[float]

    @property
    def due(self) -> list[int]:
        """The dishes to bring now."""
        running = self.run.state == State.RUNNING
        return [n for n, due_h in enumerate(self.due_h, start=1) if running and is_due(self.plan, due_h, self.now_h)]

    @property
    def final(self) -> bool:
        return is_due(self.plan, self.plan.duration_h, self.now_h)


def standing(instrument: Instrument, run: Run) -> Standing:
    store = instrument.store
    due_h = bench_due_h(store, run) if run.kind in (Kind.BENCH, Kind.TYPED) else []
    return Standing(run, Plan.of(run), store.sample(run), instrument.time.hours(run), latest_frame(store, run), due_h)


@router.get("/")
def today(visit: Visiting) -> Response:
    tests = [standing(visit.instrument, run) for run in unfinished(visit.store)]
    recent = _listed(visit, "state = 'finished' ORDER BY id DESC LIMIT 5")
    return visit.page("today.html", tests=tests, recent=recent, selftest=visit.store.log.setting("self-test"))


@router.get("/pulse")
def pulse(visit: Visiting) -> Response:
    return PlainTextResponse(visit.pulse())


@router.post("/returning")
def returning(visit: Visiting, code: Annotated[Text, Form()] = "") -> Response:
    """A dish comes back, and its label says which it is."""
    photographer, act = visit.instrument.photographer, visit.act()
    run, dish = photographer.find_dish(code)
    if run.kind == Kind.TYPED:
        return visit.done(go=f"/tests/{run.id}/counts?dish={dish}")
    photographer.dish(run, dish, act)
    return visit.done(f"Saved a photo of dish {Plan.of(run).dishes[dish - 1].name} of {visit.store.sample(run).code}.")


@router.get("/history")
def history(
    visit: Visiting, q: Annotated[Text, Query()] = "", kind: str = "", page: Annotated[int, Query(ge=1, le=10**6)] = 1
) -> Response:
    visit.store.log.db.create_function("folded", 1, str.casefold, deterministic=True)
    about = "(SELECT code || ' ' || lot || ' ' || species FROM samples WHERE samples.id = sample)"
    treatments = "coalesce((SELECT group_concat(value ->> 'treatment') FROM json_each(plan, '$.dishes')), '')"
    text = f"""'#' || id || ' ' || uid || ' ' || who || ' ' || date(sown_at, 'unixepoch') || ' ' || {about} || ' '
        || coalesce(headline, '') || ' ' || (plan ->> 'note') || ' ' || {treatments}"""
    words = q.casefold().split()
    where = " AND ".join(["? IN ('', kind)", *[f"instr(folded({text}), ?)"] * len(words)])
    found = _listed(
        visit, f"{where} ORDER BY id DESC LIMIT ? OFFSET ?", kind, *words, _PER_PAGE + 1, (page - 1) * _PER_PAGE
    )
    more = len(found) > _PER_PAGE
    return visit.page("history.html", found=found[:_PER_PAGE], more=more, q=q, kind=kind, kinds=Kind, number=page)


def _listed(visit: Visiting, where: str, *values: object) -> list[tuple[Run, Sample]]:
    return [(run, visit.store.sample(run)) for run in visit.store.log.select(Run, where, *values)]
