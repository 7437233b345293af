"""Deciding once, from a seed's whole history, whether and when it germinated."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit

from seedscope.core.arrays import Array
from seedscope.core.flags import UNREADABLE, Flag, raised
from seedscope.germination.history import History

# Scores are the log odds of the model's probabilities.
_SUREST = 0.002
_EARLY_PHOTOS = 3
_RISE = 2.5
"""A seed must score this much above its own early photos, so that a pale tip or a glint is no radicle."""
_LOWEST_BAR = -1.0
"""However plain a seed was at first, a score under this is not germination."""
_ALREADY = 2.5
"""A seed that scores above this from its first photos on had germinated before them."""
_ONE_PHOTO = 3.0
"""No photo counts for more than this, so that one bad photo is outvoted by those after it."""
_TRACED = 2.0
"""What a traced radicle adds to a score. A neighbour's root can be traced too, so it only tips the balance."""
_PLAIN_RADICLE = 0.5
"""In seed diameters."""
_ALREADY_UNTRACED = 4.0
"""`_ALREADY`, for a seed with no plain radicle in its first photos."""
_BEFORE_MIDWAY = 0.5
"""A radicle that has just come out scores less than it will later."""
_SURE = 0.85
_DISSENT = 0.25
_LASTING = (Flag.UNFAMILIAR, Flag.FAINT, Flag.CLUMP, Flag.AT_EDGE, Flag.GLARE, Flag.BLURRED, Flag.DARK)
"""Flags that pass to the seed when most of its photos carry them."""


@dataclass(frozen=True)
class Calls:
    """One entry per seed. Photos are rows of the history, and -1 stands for none."""

    last_not: Array
    first: Array
    confidence: Array
    """That the call, germinated or not, is right."""
    flags: Array
    radicles_px: Array
    """Photos x seeds, in pixels of the dish's first photo: 0 before emergence and never shrinking."""

    @property
    def germinated(self) -> Array:
        """Photos x seeds."""
        return np.asarray((self.first >= 0) & (np.arange(len(self.radicles_px))[:, None] >= self.first))


def call_seeds(history: History, *, radicle_px: float | None = None) -> Calls:
    """Call each seed by visible emergence or, given `radicle_px`, by when its radicle reached that length."""
    photos, count = history.observations.shape
    last_not, first, confidence, flags = (np.zeros(count, kind) for kind in (int, int, float, int))
    radicles = np.zeros((photos, count), np.float32)
    stayed = history.present[-1]
    for seed, (observed, seen) in enumerate(zip(history.observations.T, history.seen.T, strict=True)):
        clear = observed["flags"] & int(UNREADABLE) == 0
        # A flag that most of a seed's photos carry cannot single out the bad ones.
        rows = np.flatnonzero(clear if clear.sum() > seen.sum() / 3 else seen)
        traced = observed["radicle_px"][rows] / history.zooms[rows]
        change, confidence[seed], steady = _change_point(observed["probability"][rows], traced / history.diameter_px)
        grown = _smoothed(traced[change:])
        radicles[rows[change:], seed] = grown
        if radicle_px is not None:
            change += int((grown < radicle_px).sum())
        last_not[seed], first[seed] = np.concatenate([[-1], rows, [-1]])[change : change + 2]
        tests = {
            **{flag: (observed["flags"][seen] & int(flag) > 0).mean() > 0.5 for flag in _LASTING},
            Flag.UNCERTAIN: confidence[seed] < _SURE or not steady,
            Flag.MOVED: (observed["flags"][: first[seed] + 1 or None] & int(Flag.MOVED)).any(),
            Flag.REMOVED: not stayed[seed],
            Flag.FOUND_LATE: not seen[0],
            Flag.LEFT_CENSORED: change == 0 and photos > 1,
        }
        flags[seed] = raised(tests)
    return Calls(last_not, first, confidence, flags, np.maximum.accumulate(radicles, axis=0))


def _change_point(probabilities: Array, radicles: Array) -> tuple[int, float, bool]:
    """The first photo that shows germination (past the end if none), the confidence, and whether photos agree.

    `radicles` are the traced lengths in seed diameters.
    """
    scores = logit(np.clip(probabilities.astype(float), _SUREST, 1 - _SUREST))
    bar, traced = 0.0, np.zeros(len(scores))
    if len(scores) > 1:
        # With few photos, such as one a day, only the first is sure to be early.
        first = np.s_[: np.clip(len(scores) // 4, 1, _EARLY_PHOTOS)]
        early, stub = float(np.median(scores[first])), float(np.median(radicles[first]))
        traced = _TRACED * np.clip((radicles - stub) / _PLAIN_RADICLE, 0, 1)
        if early < (_ALREADY if stub > _PLAIN_RADICLE else _ALREADY_UNTRACED):
            bar = float(np.clip(early + _RISE, _LOWEST_BAR, _ALREADY + 1))
    votes = np.clip(scores + traced - bar, -_ONE_PHOTO, _ONE_PHOTO)
    change = _best_step(votes)
    germinated = change < len(votes)
    if germinated and change:
        # The bar says whether. When is told best by a bar midway between this seed's own two levels.
        midway = (np.median(scores[:change]) + np.median(scores[change:])) / 2
        step = _best_step(np.clip(scores - midway + _BEFORE_MIDWAY, -_ONE_PHOTO, _ONE_PHOTO))
        change = int(np.clip(step, 1, len(votes) - 1))
    # Photos of one seed share their faults, so many of them are worth little more than a few.
    deciding = votes[change:] if germinated else votes[-_EARLY_PHOTOS:]
    confidence = float(expit(abs(deciding.mean()) * np.sqrt(min(len(deciding), _EARLY_PHOTOS))))
    if not germinated:
        confidence = min(confidence, float(expit(1 - np.median(scores[-_EARLY_PHOTOS:]))))
    dissent = (votes[:change] > 1).sum() + (votes[change:] < -1).sum()
    return change, confidence, bool(dissent <= _DISSENT * len(votes))


def _best_step(votes: Array) -> int:
    """Where the votes from there on add up to most; past the end if nowhere to more than 0."""
    return len(votes) - int(np.append(0, np.cumsum(votes[::-1])).argmax())


def _smoothed(lengths: Array) -> Array:
    """A running median of three drops a trace that strayed onto a neighbour's root."""
    if len(lengths) > 2:
        lengths = np.concatenate(
            [lengths[:1], np.median([lengths[:-2], lengths[1:-1], lengths[2:]], axis=0), lengths[-1:]]
        )
        lengths[0] = min(lengths[:2])
    return np.asarray(np.maximum.accumulate(lengths))
