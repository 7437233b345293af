"""skl2onnx converters that replace two which are silently wrong, and a slow one.

Its own doubles the log odds of a two-class LDA, and ignores the distance weights of a k-NN.
Its SVM goes through the support vectors one by one, in single precision.
"""

from typing import Any

import numpy as np
from onnx import TensorProto
from skl2onnx import update_registered_converter
from skl2onnx.common.data_types import guess_numpy_type, guess_proto_type
from skl2onnx.common.shape_calculator import calculate_linear_classifier_output_shapes
from sklearn.calibration import CalibratedClassifierCV
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.neighbors import KNeighborsClassifier

from seedscope.core.arrays import Array
from seedscope.core.errors import ModelError

_OPTIONS = {"zipmap": [True, False, "columns"], "nocl": [True, False], "output_class_labels": [False, True]}
_EXACT_MATCH = 1e-30
"""Added to distances, so that a training row's own weight swamps the others instead of being infinite."""


class _Builder:
    """Adds nodes for one classifier. Operands are tensor names or constants."""

    def __init__(self, scope: Any, operator: Any, container: Any) -> None:
        self._scope, self._operator, self._container = scope, operator, container
        self.model, self.rows = operator.raw_operator, operator.inputs[0].full_name

    def __call__(self, kind: str, *operands: str | Array, outputs: int = 1, **attributes: Any) -> str:
        """Add a node, and return the name of its last output."""
        names = [self._scope.get_unique_variable_name(kind) for _ in range(outputs)]
        inputs = [operand if isinstance(operand, str) else self._constant(operand) for operand in operands]
        self._container.add_node(kind, inputs, names, op_version=self._container.target_opset, **attributes)
        return str(names[-1])

    def finish(self, probabilities: str) -> None:
        label = self("Gather", self.model.classes_, self("ArgMax", probabilities, axis=1, keepdims=0))
        for tensor, output in zip((label, probabilities), self._operator.outputs, strict=True):
            self._container.add_node("Identity", [tensor], [output.full_name])

    def _constant(self, values: Array) -> str:
        name, floats = self._scope.get_unique_variable_name("constant"), self._operator.inputs[0].type
        if values.dtype.kind == "f":
            kind, flat = guess_proto_type(floats), values.astype(guess_numpy_type(floats)).ravel()
        elif values.dtype.kind in "iub":
            kind, flat = TensorProto.INT64, values.astype(np.int64).ravel()
        else:
            kind, flat = TensorProto.STRING, np.array([str(value).encode() for value in values.ravel()], object)
        self._container.add_initializer(name, kind, list(values.shape), flat)
        return str(name)


def _convert_lda(scope: Any, operator: Any, container: Any) -> None:
    add = _Builder(scope, operator, container)
    weights, offsets = add.model.coef_.T, add.model.intercept_
    if len(add.model.classes_) == 2:
        weights, offsets = np.hstack([np.zeros_like(weights), weights]), np.append(0, offsets)
    add.finish(add("Softmax", add("Add", add("MatMul", add.rows, weights), offsets), axis=1))


def _convert_knn(scope: Any, operator: Any, container: Any) -> None:
    add = _Builder(scope, operator, container)
    if add.model.effective_metric_ != "euclidean" or add.model.weights not in ("uniform", "distance"):
        raise ModelError(
            "Only a Euclidean k-NN with uniform or distance weights can be exported. Change the estimator."
        )
    # Centring keeps the digits that a distance by matrix product would lose.
    middle = add.model._fit_X.mean(axis=0, dtype=float)
    known, rows = add.model._fit_X - middle, add("Sub", add.rows, middle)
    closeness = add("Sub", add("MatMul", rows, known.T), (known**2).sum(axis=1) / 2)
    nearest = add("TopK", closeness, np.array([add.model.n_neighbors]), outputs=2)
    votes = add("Gather", np.eye(len(add.model.classes_))[add.model._y], nearest)
    if add.model.weights == "distance":
        gaps = add("Sub", add("Gather", known, nearest), add("Unsqueeze", rows, np.array([1])))
        distances = add("Sqrt", add("ReduceSum", add("Mul", gaps, gaps), np.array([2])))
        votes = add("Div", votes, add("Add", distances, np.array([_EXACT_MATCH])))
    tally = add("ReduceSum", votes, np.array([1]), keepdims=0)
    add.finish(add("Div", tally, add("ReduceSum", tally, np.array([1]))))


def _convert_svm(scope: Any, operator: Any, container: Any) -> None:
    add = _Builder(scope, operator, container)
    calibrated, *more = add.model.calibrated_classifiers_
    machines = getattr(calibrated.estimator, "estimators_", [])
    if more or add.model.method != "sigmoid" or {getattr(one, "kernel", None) for one in machines} != {"rbf"}:
        raise ModelError(
            "Only one-against-rest RBF machines with one sigmoid calibration can be exported. Change the estimator."
        )
    # The machines share their training rows, and so their kernel.
    _, first, place = np.unique(np.concatenate([m.support_ for m in machines]), return_index=True, return_inverse=True)
    known, gamma = np.vstack([m.support_vectors_ for m in machines])[first], machines[0]._gamma
    weights = np.zeros((len(known), len(machines)))
    weights[place, np.repeat(np.arange(len(machines)), [len(m.support_) for m in machines])] = np.hstack(
        [m.dual_coef_[0] for m in machines]
    )
    own = add("Mul", add("ReduceSumSquare", add.rows, axes=[1]), np.array([gamma]))
    kernel = add(
        "Exp", add("Sub", add("Sub", add("MatMul", add.rows, 2 * gamma * known.T), gamma * (known**2).sum(axis=1)), own)
    )
    slopes, offsets = np.array([(one.a_, one.b_) for one in calibrated.calibrators]).T
    against = add(
        "Add", add("MatMul", kernel, weights * slopes), np.hstack([m.intercept_ for m in machines]) * slopes + offsets
    )
    chances = add("Reciprocal", add("Add", add("Exp", against), np.ones(1)))
    if len(machines) == 1:
        chances = add("Concat", add("Sub", np.ones(1), chances), chances, axis=1)
    add.finish(add("Div", chances, add("ReduceSum", chances, np.array([1]))))


def register_converters() -> None:
    converters = {
        LinearDiscriminantAnalysis: _convert_lda,
        KNeighborsClassifier: _convert_knn,
        CalibratedClassifierCV: _convert_svm,
    }
    for estimator, convert in converters.items():
        shapes = calculate_linear_classifier_output_shapes
        update_registered_converter(estimator, f"Seedscope{estimator.__name__}", shapes, convert, options=_OPTIONS)
