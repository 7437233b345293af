"""Each method against its definition, or against another implementation."""

import numpy as np
import pytest
from scipy.signal import savgol_filter
from scipy.spatial import procrustes
from sklearn.datasets import make_blobs, make_classification
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LinearRegression
from sklearn.manifold import trustworthiness
from sklearn.model_selection import GridSearchCV, LeaveOneOut, cross_val_predict, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.utils.estimator_checks import check_estimator

from seedscope.simulation.spectra import Spectra
from seedscope_trainer.evaluation.rates import rate, worth
from seedscope_trainer.methods import discriminants
from seedscope_trainer.methods.calibration import calibrated, fitted
from seedscope_trainer.methods.discriminants import LDA, SVM, Discriminants
from seedscope_trainer.methods.one_class import DDSimca
from seedscope_trainer.methods.projections import SPA, KennardStone
from seedscope_trainer.methods.spectra import MSC, SNV, Binning, Procrustes, SavitzkyGolay
from seedscope_trainer.methods.tsne import ParametricTSNE

RNG = np.random.default_rng
KINDS = np.repeat([0, 1], 60)
ROWS = Spectra(strength=0.05).of(RNG(0), KINDS)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("estimator", [LDA(), SVM(), Discriminants(), MSC(), SPA(), ParametricTSNE(steps=3)], ids=str)
def test_scikit_learns_own_checks(estimator):
    assert [one["check_name"] for one in check_estimator(estimator, on_fail=None) if one["status"] == "failed"] == []


def test_the_methods_work_in_a_grid_search():
    pipeline = make_pipeline(Binning(), SavitzkyGolay(5), Procrustes(), SPA(), StandardScaler(), SVM())
    search = GridSearchCV(pipeline, {"spa__count": [1, 6]}, cv=KennardStone()).fit(ROWS, np.array(["x", "é"])[KINDS])
    assert search.best_score_ > 0.9 and set(search.predict(ROWS)) == {"x", "é"}
    members = make_pipeline(SNV(), DDSimca(components=5, held_out=True)).fit(ROWS[:60])
    assert (members.predict(ROWS[:60]) == 1).mean() > 0.9 > 0.5 > (members.predict(ROWS[60:]) == 1).mean()


@pytest.mark.parametrize("derivative", [0, 1, 2])
def test_savitzky_golay_is_scipys(derivative):
    assert SavitzkyGolay(9, 2, derivative).fit_transform(ROWS) == pytest.approx(savgol_filter(ROWS, 9, 2, derivative))


def test_snv_and_msc_undo_scatter():
    scattered = ROWS[:1] * [[0.5], [2]] + [[0.3], [-0.1]]
    assert SNV().fit_transform(scattered) == pytest.approx(
        np.tile((ROWS[0] - ROWS[0].mean()) / ROWS[0].std(ddof=1), (2, 1))
    )
    slope, offset = np.polyfit(ROWS.mean(axis=0), ROWS[0], 1)
    assert MSC().fit(ROWS).transform(scattered) == pytest.approx(np.tile((ROWS[0] - offset) / slope, (2, 1)))


def test_procrustes_is_scipys_against_the_mean_of_all():
    model = Procrustes().fit(ROWS)
    target = np.column_stack([model.axis_, model.shape_])
    aligned = procrustes(target, np.column_stack([model.axis_, ROWS[7]]))[1] * np.linalg.norm(target)
    assert model.transform(ROWS[7:8])[0] == pytest.approx(aligned[:, 1] + ROWS.mean())


def test_spa_finds_the_telling_bands_and_its_error_is_leave_one_out():
    spa = SPA(8).fit(ROWS, KINDS)
    assert all(np.abs(Spectra().wavelengths_nm[spa.bands_] - peak).min() <= 20 for peak in (660, 850))
    predicted = cross_val_predict(LinearRegression(), spa.transform(ROWS), KINDS, cv=LeaveOneOut())
    assert spa.rmse_[7] == pytest.approx(np.sqrt(np.mean((predicted - KINDS) ** 2)))
    assert len(SPA(5).fit(np.tile(ROWS[:, :2], 4), KINDS).bands_) == 2


def test_kennard_stone_trains_on_the_extremes():
    ((train, test),) = KennardStone(0.4).split(np.array([[0], [1], [4], [9], [10]] * 2), np.repeat([0, 1], 5))
    assert (train.tolist(), test.tolist()) == ([0, 2, 4, 5, 7, 9], [1, 3, 6, 8])


def test_parametric_tsne_keeps_new_seeds_by_their_neighbours():
    rows, kinds = make_blobs(900, n_features=12, centers=8, cluster_std=2, random_state=0)
    rows = StandardScaler().fit_transform(rows)
    places = ParametricTSNE(2).fit(rows[:600]).transform(rows[600:])
    assert trustworthiness(rows[600:], places) > 0.95
    assert cross_val_score(LDA(), places, kinds[600:]).mean() > 0.97


@pytest.mark.parametrize("seeds", [30, 600])
def test_lda_is_the_textbooks_with_few_seeds_or_many(seeds):
    rows, kinds = make_classification(seeds, 40, n_informative=9, n_classes=3, flip_y=0, random_state=0)
    reference = LinearDiscriminantAnalysis(solver="lsqr", shrinkage=0.2, priors=[1 / 3] * 3).fit(rows, kinds)
    assert LDA(0.2).fit(rows, kinds).predict_proba(rows) == pytest.approx(reference.predict_proba(rows), abs=1e-8)


@pytest.mark.parametrize(("kernel", "classes", "kernel_rows"), [("rbf", 2, 999), ("rbf", 4, 0), ("linear", 4, 999)])
def test_the_svm_is_libsvms(monkeypatch, kernel, classes, kernel_rows):
    monkeypatch.setattr(discriminants, "_KERNEL_ROWS", kernel_rows)
    rows, kinds = make_classification(300, 8, n_informative=6, n_classes=classes, random_state=0)
    ours = SVM(kernel, balance=0).fit(rows, kinds)
    scaled = (rows - ours.mean_) * np.sqrt(ours.gamma_)
    theirs = (
        SVC(kernel=kernel, C=8, gamma=1, decision_function_shape="ovo").fit(scaled, kinds).decision_function(scaled)
    )
    assert ours.scores(rows) == pytest.approx(-theirs[:, None] if classes == 2 else theirs, abs=0.02)


def test_calibration_tames_an_overfitted_pipeline():
    rows, kinds = make_classification(2200, 120, n_informative=5, random_state=0)
    for fit, sober in [(fitted, False), (calibrated, True)]:
        chances = fit(
            make_pipeline(Discriminants(1e-5), SVM(steepness=3)), rows[:200], kinds[:200], None
        ).predict_proba(rows[200:])
        assert (chances.max(axis=1).mean() - (chances.argmax(axis=1) == kinds[200:]).mean() < 0.04) == sober


def test_intervals_widen_when_groups_differ():
    groups, rng = np.repeat(np.arange(8), 100), RNG(0)
    alike, unlike = rng.random(800) < 0.8, rng.random(800) < np.tile([0.6, 1], 4)[groups]
    assert worth(alike, None) == 800 and worth(alike, groups) > 300
    assert worth(unlike, groups, for_new_group=True) < 5 < worth(unlike, groups) < 30
    assert rate(unlike, groups)[1] < 0.65 < 0.75 < rate(unlike, None)[1]
