"""A model for rows of a table: a spectrum, or named measures."""

import numpy as np

from seedscope.core.arrays import Array
from seedscope.core.flags import NO_FLAGS, Flag
from seedscope.model.card import TABLE
from seedscope.model.classifier import Classifier


class TableClassifier(Classifier):
    task = TABLE

    def differences(self, rows: Array, diameters_px: Array, ground: Array | None) -> Flag:
        """A table says nothing of its light or scale. Rows unlike the training rows are flagged one by one."""
        return NO_FLAGS

    def probabilities(self, rows: Array) -> tuple[Array, Array]:
        """With whether each row is unlike the training rows."""
        parts = [
            self.model.run(part, "probabilities", "novelty") for part in np.array_split(rows, len(rows) // 512 + 1)
        ]
        probabilities, novelty = map(np.concatenate, zip(*parts, strict=True))
        return probabilities, novelty[:, 0] > 1

    def _reason(self, row: Array, kind: int) -> str:
        return "unlike the training seeds"
