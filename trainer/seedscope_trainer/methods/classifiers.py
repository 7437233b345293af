"""The classifiers, and the descriptions of a seed that each can learn from."""

from dataclasses import dataclass

import numpy as np
from sklearn.calibration import CalibratedClassifierCV
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.multiclass import OneVsRestClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler
from sklearn.svm import SVC

from seedscope.core.arrays import Array
from seedscope.core.errors import InputError
from seedscope.features.seedling import FEATURE_NAMES, TRAITS

METHODS = ("lda", "svm", "knn")
NEIGHBOURS = 7
COMPONENTS = 21
FEWEST_PER_CLASS = 4
"""A majority of the neighbours, and enough for the SVM's three calibration folds."""

_SVM_COST = 8
_SVM_REACH = 0.4
"""Times the usual gamma: a wide kernel suits many features that are each weak."""
_FEATURES = {"embedding": [], "traits": list(TRAITS), "histograms": FEATURE_NAMES, "components": FEATURE_NAMES}


@dataclass(frozen=True)
class Candidate:
    method: str
    features: str

    @property
    def feature_names(self) -> list[str]:
        """Empty for the shipped network's embedding."""
        return _FEATURES[self.features]

    def fit(self, rows: Array, kinds: Array) -> Pipeline:
        return fit_classifier(
            self.method, rows, kinds, unit_range=self.method == "knn", project=self.features == "components"
        )


def fit_classifier(
    method: str, rows: Array, kinds: Array, *, unit_range: bool = False, project: bool = False
) -> Pipeline:
    """Fit to class numbers, on features standardised or scaled from 0 to 1. LDA and SVM weigh classes alike."""
    count = len(set(kinds))
    machine = OneVsRestClassifier(SVC(C=_SVM_COST, gamma=_SVM_REACH / rows.shape[1], class_weight="balanced"))
    classifier = {
        "lda": LinearDiscriminantAnalysis(solver="lsqr", shrinkage="auto", priors=np.full(count, 1 / count)),
        "svm": CalibratedClassifierCV(machine, cv=3, ensemble=False),
        "knn": KNeighborsClassifier(NEIGHBOURS, algorithm="brute"),
    }[method]
    if project:
        machine.set_params(estimator__gamma="scale")
    steps = (
        [MinMaxScaler(), PCA(min(COMPONENTS, len(rows)), random_state=0)]
        if project
        else [MinMaxScaler() if unit_range else StandardScaler()]
    )
    return make_pipeline(*steps, classifier).fit(rows.astype(float), kinds.astype(int))


_CANDIDATES = [
    *(Candidate(method, features) for features in ("embedding", "traits") for method in METHODS),
    Candidate("knn", "histograms"),
    *(Candidate(method, "components") for method in METHODS),
]
"""In order of preference, for when the data cannot tell them apart."""


def candidates(method: str | None, features: str | None) -> list[Candidate]:
    """The candidates with this method and these features. `classical` is everything but the embedding."""
    wanted = set(_FEATURES) - {"embedding"} if features == "classical" else {features} if features else set(_FEATURES)
    if chosen := [c for c in _CANDIDATES if method in (None, c.method) and c.features in wanted]:
        return chosen
    raise InputError(
        f"There is no {method or 'method'} on {features or 'any features'}. Choose --method lda, svm or knn, and "
        "--features embedding, classical, traits, components or (for knn) histograms."
    )
