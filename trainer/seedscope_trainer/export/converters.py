"""skl2onnx converters for Seedscope's estimators, and in place of three of its own.

Its own doubles the log odds of a two-class LDA, ignores the distance weights of a k-NN, and finds the distances of
k-NN and kernel PCA one training row at a time.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from skl2onnx import update_registered_converter
from skl2onnx.common.shape_calculator import calculate_linear_classifier_output_shapes
from sklearn.decomposition import KernelPCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.neighbors import KNeighborsClassifier

from seedscope.core.errors import ModelError
from seedscope.model.saving import TOLERANCE
from seedscope_trainer.export.builder import Builder
from seedscope_trainer.methods.discriminants import FARTHEST, LDA, SVM, Discriminants
from seedscope_trainer.methods.projections import SPA
from seedscope_trainer.methods.spectra import MSC, SNV, TINY, Binning, Leds, Procrustes, SavitzkyGolay
from seedscope_trainer.methods.tsne import ParametricTSNE

_OPTIONS = {"zipmap": [True, False, "columns"], "nocl": [True, False], "output_class_labels": [False, True]}
_EXACT_MATCH = 1e-30
"""Added to distances, so that a training row's own weight swamps the others instead of being infinite."""


def _lda(add: Builder) -> None:
    steepness = getattr(add.model, "steepness", 1)
    weights, offsets = add.model.coef_.T * steepness, add.model.intercept_ * steepness
    if weights.shape[1] == 1:
        weights, offsets = np.hstack([np.zeros_like(weights), weights]), np.append(0, offsets)
    add.finish(add("Softmax", add("Gemm", add.rows, weights, offsets), axis=1))


def _knn(add: Builder) -> None:
    if add.model.effective_metric_ != "euclidean" or add.model.weights not in ("uniform", "distance"):
        raise ModelError(
            "Only a Euclidean k-NN with uniform or distance weights can be exported. Change the estimator."
        )
    # Centring keeps the digits that a distance by matrix product would lose.
    middle = add.model._fit_X.mean(axis=0, dtype=float)
    known, rows = add.model._fit_X - middle, add("Sub", add.rows, middle)
    closeness = add("Gemm", rows, known.T, -(known**2).sum(axis=1) / 2)
    nearest = add("TopK", closeness, np.array([add.model.n_neighbors]), outputs=2)
    votes = add("Gather", np.eye(len(add.model.classes_))[add.model._y], nearest)
    if add.model.weights == "distance":
        gaps = add("Sub", add("Gather", known, nearest), add("Unsqueeze", rows, np.array([1])))
        distances = add("Sqrt", add("ReduceSum", add("Mul", gaps, gaps), np.array([2])))
        votes = add("Div", votes, add("Add", distances, np.array([_EXACT_MATCH])))
    tally = add("ReduceSum", votes, np.array([1]), keepdims=0)
    add.finish(add("Div", tally, add.sum(tally)))


def _svm(add: Builder) -> None:
    model, rows = add.model, add("Sub", add.rows, add.model.mean_)
    weights = model.weights_ * model.steepness
    if model.kernel == "linear":
        sums = add("MatMul", rows, model.gamma_ * model.vectors_.T @ weights)
    else:
        # A probability moves by a quarter of its log odds at most, which leaves room for rows that were not tried.
        sums = add.rbf(rows, model.vectors_, model.gamma_, weights, slack=TOLERANCE / 2)
    scores = add("Add", sums, model.intercept_ * model.steepness)
    odds = add("Exp", add("Clip", scores, np.array(-FARTHEST), np.array(FARTHEST)))
    against = add("Gemm", add("Concat", add("Reciprocal", odds), odds, axis=1), np.vstack(model.sides_), np.ones(1))
    chances = add("Reciprocal", against)
    add.finish(add("Div", chances, add.sum(chances)))


