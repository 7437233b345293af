"""The running totals of a sort, and the lot's figures from them."""

from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np

from seedscope.core.flags import Flag
from seedscope.lots.sample import UNTRUSTED, validation_of
from seedscope.lots.summary import corrected_share
from seedscope.lots.verdict import Sample
from seedscope.model.classifier import Classifier
from seedscope.sorting.judging import Judged, gates_by_class
from seedscope.sorting.layout import RERUN, Layout
from seedscope.sorting.schedule import Ending, Rerun
from seedscope.sorting.sorter import Progress

_FEWEST_TO_CORRECT = 50
_ILL_SEEN = Flag.TOUCHING | Flag.CLUMP | Flag.AT_EDGE | Flag.HIDDEN


@dataclass(kw_only=True)
class Tally:
    """It is stored as JSON."""

    bins: dict[str, dict[str, int]]
    """How many of each class went to each bin."""
    clean_bins: list[str]
    clean_classes: list[str]
    validation: dict[str, dict[str, float]]
    alone: dict[str, int] = field(default_factory=dict)
    """The classes of those that were seen whole and by themselves, which is a fair sample of the lot."""
    reruns: dict[str, int] = field(default_factory=dict)
    flags: dict[str, int] = field(default_factory=dict)
    seconds: float = 0
    """Until the latest seed was seen."""
    rate: float = 0
    speed_mm_s: float = 0
    overload: str = ""
    last_overload: str = ""
    overload_rate: float = 0
    would_hold: float | None = None
    overruns: int = 0
    blind_s: float = 0
    ending: str = ""
    truth: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def start(cls, layout: Layout, model: Classifier) -> Self:
        return cls(
            bins={name: {} for name in (*(gate.name for gate in layout.gates), RERUN)},
            clean_bins=[gate.name for gate in layout.gates if gate.clean],
            clean_classes=[name for name, gate in gates_by_class(layout, model).items() if gate and gate.clean],
            validation=validation_of(model),
        )

    def add(self, seeds: list[Judged], progress: Progress) -> None:
        for seed in seeds:
            _count(self.bins[seed.bin], seed.called)
            _count(self.reruns, *[seed.rerun] if seed.rerun else [])
            _count(self.alone, *[seed.called] * (not seed.flags & _ILL_SEEN))
            _count(self.flags, *seed.flags.words)
            self.seconds = max(self.seconds, seed.seen_s - progress.started_s)
        self.rate, self.speed_mm_s = progress.rate, progress.speed_mm_s or self.speed_mm_s
        self.overruns, self.blind_s, self.overload = progress.overruns, progress.blind_s, str(progress.overload or "")
        # As the hopper runs empty, the rate falls while the last seconds' faults are still counted.
        if progress.overload and progress.overload.rate > 0.9 * self.overload_rate:
            self.overload_rate = max(self.overload_rate, progress.overload.rate)
            self.last_overload, self.would_hold = self.overload, round(progress.overload.would_hold)

    @property
    def logged(self) -> int:
        return sum(sum(held.values()) for held in self.bins.values())

    @property
    def faulty(self) -> bool:
        return self.ending not in ("", Ending.DONE, Ending.ASKED, *[Ending.IDLE] * bool(self.logged))

    def summary(self) -> dict[str, Any]:
        """Purity and yield are by count, as the model calls the seeds. Only a simulated belt knows the truth."""
        total, held = self.logged, {name: sum(counts.values()) for name, counts in self.bins.items()}
        good = sum(counts.get(name, 0) for counts in self.bins.values() for name in self.clean_classes)
        clean = sum(held[name] for name in self.clean_bins)
        alone, pure = sum(self.alone.values()), sum(self.alone.get(name, 0) for name in self.clean_classes)
        return {
            **dict.fromkeys(["fed", "wrong_bin", "gate_error_p99_ms"]),
            "logged": total,
            "rerun": held[RERUN],
            "late": self.reruns.get(Rerun.LATE, 0),
            **self.truth,
            "seconds": round(self.seconds, 2),
            "seeds_per_s": round(total / self.seconds, 1) if self.seconds else None,
            "belt_mm_s": round(self.speed_mm_s, 1) or None,
            "bins": held,
            "classes_by_bin": self.bins,
            "reruns": self.reruns,
            "flags": self.flags,
            "purity_in_pct": 100 * pure / alone if alone else None,
            "purity_in_corrected_pct": self._corrected(pure, alone),
            "yield_pct": 100 * clean / total if total else None,
            "good_kept_pct": 100 * clean / good if good else None,
            "would_hold_per_s": self.would_hold,
            "ending": self.ending,
            "notes": self._notes(),
        }

    def _corrected(self, good: int, seeds: int) -> list[float] | None:
        """The share, and the ends of its 95% interval."""
        if seeds < _FEWEST_TO_CORRECT or self._untrusted:
            return None
        nothing = np.zeros(0, object)
        sample = Sample(nothing, nothing, nothing, self.validation)
        found = corrected_share(sample, tuple(self.clean_classes), flagged=seeds - good, seeds=seeds)
        return [100 * share for share in found] or None

    @property
    def _untrusted(self) -> list[str]:
        return [text for word, text in Flag(UNTRUSTED).meanings.items() if word in self.flags]

    def _notes(self) -> list[str]:
        notes = [
            f"{text.replace('tray', 'belt')} Do not trust its calls: teach it on the belt." for text in self._untrusted
        ]
        if self.last_overload and (self.overload or self.ending):
            notes.append(self.last_overload)
        if self.blind_s:
            notes.append(f"Frames were lost for {self.blind_s:.1f} s. Seeds may have fallen through unlogged.")
        if self.overruns:
            notes.append(
                f"A gate closed late {self.overruns} times, and may have taken the next seed too. "
                "If that is often, sort through the service or as root, which gives the gates real-time priority."
            )
        if self.faulty:
            notes.append(f"The run was cut short: {self.ending.rstrip('.')}.")
        return notes


def _count(counts: dict[str, int], *names: str) -> None:
    for name in map(str, names):
        counts[name] = counts.get(name, 0) + 1
