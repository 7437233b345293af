"""The fixed lists of pipelines that `fit` chooses among. Each is in order of preference, the sturdiest first."""

from dataclasses import dataclass

import numpy as np
from sklearn.base import BaseEstimator, clone
from sklearn.decomposition import PCA, KernelPCA
from sklearn.manifold import LocallyLinearEmbedding
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler

from seedscope.core.arrays import Array
from seedscope.core.errors import InputError
from seedscope.features.seedling import FEATURE_NAMES, TRAITS
from seedscope_trainer.methods.calibration import calibrated, fitted
from seedscope_trainer.methods.discriminants import LDA, SVM, Discriminants
from seedscope_trainer.methods.projections import SPA
from seedscope_trainer.methods.spectra import MSC, SNV, Binning, Procrustes, SavitzkyGolay
from seedscope_trainer.methods.tsne import ParametricTSNE

PLAIN_METHODS = ("lda", "svm", "knn")
REDUCED_METHODS = ("pca-fda", "kpca-fda", "lle-fda", "tsne-fda")
METHODS = (*PLAIN_METHODS, "linear-svm", *REDUCED_METHODS)
STEPS = ("none", "snv", "msc", "procrustes", "smooth", "derivative", "derivative2", "spa")
NEIGHBOURS = 7
COMPONENTS = 21
FEWEST_PER_CLASS = 4
"""A majority of the neighbours."""

_FISHER = 1e-5
"""Just enough shrinkage to invert the covariance of a spectrum."""
_SHRINKAGES = {0.1: 10, 1e-3: 10, _FISHER: 1}
"""With how many times the scatter between lots or scans counts."""
_WINDOW_SHARE = 1 / 20
_USUAL_STEPS = ("snv,derivative", "snv,derivative2", "snv", "none")
_FEATURES = {"embedding": [], "traits": list(TRAITS), "histograms": FEATURE_NAMES, "components": FEATURE_NAMES}
_Settings = dict[str, list[BaseEstimator]]


