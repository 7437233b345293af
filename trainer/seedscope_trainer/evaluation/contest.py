"""Whether one model is better than another beyond chance, on the same seeds."""

from dataclasses import dataclass

import numpy as np

from seedscope.core.arrays import Array

SIGNIFICANT = 0.01
"""Strict, since the same dishes judge a new model night after night."""


@dataclass(frozen=True)
class Contest:
    """Each array has a value for each labelled seed in each photo."""

    truth: Array
    old: Array
    new: Array
    seeds: Array
    dishes: Array

    def gains(self, among: Array | slice = slice(None)) -> Array:
        """How many fewer wrong calls each seed gets. A seed's photos are no independent trials."""
        change = (self.new == self.truth).astype(int) - (self.old == self.truth)
        return np.bincount(np.unique(self.seeds[among], return_inverse=True)[1], change[among]).astype(int)

    @property
    def worse(self) -> bool:
        return _chance(-self.gains()) < 5 * SIGNIFICANT

    @property
    def objection(self) -> str | None:
        """Why the new model should not replace the old."""
        if len(set(self.truth)) < 2:
            return "the dishes do not show both germinated and other seeds"
        if _chance(self.gains()) >= SIGNIFICANT:
            return "it is worse" if self.worse else "it is not better beyond chance"
        old, new = (
            sum((calls == kind)[self.truth == kind].mean() for kind in (0, 1)) for calls in (self.old, self.new)
        )
        if new <= old:
            return "its gain on some seeds costs as much on the other class"
        losing = (dish for dish in np.unique(self.dishes) if _chance(-self.gains(self.dishes == dish)) < SIGNIFICANT)
        return next((f"it is worse on dish {dish}" for dish in losing), None)

    def __str__(self) -> str:
        old, new = (int((calls != self.truth).sum()) for calls in (self.old, self.new))
        gains = self.gains()
        return (
            f"On {len(set(self.seeds))} seeds of {len(set(self.dishes))} unseen dishes, wrong calls go from {old} to "
            f"{new} of {len(self.truth)}; {(gains > 0).sum()} seeds gain and {(gains < 0).sum()} lose "
            f"(p = {min(_chance(gains), _chance(-gains)):.2g})."
        )


def _chance(gains: Array) -> float:
    """Of so large a sum, if each seed's gain were as likely to be a loss: an exact permutation test."""
    chances = np.ones(1)
    for size in np.abs(gains[gains != 0]).tolist():
        chances = (np.pad(chances, (0, size)) + np.pad(chances, (size, 0))) / 2
    return float(chances[gains[gains > 0].sum() :].sum())
