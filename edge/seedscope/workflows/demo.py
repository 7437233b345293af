"""A simulated germination test, scored like a real one."""

from pathlib import Path
from typing import Any

import cv2
import numpy as np

from seedscope.core.errors import InputError
from seedscope.core.parallel import ordered_map
from seedscope.reports.folder import write_csv
from seedscope.simulation.trial import Trial
from seedscope.workflows.germinate import germinate
from seedscope.workflows.notes import Progress
from seedscope.workflows.settings import Settings

_TREATMENTS = ("control", "control", "control", "primed", "primed", "primed")
_HOURS = range(4, 61, 4)
_DISH_MM = 90
_SEEDS = 20


def demo(out: Path, *, progress: Progress | None = None) -> dict[str, Any]:
    """Render six dishes into `out`/photos, score them into `out`, and return the summary with the truth."""
    if out.exists() and any(out.iterdir()):
        raise InputError(f"{out} is not empty. Choose another --out.")
    trial = Trial(
        seed=8,
        size=(1680, 1120),
        layout=(3, 2),
        seeds_per_dish=_SEEDS,
        diameter_px=22,
        growth=0.04,
        median_h=tuple(28 if treatment == "primed" else 40 for treatment in _TREATMENTS),
    )
    (photos := out / "photos").mkdir(parents=True)
    germinated = int(np.sum(trial.germination_h <= _HOURS[-1]))
    for hours, image in zip(_HOURS, ordered_map(trial.photo, _HOURS), strict=True):
        (photos / f"simulated_{hours:02d}h.jpg").write_bytes(cv2.imencode(".jpg", image)[1].tobytes())
    rows = ({"dish": n, "treatment": treatment, "seeds": _SEEDS} for n, treatment in enumerate(_TREATMENTS, start=1))
    write_csv(sheet := out / "dishes.csv", rows)
    summary = germinate([photos], out, Settings(sheet=sheet, dish_mm=_DISH_MM), progress=progress)
    found = {name: sum(dish[name] for dish in summary["dishes"]) for name in ("germinated", "seeds")}
    summary["notes"].append(
        f"These photos are simulated. Scored: {found['germinated']} of {found['seeds']} germinated. "
        f"Truth: {germinated} of {len(trial.germination_h)}."
    )
    return summary
