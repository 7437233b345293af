"""The classifiers, and the descriptions of a seed that each can learn from."""

from dataclasses import dataclass

from sklearn.calibration import CalibratedClassifierCV
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler
from sklearn.svm import SVC

from seedscope.core.errors import InputError
from seedscope.features.seedling import FEATURE_NAMES, TRAITS

NEIGHBOURS = 7
COMPONENTS = 21
FEWEST_PER_CLASS = 4
"""A majority of the neighbours, and enough for the SVM's three calibration folds."""

_FEATURES = {"embedding": [], "traits": list(TRAITS), "histograms": FEATURE_NAMES, "components": FEATURE_NAMES}


@dataclass(frozen=True)
class Candidate:
    method: str
    features: str

    @property
    def feature_names(self) -> list[str]:
        """Empty for the shipped network's embedding."""
        return _FEATURES[self.features]

    def pipeline(self, rows: int) -> Pipeline:
        """An unfitted estimator for about that many rows. LDA and SVM give both classes equal weight."""
        scaler = MinMaxScaler() if self.method == "knn" or self.features == "components" else StandardScaler()
        projection = [PCA(min(COMPONENTS, rows), random_state=0)] if self.features == "components" else []
        classifier = {
            "lda": LinearDiscriminantAnalysis(solver="lsqr", shrinkage="auto", priors=[0.5, 0.5]),
            "svm": CalibratedClassifierCV(SVC(class_weight="balanced"), cv=3, ensemble=False),
            "knn": KNeighborsClassifier(NEIGHBOURS, algorithm="brute"),
        }[self.method]
        return make_pipeline(scaler, *projection, classifier)


_CANDIDATES = [
    *(Candidate(method, features) for features in ("embedding", "traits") for method in ("lda", "svm", "knn")),
    Candidate("knn", "histograms"),
    *(Candidate(method, "components") for method in ("lda", "svm", "knn")),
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
