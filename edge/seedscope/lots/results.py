"""What an inspection found."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from seedscope.core.arrays import Array, Points
from seedscope.core.flags import NO_FLAGS, Flag
from seedscope.features.dry import Measures
from seedscope.lots.verdict import Judgement
from seedscope.model.classifier import Calls


@dataclass
class TrayResult:
    """One photo, or one set of pictures under single lights. It keeps no pixels but those of the report."""

    name: str
    measures: Measures
    seed_flags: Array
    outlines: Points
    rows: Array
    """The model's input."""
    calls: Calls
    reviewed: Array
    suspects: Array
    thumbs: dict[int, bytes]
    jpeg: bytes
    size: tuple[int, int]
    aside: list[tuple[str, Points]]
    specks: int
    mm_per_px: float | None
    colour_card: bool
    ground: Array | None
    flags: Flag = NO_FLAGS
    noted: dict[str, Array] = field(default_factory=dict)
    """From a table: the columns that tell its rows apart."""

    @property
    def whole(self) -> Array:
        """The objects that count. Leaving out those that the edge cuts favours no class."""
        return np.asarray(self.seed_flags & int(Flag.AT_EDGE | Flag.COPY | Flag.INCOMPLETE) == 0)

    def suspect_rank(self, index: int) -> tuple[bool, float]:
        """Sorts those first that the model gives a reason for, and then by how sure it is."""
        return not self.calls.reasons[index], -np.nan_to_num(self.calls.probabilities[index])

    def mark_as_copy(self) -> None:
        self.flags |= Flag.COPY
        self.seed_flags |= int(Flag.COPY)
        self.suspects[:] = False


@dataclass(frozen=True)
class Inspection:
    trays: list[TrayResult]
    judgements: list[Judgement]
    shares: list[dict[str, Any]]
    sizes: dict[str, Array]
    grade: dict[str, Any] | None
    acceptance: dict[str, float] | None
    weight: dict[str, Any] | None = None
    crops: bool = False
    lots: list[dict[str, Any]] = field(default_factory=list)
    """The shares in each lot, where a table holds several."""
    skipped: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    provenance: dict[str, Any] = field(default_factory=dict)
