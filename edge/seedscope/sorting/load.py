"""Whether the sorter keeps up with its feed, and if not, what feed it would keep up with."""

from collections import Counter, deque
from dataclasses import dataclass

from seedscope.sorting.judging import Judged
from seedscope.sorting.schedule import Rerun

_WINDOW_S = 5
_FEWEST = 60
_MOST = {Rerun.LATE: 0.02, Rerun.DUTY: 0.02, Rerun.CROWDED: 0.1}
"""Shares of the seeds. More is overload."""
_AIM_CROWDED = 0.025
_AIM_BUSY = 0.7


@dataclass(frozen=True)
class Overload:
    cause: str
    rate: float
    would_hold: float
    """Seeds a second."""

    def __str__(self) -> str:
        advice = f"Feed about {self.would_hold:.0f} a second." if self.would_hold >= 1 else _HOPELESS
        return f"Overload at {self.rate:.0f} seeds a second: {self.cause}. {advice}"


_HOPELESS = "No feed would hold. Slow the belt, move the gates further off, or use a smaller picture."


class Meter:
    def __init__(self, *, lanes: int, fps: float) -> None:
        self._lanes, self._fps = lanes, fps
        self._frames: deque[tuple[float, Counter[str]]] = deque()
        self._sums: Counter[str] = Counter()

    def add(self, at_s: float, done: list[Judged], *, judged: int, frame_s: float, judging_s: float) -> None:
        """`frame_s` is the work that any frame takes, and `judging_s` that on its `judged` new seeds."""
        if not (judged or self._frames):
            return
        reruns = Counter(str(seed.rerun) for seed in done)
        counts: dict[str, float] = {**reruns, "frames": 1, "seeds": len(done), "judged": judged, "frame_s": frame_s}
        counts |= {"judging_s": judging_s, "length_mm": sum(seed.width_mm + seed.length_mm for seed in done) / 2}
        self._frames.append((at_s, Counter(counts)))
        self._sums.update(counts)
        while at_s - self._frames[0][0] > _WINDOW_S:
            self._sums.subtract(self._frames.popleft()[1])

    @property
    def rate(self) -> float:
        seconds = self._frames[-1][0] - self._frames[0][0] if self._frames else 0
        return (self._sums["judged"] - self._frames[0][1]["judged"]) / seconds if seconds else 0

    def overload(self, speed_mm_s: float) -> Overload | None:
        sums, rate = self._sums, self.rate
        if sums["seeds"] < _FEWEST or not rate:
            return None
        shares = {why: sums[why] / sums["seeds"] for why in _MOST}
        idle = max(_AIM_BUSY - self._fps * sums["frame_s"] / sums["frames"], 0)
        affordable = idle * sums["judged"] / max(sums["judging_s"], 1e-9)
        # The chance of a short gap falls a little faster than the mean gap grows.
        length, lane_speed = sums["length_mm"] / sums["seeds"], self._lanes * speed_mm_s
        gap = max(lane_speed / rate - length, length / 10) * max(shares[Rerun.CROWDED] / _AIM_CROWDED, 1) ** 0.75
        found = {
            # Seeds that are late although there is time to spare have too short a way to the gate.
            Rerun.LATE: ("decisions come too late", affordable if affordable < rate else 0),
            Rerun.DUTY: ("the gates reach their duty", _AIM_BUSY * rate * (1 - shares[Rerun.DUTY])),
            Rerun.CROWDED: ("seeds lie too close", lane_speed / (length + gap)),
        }
        raised = [Overload(cause, rate, holds) for why, (cause, holds) in found.items() if shares[why] > _MOST[why]]
        return min(raised, key=lambda overload: overload.would_hold, default=None)