def _kernel_pca(add: Builder) -> None:
    model, middle = add.model, add.model.X_fit_.mean(axis=0, dtype=float)
    if model.kernel != "rbf":
        raise ModelError("Only kernel PCA with the RBF kernel can be exported. Change the estimator.")
    axes = np.divide(
        model.eigenvectors_,
        np.sqrt(model.eigenvalues_),
        out=np.zeros(model.eigenvectors_.shape),
        where=model.eigenvalues_ > 0,
    )
    # Centring the kernel is linear, so it goes into the axes.
    offsets = (model._centerer.K_fit_all_ - model._centerer.K_fit_rows_) @ axes
    sums = add.rbf(add("Sub", add.rows, middle), model.X_fit_ - middle, model.gamma_, axes - axes.mean(axis=0))
    add.give(add("Add", sums, offsets))


def _discriminants(add: Builder) -> None:
    add.give(add("MatMul", add("Sub", add.rows, add.model.centre_), add.model.scalings_))


def _tsne(add: Builder) -> None:
    inner, bias, outer = add.model.weights_
    add.give(add("MatMul", add("Tanh", add("Gemm", add.rows, inner, bias)), outer))


def _spa(add: Builder) -> None:
    add.give(add("Gather", add.rows, add.model.bands_, axis=1))


def _windowed(add: Builder) -> None:
    terms = add("Mul", add("Gather", add.rows, add.model.windows_, axis=1), add.model.weights_)
    add.give(add("ReduceSum", terms, np.array([2]), keepdims=0))


def _snv(add: Builder) -> None:
    variance = add(
        "Div", add("ReduceSumSquare", rows := _centred(add), axes=[1]), np.array([add.model.n_features_in_ - 1.0])
    )
    add.give(add("Div", rows, add("Sqrt", add("Add", variance, np.array([TINY])))))


def _msc(add: Builder) -> None:
    slopes = add("Gemm", rows := _centred(add), add.model.slope_, np.array([TINY]))
    add.give(add("Add", add("Div", rows, slopes), np.array([add.model.level_])))


def _procrustes(add: Builder) -> None:
    """The estimator's complex factor, written out in its two parts."""
    rows, axis, shape = _centred(add), add.model.axis_, add.model.shape_
    scale = add("Gemm", rows, shape[:, None], np.array([axis @ axis]))
    turn = add("Gemm", rows, -axis[:, None], np.array([axis @ shape]))
    size = add("Add", add("ReduceSumSquare", rows, axes=[1]), np.array([axis @ axis]))
    aligned = add("Div", add("Add", add("Mul", rows, scale), add("Mul", turn, axis)), size)
    add.give(add("Add", aligned, np.array([add.model.level_])))


def _centred(add: Builder) -> str:
    return add("Sub", add.rows, add("ReduceMean", add.rows, axes=[1]))


def register_converters() -> None:
    """After this, `skl2onnx.to_onnx` converts any pipeline of these."""
    classifiers = {LinearDiscriminantAnalysis: _lda, LDA: _lda, KNeighborsClassifier: _knn, SVM: _svm}
    transformers = {KernelPCA: _kernel_pca, Discriminants: _discriminants, ParametricTSNE: _tsne, SPA: _spa}
    transformers |= {SNV: _snv, MSC: _msc, Procrustes: _procrustes} | dict.fromkeys(
        [SavitzkyGolay, Binning, Leds], _windowed
    )
    for estimator, convert in (classifiers | transformers).items():
        shapes, options = (
            (calculate_linear_classifier_output_shapes, _OPTIONS) if estimator in classifiers else (_widths, None)
        )
        update_registered_converter(
            estimator, f"Seedscope{estimator.__name__}", shapes, partial(_convert, convert), options=options
        )


def _convert(convert: Callable[[Builder], None], scope: Any, operator: Any, container: Any) -> None:
    convert(Builder(scope, operator, container))


def _widths(operator: Any) -> None:
    model = operator.raw_operator
    width = model.transform(np.ones((1, model.n_features_in_))).shape[1]
    operator.outputs[0].type = type(operator.inputs[0].type)([None, width])
