"""From each shot of dry seed to its result: measures, classes, flags and the report's pictures."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from seedscope.core.flags import Flag, raised
from seedscope.files.shots import Pictures, Shot
from seedscope.lots.results import TrayResult
from seedscope.lots.sample import Assessor
from seedscope.model.classifier import Calls, Classifier
from seedscope.reports.pictures import seed_thumbs, whole_picture
from seedscope.vision import quality
from seedscope.vision.edges import xy
from seedscope.workflows.trays import Measured, Measurer, Scale, typical_px

_SMALL_PX = 12
_UNSURE_SHARE = 0.15


def look_at_trays(
    shots: list[Shot], scale: Scale, model: Classifier | None, assessor: Assessor, *, crops: bool = False
) -> Iterator[TrayResult | str]:
    """Each shot's result, or why it has none."""

    def read(shot: Shot) -> Pictures:
        pictures = shot.read(crop=crops)
        if model:
            model.check_lights(pictures.lights)
        return pictures

    side, wanted = (model.training.face_px, model.wanted) if model else (None, ())
    return Measurer(scale, crops, side, wanted).each(shots, read, partial(_result, crops, model, assessor))


def _result(crops: bool, model: Classifier | None, assessor: Assessor, shot: Shot, found: Measured) -> TrayResult:
    tray, count = found.tray, len(found.tray.outlines)
    rows = model.rows(found.measures) if model else np.zeros((count, 0))
    tests = {
        Flag.NO_SEEDS: not count,
        Flag.DARK: quality.is_dark(tray.photo[0]),
        Flag.SMALL_SEEDS: count and typical_px(tray) < _SMALL_PX,
        Flag.COUNT_UNSURE: tray.doubtful
        or (tray.flags & int(Flag.ODD | Flag.CLUMP) > 0).sum() > max(2, _UNSURE_SHARE * count),
        Flag.BLURRED: tray.blurred,
    }
    result = TrayResult(
        name=shot.name,
        measures={name: values for name, values in found.measures.items() if values.ndim == 1},
        seed_flags=tray.flags.copy(),
        outlines=xy(tray.outlines[:, ::2]).astype(np.float32),
        rows=rows,
        calls=Calls.blank(count),
        reviewed=np.full(count, "", object),
        suspects=np.zeros(count, bool),
        thumbs={},
        jpeg=b"" if crops else whole_picture(tray.photo),
        size=tray.photo.size,
        aside=tray.aside,
        specks=tray.specks,
        mm_per_px=found.mm_per_px,
        colour_card=tray.correction is not None,
        ground=found.ground,
        flags=raised(tests),
    )
    # Crops are classified together once all are read, so any may turn out a suspect.
    if not crops:
        assessor.classify([result])
    result.thumbs = seed_thumbs(tray.photo, found.measures, np.flatnonzero(result.suspects | crops))
    return result
