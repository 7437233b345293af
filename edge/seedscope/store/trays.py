"""The model's results for trays of dry seed."""

import numpy as np

from seedscope.core.flags import Flag
from seedscope.lots.results import TrayResult
from seedscope.model.classifier import Calls
from seedscope.store.log import Log
from seedscope.store.packing import pack, unpack
from seedscope.store.records import Frame, Run, Seed
from seedscope.store.seeds import merge_seeds

_ARRAYS = ("seed_flags", "outlines", "rows", "suspects")
_FACTS = ("specks", "mm_per_px", "colour_card")


def save_tray(log: Log, run: Run, frame: Frame, tray: TrayResult | None) -> None:
    """Within a transaction: replace a frame's result. None is for a photo that gave none."""
    log.run("DELETE FROM trays WHERE run = ? AND frame = ?", run.id, frame.number)
    centres, seeds, diameter = np.zeros((0, 2)), [], 1.0
    if tray:
        log.run("INSERT INTO trays VALUES (?, ?, ?, ?)", run.id, frame.number, run.scoring, _packed(tray))
    if tray and len(tray.seed_flags):
        centres = np.column_stack([tray.measures["x_px"], tray.measures["y_px"]]).astype(float).round(2)
        diameter = float(np.median(tray.measures["width_px"]))
        chances = tray.calls.probabilities.round(6).tolist()
        seeds = [
            Seed(
                run=run.id,
                series=frame.series,
                dish=frame.series,
                place=place,
                frame=frame.number,
                x_px=x,
                y_px=y,
                called=tray.calls.classes[place],
                confidence=chances[place],
                flags=int(tray.seed_flags[place]),
            )
            for place, (x, y) in enumerate(centres.tolist())
        ]
    merge_seeds(log, run.id, frame.series, seeds, lambda _: centres, diameter_px=diameter)


def load_tray(log: Log, run: int, frame: int) -> TrayResult | None:
    if (blob := log.value("SELECT arrays FROM trays WHERE run = ? AND frame = ?", run, frame)) is None:
        return None
    saved = unpack(blob)
    classes, reasons = (np.array(saved[words], object) for words in ("classes", "reasons"))
    places, sizes = np.array(saved["thumb_sizes"], int).reshape(-1, 2).T
    thumbs = (thumb.tobytes() for thumb in np.split(saved["thumbs"], np.cumsum(sizes)))
    return TrayResult(
        **{field: saved[field] for field in (*_ARRAYS, *_FACTS)},
        name=f"tray {frame}",
        measures=dict(zip(saved["measure_names"], saved["measures"], strict=True)),
        calls=Calls(classes, saved["probabilities"], saved["call_flags"], reasons, saved["distances"]),
        reviewed=np.full(len(classes), "", object),
        thumbs=dict(zip(places.tolist(), thumbs, strict=False)),
        jpeg=saved["jpeg"].tobytes(),
        size=tuple(saved["size"]),
        aside=[(kind, np.array(outline)) for kind, outline in saved["aside"]],
        ground=np.array(saved["ground"]) if saved["ground"] else None,
        flags=Flag(saved["flags"]),
    )


def _packed(tray: TrayResult) -> bytes:
    return pack(
        {
            **{name: getattr(tray, name) for name in _ARRAYS},
            "measures": np.array(list(tray.measures.values()), float),
            "probabilities": tray.calls.probabilities,
            "call_flags": tray.calls.flags,
            "distances": tray.calls.distances,
            "thumbs": b"".join(tray.thumbs.values()),
            "jpeg": tray.jpeg,
        },
        **{name: getattr(tray, name) for name in (*_FACTS, "size", "flags")},
        measure_names=list(tray.measures),
        classes=tray.calls.classes.tolist(),
        reasons=tray.calls.reasons.tolist(),
        thumb_sizes=[(place, len(thumb)) for place, thumb in tray.thumbs.items()],
        aside=[(kind, outline.round(1).tolist()) for kind, outline in tray.aside],
        ground=None if tray.ground is None else tray.ground.tolist(),
    )
