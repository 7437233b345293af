"""What stands for a seed once people have had their say. A person's word always outranks the model's."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Protocol

RATINGS = ("normal", "abnormal", "hard", "fresh", "dead")
GREW = RATINGS[:2]


class Change(StrEnum):
    CALL = "call"
    RATE = "rate"
    RATE_REST = "rate rest"
    """Rated with the rest of its dish, so nobody vouches for this seed's own call."""
    ADD = "add"
    DROP = "drop"
    CLEAR = "clear"


class Said(Protocol):
    @property
    def kind(self) -> str: ...
    @property
    def seen(self) -> int: ...
    @property
    def last_not(self) -> int | None: ...
    @property
    def first(self) -> int | None: ...
    @property
    def value(self) -> str: ...


@dataclass(frozen=True)
class Call:
    """Photos are known by number. `first` is None for a seed that has not germinated."""

    counted: bool
    last_not: int | None
    first: int | None
    rating: str = ""
    checked_to: int | None = None
    """The latest photo that a person has judged this seed by."""
    timed: bool = False
    """Whether they also said when."""

    def said_of(self, frame: int) -> bool | None:
        """Whether it has germinated in this photo, as far as a person has vouched for that."""
        if not self.timed or frame > (self.checked_to or 0):
            return None
        return False if frame <= (self.last_not or 0) else True if self.first and frame >= self.first else None


def standing_call(model: Call, corrections: Iterable[Said]) -> Call:
    call, added = model, False
    for said in corrections:
        call = _caught_up(call, model)
        if said.kind == Change.ADD:
            call, added = replace(call, counted=True), True
        elif said.kind == Change.DROP:
            call = replace(call, counted=False, checked_to=said.seen)
        elif said.kind == Change.CLEAR:
            call = replace(model, counted=model.counted or added)
        elif said.kind == Change.CALL:
            rating = call.rating if (call.rating in GREW) == (said.first is not None) else ""
            call = Call(True, said.last_not, said.first, rating, said.seen, timed=True)
        else:
            call = _rated(call, said)
    return _caught_up(call, model)


def _rated(call: Call, said: Said) -> Call:
    checked = said.seen if said.kind == Change.RATE else call.checked_to
    if (said.value in GREW) == (call.first is not None):
        return replace(call, counted=True, rating=said.value, checked_to=checked)
    # The rating overturns the call. A seedling came up at some time before it was rated.
    last_not, first = (None, said.seen) if said.value in GREW else (said.seen, None)
    return Call(True, last_not, first, said.value, checked)


def _caught_up(call: Call, model: Call) -> Call:
    """A seed that a person saw ungerminated may germinate afterwards, and there the model has the word again."""
    if call.first is not None or call.checked_to is None or not call.counted or (model.last_not or model.first) is None:
        return call
    if model.first is None:
        return replace(call, last_not=max(call.checked_to, model.last_not or 0))
    if model.first > call.checked_to and not call.rating:
        return Call(True, max(call.checked_to, model.last_not or 0), model.first)
    return call
