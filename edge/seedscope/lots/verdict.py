"""Whether a sample meets its limits."""

import math
from dataclasses import dataclass, field, replace
from enum import StrEnum

import numpy as np

from seedscope.core.arrays import Array
from seedscope.lots.sequential import CONVINCING, Rate, evidence
from seedscope.model.classifier import OTHER, UNKNOWN

PURE = "pure"
"""In a limit, this stands for the good class of a one-class model."""

_USUAL_SAMPLE = 2500
_EXPECTED_AT_LIMIT = 30
"""The largest sample is big enough to hold this many bad objects at the limit, so that a clean lot can pass."""
_UNREVIEWED = 2 * CONVINCING
"""A verdict from the model alone takes more evidence, since a review offers a second chance to pass."""


class Verdict(StrEnum):
    """From the one that overrules all others to the one that needs all others."""

    FAIL = "fail"
    REVIEW = "review the suspects"
    COUNT_MORE = "count more"
    PASS = "pass"


@dataclass(frozen=True)
class Limit:
    """At least, or at most, `percent` of the sample is of these classes."""

    classes: tuple[str, ...]
    percent: float
    least: bool
    by_weight: bool
    largest_sample: int | None = None

    def __str__(self) -> str:
        bound = f"at {'least' if self.least else 'most'} {self.percent:g}%"
        return f"{' + '.join(self.classes)} {bound} by {'weight' if self.by_weight else 'count'}"

    @property
    def allowed(self) -> float:
        """The share of the sample that may be bad."""
        return (100 - self.percent if self.least else self.percent) / 100

    @property
    def largest(self) -> int:
        return self.largest_sample or max(_USUAL_SAMPLE, math.ceil(_EXPECTED_AT_LIMIT / (self.allowed or 1)))

    def is_bad(self, classes: Array | list[str]) -> Array:
        return np.asarray(np.isin(np.array(classes, object), self.classes) != self.least)


@dataclass(frozen=True)
class Sample:
    """The objects that count. A class is empty where there is no model, or no review."""

    called: Array
    reviewed: Array
    trusted: Array
    """Whether each object's photo is like those that the model was validated on."""
    validation: dict[str, dict[str, float]] = field(default_factory=dict)
    """For each true class, how many held-out seeds the model called what."""
    grams: dict[str, float] = field(default_factory=dict)
    one_class: str | None = None
    """The model's good class, if it calls all else `other`: that may then be anything that a limit names."""

    def __getitem__(self, chosen: Array) -> "Sample":
        return replace(self, called=self.called[chosen], reviewed=self.reviewed[chosen], trusted=self.trusted[chosen])

    @property
    def classes(self) -> Array:
        return np.where(self.reviewed != "", self.reviewed, self.called)

    def flagged(self, limit: Limit) -> Array:
        """The objects that the model does not clear."""
        return np.asarray(limit.is_bad(self.called) | np.isin(self.called, self._unnamed) | ~self.trusted)

    def confirmed(self, limit: Limit) -> Array:
        """The objects that a person has found to count against the limit."""
        classes = self.reviewed
        if self.one_class and OTHER in limit.classes:
            classes = np.where(classes == self.one_class, classes, OTHER)
        return np.asarray((self.reviewed != "") & limit.is_bad(classes))

    @property
    def _unnamed(self) -> list[str]:
        return ["", UNKNOWN, *[OTHER] * bool(self.one_class)]

    def rates(self, limit: Limit, *, bad: bool) -> list[Rate]:
        """How often the model flags each of the bad, or good, classes; from the least often."""
        rates = []
        for kind, calls in self.validation.items():
            if limit.is_bad([kind])[0] == bad:
                flagged = sum(n for name, n in calls.items() if name in self._unnamed or limit.is_bad([name])[0])
                rates.append(Rate(flagged, sum(calls.values())))
        return sorted(rates, key=lambda rate: rate.share)


@dataclass(frozen=True)
class Judgement:
    limit: Limit
    verdict: Verdict
    why: str


