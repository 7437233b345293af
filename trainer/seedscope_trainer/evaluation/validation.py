"""Nested cross-validation: the figure comes from seeds that neither the fitting nor the choice of method saw."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias, TypeVar

import numpy as np
from joblib import Parallel, delayed
from sklearn.pipeline import Pipeline
from threadpoolctl import threadpool_limits

from seedscope.core.arrays import Array
from seedscope.lots.folds import inner_folds
from seedscope_trainer.datasets.dataset import Dataset
from seedscope_trainer.evaluation.rates import cluster_variance
from seedscope_trainer.evaluation.scores import mean_recall
from seedscope_trainer.methods.candidates import FEWEST_PER_CLASS, Candidate

Item = TypeVar("Item")
Result = TypeVar("Result")
Merit: TypeAlias = Callable[[Array, Array], float]
"""From true class numbers and probabilities (rows x classes) to a figure that is larger when they agree better."""
Trial: TypeAlias = tuple[Candidate, Array, Array]
Progress: TypeAlias = Callable[[str, int, int], None]
"""Told what is being done, how many parts of it are finished, and of how many."""

_CHOOSING_ROWS = 3000
_CHOOSING_WORK = 3000
"""Seeds times folds. A small set gets more inner folds than a large one, from 3 to 5."""
_SHARES = (0.1, 0.2, 0.4, 0.6, 0.8, 1.0)


@dataclass(frozen=True)
class Validation:
    data: Dataset
    probabilities: Array
    """Of each seed, from a model chosen and fitted without its fold. NaN outside the folds."""
    chosen: list[Candidate]
    """In each fold."""
    winner: Candidate
    pipeline: Pipeline
    """The winner, fitted to all the seeds."""
    trials: list[Trial]
    """How the winner was chosen: each candidate with some seeds' true classes and its probabilities for them."""

    @property
    def tested(self) -> Array:
        return np.asarray(~np.isnan(self.probabilities[:, 0]))


def spread(work: Callable[[Item], Result], items: Iterable[Item], progress: Progress | None, what: str) -> list[Result]:
    """On all cores. With one thread in each part, the results are the same on any number of them."""
    items, results = list(items), []
    with threadpool_limits(1):
        for result in Parallel(n_jobs=-1, prefer="threads", return_as="generator")(map(delayed(work), items)):
            results.append(result)
            if progress:
                progress(what, len(results), len(items))
    return results


def validate(
    data: Dataset,
    candidates: Sequence[Candidate],
    folds: list[Array],
    *,
    merit: Merit = mean_recall,
    seed: int = 0,
    progress: Progress | None = None,
) -> Validation:
    def choose_and_fit(held_out: Array) -> tuple[Candidate, Any, list[Trial]]:
        part = data[~held_out]
        trials, groups = _trials(part, candidates, seed)
        best = _best(trials, groups, merit) if trials else candidates[0]
        pipeline = best.fit(part.rows, part.kinds, part.groups)
        return best, pipeline.predict_proba(best.select(data.rows[held_out])) if held_out.any() else pipeline, trials

    what = f"Choosing among {len(candidates)} candidates in each fold" if len(candidates) > 1 else "Cross-validating"
    (winner, pipeline, trials), *parts = spread(choose_and_fit, [np.zeros(len(data), bool), *folds], progress, what)
    probabilities = _gathered(data, folds, [values for _, values, _ in parts])
    return Validation(data, probabilities, [best for best, _, _ in parts], winner, pipeline, trials)


def quick_fit(candidate: Candidate, data: Dataset) -> Pipeline:
    """Without calibration, for where only the calls count."""
    return candidate.fit(data.rows, data.kinds, data.groups, calibrate=False)


def held_out(data: Dataset, candidate: Candidate, folds: list[Array]) -> Array:
    """One candidate's probabilities for each seed, fitted without its fold."""
    return _gathered(data, folds, spread(lambda f: _scored(data, candidate, ~f, f), folds, None, ""))


