"""The sorter's loop: a frame in, orders to the gates out, and each seed handed on once its fate is known."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from threading import Event
from typing import Any

import cv2
import numpy as np

from seedscope.core.arrays import Array, Image
from seedscope.core.errors import RigError, SeedscopeError
from seedscope.sorting.dispatch import Aim, Dispatcher
from seedscope.sorting.judging import Judged, Sight
from seedscope.sorting.layout import Belt, Layout
from seedscope.sorting.load import Meter, Overload
from seedscope.sorting.odometer import Odometer
from seedscope.sorting.schedule import Ending, Feeder, Gates, Motion, Order, Outcome, Overrun, Report, Rerun
from seedscope.sorting.tracking import Tracker
from seedscope.vision.belt import Spotter, working_level
from seedscope.vision.pyramid import Pyramid

STALL_S = 0.5
"""A camera that gives no frame for this long has stalled."""

_LEARNING_FRAMES = 11
_QUIET_S = 2.0
"""With the feeder off, the belt is empty once no seed has come for this long."""
_BLIND = 0.5
"""In heights of the picture. If the belt moves further between two frames, a seed may have passed unseen."""
_TURNS = {"down": cv2.ROTATE_180, "left": cv2.ROTATE_90_CLOCKWISE, "right": cv2.ROTATE_90_COUNTERCLOCKWISE}


@dataclass(frozen=True)
class Truth:
    """What only a simulated belt can tell."""

    audit: Callable[[Array, Array, Array], dict[str, Any]]
    """From the lane, time and bin of each row of the log."""
    holds: Callable[[str], int]


@dataclass(frozen=True, kw_only=True)
class Conveyor:
    """A running belt under a lit camera."""

    layout: Layout
    frame: Callable[[], tuple[Image, float]]
    """The next picture, and the middle of its exposure. Raises `CameraError` if none comes."""
    now: Callable[[], float]
    gates: Gates
    evenness: Array | None = None
    truth: Truth | None = None


@dataclass(frozen=True, kw_only=True)
class Progress:
    started_s: float
    seconds: float
    rate: float
    speed_mm_s: float
    overload: Overload | None
    overruns: int
    blind_s: float


class Sorter:
    """One run. `finish` and `stop` may be called from any thread."""

    def __init__(
        self,
        conveyor: Conveyor,
        judge: Callable[[Sight], list[Judged]],
        hand_on: Callable[[list[Judged], Progress], None],
        *,
        aim: Aim | None = None,
    ) -> None:
        self._conveyor, self._judge, self._hand_on, self._aim = conveyor, judge, hand_on, aim
        self._belt = conveyor.layout.belt
        self._meter = Meter(lanes=conveyor.layout.lanes, fps=self._belt.fps)
        self._finishing, self._stopping = Event(), Event()
        self._fired: dict[int, Judged] = {}
        self._done: list[Judged] = []
        self._ending: str | None = None
        self._feeding, self._overruns, self._blind_s = False, 0, 0.0
        self.started_s = self._last_seed_s = conveyor.now()
        self._motion = Motion(self.started_s, 0, 0)

    def finish(self) -> None:
        """Switch the feeder off, and sort what is on the belt."""
        self._finishing.set()

    def stop(self) -> None:
        self._stopping.set()

    def run(self, seconds: float | None = None) -> str:
        """Feed for so long. Returns why the run ended; by then every output is off and every seed handed on."""
        dispatcher = None
        try:
            photo, spotter, mm_per_px = self._learn_belt()
            dispatcher = Dispatcher(self._conveyor.layout, height_px=photo.size[1], mm_per_px=mm_per_px, aim=self._aim)
            self._sort(spotter, dispatcher, photo.size, mm_per_px, seconds or np.inf)
        except SeedscopeError as error:
            self._ending = self._ending or str(error)
        finally:
            self._settle(self._conveyor.gates.close())
            for seed in (*self._fired.values(), *(dispatcher.waiting if dispatcher else [])):
                seed.drop(Rerun.STOPPED)
                if dispatcher:
                    dispatcher.place(seed, self._motion)
                self._done.append(seed)
            self._feeding = False
            with suppress(SeedscopeError):
                self._pass_on()
        return self._ending or Ending.DONE

    def _learn_belt(self) -> tuple[Pyramid, Spotter, float]:
        empties = []
        for _ in range(_LEARNING_FRAMES):
            photo = Pyramid(upright(self._conveyor.frame()[0], self._belt))
            empties.append(photo[working_level(photo)])
        mm_per_px = self._conveyor.layout.lanes * self._belt.lane_mm / photo.size[0]
        for gate in self._conveyor.layout.gates:
            if gate.distance_mm < (least := photo.size[1] * mm_per_px / 2):
                raise RigError(f"gate {gate.name} lies in the picture. Its distance_mm must be over {least:.0f}")
        spotter = Spotter(empties, level=working_level(photo), smallest_px=self._belt.smallest_mm / mm_per_px)
        return photo, spotter, mm_per_px

    def _sort(
        self, spotter: Spotter, dispatcher: Dispatcher, size: tuple[int, int], mm_per_px: float, seconds: float
    ) -> None:
        conveyor, now, evenness = self._conveyor, self._conveyor.now, self._conveyor.evenness
        evenness = None if evenness is None else np.ascontiguousarray(upright(evenness, self._belt))
        odometer = Odometer(height_px=size[1], tolerance_px=spotter.step_px)
        tracker = Tracker(size, tolerance_px=spotter.step_px)
        self._settle(conveyor.gates.exchange([Feeder(on=not self._stopping.is_set())]))
        self.started_s = self._last_seed_s = now()
        self._feeding = True
        while not self._ending:
            image, at_s = conveyor.frame()
            began = now()
            blobs = spotter.spot(photo := Pyramid(upright(image, self._belt)))
            blind = odometer.advance(blobs, at_s) > _BLIND * size[1]
            self._blind_s += blind * (at_s - self._motion.at_s)
            self._motion = Motion(at_s, odometer.travel_px * mm_per_px, odometer.speed_px_s * mm_per_px)
            self._settle(conveyor.gates.exchange([Ending.BELT if odometer.stopped else self._motion]))
            new = tracker.follow(blobs, odometer.travel_px, typical_area_px=spotter.typical_area_px)
            spotted = now()
            if new:
                contours, area = [blobs.contours[index] for index in new], spotter.typical_area_px or blobs.areas.max()
                sight = Sight(photo, list(new.values()), contours, area, mm_per_px, spotter.colour, evenness)
                for seed in self._judge(sight):
                    seed.decided_s = self._last_seed_s = now()
                    dispatcher.waiting.append(seed)
            judging_s = now() - spotted
            for seed in dispatcher.waiting if blind else []:
                seed.drop(Rerun.LATE)
            released, pulses = dispatcher.release(self._motion)
            self._fired |= {seed.track.number: seed for seed in released if seed.gate}
            self._done += [seed for seed in released if not seed.gate]
            orders = self._winding_down(seconds, carrying=bool(self._fired or dispatcher.waiting))
            self._settle(conveyor.gates.exchange([*pulses, *orders]))
            self._meter.add(at_s, self._done, judged=len(new), frame_s=now() - began - judging_s, judging_s=judging_s)
            self._pass_on()

    def _winding_down(self, seconds: float, *, carrying: bool) -> list[Order]:
        """The orders that end the feed and the run, when it is time. A slow belt may be `carrying` seeds for long."""
        now = self._conveyor.now()
        orders: list[Order] = []
        if self._feeding and (self._finishing.is_set() or now - self.started_s >= seconds):
            self._feeding, self._last_seed_s = False, now
            orders.append(Feeder(on=False))
        quiet_s = now - self._last_seed_s
        if self._stopping.is_set():
            orders.append(Ending.ASKED)
        elif self._feeding and quiet_s > self._belt.idle_s:
            orders.append(Ending.IDLE)
        elif not self._feeding and quiet_s > _QUIET_S + carrying * self._belt.idle_s:
            orders.append(Ending.DONE)
        return orders

    def _settle(self, reports: list[Report]) -> None:
        for report in reports:
            if isinstance(report, Outcome):
                self._done.append(seed := self._fired.pop(report.seed))
                seed.due_s, seed.fired_s = report.due_s, report.fired_s
                if report.rerun:
                    seed.drop(report.rerun)
            elif isinstance(report, Overrun):
                self._overruns += 1
            else:
                self._ending = self._ending or report

    def _pass_on(self) -> None:
        done, self._done = self._done, []
        self._hand_on(done, self._progress())

    def _progress(self) -> Progress:
        return Progress(
            started_s=self.started_s,
            seconds=max(self._motion.at_s - self.started_s, 0),
            rate=self._meter.rate,
            speed_mm_s=self._motion.speed_mm_s,
            overload=self._meter.overload(self._motion.speed_mm_s) if self._feeding else None,
            overruns=self._overruns,
            blind_s=self._blind_s,
        )


def upright(picture: Array, belt: Belt) -> Array:
    """The lanes alone, turned so that they move up."""
    turned = cv2.rotate(picture, _TURNS[belt.moves]) if belt.moves in _TURNS else picture
    left, right = (round(share * turned.shape[1]) for share in belt.span)
    return np.asarray(turned[:, left:right])
