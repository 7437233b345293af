"""Which of a test's calls another model would change, worked out while the instrument is idle and never stored."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np

from seedscope.germination.results import DishResult
from seedscope.station.following import Following, frame_numbers
from seedscope.station.tally import DishTally, SeedTally, tally
from seedscope.store.home import Store
from seedscope.store.records import Installed, Run
from seedscope.store.seeds import REACH
from seedscope.vision.alignment import pair


@dataclass(frozen=True)
class Difference:
    dish: DishTally
    seed: SeedTally
    found: bool
    first: int | None
    """The photo in which the other model would first call it germinated."""


@dataclass
class Preview:
    store: Store
    run: Run
    model: Installed
    looked: int = 0
    photos: int = 0
    differences: list[Difference] = field(default_factory=list)
    problem: str = ""
    done: bool = False

    def steps(self) -> Iterator[None]:
        """One for each photo."""
        test = tally(self.store, self.run.id)
        other = replace(self.run, plan=self.run.plan | {"model": self.model.sha256})
        scored = {frame.number for frame in test.frames if not frame.pending}
        names = sorted({dish.found.series for dish in test.dishes if dish.found})
        series = {name: [n for n in frame_numbers(self.store, other.id, name) if n in scored] for name in names}
        self.photos = sum(map(len, series.values()))
        for name, numbers in series.items():
            following = Following(self.store, other, name, trial=True)
            for number in numbers:
                following.look(number)
                self.looked += 1
                yield
            found = following.dishes()
            for dish in (dish for dish in test.dishes if dish.found and dish.found.series == name):
                self.differences += _differences(dish, found, numbers)
        self.done = True


def _differences(dish: DishTally, found: list[DishResult], numbers: list[int]) -> Iterator[Difference]:
    seeds = [seed for seed in dish.counted if seed.seed.place is not None]
    for frame in sorted({seed.seed.frame for seed in seeds}):
        own, firsts, centres = [seed for seed in seeds if seed.seed.frame == frame], list[int | None](), []
        for other in found:
            shown = [numbers[row] for row in other.history.frames]
            if frame in shown:
                firsts += [[*shown, None][row] for row in other.calls.first]
                centres += other.history.observations["centre"][shown.index(frame)].tolist()
        places, reach = np.array([(s.seed.x_px, s.seed.y_px) for s in own]), REACH * dish.found.diameter_px  # type: ignore[union-attr]
        partners = dict(zip(*pair(places, np.nan_to_num(centres, nan=-1e6).reshape(-1, 2), reach), strict=True))
        for index, seed in enumerate(own):
            first = firsts[partners[index]] if index in partners else None
            if index not in partners or first != seed.seed.first:
                yield Difference(dish, seed, index in partners, first)
