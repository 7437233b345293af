"""Gates whose time passes only when they are told to wait."""

from seedscope.simulation.board import Board
from seedscope.sorting.layout import Layout
from seedscope.sorting.schedule import Ending, Keeper, Order, Report


class SteppedGates:
    """The gates' keeper in this process, on a clock that jumps from one of its deadlines to the next."""

    def __init__(self, layout: Layout) -> None:
        self._now_s = 0.0
        self.board = Board(now=self.now)
        with self.board.claim(layout) as (outputs, stopped):
            self._keeper = Keeper(layout, outputs, stopped=stopped, now=self.now)

    def now(self) -> float:
        return self._now_s

    def sleep(self, seconds: float) -> None:
        end = self._now_s + seconds
        while (wake := self._keeper.step()) <= end:
            self._now_s = wake
        self._now_s = end

    def exchange(self, orders: list[Order]) -> list[Report]:
        self._keeper.take(orders)
        return self._keeper.reports()

    def close(self) -> list[Report]:
        return self.exchange([Ending.DONE])
