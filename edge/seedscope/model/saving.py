"""Building and writing a model file, with its card and proof that it scores like its source."""

import hashlib
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from seedscope.core.arrays import Array
from seedscope.core.errors import ModelError
from seedscope.core.saving import save
from seedscope.model.card import CARD_KEY, Card, pack
from seedscope.model.runtime import Model, open_session
from seedscope.model.seal import sealed

OPSET = 17
IR_VERSION = 8
TOLERANCE = 1e-4

_CHECK_ROWS = 3
_BATCH = 64
_FARTHEST_SCORE = 6.0
"""One feature counts for at most this many standard deviations, so a rare histogram bin raises no alarm."""
_NOVELTY_MARGIN = 1.5


class Graph:
    """Adds nodes to a model. Operands are tensor names, or constants, which become float32."""

    def __init__(self, model: onnx.ModelProto) -> None:
        self.model = model

    @classmethod
    def from_features(cls, count: int) -> "Graph":
        features = helper.make_tensor_value_info("features", TensorProto.FLOAT, [None, count])
        graph = helper.make_graph([], "seedscope", [features], [])
        return cls(helper.make_model(graph, opset_imports=[helper.make_opsetid("", OPSET)]))

    def __call__(self, operator: str, *operands: str | Array | float, **attributes: Any) -> str:
        """Add a node, and return the name of its result."""
        names = [operand if isinstance(operand, str) else self._constant(operand) for operand in operands]
        result = f"added_{len(self.model.graph.node)}"
        self.model.graph.node.append(helper.make_node(operator, names, [result], **attributes))
        return result

    def sum_of_squares(self, rows: str) -> str:
        return self("ReduceSumSquare", rows, axes=[1])

    def output(self, name: str, tensor: str) -> None:
        self.model.graph.node.append(helper.make_node("Cast", [tensor], [name], to=TensorProto.FLOAT))
        self.model.graph.output.append(helper.make_tensor_value_info(name, TensorProto.FLOAT, [None, None]))

    def _constant(self, values: Array | float) -> str:
        name = f"constant_{len(self.model.graph.initializer)}"
        self.model.graph.initializer.append(numpy_helper.from_array(np.asarray(values, np.float32), name))
        return name


def add_novelty(add: Graph, tensor: str, training: Array) -> None:
    """Add the output `novelty`: the mean squared z-score of `tensor`, above 1 beyond all the training rows."""
    mean, spread = training.mean(axis=0), training.std(axis=0)
    weights = np.divide(1, spread, out=np.zeros_like(spread), where=spread > 0)
    usual = np.minimum(((training - mean) * weights) ** 2, _FARTHEST_SCORE**2).sum(axis=1)
    scores = add("Clip", add("Mul", add("Sub", tensor, mean), weights), -_FARTHEST_SCORE, _FARTHEST_SCORE)
    add.output(
        "novelty", add("Div", add.sum_of_squares(scores), max(np.quantile(usual, 0.999), 1e-6) * _NOVELTY_MARGIN)
    )


def fingerprint(photo: Path) -> str:
    return hashlib.sha256(photo.read_bytes()).hexdigest()[:16]


def save_checked(model: onnx.ModelProto, card: Card, path: Path, *, inputs: Array, expected: Array) -> None:
    """Write the model, unless onnxruntime's probabilities for `inputs` differ from the fitted ones."""
    model.ir_version = IR_VERSION
    session, name = open_session(model.SerializeToString()), model.graph.input[0].name
    batches = (inputs[start : start + _BATCH] for start in range(0, len(inputs), _BATCH))
    exported = np.concatenate([session.run(["probabilities"], {name: batch})[0] for batch in batches])
    if not (gap := np.abs(exported - expected).max()) <= TOLERANCE:
        raise ModelError(
            f"{path}: not written, because the exported probabilities differ from the fitted ones by {gap:.2g} "
            f"(limit {TOLERANCE:g}). Try another --method."
        )
    # The least certain rows show a change in the weights soonest.
    rows = np.argsort(np.abs(exported - 0.5).reshape(len(inputs), -1).mean(axis=1))[:_CHECK_ROWS]
    card = replace(card, check_input=pack(inputs[rows]), check_output=pack(exported[rows]))
    helper.set_model_props(model, {CARD_KEY: card.to_json()})
    save(path, sealed(model.SerializeToString()))


def save_with_details(source: Path, path: Path, **details: object) -> None:
    card, model = Model(source, task=None).card, onnx.load(source)
    helper.set_model_props(model, {CARD_KEY: replace(card, details=card.details | details).to_json()})
    save(path, sealed(model.SerializeToString()))
