"""Measured seeds with their classes, as models learn from them."""

from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from seedscope.core.arrays import Array
from seedscope.features import FEATURE_VERSION
from seedscope.features.catalogue import least_spreads
from seedscope.features.dry import Measures
from seedscope.lots.folds import split
from seedscope.model.card import DRY_SEED, Card
from seedscope.model.classifier import Training
from seedscope.model.saving import fingerprint


@dataclass(frozen=True)
class Examples:
    measures: Measures
    classes: Array
    sources: Array
    """Each seed's place in `photos`."""
    photos: list[Path]
    groups: Array | None
    """What to hold out together, such as the seeds of one photo; None if there is nothing but the seed."""
    sized: bool
    """False for crops that were scaled to fill their frames."""
    lights: list[str]
    face_px: int
    mm_per_px: float | None
    ground: list[float] | None
    notes: list[str]

    def __getitem__(self, chosen: Array) -> "Examples":
        measures = {name: values[chosen] for name, values in self.measures.items()}
        groups = None if self.groups is None else self.groups[chosen]
        return replace(
            self, measures=measures, classes=self.classes[chosen], sources=self.sources[chosen], groups=groups
        )

    def folds(self, needed: list[str], *, fewest: int) -> tuple[list[Array], str]:
        """Folds that leave `fewest` seeds of each needed class to learn from, and what they hold out."""
        for groups, unit in [(self.groups, "groups")] * (self.groups is not None) + [(None, "seeds")]:
            folds = split(self.classes, groups)
            if folds and all((self.classes[~fold] == name).sum() >= fewest for fold in folds for name in needed):
                return folds, unit
        return [], "nothing"

    def card(
        self,
        method: str,
        classes: list[str],
        names: list[str],
        rows: Array,
        *,
        credit: str,
        validation: dict[str, Any],
        **more: Any,
    ) -> Card:
        """`rows` are the features `names` of these seeds, and `more` the other fields of `Training`."""
        typical = {}
        for name in (name for name in classes if name in self.classes):
            members = rows[self.classes == name].astype(float)
            typical[name] = np.round(
                [members.mean(axis=0), np.maximum(members.std(axis=0), least_spreads(names))], 5
            ).tolist()
        training = Training(self.face_px, float(np.median(self.measures["diameter_px"])), self.ground, typical, **more)
        photos = [self.photos[index] for index in np.unique(self.sources) if self.photos]
        return Card(
            task=DRY_SEED,
            method=method,
            classes=classes,
            feature_version=FEATURE_VERSION,
            training_data=f"{len(rows)} seeds {f'in {len(photos)} pictures' if photos else 'on a belt'}.",
            training_photos=sorted(map(fingerprint, photos)),
            features=names,
            credit=credit,
            lights=self.lights,
            mm_per_px=self.mm_per_px,
            details=asdict(training),
            validation=validation,
        )


def validation_note(unit: str) -> list[str]:
    """What to tell the user about folds that held out this unit."""
    return {
        "seeds": [
            "Validated on single seeds. Seeds from one photo share its light, so expect more errors on other days. "
            "Give several photos of each class, or --group-pattern for crops."
        ],
        "nothing": ["Not validated: there are too few seeds to hold any out. Add more."],
    }.get(unit, [])
