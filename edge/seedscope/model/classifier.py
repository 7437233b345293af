"""A model for dry seed: from an object's features to its class, and to why it is not a good seed."""

from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

import numpy as np

from seedscope.core.arrays import Array
from seedscope.core.errors import ModelError, PhotoError
from seedscope.core.flags import Flag
from seedscope.features.catalogue import FIRST_WORDS, feature_rows, words_for
from seedscope.features.dry import Measures
from seedscope.model.card import DRY_SEED
from seedscope.model.runtime import SHIPPED, Model

OTHER = "other"
"""What a one-class model calls an object that it rejects."""
UNKNOWN = "unknown"
"""An object unlike any of a model's classes."""

_BATCH = 512
_SURE = 0.7
_ODD_MEMBERS = 0.1
_FAR_PAST = 2.2
_TELLING = 2.5
"""In standard deviations of the class: a feature this far out is a reason."""
_MOST_REASONS = 3
_FEWEST_TO_COMPARE = 10
_OTHER_LIGHT = 0.2
"""Of the tray's brightness, in any channel."""
_SHIFTED = 2.0
"""In standard deviations of single seeds. A whole tray's median strays this far only if something has changed."""
_COARSER = 1.35
_SMALLEST_SHIFT = {Flag.LIGHT_DIFFERS: 4.0, Flag.SCALE_DIFFERS: 0.06}
"""In CIELAB units, and as a share of the diameter."""


@dataclass(frozen=True)
class Training:
    """The `details` of a dry-seed card: how its photos were measured, and what they looked like."""

    face_px: int
    seed_px: float
    ground: list[float] | None
    typical: dict[str, list[list[float]]]
    """For each class, the means and the standard deviations of the features."""
    target: str | None = None
    """The good class of a one-class model."""
    acceptance: dict[str, float] | None = None
    grading: dict[str, object] | None = None
    table: dict[str, Any] | None = None
    """Of a model for tables: its `wavelengths_nm`, `bands`, `label`, `viable` class and `ellipse`."""


@dataclass(frozen=True)
class Calls:
    classes: Array
    probabilities: Array
    """Of the class called, or of the likeliest where that is `unknown`."""
    flags: Array
    reasons: Array
    distances: Array
    """From a one-class model: h/h0 and q/q0."""

    @classmethod
    def blank(cls, count: int) -> "Calls":
        names, numbers = np.full((2, count), "", object), np.full((count, 3), np.nan)
        return cls(names[0], numbers[:, 0], np.zeros(count, int), names[1], numbers[:, 1:])

    def fill(self, chosen: Array, calls: "Calls", start: int) -> int:
        """Give the chosen objects the `calls` from `start` on, and return where those end."""
        end = start + int(chosen.sum())
        for field in fields(self):
            getattr(self, field.name)[chosen] = getattr(calls, field.name)[start:end]
        return end


def unlike_any(novelty: Array) -> Array:
    """A few seeds a little past their class's limit are its own odd members. Many are something else."""
    past = novelty > 1
    return past if past.sum() > max(_ODD_MEMBERS * len(past), _FEWEST_TO_COMPARE / 2) else novelty > _FAR_PAST


def find_model(name: Path | str) -> Path:
    """A file, or else the example model of that name."""
    example = SHIPPED / f"{Path(name).name}.onnx"
    return example if not Path(name).exists() and Path(name).name == str(name) and example.exists() else Path(name)


