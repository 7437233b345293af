"""Following every dish in a series, one photo at a time."""

from dataclasses import dataclass

import numpy as np

from seedscope.core.arrays import Array
from seedscope.core.flags import NO_FLAGS, Flag
from seedscope.germination.sighting import Sighting
from seedscope.germination.tracking import Tracker
from seedscope.vision.dishes import Dish, find_dishes

_POOR = Flag.DARK | Flag.GLARE | Flag.NO_SEEDS | Flag.BLURRED
_FEWEST_FOR_A_DISH = 3
_REMNANT = 0.35
_STRAY_SHARE = 0.15
"""Finds outside every rim are debris while they number less than this share of an average dish's seeds."""
_PATIENCE = 4
"""A dish that turned up in mid-series is given up after this many photos without it."""


@dataclass
class Followed:
    """A dish, with the latest photo that showed it."""

    tracker: Tracker
    rim: Dish | None
    number: int | None
    """Its place in reading order, where its first photo showed several."""
    flags: Flag
    frame: int
    sighting: Sighting


class Follower:
    """Takes a series' photos in order. Seeds that match no known dish start a new one, flagged as unmatched."""

    def __init__(self) -> None:
        self.dishes: list[Followed] = []
        self.strays = 0
        """The most finds outside every dish in one photo."""

    def add(self, frame: int, sighting: Sighting) -> Flag:
        """Follow the dishes into one more photo, and return that photo's flags."""
        centres = sighting.seeds.centres
        free, missing = np.ones(len(centres), bool), []
        for dish in self.dishes:
            if (matrix := dish.tracker.locate(sighting, free)) is None:
                missing.append(dish)
                continue
            dish.tracker.follow(frame, sighting, matrix, free)
            free &= ~dish.tracker.covers(centres)
            dish.frame, dish.sighting = frame, sighting
        others = np.flatnonzero(free & sighting.seeds.sure)
        if len(missing) == len(self.dishes) and not sighting.flags & _POOR:
            # What one poor photo showed, and a good one does not confirm, is no basis for a history.
            self.dishes = [
                d
                for d in self.dishes
                if d.tracker.looks > 1
                or not (d.sighting.flags & _POOR or d.sighting.seeds.sure.sum() < len(others) * _REMNANT)
            ]
        if not self.dishes:
            self._start(frame, sighting, others, NO_FLAGS)
            return sighting.flags
        # Far fewer finds than a missing dish had seeds are what is left of it in a bad photo, not another dish.
        fewest = max(_FEWEST_FOR_A_DISH, min((dish.tracker.count for dish in missing), default=0) * _REMNANT)
        if len(others) >= fewest and not sighting.flags & _POOR and (missing or self._many(len(others))):
            self._start(frame, sighting, others, Flag.UNMATCHED)
        elif sighting.flags & _POOR:
            for dish in missing:
                dish.tracker.pass_over(frame, sighting)
        lost = any(Flag.UNMATCHED not in dish.flags for dish in missing) and sighting.seeds.sure.any()
        return sighting.flags | Flag.UNMATCHED if lost else sighting.flags

    def retire(self, frame: int) -> list[Followed]:
        """Hand over the unmatched dishes that have stayed away, so that their photos can be freed."""
        gone = [Flag.UNMATCHED in dish.flags and frame - dish.frame >= _PATIENCE for dish in self.dishes]
        retired = [dish for dish, away in zip(self.dishes, gone, strict=True) if away]
        self.dishes = [dish for dish, away in zip(self.dishes, gone, strict=True) if not away]
        return retired

    def _many(self, count: int) -> bool:
        return count > 2 * self.strays + _STRAY_SHARE * 2 * len(self.dishes[0].sighting.seeds) / len(self.dishes)

    def _start(self, frame: int, sighting: Sighting, chosen: Array, flags: Flag) -> None:
        if not len(chosen):
            return
        seeds = sighting.seeds[chosen]
        rims = find_dishes(sighting.photo(), seeds.centres, seed_length_px=float(np.median(seeds.lengths)))
        groups: list[tuple[Dish | None, Array, Flag]] = []
        outside = np.ones(len(chosen), bool)
        for rim in rims:
            groups.append((rim, chosen[held := rim.holds(seeds.centres) & outside], flags))
            outside &= ~held
        if not rims:
            groups.append((None, chosen, flags))
        elif outside.sum() >= max(_FEWEST_FOR_A_DISH, _STRAY_SHARE * (~outside).sum() / len(rims)):
            # Too many to be debris: probably a dish whose rim does not show.
            groups.append((None, chosen[outside], flags | Flag.COUNT_UNSURE))
        else:
            self.strays = max(self.strays, int(outside.sum()))
        for number, (wall, members, raised) in enumerate(groups, start=1):
            tracker = Tracker(frame, sighting, members, wall.outline if wall else None)
            place = number if len(groups) > 1 else None
            self.dishes.append(Followed(tracker, wall, place, raised, frame, sighting))
