"""Learning good seed on the belt, where the model will see it."""

from pathlib import Path
from typing import Any

import numpy as np

from seedscope.core.errors import InputError
from seedscope.features.dry import EVERYTHING, Measures, join
from seedscope.sorting.judging import Judged, Sight
from seedscope.vision.faces import face_px

SEEDS = 300

_FEWEST = 50
_TO_SIZE = 5


class Lesson:
    """A judge that sends nothing to a gate, and keeps what it measures."""

    def __init__(self) -> None:
        self._parts: list[Measures] = []
        self._first: Sight | None = None
        self._seen = self.seeds = 0

    def __call__(self, sight: Sight) -> list[Judged]:
        self._seen += len(sight.tracks)
        if not self._first and self._seen > _TO_SIZE:
            self._first = sight
        seeds, measures = sight.measure(face_px=face_px((self._first or sight).diameter_px), wanted=EVERYTHING)
        kept = np.array([not seed.track.flags for seed in seeds])
        if self._first and self.seeds < SEEDS:
            self._parts.append({name: values[kept] for name, values in measures.items()})
            self.seeds += int(kept.sum())
        return seeds

    def teach(self, out: Path) -> dict[str, Any]:
        # They bring in onnx, which a test of weeks need not hold in memory.
        from seedscope.lots.examples import Examples
        from seedscope.lots.purity import GOOD, teach_purity

        if not self._first or self.seeds < _FEWEST:
            raise InputError(f"Only {self.seeds} single seeds came by. Feed {_FEWEST} to {SEEDS} good ones.")
        examples = Examples(
            measures=join(self._parts),
            classes=np.full(self.seeds, GOOD),
            sources=np.zeros(self.seeds, int),
            photos=[],
            groups=None,
            sized=True,
            lights=["colour"],
            face_px=face_px(self._first.diameter_px),
            mm_per_px=self._first.mm_per_px,
            ground=self._first.ground.tolist(),
            notes=[],
        )
        return teach_purity(examples, out, target=GOOD, preset="rich", changes={}).summary
