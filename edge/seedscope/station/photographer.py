"""Getting photos into a run: from the rig's camera, or uploaded."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import cv2

from seedscope.core.errors import InputError, PhotoError
from seedscope.core.hardware import Subject
from seedscope.files.bands import encode_banded
from seedscope.files.photos import read_photo, true_suffix
from seedscope.rig.description import WHITE
from seedscope.rig.imager import Imager
from seedscope.station.plans import Plan, Regime, dish_code, dish_series
from seedscope.station.runs import under_the_camera, unfinished
from seedscope.station.schedule import bench_due_h
from seedscope.station.timekeeper import Timekeeper
from seedscope.store.archive import digest
from seedscope.store.home import Store
from seedscope.store.records import DRY_KINDS, Act, Frame, Kind, Run, State
from seedscope.vision.codes import read_codes

_TICK_H = 1e-4


@dataclass(frozen=True)
class Photographer:
    store: Store
    imager: Imager
    time: Timekeeper

    def check_light(self, light: str) -> None:
        """Nothing visible may shine on a dark test, even a paused one."""
        run = under_the_camera(self.store)
        if run and Plan.of(run).regime == Regime.DARK and light != self.imager.rig.description.infrared:
            raise InputError(
                f"Test {run.id} is a dark test under the camera, so only infrared may be lit. Stop it first."
            )

    def timelapse(self, run: Run, *, gap: str) -> Frame:
        return self._take(run, "photos", self.subject(run), Act("", self.time.now()), gap=gap)

    def dish(self, run: Run, number: int, act: Act) -> Frame:
        self._check_free(run, (Kind.BENCH,), number)
        return self._take(run, dish_series(number), self.subject(run, number), act)

    def tray(self, run: Run, act: Act) -> Frame:
        self._check_free(run, DRY_KINDS)
        key = (run.id, self.store.log.next_number("frames", run.id))
        return self._take(run, None, Subject(kind="tray" if run.kind == Kind.LOT else "good seed", key=key), act)

    def upload(self, run: Run, path: Path, act: Act, *, dish: int | None = None) -> Frame:
        """A tray's or a dish's photo from another camera. It counts as taken now."""
        _check_open(run, DRY_KINDS if dish is None else (Kind.BENCH,), dish)
        try:
            read_photo(path)
        except PhotoError as error:
            raise InputError(f"{path.name}: {error}. Choose a JPEG, PNG, TIFF or HEIC photo.") from None
        content = path.read_bytes()
        if same := self.store.log.select(Frame, "run = ? AND sha256 = ? AND NOT withdrawn", run.id, digest(content)):
            raise InputError(f"{path.name} is here already, as photo {same[0].number}. Choose another.")
        describe = self._describer(run, None if dish is None else dish_series(dish))
        return self.store.archive.add(run, {"photo": (true_suffix(path), content)}, describe, act)

    def find_dish(self, code: str) -> tuple[Run, int]:
        """The dish with this code or, given none, the one whose label the camera sees."""
        bench = [run for run in unfinished(self.store) if run.kind in (Kind.BENCH, Kind.TYPED)]
        dishes = {dish_code(run, n + 1): (run, n + 1) for run in bench for n in range(len(run.plan["dishes"]))}
        codes = (
            [code.strip().upper()] if code.strip() else self._read_labels([r for r in bench if r.kind == Kind.BENCH])
        )
        if len(codes) != 1:
            raise InputError(f"The camera sees {len(codes) or 'no'} labels. Lay one beside the dish, or type its code.")
        if codes[0] not in dishes:
            raise InputError(f"No unfinished test has a dish {codes[0]}. Check the label.")
        return dishes[codes[0]]

    def subject(self, run: Run, dish: int | None = None) -> Subject:
        plan = Plan.of(run)
        return Subject(
            kind="dishes",
            key=(run.id, dish or 0),
            dishes=1 if dish else len(plan.dishes),
            seeds=plan.dishes[(dish or 1) - 1].seeds or 25,
            hours=self.time.hours(run),
            code=dish_code(run, dish) if dish else "",
        )

    def _read_labels(self, bench: list[Run]) -> list[str]:
        if not bench:
            raise InputError("No bench test is running. Start one under New.")
        # Until its label is read, the dish may be of any test.
        run = max(bench, key=lambda run: Plan.of(run).regime == Regime.DARK)
        self._check_free(replace(run, state=State.RUNNING), (Kind.BENCH,))
        due = bench_due_h(self.store, run)
        with self.imager.reserved(self.subject(run, due.index(min(due)) + 1)):
            return read_codes(self.imager.take(Plan.of(run).lights[0]))

    def _check_free(self, run: Run, kinds: tuple[Kind, ...], dish: int | None = None) -> None:
        _check_open(run, kinds, dish)
        if (other := under_the_camera(self.store)) and other.state == State.RUNNING:
            raise InputError(f"Test {other.id} is a time-lapse under the camera. Pause it first, or upload a photo.")
        for light in Plan.of(run).lights:
            self.check_light(light)

    def _take(self, run: Run, series: str | None, subject: Subject, act: Act, *, gap: str = "") -> Frame:
        imager, lights, pictures = self.imager, Plan.of(run).lights, {}
        self.store.archive.check_room(1)
        with imager.reserved(subject):
            for light in lights:
                image = imager.take(light)
                # Grading compares channels level by level, which a JPEG would blur.
                if run.kind in DRY_KINDS and light != WHITE:
                    pictures[light] = ".png", cv2.imencode(".png", image)[1].tobytes()
                else:
                    pictures["photo"] = ".jpg", encode_banded(image)
            field_mm, channels = imager.calibration.field_mm, imager.calibration.channels
            describe = self._describer(
                run,
                series,
                gap=gap,
                exposures={n: {**asdict(imager.exposure(n)), "calibrated": n in channels} for n in lights},
                mm_per_px=field_mm / image.shape[1] if field_mm else None,
            )
        return self.store.archive.add(run, pictures, describe, act)

    def _describer(self, run: Run, series: str | None, **facts: object) -> Callable[[], Frame]:
        clock, log = self.imager.rig.clock, self.store.log
        taken, temperature = clock.monotonic(), self.imager.rig.temperature_c()

        def describe() -> Frame:
            # The clock may have been set since the exposure, so the hours are worked out only now.
            current, name = self.store.run(run.id), series or f"tray-{log.next_number('frames', run.id)}"
            hours = round(self.time.hours(current) - (clock.monotonic() - taken) / 3600, 4)
            latest = log.value("SELECT max(hours) FROM frames WHERE run = ? AND series = ?", run.id, name)
            return Frame(
                run=run.id,
                series=name,
                hours=None if series is None else round(max(hours, 0 if latest is None else latest + _TICK_H), 4),
                boot=self.time.boot,
                monotonic_s=taken,
                time_known=series is None or self.time.knows_age_of(current),
                temperature_c=temperature,
                **facts,  # type: ignore[arg-type]
            )

        return describe


def _check_open(run: Run, kinds: tuple[Kind, ...], dish: int | None) -> None:
    if run.kind not in kinds or (dish is not None and not 0 < dish <= len(run.plan["dishes"])):
        raise InputError(f"Test {run.id} has no such dish or tray to photograph. Reload the page.")
    if run.state != State.RUNNING:
        raise InputError(f"Test {run.id} is {run.state}. Resume it first.")
