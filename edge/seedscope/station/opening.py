"""Opening the instrument on a data folder, with a real or a simulated rig."""

import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from seedscope.core.errors import InputError, RigError
from seedscope.core.saving import locked
from seedscope.rig.calibration import load_calibration
from seedscope.rig.description import read_description
from seedscope.rig.parts import Rig
from seedscope.rig.pi import pi_rig, rig_without_camera
from seedscope.station.instrument import Instrument
from seedscope.station.models import Fits
from seedscope.station.timekeeper import latest_moment
from seedscope.store.home import CALIBRATION_FILE, RIG_FILE, Store

if TYPE_CHECKING:
    from seedscope.simulation.conveyor import Feed

_SIMULATED_POWER_CUT_S = 3600


class BusyError(RigError):
    """Another process is the instrument on this data folder."""


@contextmanager
def open_instrument(
    store: Store,
    *,
    rig_file: Path | None = None,
    speed: float | None = None,
    camera: bool = True,
    feed: "Feed | None" = None,
) -> Iterator[Instrument]:
    """With a `speed`, the rig is simulated and its clock runs that many times as fast."""
    with ExitStack() as stack:
        try:
            stack.enter_context(locked(store.root / "instrument.lock", wait=False))
        except BlockingIOError:
            raise BusyError(f"{store.root}: the instrument is running already. Use its pages, or stop it.") from None
        simulated = store.log.setting("simulated")
        if simulated not in (None, speed is not None):
            kind = "the simulator" if simulated else "a real instrument"
            raise InputError(f"{store.root} belongs to {kind}, and the two never mix. Choose another --data-dir.")
        if speed:
            rig = _simulated(store, rig_file, speed, feed)
        else:
            rig = pi_rig(read_description(rig_file or store.root / RIG_FILE)) if camera else rig_without_camera()
        stack.callback(rig.switch_off)
        if simulated is None:
            store.log.set("simulated", rig.simulated)
        yield Instrument(store, rig)


def what_fits(store: Store) -> Fits | None:
    """By the data folder's own files. None if it describes no rig."""
    if not (store.root / RIG_FILE).exists():
        return None
    calibration = load_calibration(store.root / CALIBRATION_FILE)
    return Fits(read_description(store.root / RIG_FILE).lights, bool(calibration.field_mm))


def _simulated(store: Store, rig_file: Path | None, speed: float, feed: "Feed | None") -> Rig:
    from seedscope.simulation.rig import SimulatedClock, described_for, simulated_rig

    latest = max(latest_moment(store), store.log.value("SELECT max(at) FROM events") or 0)
    clock = SimulatedClock(start=latest + _SIMULATED_POWER_CUT_S if latest else time.time(), speed=speed)
    return simulated_rig(clock, read_description(rig_file) if rig_file else described_for(feed), feed)
