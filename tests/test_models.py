import json

import numpy as np
import onnx
import pytest
from sklearn.datasets import make_classification
from sklearn.decomposition import PCA, KernelPCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler

from seedscope.core.errors import ModelError
from seedscope.features.seedling import FEATURE_NAMES, describe
from seedscope.model.card import GERMINATION, Card
from seedscope.model.finder import shipped_mapper
from seedscope.model.runtime import SHIPPED, Model
from seedscope.model.saving import add_novelty, save_checked
from seedscope.model.scorer import SHIPPED_SCORER, Scorer
from seedscope_trainer.export.pipelines import pipeline_graph
from seedscope_trainer.methods.discriminants import LDA, SVM, Discriminants
from seedscope_trainer.methods.projections import SPA
from seedscope_trainer.methods.spectra import MSC, SNV, Binning, Leds, Procrustes, SavitzkyGolay
from seedscope_trainer.methods.tsne import ParametricTSNE

CARD = Card(GERMINATION, "test", ["a", "b"], 1, "made up")


def fitted(*steps, classes=2):
    rows, labels = make_classification(400, 12, n_informative=6, n_classes=classes, flip_y=0.2, random_state=0)
    rows = (rows + 1000).astype(np.float32)
    pipeline = make_pipeline(MinMaxScaler(), *steps).fit(rows[:200].astype(float), labels[:200])
    add, source = pipeline_graph(pipeline, rows[:200])
    add_novelty(add, source, rows[:200])
    return add.model, rows, pipeline.predict_proba(rows.astype(float))


@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize(
    "steps",
    [
        [LinearDiscriminantAnalysis()],
        [LinearDiscriminantAnalysis(solver="lsqr", shrinkage="auto")],
        [LDA(steepness=0.5)],
        [SVM(steepness=3)],
        [SVM("linear")],
        [Discriminants(), SVM()],
        [KernelPCA(5, kernel="rbf", gamma=0.5), LDA()],
        [ParametricTSNE(steps=20), LDA()],
        [SNV(), SavitzkyGolay(5, 2, 1), LDA()],
        [MSC(), Binning(2), LDA()],
        [Procrustes(), SPA(4), LDA()],
        [Leds(np.linspace(400, 900, 12), [450, 600, 850]), LDA()],
        [KNeighborsClassifier(7)],
        [KNeighborsClassifier(7, weights="distance")],
        [PCA(5), KNeighborsClassifier(7)],
    ],
    ids=lambda steps: "+".join(type(step).__name__ for step in steps),
)
def test_exports_score_like_scikit_learn(tmp_path, steps, classes):
    graph, rows, expected = fitted(*steps, classes=classes)
    save_checked(graph, CARD, tmp_path / "m.onnx", inputs=rows, expected=expected)
    model = Model(tmp_path / "m.onnx", task=GERMINATION)
    assert model.run(rows, "probabilities")[0] == pytest.approx(expected, abs=1e-4)
    assert (model.run(rows, "novelty")[0] > 1).mean() < 0.02
    assert (model.run(rows + 50, "novelty")[0] > 1).all()


def test_an_export_that_scores_differently_is_refused(tmp_path):
    graph, rows, expected = fitted(LinearDiscriminantAnalysis())
    expected[7, 1] += 2e-4
    with pytest.raises(ModelError, match="differ from the fitted"):
        save_checked(graph, CARD, tmp_path / "m.onnx", inputs=rows, expected=expected)
    assert not list(tmp_path.iterdir())


def alter_weights(model):
    weights = max(model.graph.initializer, key=lambda tensor: len(tensor.raw_data))
    weights.raw_data = (np.frombuffer(weights.raw_data, np.float32) * 1.2).tobytes()


def date_forward(model):
    model.metadata_props[0].value = json.dumps({**json.loads(model.metadata_props[0].value), "format": 99})


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (alter_weights, "no longer gives the answers"),
        (date_forward, "newer Seedscope"),
        (lambda model: model.ClearField("metadata_props"), "no Seedscope card"),
        (lambda model: model.graph.node.pop(3), "damaged"),
    ],
)
def test_bad_models_are_refused(tmp_path, change, cause):
    change(model := onnx.load(SHIPPED_SCORER))
    onnx.save(model, tmp_path / "m.onnx")
    with pytest.raises(ModelError, match=cause):
        Scorer(tmp_path / "m.onnx")


def test_a_model_for_another_task_is_refused():
    with pytest.raises(ModelError, match="not for germination"):
        Scorer(SHIPPED / "finder.onnx")


def test_tiles_join_without_a_seam():
    y, x = np.indices((64, 2100))
    planes = np.repeat([np.hypot(x % 32 - 16, y - 32) < 7], 3, axis=0) * np.float32([0.2, 0.7, 1])[:, None, None]
    middles = shipped_mapper()(planes)[0, 32, 16:-32:32]
    assert middles.min() > 0.8


def test_traits_of_a_known_ellipse():
    y, x = np.indices((64, 64)) - 31.5
    patch = np.where(((x / 16) ** 2 + (y / 8) ** 2 < 1)[..., None], [20, 100, 200], 30).astype(np.uint8)
    rows = describe(np.stack([patch, patch * 0]))
    features = dict(zip(FEATURE_NAMES, rows[0], strict=True))
    # The threshold is low enough for a faint root, so it takes in about a pixel of blur around the coat.
    long, short = 16.8 / 32, 8.8 / 32
    expected = {"area": np.pi * long * short, "major_axis": 2 * long, "aspect_ratio": long / short, "solidity": 1}
    assert {name: features[name] for name in expected} == pytest.approx(expected, rel=0.04)
    assert features["red_200"] == features["blue_20"] == pytest.approx(16 * 8 / (16.8 * 8.8), rel=0.04)
    assert rows.shape == (2, 1561)
    assert np.isfinite(rows).all()
