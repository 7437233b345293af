"""What each photo of a running test showed, so that a restart need not look at them all again."""

from collections.abc import Callable
from dataclasses import fields

from seedscope.core.arrays import Array, Points
from seedscope.core.flags import Flag
from seedscope.germination.sighting import Sighting
from seedscope.store.log import Log
from seedscope.store.packing import pack, unpack
from seedscope.store.records import Run
from seedscope.vision.pyramid import Pyramid
from seedscope.vision.seeds import Seeds

_OF_SEEDS = [field.name for field in fields(Seeds)]
_ARRAYS = ("probabilities", "radicles_px", "seed_flags")


def save_sighting(log: Log, run: Run, frame: int, sighting: Sighting) -> None:
    arrays = {name: getattr(sighting.seeds, name) for name in _OF_SEEDS} | {n: getattr(sighting, n) for n in _ARRAYS}
    facts = {name: getattr(sighting, name) for name in ("flags", "contrast", "size", "diameter_px")}
    with log.writing():
        row = (run.id, frame, run.scoring, pack(arrays, **facts))
        log.put_rows("sightings", ["run", "frame", "scoring", "arrays"], [row])


def load_sighting(
    log: Log, run: Run, frame: int, *, photo: Callable[[], Pyramid], outlines: Callable[[Array], list[Points]]
) -> Sighting | None:
    blob = log.value("SELECT arrays FROM sightings WHERE (run, frame, scoring) = (?, ?, ?)", run.id, frame, run.scoring)
    if blob is None:
        return None
    saved = unpack(blob)
    return Sighting(
        seeds=Seeds(*(saved[name] for name in _OF_SEEDS)),
        **{name: saved[name] for name in (*_ARRAYS, "contrast", "diameter_px")},
        flags=Flag(saved["flags"]),
        size=tuple(saved["size"]),
        photo=photo,
        outlines=outlines,
    )