class Classifier:
    task = DRY_SEED

    def __init__(self, path: Path) -> None:
        self.model = Model(path, task=self.task)
        self.card = self.model.card
        self.training = Training(**self.card.details)
        self.wanted = {name.removeprefix("log_") for name in self.card.features}
        self._typical = np.array(list(self.training.typical.values()))
        self._words = np.array([words_for(name) for name in self.card.features])

    def rows(self, measures: Measures) -> Array:
        """The model's input. Raises `PhotoError` if the photo does not give what the model needs."""
        try:
            return feature_rows(measures, self.card.features) if len(measures["x_px"]) else np.zeros((0, 0))
        except KeyError as error:
            if "_mm" in str(error):
                raise PhotoError(
                    "the model needs millimetres. Use the scale sheet, --reference-mm or --mm-per-px"
                ) from None
            raise ModelError(
                f"{self.model.path}: it needs a feature {error} that is unknown here. Upgrade Seedscope."
            ) from None

    def check_lights(self, lights: list[str]) -> None:
        needed = set(self.card.lights) - ({"grey"} if "colour" in lights else set())
        if not needed <= set(lights):
            raise PhotoError(
                f"the model needs {', '.join(self.card.lights)} pictures, and this has {', '.join(lights)}"
            )

    def classify(self, rows: Array) -> Calls:
        return self.call(rows, *self.score(rows)) if len(rows) else Calls.blank(0)

    def score(self, rows: Array) -> tuple[Array, Array]:
        """The probability of each class; and the distances from a one-class model, or else the novelty."""
        outputs = ("probabilities", "distances" if self.training.target else "novelty")
        batches = [self.model.run(rows[start : start + _BATCH], *outputs) for start in range(0, len(rows), _BATCH)]
        probabilities, extra = map(np.concatenate, zip(*batches, strict=True))
        if not np.isfinite(probabilities).all():
            raise ModelError(f"{self.model.path}: it gave a probability that is not a number. Fit it again.")
        return probabilities, extra

    def call(self, rows: Array, probabilities: Array, extra: Array) -> Calls:
        target = self.training.target
        likeliest, chances = probabilities.argmax(axis=1), probabilities.max(axis=1)
        classes = np.array(self.card.classes, object)[likeliest]
        strange = likeliest > 0 if target else unlike_any(extra[:, 0])
        if not target:
            classes[strange] = UNKNOWN
        reasons = np.full(len(rows), "", object)
        for index in np.flatnonzero(strange):
            reasons[index] = self._reason(rows[index], 0 if target else likeliest[index])
        flags = np.where(
            (extra[:, 0] > 1) & (not target), int(Flag.UNFAMILIAR), np.where(chances < _SURE, int(Flag.UNCERTAIN), 0)
        )
        return Calls(classes, chances, flags, reasons, extra if target else np.full((len(rows), 2), np.nan))

    def differences(self, rows: Array, diameters_px: Array, ground: Array | None) -> Flag:
        """How a tray, or a set of crops, departs from the training photos."""
        flags, training = Flag(0), self.training
        if not len(rows):
            return flags
        if ground is not None and training.ground:
            change = np.abs(ground - training.ground).max() / (max(training.ground) + 30)
            flags |= Flag.LIGHT_DIFFERS * bool(change > _OTHER_LIGHT)
        now, then = np.minimum([np.median(diameters_px), training.seed_px], training.face_px)
        flags |= Flag.SCALE_DIFFERS * bool(max(now / then, then / now) > _COARSER)
        if len(rows) >= _FEWEST_TO_COMPARE:
            # In millimetres, another size is a fact about the seed and not about the camera.
            for flag, names in [
                (Flag.LIGHT_DIFFERS, ["lab_l", "lab_a", "lab_b"]),
                (Flag.SCALE_DIFFERS, ["log_diameter_px"]),
            ]:
                shown = np.isin(self.card.features, names)
                means, spreads = self._typical[:, 0, shown], self._typical[:, 1, shown]
                reach, median = np.maximum(spreads * _SHIFTED, _SMALLEST_SHIFT[flag]), np.median(rows[:, shown], axis=0)
                flags |= flag * bool(
                    ((median < (means - reach).min(axis=0)) | (median > (means + reach).max(axis=0))).any()
                )
        return flags

    def _reason(self, row: Array, kind: int) -> str:
        mean, spread = self._typical[kind]
        scores = (row - mean) / np.maximum(spread, 1e-9)
        words = self._words[np.arange(len(row)), (scores > 0).astype(int)]
        strength = np.abs(scores) * (words != "") * (np.abs(scores) > _TELLING) * (1 + 2 * np.isin(words, FIRST_WORDS))
        telling = words[np.argsort(-strength)[: (strength > strength.max() / 3).sum()]]
        return ", ".join(list(dict.fromkeys(telling))[:_MOST_REASONS]) or "unusual in several small ways"
