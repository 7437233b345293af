"""Listing the training seeds whose labels are most in doubt."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from seedscope.core.errors import InputError
from seedscope.files.reviews import holds_reviews
from seedscope.lots.folds import FOLDS
from seedscope.reports.folder import result_folder, write_csv
from seedscope.reports.pages import render
from seedscope_trainer.datasets.seeds import LabelledSeeds
from seedscope_trainer.datasets.sources import Data
from seedscope_trainer.evaluation.validation import Progress, validate
from seedscope_trainer.methods.candidates import FEWEST_PER_CLASS
from seedscope_trainer.reports.seeds import seed_cards
from seedscope_trainer.reports.validation import PACKAGE
from seedscope_trainer.workflows.problems import Recipe, pose

_FILES = ("review.csv", "report.html")
_COLUMNS = ("seed", "label", "corrected", "label_probability", "likeliest_other", "other_probability")


def review(
    source: Data,
    out: Path,
    *,
    method: str | None = None,
    recipe: Recipe | None = None,
    count: int = 60,
    overwrite: bool = False,
    progress: Progress | None = None,
) -> dict[str, Any]:
    """Rank seeds by the probability that a model which never saw them gives to their own label."""
    if overwrite and holds_reviews(out / _FILES[0], "corrected"):
        raise InputError(f"{out / _FILES[0]} holds your corrections. Choose another --out.")
    with result_folder(out, overwrite=overwrite, replaces=_FILES) as folder:
        problem = pose(source, recipe := recipe or Recipe())
        data, folds = problem.data, problem.folds
        # A wrong label stands out best among its own scan's seeds. But a dish's photos would repeat the same mistake.
        if not (folds and isinstance(problem.read, LabelledSeeds)):
            data = replace(data, groups=None)
            folds = data.folds(FOLDS, seed=recipe.seed, fewest=FEWEST_PER_CLASS)
        if not folds:
            raise InputError(f"{data.source}: there are too few seeds to judge any by the others. Label more.")
        probabilities = validate(
            data, problem.candidates(method), folds, seed=recipe.seed, progress=progress
        ).probabilities
        own = probabilities[np.arange(len(data)), data.kinds]
        cards = seed_cards(data, np.argsort(own, kind="stable")[: min(count, np.isfinite(own).sum())], probabilities)
        write_csv(folder / _FILES[0], ({**card, "corrected": ""} for card in cards), columns=_COLUMNS)
        disputed = int((np.nanmax(probabilities[np.isfinite(own)], axis=1) > own[np.isfinite(own)]).sum())
        render("review.html", folder / _FILES[1], PACKAGE, data=data, cards=cards, disputed=disputed)
    summary = {"seeds": len(data), "disputed": disputed, "listed": len(cards), "table": str(out / _FILES[0])}
    return summary | {"notes": data.notes, "report": str(out / _FILES[1])}
