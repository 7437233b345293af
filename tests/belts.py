"""A small simulated sorter, on a clock that only the camera moves."""

from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import numpy as np

from seedscope.core.hardware import Subject
from seedscope.rig.description import Description
from seedscope.rig.imager import Imager
from seedscope.simulation.conveyor import Feed
from seedscope.simulation.rig import SimulatedClock, simulated_rig
from seedscope.sorting.sorter import Sorter

BELT = {"lane_mm": 10, "feeder_pin": 26, "stop_pin": 2}
CLEAN = {"name": "clean", "pin": [3, 4, 5, 6], "classes": ["pure"], "clean": True, "distance_mm": 70, "delay_ms": 6}
REJECT = {"name": "reject", "pin": [7, 8, 9, 10], "classes": ["*"], "distance_mm": 95, "delay_ms": 9}
FEED = Feed(rate=60, good_share=0.8, size=(360, 400), stepped=True)


def described(gates=(CLEAN, REJECT), **belt):
    return Description.model_validate({"light": [{"pin": 17}], "belt": BELT | belt, "gate": list(gates)})


def run_belt(judge_for, *, seconds=3, description=None, each_frame=lambda run: None, built=None, **feed):
    """`each_frame` may meddle with the run's `belt` and `sorter`. The machine may be `built` unlike its description."""
    rig = simulated_rig(SimulatedClock(start=0, speed=1), description or described(), replace(FEED, **feed))
    rig.conveyor.layout = (built or rig.description).layout
    run = SimpleNamespace(belt=rig.conveyor, seeds=[], overloads=[], truth=None)

    def hand_on(seeds, progress):
        run.seeds += seeds
        run.progress = progress
        run.overloads += [progress.overload] if progress.overload else []
        each_frame(run)

    with Imager(rig, Path("uncalibrated")).conveyor(Subject(kind="lot")) as conveyor:
        run.sorter = Sorter(conveyor, judge_for(conveyor.layout), hand_on)
        run.ending = run.sorter.run(seconds)
        run.high = run.belt.board.high()
        if conveyor.truth:
            columns = ([getattr(seed, name) for seed in run.seeds] for name in ("lane", "seen_s", "bin"))
            run.truth = conveyor.truth.audit(*map(np.array, columns))
    return run
