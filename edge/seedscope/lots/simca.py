"""DD-SIMCA: a model of one class, learned from its members alone.

Principal components describe the members. An object's distance within them (h) and from them (q) each follow a
scaled chi-squared distribution, and their weighted sum f decides (Pomerantsev and Rodionova, J. Chemometrics 2014).
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import chdtri, chndtr

from seedscope.core.arrays import Array
from seedscope.core.errors import InputError
from seedscope.lots.folds import split

FEWEST_MEMBERS = 10

_EXPLAINED = 0.8
_MEMBERS_PER_COMPONENT = 5
_MOST_FREEDOM = 250
_MOST_REMOVED = 0.1
"""A sample with more outliers than this is not clean; removing on and on would only eat into the good seed."""


@dataclass(frozen=True, kw_only=True)
class Options:
    components: int | None = None
    """None takes the fewest that explain 80% of the variance, and at most one for every five members."""
    alpha: float = 0.05
    """The share of members to reject."""
    gamma: float = 0.01
    """The chance of calling any member of the training set an outlier."""
    robust: bool = False
    """Estimate the distributions from medians and quartiles instead of means and variances."""
    remove_outliers: bool = False
    held_out: bool = False
    """Estimate the distributions from cross-validated distances. With many features, members fit too well."""

    def __post_init__(self) -> None:
        for name in ("alpha", "gamma"):
            if not 0 < getattr(self, name) < 1:
                raise InputError(f"--{name} is {getattr(self, name)}. Give a share between 0 and 1, such as 0.05.")


@dataclass(frozen=True)
class Components:
    mean: Array
    scale: Array
    loadings: Array
    """Features x components, for all the components that the members have."""
    variances: Array

    def distances(self, rows: Array, components: int) -> Array:
        """N x 2: h and q."""
        scaled, loadings = (rows - self.mean) / self.scale, self.loadings[:, :components]
        scores = scaled @ loadings
        residuals = scaled - scores @ loadings.T
        return np.column_stack([(scores**2 / self.variances[:components]).sum(axis=1), (residuals**2).sum(axis=1)])


@dataclass(frozen=True)
class Simca:
    space: Components
    components: int
    options: Options
    usual: Array
    """h0 and q0."""
    freedom: Array
    """Nh and Nq."""
    kept: Array
    """Which training rows were not removed as outliers."""
    training: Array
    """The h/h0 and q/q0 of those, cross-validated if the options say so."""

    @property
    def limit(self) -> float:
        """The largest f that is accepted."""
        return float(chdtri(self.freedom.sum(), self.options.alpha))

    @property
    def outlier_limit(self) -> float:
        return float(chdtri(self.freedom.sum(), 1 - (1 - self.options.gamma) ** (1 / self.kept.sum())))

    def distances(self, rows: Array) -> Array:
        """N x 2: h/h0 and q/q0."""
        return np.asarray(self.space.distances(rows, self.components) / self.usual)

    def total(self, rows: Array) -> Array:
        """f."""
        return np.asarray(self.distances(rows) @ self.freedom)

    def roles(self, totals: Array) -> Array:
        """Of members with these f."""
        return np.select([totals <= self.limit, totals <= self.outlier_limit], ["regular", "extreme"], "outlier")

    def beta(self, strangers: Array) -> tuple[float | None, Array]:
        """The expected share of such strangers that is accepted, and which are too far out to bear on it.

        Their f is taken as scaled non-central chi-squared, fitted by moments to as many of the nearest as allow it.
        """
        totals, freedom = self.total(strangers), self.freedom.sum()
        ordered = np.sort(totals)
        for count in range(len(ordered), 1, -1):
            mean, spread = ordered[:count].mean(), ordered[:count].var(ddof=1) / ordered[:count].mean() ** 2
            if 0 < spread <= 2 / freedom:
                degrees = (2 + np.sqrt(4 - 2 * freedom * spread)) / spread
                return float(chndtr(self.limit * degrees / mean, freedom, degrees - freedom)), totals > ordered[
                    count - 1
                ]
        return None, np.ones(len(totals), bool)


def fit_simca(rows: Array, options: Options, *, weights: Array | float = 1, least_spreads: Array | float = 0) -> Simca:
    """Learn the class of `rows`. Each autoscaled feature counts by its weight, and has at least its spread."""
    if len(rows) < FEWEST_MEMBERS:
        raise InputError(f"There are only {len(rows)} good seeds to learn from. Give {FEWEST_MEMBERS} or, better, 200.")

    def decompose(members: Array) -> Components:
        mean, spread = members.mean(axis=0), np.maximum(members.std(axis=0, ddof=1), least_spreads)
        scale = np.where(spread > 0, spread, 1) / weights
        scaled = (members - mean) / scale
        if len(members) > members.shape[1]:
            squares, loadings = (part[..., ::-1] for part in np.linalg.eigh(scaled.T @ scaled))
        else:
            loadings, sizes, _ = np.linalg.svd(scaled.T, full_matrices=False)
            squares = sizes**2
        return Components(mean, scale, loadings, np.maximum(squares, 1e-12) / (len(members) - 1))

    def fit(kept: Array) -> Simca:
        members = rows[kept].astype(float)
        space = decompose(members)
        components = _components(space, options, len(members))
        distances = space.distances(members, components)
        for fold in split(np.zeros(len(members))) if options.held_out else []:
            distances[fold] = decompose(members[~fold]).distances(members[fold], components)
        return _estimated(Simca(space, components, options, np.ones(2), np.ones(2), kept, distances), options.robust)

    model = fit(np.ones(len(rows), bool))
    while options.remove_outliers:
        # Outliers inflate classic estimates enough to hide among the members.
        screen, kept = _estimated(model, robust=True), model.kept.copy()
        totals, room = screen.training @ screen.freedom, int(len(rows) * _MOST_REMOVED) - (~kept).sum()
        worst = np.argsort(-totals)[: min((totals > screen.outlier_limit).sum(), room, kept.sum() - FEWEST_MEMBERS)]
        if not len(worst):
            break
        kept[np.flatnonzero(kept)[worst]] = False
        model = fit(kept)
    return model


def _components(space: Components, options: Options, members: int) -> int:
    rank = int((space.variances > 1e-9 * space.variances[0] + 1e-11).sum())
    most = min(rank, members * 4 // 5 - 1 if options.held_out else rank) - 1
    if most < 1:
        raise InputError("The good seeds do not differ from each other. Give different seeds, not copies of one.")
    if options.components is None:
        enough = np.searchsorted(np.cumsum(space.variances), _EXPLAINED * space.variances.sum()) + 1
        return int(min(enough, members // _MEMBERS_PER_COMPONENT, most))
    if not 1 <= options.components <= most:
        raise InputError(
            f"--components is {options.components}, and these seeds allow 1 to {most}. Choose among those."
        )
    return options.components


def _estimated(model: Simca, robust: bool) -> Simca:
    """The model with the scale and degrees of freedom of h and q estimated from its training distances."""
    distances = model.training * model.usual
    if robust:
        low, median, high = np.quantile(distances, [0.25, 0.5, 0.75], axis=0)
        ratio = np.clip((high - low) / median, 0.194565, 2.685592)
        freedom = np.clip(np.round(np.exp((1.380948 * np.log(2.68631 / ratio)) ** 1.185785)), 1, 100)
        upper, middle, lower = chdtri(freedom, np.array([[0.25], [0.5], [0.75]]))
        usual = freedom * (median / middle + (high - low) / (upper - lower)) / 2
    else:
        usual = distances.mean(axis=0)
        freedom = np.clip(np.round(2 * usual**2 / distances.var(axis=0, ddof=1)), 1, _MOST_FREEDOM)
    return replace(model, usual=usual, freedom=freedom, training=distances / usual)
