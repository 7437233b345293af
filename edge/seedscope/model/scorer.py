"""A germination model: from a seed's patch to the probability that it has germinated."""

from functools import cache
from pathlib import Path

import cv2
import numpy as np

from seedscope.core.arrays import Array, Patches
from seedscope.core.errors import ModelError
from seedscope.core.parallel import ordered_map
from seedscope.features.seedling import FEATURE_NAMES, describe
from seedscope.model.card import GERMINATION
from seedscope.model.runtime import SHIPPED, Model

SHIPPED_SCORER = SHIPPED / "germination.onnx"
_BATCH = 32
_DOUBTFUL = 0.4
"""A seed whose probability lies this near to a half is scored again, mirrored and magnified, and gets the mean."""
_VIEWS = ((-0.88, 0.88), (1.15, -1.15), (-1.08, -1.08))


class Scorer:
    def __init__(self, path: Path) -> None:
        self.model = Model(path, task=GERMINATION)
        if unknown := set(self.model.card.features) - set(FEATURE_NAMES):
            raise ModelError(f"{path}: it needs a feature {min(unknown)!r} that is unknown here. Upgrade Seedscope.")
        column = {name: index for index, name in enumerate(FEATURE_NAMES)}
        self._columns = [column[name] for name in self.model.card.features]

    def score(self, patches: Patches, *, second_looks: int | None = None) -> tuple[Array, Array]:
        """Each seed's probability of having germinated, and whether it is unlike the training seeds.

        `second_looks` limits how many of the most doubtful seeds are scored again.
        """
        if not len(patches):
            return np.zeros(0, np.float32), np.zeros(0, bool)
        probabilities, novelty = self._run(patches, "probabilities", "novelty")
        if not np.isfinite(probabilities).all():
            raise ModelError(f"{self.model.path}: it gave a probability that is not a number. Fit it again.")
        chances = probabilities[:, 1]
        margins = np.abs(chances - 0.5)
        doubtful = np.argsort(margins)[: (margins < _DOUBTFUL).sum()][:second_looks]
        if len(doubtful) and not self._columns:
            views = np.concatenate([_stretched(patches[doubtful], factors) for factors in _VIEWS])
            mirrored = self._run(views, "probabilities")[0][:, 1].reshape(len(_VIEWS), -1)
            chances[doubtful] = np.mean([chances[doubtful], *mirrored], axis=0)
        return chances, novelty[:, 0] > 1

    def embed(self, patches: Patches) -> Array:
        """The network's description of each seed, on which simple classifiers learn from few labels."""
        return self._run(patches, "embedding")[0]

    def _run(self, patches: Patches, *outputs: str) -> list[Array]:
        batches = (patches[start : start + _BATCH] for start in range(0, len(patches), _BATCH))
        inputs = (describe(batch)[:, self._columns] if self._columns else batch for batch in batches)
        results = ordered_map(lambda batch: self.model.run(batch, *outputs), inputs)
        return [np.concatenate(parts) for parts in zip(*results, strict=True)]


def _stretched(patches: Patches, factors: tuple[float, float]) -> Patches:
    side = patches.shape[1]
    matrix = np.column_stack([np.diag(factors), (side - 1) / 2 * (1 - np.array(factors))])
    return np.stack([cv2.warpAffine(patch, matrix, (side, side), borderMode=cv2.BORDER_REPLICATE) for patch in patches])


@cache
def shipped_scorer() -> Scorer:
    return Scorer(SHIPPED_SCORER)
