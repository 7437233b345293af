"""Whether replicates agree, by the table of 7 CFR 201.55 (US Federal Seed Act regulations; public domain)."""

from bisect import bisect_right
from dataclasses import dataclass

_REPLICATE = 100
_MISCOUNT = 5
"""A replicate meant to hold 100 seeds may hold this many more or fewer."""
# For each number of replicates: the tolerated range at the highest mean that the table lists, then the highest mean
# at which it is 1 more, and so on.
_RANGES = {
    4: (5, [99, 98, 97, 96, 95, 94, 92, 90, 88, 86, 83, 80, 77, 72, 66, 55]),
    2: (6, [97, 95, 94, 92, 89, 87, 83, 80, 75, 68, 54]),
}


@dataclass(frozen=True)
class Agreement:
    replicates_pct: list[float]
    tolerated: int | None
    why_none: str = ""

    @property
    def spread(self) -> int:
        rounded = [whole(pct) for pct in self.replicates_pct]
        return max(rounded) - min(rounded)

    @property
    def verdict(self) -> str:
        if self.tolerated is None:
            return "no tolerance available"
        return "within tolerance" if self.spread <= self.tolerated else "out of tolerance"


def tolerated_range(mean_pct: float, replicates: int) -> int | None:
    """The most that 100-seed replicates may differ by, in percentage points."""
    mean = max(whole(mean_pct), 101 - whole(mean_pct))
    least, means = _RANGES.get(replicates, (0, []))
    steps = bisect_right([-highest for highest in means], -mean)
    return least + steps - 1 if steps else None


def check_replicates(good: list[int], seeds: list[int], sown: list[int | None]) -> Agreement:
    """Pool neighbouring dishes into replicates of 100 as `sown`, and compare their shares of `good` seeds."""
    pools, filled = [[0, 0]], 0
    for passed, counted, meant in zip(good, seeds, sown, strict=True):
        if filled == _REPLICATE:
            pools, filled = [*pools, [0, 0]], 0
        pools[-1], filled = [pools[-1][0] + passed, pools[-1][1] + counted], filled + (meant or counted)
    if filled != _REPLICATE or any(abs(counted - _REPLICATE) > _MISCOUNT for _, counted in pools):
        shares = [100 * passed / counted for passed, counted in zip(good, seeds, strict=True)]
        return Agreement(shares, None, "the dishes do not make replicates of 100 seeds")
    shares = [100 * passed / counted for passed, counted in pools]
    why = "the table has no entry for this mean" if len(shares) in _RANGES else "the table is for 2 or 4 replicates"
    tolerated = tolerated_range(sum(shares) / len(shares), len(shares))
    return Agreement(shares, tolerated, "" if tolerated else why)


def whole(pct: float) -> int:
    """Seed analysts round a half up."""
    return int(pct + 0.5)
