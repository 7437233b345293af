"""A person's review of a germination test: what to look at next, their corrections, and the model's true error rate."""

import hashlib
from dataclasses import dataclass, replace
from itertools import takewhile

import numpy as np

from seedscope.core.errors import InputError, NotFoundError
from seedscope.germination.corrections import GREW, RATINGS, Change
from seedscope.lots.sequential import interval
from seedscope.station.tally import DOUBTS, DishTally, SeedTally, Tally, tally
from seedscope.store.dishes import locate
from seedscope.store.home import Store
from seedscope.store.records import Act, Correction, Frame, Seed

STRIP_LENGTH = 9

_AUDIT_SHARE = 0.1
_FEWEST_AUDITED = 20
_EVERY = 3
"""Every third seed shown is from the audit sample, for as long as there are doubtful ones too."""
_SAME_SEED = 0.35
"""In diameters: a tap this near to a seed's centre means that seed."""


@dataclass(frozen=True)
class Audit:
    """The random sample, as far as it has been reviewed in the order drawn."""

    drawn: int
    reviewed: int
    wrong: int
    """Germinated or not, or no seed at all."""
    mistimed: int
    """Right, but more than one photo out."""

    @property
    def limits_pct(self) -> tuple[float, float]:
        low, high = interval(self.wrong, self.reviewed)
        return 100 * low, 100 * high


def _audit_sample(results: Tally) -> list[tuple[DishTally, SeedTally]]:
    """Drawn by a hash of each seed's number, so it is the same whenever it is asked for, and blind to the model."""
    found = [(dish, seed) for dish in results.dishes for seed in dish.seeds if seed.seed.place is not None]
    found.sort(key=lambda pair: hashlib.sha256(f"{results.run.uid} {pair[1].seed.number}".encode()).digest())
    return found[: max(_FEWEST_AUDITED, round(_AUDIT_SHARE * len(found)))]


def audited(results: Tally) -> list[tuple[DishTally, SeedTally]]:
    """Doubtful seeds get reviewed early. Counting those out of turn would make the model look worse than it is."""
    return list(takewhile(lambda pair: pair[1].call.checked_to is not None, _audit_sample(results)))


def audit(results: Tally) -> Audit:
    sample, wrong, mistimed = audited(results), 0, 0
    for dish, seed in sample:
        call, model = seed.call, seed.seed.first
        if not call.counted or (model is not None and model <= (call.checked_to or 0)) != (call.first is not None):
            wrong += 1
        elif model is not None and call.first is not None and call.timed:
            numbers = [frame.number for frame in dish.frames]
            said, last_not, first = np.searchsorted(numbers, [model, call.last_not or 0, call.first])
            mistimed += not last_not <= said <= first + 1
    return Audit(len(_audit_sample(results)), len(sample), wrong, mistimed)


def queue(results: Tally, *, everything: bool = False) -> list[SeedTally]:
    """The least certain seeds first, mixed with the audit sample; with `everything`, all others after them."""
    seeds = [seed for dish in results.dishes for seed in dish.seeds]
    audited = [seed for _, seed in _audit_sample(results) if seed.call.checked_to is None]
    taken = {seed.seed.number for seed in audited}
    waiting = sorted((s for s in seeds if s.call.counted and not s.settled), key=lambda s: s.seed.confidence or 0)
    doubtful = [seed for seed in waiting if seed.flags & int(DOUBTS)]
    order, turn = {}, sum(seed.settled for seed in seeds)
    while doubtful or audited:
        turn += 1
        seed = (audited if audited and (turn % _EVERY == 0 or not doubtful) else doubtful).pop(0)
        order[seed.seed.number] = seed
    rest = [seed for seed in waiting if everything and seed.seed.number not in order.keys() | taken]
    return [*order.values(), *rest]


