"""Adding trays up to one sample, and judging it."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from seedscope.core.arrays import Array
from seedscope.core.errors import InputError
from seedscope.core.flags import Flag
from seedscope.lots.grading import grade_sample
from seedscope.lots.results import Inspection, TrayResult
from seedscope.lots.summary import share_rows
from seedscope.lots.verdict import PURE, Limit, Sample, judge
from seedscope.model.classifier import UNKNOWN, Classifier

UNTRUSTED = Flag.LIGHT_DIFFERS | Flag.SCALE_DIFFERS
_DOUBTFUL = Flag.ODD | Flag.CLUMP | Flag.UNCERTAIN | Flag.UNFAMILIAR
_WORTH_OF_SHARED_PHOTOS = 100
"""Held-out seeds that shared their photos with the training seeds count as at most this many of each class."""


class Assessor:
    """Knows the model and the limits, and spells each class one way whoever typed it."""

    def __init__(self, model: Classifier | None, limits: list[Limit], grams: Mapping[str, float]) -> None:
        self._model = model
        self._target = model.training.target if model else None
        self._classes = model.card.classes if model else []
        self._spellings = dict.fromkeys([PURE, "purity", "pure seed"], self._target or PURE)
        self._spellings |= {name.casefold(): name for name in self._classes}
        self._grams = {self._spelt(name): value for name, value in grams.items()}
        if len(self._grams) < len(grams):
            raise InputError("Two fractions have the same class. Give each --fraction once.")
        self._limits = [self._checked(replace(one, classes=tuple(map(self._spelt, one.classes)))) for one in limits]

    def classify(self, trays: list[TrayResult]) -> None:
        """Give the whole objects of one tray, or of a set of crops, their classes, and mark those to look at."""
        trays = [tray for tray in trays if tray.whole.any()]
        if self._model and trays:
            diameters = np.concatenate([tray.measures["diameter_px"][tray.whole] for tray in trays])
            differences = self._model.differences(rows := _rows(trays), diameters, trays[0].ground)
            calls, done = self._model.classify(rows), 0
            for tray in trays:
                tray.flags |= differences
                done = tray.calls.fill(tray.whole, calls, done)
                tray.seed_flags |= tray.calls.flags | int(differences)
        commonest = Counter(name for tray in trays for name in tray.calls.classes[tray.whole]).most_common(1)
        for tray in trays:
            called = tray.calls.classes
            unusual = (called != (self._target or commonest[0][0])) | (called == UNKNOWN)
            sample = Sample(called, tray.reviewed, tray.seed_flags & int(UNTRUSTED) == 0, one_class=self._target)
            flagged = [sample.flagged(limit) for limit in self._limits if not limit.by_weight]
            # A one-class limit runs through the tail of the good seed, so many good ones lie near it.
            doubts = _DOUBTFUL & ~Flag.UNCERTAIN if self._target else _DOUBTFUL
            tray.suspects = tray.whole & np.any([unusual, tray.seed_flags & int(doubts) > 0, *flagged], axis=0)

    def sample(self, trays: list[TrayResult]) -> Sample:
        for tray in trays:
            tray.reviewed = np.array([self._spelt(name) for name in tray.reviewed], object)
        flags = np.concatenate([tray.seed_flags[tray.whole] for tray in trays])
        return Sample(
            called=np.concatenate([tray.calls.classes[tray.whole] for tray in trays]),
            reviewed=np.concatenate([tray.reviewed[tray.whole] for tray in trays]),
            trusted=flags & int(UNTRUSTED) == 0,
            validation=validation_of(self._model) if self._model else {},
            grams=self._grams,
            one_class=self._target,
        )

    def assess(self, trays: list[TrayResult]) -> Inspection:
        sample, flags = self.sample(trays), np.concatenate([tray.seed_flags[tray.whole] for tray in trays])
        good = sample.classes == self._target if self._target else sample.classes != UNKNOWN
        good &= flags & int(Flag.CLUMP) == 0
        grade = None
        if self._model and self._model.training.grading and len(flags):
            grade = grade_sample(self._model, _rows(trays), sample.called)
            if not sample.trusted.all():
                grade |= {"grade": None, "withheld": grade["withheld"] or "the light or scale differs from the model's"}
        named = {*self._classes, *self._grams, *sample.reviewed}
        unseen = sorted({name for limit in self._limits for name in limit.classes} - named)
        return Inspection(
            trays=trays,
            judgements=[judge(sample, limit) for limit in self._limits],
            shares=share_rows(sample),
            sizes=_sizes(trays, good),
            grade=grade,
            acceptance=self._model.training.acceptance if self._model else None,
            notes=[
                f"No object was reviewed as {name!r}. Check the spelling." for name in unseen if any(sample.reviewed)
            ],
        )

    def _spelt(self, name: str) -> str:
        return self._spellings.setdefault(name.casefold(), name)

    def _checked(self, limit: Limit) -> Limit:
        """A misspelt class would have a share of 0, and pass any upper limit."""
        if self._target and not (limit.least or limit.by_weight):
            return limit  # What a one-class model rejects may be reviewed as anything.
        offered = list(self._grams) if limit.by_weight else self._classes
        if offered and (stray := next((name for name in limit.classes if name not in offered), None)):
            raise InputError(
                f"A limit names {stray!r}, which is no class or fraction here. Choose from: {', '.join(offered)}."
            )
        return limit


def validation_of(model: Classifier) -> dict[str, dict[str, float]]:
    """For each true class, how many held-out seeds the model called what, counted for what they are worth."""
    validation = model.card.validation
    most = _WORTH_OF_SHARED_PHOTOS if validation.get("held_out") == "seeds" else np.inf
    worth = validation.get("worth", {})
    return {
        kind: {name: n * min(1, worth.get(kind, most) / sum(calls.values())) for name, n in calls.items()}
        for kind, calls in validation.get("confusion", {}).items()
    }


def _rows(trays: list[TrayResult]) -> Array:
    return np.concatenate([tray.rows[tray.whole] for tray in trays if tray.whole.any()])


def _sizes(trays: list[TrayResult], good: Array) -> dict[str, Array]:
    """Of the `good` among the whole objects: in millimetres if any photo has a scale, and then of those alone."""
    scaled = any(tray.mm_per_px for tray in trays)
    sizes = {}
    for name in ("length_mm", "width_mm", "area_mm2") if scaled else ("length_px", "width_px", "area_px"):
        values = np.concatenate([t.measures.get(name, np.full(len(t.whole), np.nan))[t.whole] for t in trays])[good]
        sizes[name] = values[~np.isnan(values)]
    return {name: values for name, values in sizes.items() if len(values)}