def overall(judgements: list[Judgement]) -> Verdict | None:
    return min((one.verdict for one in judgements), key=list(Verdict).index, default=None)


def judge(sample: Sample, limit: Limit) -> Judgement:
    return Judgement(limit, *(_by_weight if limit.by_weight else _by_count)(sample, limit))


def _by_weight(sample: Sample, limit: Limit) -> tuple[Verdict, str]:
    if not sample.grams:
        return (
            Verdict.REVIEW,
            "A count cannot settle a limit by weight. Sort the sample and give the grams of each fraction.",
        )
    grams, count = np.array(list(sample.grams.values())), len(sample.called)
    share = grams[limit.is_bad(list(sample.grams))].sum() / grams.sum()
    weighed = f"{100 * (1 - share if limit.least else share):.2f}% by weight in a sample of {count:,}."
    verdict = _decide(limit, count, least=share * count, most=share * count, found=None)
    return _or_largest(verdict, limit, count, weighed)


def _by_count(sample: Sample, limit: Limit) -> tuple[Verdict, str]:
    count, seen, flagged = len(sample.called), sample.reviewed != "", sample.flagged(limit)
    confirmed, open_ = int(sample.confirmed(limit).sum()), int((flagged & ~seen).sum())
    finds, alarms = sample.rates(limit, bad=True), sample.rates(limit, bad=False)
    cleared = (~flagged & ~seen).any()
    found = finds[0] if finds and cleared else None
    counted = (
        f"Of {count:,} objects, {confirmed:,} are confirmed against the limit and {open_:,} suspects await review."
    )
    if cleared and not finds:
        counted += (
            " The model was never tested on bad objects, so this holds only if it misses none: look over the trays."
        )
    verdict = _decide(limit, count, least=confirmed, most=confirmed + open_, found=found)
    if verdict or not open_:
        return _or_largest(verdict, limit, count, counted)
    if not sample.trusted.all():
        return (
            Verdict.REVIEW,
            f"{counted} The light or scale differs from the model's, so its calls there are not trusted.",
        )
    if finds and alarms and limit.allowed and not seen.any():
        for verdict, end in [(Verdict.PASS, 0), (Verdict.FAIL, -1)]:
            rates = {"false_alarms": alarms[end], "found": finds[end]}
            if (
                finds[end].share > alarms[end].share
                and evidence(open_, count, limit.allowed, better=end == 0, **rates) >= _UNREVIEWED
            ):
                errors = f"{alarms[end].share:.1%} false alarms, {1 - finds[end].share:.1%} missed"
                return (
                    verdict,
                    f"The model flags {open_:,} of {count:,} objects. This allows for its errors: {errors}.",
                )
    outcomes = (_decide(limit, count, least=bad, most=bad, found=found) for bad in (confirmed, confirmed + open_))
    if count >= limit.largest or any(outcomes):
        return Verdict.REVIEW, counted
    return _or_largest(None, limit, count, counted)


def _decide(limit: Limit, count: int, *, least: float, most: float, found: Rate | None) -> Verdict | None:
    """The verdict if the bad objects number from `least` to `most`, or None if that does not settle it."""
    if not limit.allowed:
        return Verdict.FAIL if least else Verdict.PASS if not most and count >= limit.largest else None
    if evidence(least, count, limit.allowed, better=False) >= CONVINCING:
        return Verdict.FAIL
    return Verdict.PASS if evidence(most, count, limit.allowed, better=True, found=found) >= CONVINCING else None


def _or_largest(verdict: Verdict | None, limit: Limit, count: int, why: str) -> tuple[Verdict, str]:
    if verdict:
        return verdict, why
    if count >= limit.largest:
        return Verdict.FAIL, f"{why} The largest sample, {limit.largest:,}, does not show that the lot meets the limit."
    return Verdict.COUNT_MORE, f"{why} Add trays; the largest sample is {limit.largest:,}."