@dataclass(frozen=True, eq=False)
class Candidate:
    method: str
    features: str
    """What the classifier is given, in words."""
    settings: str
    steps: list[BaseEstimator]
    columns: slice | None = None
    """Of the data's rows, if not all."""

    def __str__(self) -> str:
        return f"{self.method}{f' ({self.settings})' * bool(self.settings)} on {self.features}"

    def select(self, rows: Array) -> Array:
        return np.asarray(rows[:, self.columns or slice(None)], float)

    def fit(self, rows: Array, kinds: Array, groups: Array | None = None, *, calibrate: bool = True) -> Pipeline:
        pipeline, rows = make_pipeline(*map(clone, self.steps)), self.select(rows)
        for step in pipeline:
            if isinstance(step, PCA):
                step.n_components = min(step.n_components, len(rows) // 2)
        try:
            return (calibrated if calibrate else fitted)(pipeline, rows, kinds, groups)
        except (ValueError, np.linalg.LinAlgError) as error:
            why = str(error).splitlines()[0].rstrip(".")
            raise InputError(
                f"{self} cannot be fitted to {len(rows)} seeds ({why}). Choose another --method."
            ) from error


def for_table(
    method: str | None,
    *,
    features: int,
    classes: int,
    spectral: bool,
    preprocess: str | None = None,
    bin: int | None = None,
    seed: int = 0,
) -> list[Candidate]:
    if not spectral and (bin or set(_step_names(preprocess or "none")) - {"none", "spa"}):
        raise InputError("--preprocess and --bin are for spectra, and no run of bands was found. Leave them out.")
    binning = [Binning(bin)] if bin else []
    recipes = [preprocess] if preprocess else ["none"] if not spectral else _USUAL_STEPS
    if method in REDUCED_METHODS and spectral and not preprocess:
        recipes = ["procrustes,spa"]
    bands = features // (bin or 1)
    least = dimensions(classes, bands) + 1 if method in REDUCED_METHODS else 1
    return [
        Candidate(
            name,
            ("the spectrum" if spectral else "the measures") if recipe == "none" else ", ".join(_step_names(recipe)),
            words,
            [*binning, *preprocessing(recipe, bands, least=least), StandardScaler(), *steps],
        )
        for name in ([method] if method else ["lda", "linear-svm", "svm", "knn"])
        for words, steps in _settings(name, spectral=spectral, dimensions=dimensions(classes, bands), seed=seed).items()
        for recipe in recipes
        if preprocess or bands >= 20 or "derivative" not in recipe
    ]


def dimensions(classes: int, features: int) -> int:
    """Three, as the variety study plots, or as many as it takes to part more classes."""
    return max(min(max(3, classes - 1), features - 1, 10), 1)


def preprocessing(recipe: str, bands: int, *, least: int = 1) -> list[BaseEstimator]:
    """Steps such as `snv,derivative`. A filter's window is a twentieth of the spectrum."""
    window = min(max(int(bands * _WINDOW_SHARE) // 2 * 2 + 1, 5), bands)
    steps = {"snv": SNV(), "msc": MSC(), "procrustes": Procrustes(), "spa": SPA(least=least)}
    steps |= {name: SavitzkyGolay(window, 2, n) for n, name in enumerate(["smooth", "derivative", "derivative2"])}
    return [steps[name] for name in _step_names(recipe) if name != "none"]


def _step_names(recipe: str) -> list[str]:
    names = recipe.lower().replace(",", " ").split()
    if unknown := [name for name in names if name not in STEPS]:
        raise InputError(f"There is no step {unknown[0]!r}. Choose --preprocess from: {', '.join(STEPS)}.")
    if "spa" in names[:-1]:
        raise InputError("After spa there is no spectrum left to preprocess. Put it last.")
    return names


def _settings(method: str, *, spectral: bool, dimensions: int, seed: int) -> _Settings:
    """The SVMs weigh classes halfway between alike and by their seeds."""
    if method in REDUCED_METHODS:
        return {f"{dimensions} dimensions": [reduction(method, dimensions, seed), LDA(_FISHER)]}
    machines = [(100, 0.4)] if spectral else [(8, 1), (1, 0.4)]
    settings: dict[str, _Settings] = {
        "lda": {f"shrinkage {share:g}": [LDA(share, between)] for share, between in _SHRINKAGES.items()},
        "linear-svm": {"C 10": [SVM("linear", 10, 1, 0.5)]},
        "svm": {
            **{f"C {cost}, reach {reach}": [SVM("rbf", cost, reach, 0.5)] for cost, reach in machines},
            "on the discriminants": [Discriminants(_FISHER), SVM("rbf", 8, 1, 0.5)],
        },
        "knn": {f"k {NEIGHBOURS}": [_neighbours()]},
    }
    return settings[method]


def reduction(method: str, dimensions: int, seed: int) -> BaseEstimator:
    """With the variety study's kernel width and number of neighbours."""
    return {
        "pca-fda": PCA(dimensions, random_state=seed),
        "kpca-fda": KernelPCA(dimensions, kernel="rbf", gamma=1 / 50, eigen_solver="randomized", random_state=seed),
        "lle-fda": LocallyLinearEmbedding(n_neighbors=8, n_components=dimensions, eigen_solver="dense"),
        "tsne-fda": ParametricTSNE(dimensions, random_state=seed),
    }[method]


def for_dry_seed(method: str | None, preset: str) -> list[Candidate]:
    return [
        Candidate(name, preset, "", [StandardScaler(), _for_pictures(name)])
        for name in ([method] if method else ["svm", "lda", "knn"])
    ]


def for_germination(method: str | None, features: str | None, *, embedding: int) -> list[Candidate]:
    """For rows with the `embedding` first and then every classical feature. `classical` is all but the embedding."""
    pairs = [(name, kind) for kind in ("embedding", "traits") for name in PLAIN_METHODS]
    pairs += [("knn", "histograms"), *((name, "components") for name in PLAIN_METHODS)]
    wanted = set(_FEATURES) - {"embedding"} if features == "classical" else {features} if features else set(_FEATURES)
    chosen = []
    for name, kind in (pair for pair in pairs if method in (None, pair[0]) and pair[1] in wanted):
        scaling = [MinMaxScaler() if name == "knn" or kind == "components" else StandardScaler()]
        scaling += [PCA(COMPONENTS, random_state=0)] * (kind == "components")
        columns = slice(embedding, embedding + len(_FEATURES[kind])) if _FEATURES[kind] else slice(embedding)
        chosen.append(Candidate(name, kind, "", [*scaling, _for_pictures(name)], columns))
    if not chosen:
        raise InputError(
            f"There is no {method or 'method'} on {features or 'any features'}. Choose --method lda, svm or knn, and "
            "--features embedding, classical, traits, components or (for knn) histograms."
        )
    return chosen


def germination_features(kind: str) -> list[str]:
    """Empty for the shipped network's embedding."""
    return _FEATURES[kind]


def _for_pictures(method: str) -> BaseEstimator:
    """The SVM's wide kernel suits many features that are each weak."""
    methods = {"lda": LDA(), "svm": SVM("rbf", 8, 0.4), "linear-svm": SVM("linear", 10, 1), "knn": _neighbours()}
    if method not in methods:
        raise InputError(f"{method} is for tables and cubes. For pictures, choose --method {', '.join(methods)}.")
    return methods[method]


def _neighbours() -> KNeighborsClassifier:
    return KNeighborsClassifier(NEIGHBOURS, algorithm="brute")
