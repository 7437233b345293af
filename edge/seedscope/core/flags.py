"""The reasons to doubt a result. They travel with it into every table and page."""

from collections.abc import Mapping
from enum import IntFlag, auto
from functools import cache

import numpy as np

from seedscope.core.arrays import Array


class Flag(IntFlag):
    # Of a photo
    DARK = auto()
    GLARE = auto()
    BLURRED = auto()
    NO_SEEDS = auto()
    UNMATCHED = auto()
    # Of a seed
    UNCERTAIN = auto()
    UNFAMILIAR = auto()
    FAINT = auto()
    CLUMP = auto()
    AT_EDGE = auto()
    HIDDEN = auto()
    MOVED = auto()
    REMOVED = auto()
    FOUND_LATE = auto()
    LEFT_CENSORED = auto()
    # Of a dish
    SMALL_SEEDS = auto()
    CROWDED = auto()
    COUNT_DIFFERS = auto()
    COUNT_UNSURE = auto()
    CUT_SHORT = auto()
    # Of dry seed
    ODD = auto()
    COPY = auto()
    LIGHT_DIFFERS = auto()
    SCALE_DIFFERS = auto()
    # Logs hold these as numbers, so a new one goes here at the end.
    INCOMPLETE = auto()
    TOUCHING = auto()

    @property
    def words(self) -> list[str]:
        """The names used in files, such as `left_censored`."""
        return [str(flag.name).lower() for flag in self]

    @property
    def meanings(self) -> dict[str, str]:
        return dict(zip(self.words, (_MEANINGS[flag] for flag in self), strict=True))


def raised(tests: Mapping[Flag, object]) -> Flag:
    """The flags whose tests are true."""
    return Flag(sum(flag for flag, true in tests.items() if true))


def raised_each(tests: Mapping[Flag, Array]) -> Array:
    """The same for many objects at once, as whole numbers."""
    return np.asarray(np.sum([int(flag) * true for flag, true in tests.items()], axis=0))


NO_FLAGS = Flag(0)

UNREADABLE = Flag.DARK | Flag.GLARE | Flag.BLURRED | Flag.HIDDEN
"""In a series, an observation with one of these is no evidence for or against germination."""

_MEANINGS = {
    Flag.DARK: "The photo is too dark to judge.",
    Flag.GLARE: "Glare washes out the seed.",
    Flag.BLURRED: "The photo is blurred or fogged.",
    Flag.NO_SEEDS: "No seed was found in the photo.",
    Flag.UNMATCHED: "The seeds do not lie as in the earlier photos, so this photo gives counts only.",
    Flag.UNCERTAIN: "The call is close, or the seed's photos disagree. Look at it.",
    Flag.UNFAMILIAR: "The seed looks unlike those that the model was trained on.",
    Flag.FAINT: "This may not be a seed.",
    Flag.CLUMP: "This may be several seeds that could not be split.",
    Flag.AT_EDGE: "The edge of the photo cuts the seed.",
    Flag.HIDDEN: "The seed was not seen in this photo; its place comes from the others.",
    Flag.MOVED: "The seed jumped between photos, so it may have been confused with another.",
    Flag.REMOVED: "The seed was taken out or lost from view. It stays in the totals.",
    Flag.FOUND_LATE: "The seed was not found in the first photo.",
    Flag.LEFT_CENSORED: "Already germinated when first seen, so its time is an upper limit.",
    Flag.SMALL_SEEDS: "The seeds are too few pixels across to show a young radicle or a spot. Move the camera closer.",
    Flag.CROWDED: "Sprouts run into other seeds, so a neighbour's root may be taken for a seed's own.",
    Flag.COUNT_DIFFERS: "The number of seeds found is not the number expected.",
    Flag.COUNT_UNSURE: "Several objects could not be told from seeds for sure. Check the outlines.",
    Flag.CUT_SHORT: "The dish could not be followed to its last photo, so the totals stop early.",
    Flag.ODD: "Unlike a seed of this lot in size or form: a piece, a stone, straw or another seed.",
    Flag.INCOMPLETE: "A value that the model needs is missing, so the seed is not counted.",
    Flag.TOUCHING: "On the belt it lay against another, which may have spoilt its outline.",
    Flag.COPY: "The photo is a copy of another, so its seeds are not counted again.",
    Flag.LIGHT_DIFFERS: "The tray or the seeds have another colour than in the model's training photos.",
    Flag.SCALE_DIFFERS: "The seeds are another size, or fewer pixels across, than in the model's training photos.",
}


@cache
def flag_text(flags: int) -> str:
    """One cell of a table."""
    return ";".join(Flag(flags).words)
