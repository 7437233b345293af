"""Starting and extending tests, with every check that the rig and the disk can carry them."""

import math
from dataclasses import dataclass
from typing import Any

from seedscope.core.errors import InputError
from seedscope.model.card import DRY_SEED, GERMINATION
from seedscope.rig.description import WHITE
from seedscope.station.lots import assessor_of
from seedscope.station.models import Shelf
from seedscope.station.photographer import Photographer
from seedscope.station.plans import MAX_DAYS, MAX_PHOTOS, Plan, Regime
from seedscope.station.runs import change_plan, open_run, set_state, under_the_camera, unfinished
from seedscope.store.records import Act, Kind, Run, Sample, State

_SHORTEST_INTERVAL_H = 1 / 60
_BYTES_PER_PIXEL = 0.45
"""Of a busy JPEG, until the rig has taken one of its own."""
_FULL_SENSOR = (4608, 2592)
_LOG_BYTES = 50_000
"""Per photo of 400 seeds."""
_MARGIN = 1.3
"""Photos grow as roots fill the dish."""


@dataclass(frozen=True)
class Starter:
    photographer: Photographer

    def light_for(self, regime: Regime | None) -> str:
        description = self.photographer.imager.rig.description
        if regime == Regime.DARK and not description.infrared:
            raise InputError("A dark test needs an infrared light of 850 nm or more, and this rig has none.")
        # A white flash would break the night.
        if regime in (Regime.DARK, Regime.DAYS) and description.infrared:
            return description.infrared
        return WHITE if WHITE in description.lights else description.lights[-1]

    def photo_bytes(self) -> int:
        latest = "SELECT bytes FROM frames WHERE hours NOT NULL AND exposures != '{}' ORDER BY rowid DESC LIMIT 1"
        size = self.photographer.imager.rig.description.camera.size or _FULL_SENSOR
        return (
            round(_MARGIN * (self.photographer.store.log.value(latest) or math.prod(size) * _BYTES_PER_PIXEL))
            + _LOG_BYTES
        )

    def room_bytes(self) -> int:
        """What is free, less what the unfinished tests will still take."""
        store = self.photographer.store
        left = (photos_in(r.kind, Plan.of(r)) - store.log.next_number("frames", r.id) + 1 for r in unfinished(store))
        return max(store.archive.free_bytes() - sum(max(count, 0) for count in left) * self.photo_bytes(), 0)

    def forecast(self, kind: Kind, plan: Plan) -> str:
        """Raises `InputError` if the test would not fit."""
        return self._check_length(kind, plan, more=photos_in(kind, plan))

    def germination(
        self, kind: Kind, sample: Sample, plan: Plan, act: Act, *, model: str, sown_at: float, retest_of: int | None
    ) -> Run:
        store, imager = self.photographer.store, self.photographer.imager
        shelf = Shelf(store)
        first_h = (act.at - sown_at) / 3600
        if not -0.1 < first_h < plan.duration_h:
            raise InputError("The sowing lies in the future, or longer ago than the test lasts. Check its date.")
        changes: dict[str, Any] = {"first_h": max(first_h, 0)}
        if kind != Kind.TYPED:
            if plan.regime == Regime.DAYS and kind == Kind.TIMELAPSE and not imager.rig.description.grow_light:
                raise InputError("Day and night need a grow light, and this rig has none. Choose another light.")
            if plan.radicle_mm and not imager.calibration.field_mm:
                raise InputError("A radicle length needs the scale. Calibrate it, or leave the length empty.")
            changes |= {
                "lights": [light := self.light_for(plan.regime)],
                "model": shelf.pin(model or shelf.for_species(sample.species, light), GERMINATION, act).sha256,
            }
        plan = plan.model_copy(update=changes)
        with store.log.writing(act):
            if kind == Kind.TIMELAPSE:
                imager.check_not_sorting()
            if kind == Kind.TIMELAPSE and (other := under_the_camera(store)):
                raise InputError(f"Test {other.id} lies under the camera. Stop it first.")
            self.forecast(kind, plan)
            earlier = store.run(retest_of).uid if retest_of else None
            return self._open(kind, sample, plan, act, sown_at=min(sown_at, act.at), retest_of=earlier)

    def dry_seed(self, kind: Kind, sample: Sample, plan: Plan, act: Act, *, model: str) -> Run:
        store, lights = self.photographer.store, self.photographer.imager.rig.description.lights
        pinned = Shelf(store).pin(model, DRY_SEED, act) if model else None
        needed = [light for light in pinned.facts["lights"] if light.endswith("nm")] if pinned else []
        lights = needed or ([WHITE] if WHITE in lights else lights)
        plan = plan.model_copy(update={"model": pinned and pinned.sha256, "lights": lights})
        assessor_of(store, plan)
        return self._open(kind, sample, plan, act)

    def extend(self, number: int, hours: float, act: Act) -> None:
        """From its end or, if that has passed, from now."""
        store = self.photographer.store
        with store.log.writing(act):
            run = store.run(number)
            plan = Plan.of(run)
            longer = plan.model_copy(
                update={"duration_h": max(plan.duration_h, self.photographer.time.hours(run)) + hours}
            )
            self._check_length(run.kind, longer, more=photos_in(run.kind, longer) - photos_in(run.kind, plan))
            why = f"Extended to day {longer.duration_h / 24:.3g}."
            change_plan(store, number, act, why=why, duration_h=longer.duration_h)
            if run.state == State.FINISHED:
                set_state(store, number, State.RUNNING, act)

    def _open(self, kind: Kind, sample: Sample, plan: Plan, act: Act, **fields: Any) -> Run:
        store, time, simulated = self.photographer.store, self.photographer.time, self.photographer.imager.rig.simulated
        return open_run(
            store, kind, sample, plan, act, simulated=simulated, boot=time.boot, time_known=time.known, **fields
        )

    def _check_length(self, kind: str, plan: Plan, *, more: int) -> str:
        if (
            plan.interval_h < _SHORTEST_INTERVAL_H
            or plan.duration_h > MAX_DAYS * 24
            or photos_in(kind, plan) > MAX_PHOTOS
        ):
            raise InputError(
                f"A test is limited to a photo a minute, {MAX_DAYS} days and {MAX_PHOTOS:,} photos. "
                "Choose a longer interval or fewer days."
            )
        needed, room = more * self.photo_bytes(), self.room_bytes()
        text = f"{more:,} photos need about {needed / 1e9:.2f} GB, and the disk has {room / 1e9:.1f} GB to spare."
        if needed > room:
            raise InputError(f"{text} Choose a longer interval, or export finished tests and delete them.")
        return text


def photos_in(kind: str, plan: Plan) -> int:
    rounds = math.ceil((plan.duration_h - plan.first_h) / plan.interval_h - 1e-6) + 1
    return rounds if kind == Kind.TIMELAPSE else rounds * len(plan.dishes) if kind == Kind.BENCH else 0
