"""Adding nodes from within an skl2onnx converter."""

from typing import Any

import numpy as np
from onnx import TensorProto
from skl2onnx.common.data_types import guess_numpy_type, guess_proto_type

from seedscope.core.arrays import Array

_TRIAL_ROWS = 500


class Builder:
    """Adds nodes for one estimator. Operands are tensor names or constants."""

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

    def give(self, rows: str) -> None:
        """End a transformer."""
        self._container.add_node("Identity", [rows], [self._operator.outputs[0].full_name])

    def sum(self, rows: str) -> str:
        return self("ReduceSum", rows, np.array([1]))

    def rbf(self, rows: str, known: Array, gamma: float, weights: Array, *, slack: float = 0) -> str:
        """The kernel times `weights`, as matrix products. Centre `rows` and `known` first, or it loses its digits.

        The exponential is in single precision, since nothing in it cancels. So are the products, which is three times
        as quick, if that moves the known rows' results by less than `slack`.
        """
        # Sorted by class, the terms would add up to large sums of one sign before they cancel.
        known, weights = known[order := np.random.default_rng(0).permutation(len(known))], weights[order]
        own, squares = guess_proto_type(self._operator.inputs[0].type), (known**2).sum(axis=1)
        factors = gamma * np.vstack([2 * known.T, -np.ones(len(known)), -squares])
        trial = np.column_stack([known, squares, np.ones(len(known))])[:: len(known) // _TRIAL_ROWS + 1]
        coarse, fine = (np.exp(trial.astype(t) @ factors.astype(t)) @ weights.astype(t) for t in (np.float32, float))
        kind = TensorProto.FLOAT if np.abs(coarse - fine).max() < slack else own
        terms = self("Concat", rows, self("ReduceSumSquare", rows, axes=[1]), axis=1)
        terms = self("Pad", terms, np.array([0, 0, 0, 1]), np.array(1.0))
        powers = self("MatMul", self("Cast", terms, to=kind), self("Cast", factors, to=kind))
        kernel = self("Cast", self("Exp", self("Cast", powers, to=TensorProto.FLOAT)), to=kind)
        return self("Cast", self("MatMul", kernel, self("Cast", weights, to=kind)), to=own)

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