def filmstrip(dish: DishTally, seed: SeedTally) -> list[Frame]:
    """Photos that close in on the call: neighbours around it, and ever fewer farther away."""
    numbers, call, last = [frame.number for frame in dish.frames], seed.call, len(dish.frames) - 1
    before = -1 if call.last_not is None else int(np.searchsorted(numbers, call.last_not, "right")) - 1
    after = min(int(np.searchsorted(numbers, call.first or 0)), last)
    if last < STRIP_LENGTH or call.first is None:
        rows = set(np.linspace(0, last, STRIP_LENGTH).round().astype(int).tolist())
    elif after - before > 1:
        rows = {*np.linspace(max(before, 0), after, STRIP_LENGTH - 2).round().astype(int).tolist(), 0, last}
    else:
        rows = {max(before, 0), after, 0, last}
        for step in (2, -3, 6, -9, 18, -2, 1, 4, -5, 3, -4, 5, -6, 7, -7, -8):
            if len(rows) < STRIP_LENGTH and 0 < after + step < last:
                rows.add(after + step)
    return [dish.frames[row] for row in sorted(rows)]


def correct(
    store: Store,
    results: Tally,
    number: int,
    kind: Change,
    act: Act,
    *,
    seen: int,
    last_not: int | None = None,
    first: int | None = None,
    value: str = "",
) -> None:
    """`seen` is the latest photo that the person was shown."""
    run, (dish, _) = results.run.id, find_seed(results, number)
    shown = {frame.number for frame in dish.frames}
    if not {seen, last_not, first} <= {*shown, None} or (last_not or 0) >= (first or np.inf):
        raise InputError("These photos are not of this seed's dish. Reload the page.")
    if kind in (Change.ADD, Change.RATE_REST) or (kind == Change.RATE and value not in RATINGS):
        raise InputError(f"That is no correction. Rate a seed as one of: {', '.join(RATINGS)}.")
    if kind == Change.CALL and first is None:
        last_not = seen
    said = Correction(
        run=run, seed=number, kind=kind, seen=seen, last_not=last_not, first=first, value=value, who=act.who, at=act.at
    )
    with store.log.writing(act):
        store.log.append(said)
        store.log.change_run(run)


def rate_rest(store: Store, run: int, name: str, act: Act, *, germinated: str, others: str) -> None:
    """Rate every seed of a dish that has no rating yet, by whether it has germinated."""
    if germinated not in GREW or others not in RATINGS[len(GREW) :]:
        raise InputError("Germinated seeds are normal or abnormal, and the others hard, fresh or dead. Choose again.")
    with store.log.writing(act):
        dish = find_dish(tally(store, run), name)
        said = Correction(run=run, seed=0, kind=Change.RATE_REST, seen=dish.frames[-1].number, who=act.who, at=act.at)
        for seed in dish.counted:
            if not seed.call.rating:
                rating = others if seed.call.first is None else germinated
                store.log.append(replace(said, seed=seed.seed.number, value=rating))
        store.log.change_run(run)


def add_seed(store: Store, run: int, name: str, act: Act, *, frame: int, x_px: float, y_px: float) -> Seed:
    log = store.log
    with log.writing(act):
        dish = find_dish(tally(store, run), name)
        if not dish.found or frame not in (shown.number for shown in dish.frames):
            raise InputError("That photo is not of this dish. Reload the page.")
        for other in dish.seeds:
            if abs(locate(log, other.seed, frame)[0] - complex(x_px, y_px)) < _SAME_SEED * dish.found.diameter_px:
                raise InputError(f"That is seed {other.label}. Tap the middle of a seed that has no number.")
        seed = log.append(Seed(run=run, series=dish.found.series, dish=name, frame=frame, x_px=x_px, y_px=y_px))
        log.append(Correction(run=run, seed=seed.number, kind=Change.ADD, seen=frame, who=act.who, at=act.at))
        log.change_run(run)
    return seed


def find_dish(results: Tally, name: str) -> DishTally:
    """By the name that it has in the log."""
    for dish in (*results.dishes, *results.strays):
        if dish.found and dish.found.name == name and dish.frames:
            return dish
    raise NotFoundError("The photos no longer show that dish. Go back to the test.")


def find_seed(results: Tally, number: int) -> tuple[DishTally, SeedTally]:
    for dish in (*results.dishes, *results.strays):
        for seed in dish.seeds:
            if seed.seed.number == number:
                return dish, seed
    raise NotFoundError("The photos no longer show that seed. Go back to the test.")