def learning_curve(data: Dataset, candidate: Candidate, folds: list[Array], *, seed: int) -> Array:
    """Sizes x 3: training seeds, and the balanced accuracy on held-out seeds and on the training seeds themselves."""
    folds = folds if data.groups is not None else folds[:5]
    luck = thinning(data.kinds, np.random.default_rng(seed))

    def point(share: float) -> tuple[float, float, float] | None:
        parts, tested, own = [~fold & (luck < share) for fold in folds], np.any(folds, axis=0), []
        if (
            min(np.bincount(data.kinds[part], minlength=len(data.class_names)).min() for part in parts)
            < FEWEST_PER_CLASS
        ):
            return None
        scored = []
        for part, fold in zip(parts, folds, strict=True):
            pipeline, few = (
                quick_fit(candidate, data[part]),
                part & (luck < 2000 / len(data)),
            )
            scored.append(pipeline.predict_proba(candidate.select(data.rows[fold])))
            own.append(mean_recall(data.kinds[few], pipeline.predict_proba(candidate.select(data.rows[few]))))
        figure = mean_recall(data.kinds[tested], _gathered(data, folds, scored)[tested])
        return float(np.sum(parts) / len(parts)), figure, float(np.mean(own))

    return np.array([one for one in spread(point, _SHARES[::-1], None, "")[::-1] if one]).reshape(-1, 3)


def thinning(kinds: Array, rng: np.random.Generator) -> Array:
    """A number from 0 to 1 for each seed. Those under some share are that share of every class, at random."""
    luck = np.zeros(len(kinds))
    for members in (np.flatnonzero(kinds == kind) for kind in np.unique(kinds)):
        luck[rng.permutation(members)] = (np.arange(len(members)) + 0.5) / len(members)
    return luck


def _best(trials: list[Trial], groups: Array | None, merit: Merit) -> Candidate:
    """A few groups rank candidates mostly by luck, so there the first within a standard error of the best is taken."""
    merits = np.array([merit(kinds, probabilities) for _, kinds, probabilities in trials])
    _, kinds, probabilities = trials[merits.argmax()]
    error = 0 if groups is None else np.sqrt(cluster_variance(probabilities.argmax(axis=1) == kinds, groups))
    return trials[np.argmax(merits >= merits.max() - error)][0]


def _trials(data: Dataset, candidates: Sequence[Candidate], seed: int) -> tuple[list[Trial], Array | None]:
    """With the group of each seed that they were tried on."""
    if len(candidates) == 1:
        return [], None
    # A rare class keeps enough seeds to be tested on.
    share = np.maximum(_CHOOSING_ROWS / len(data), 5 * FEWEST_PER_CLASS / np.bincount(data.kinds))
    data = data[thinning(data.kinds, np.random.default_rng(seed)) < share[data.kinds]]
    count = int(np.clip(_CHOOSING_WORK // len(data), 3, 5))
    groups = data.twins if data.groups is None else data.groups
    if not (
        folds := inner_folds(
            data.kinds, groups, count=count + 2 * (data.groups is not None), fewest=FEWEST_PER_CLASS, seed=seed
        )
    ):
        return [], None
    tried = data[np.concatenate([np.flatnonzero(fold) for fold in folds])]
    scored = [np.vstack([_scored(data, one, ~fold, fold) for fold in folds]) for one in candidates]
    return [(one, tried.kinds, values) for one, values in zip(candidates, scored, strict=True)], tried.groups


def _scored(data: Dataset, candidate: Candidate, training: Array, tested: Array) -> Array:
    return np.asarray(quick_fit(candidate, data[training]).predict_proba(candidate.select(data.rows[tested])))


def _gathered(data: Dataset, folds: list[Array], parts: list[Array]) -> Array:
    probabilities = np.full((len(data), len(data.class_names)), np.nan)
    for fold, values in zip(folds, parts, strict=True):
        probabilities[fold] = values
    return probabilities
