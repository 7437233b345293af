"""What every exported graph gets: a novelty output, a card, and proof that it scores like its source."""

import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from seedscope.core.arrays import Array
from seedscope.core.errors import ModelError
from seedscope.model.card import CARD_KEY, Card, pack
from seedscope.model.runtime import open_session

OPSET = 17
IR_VERSION = 8
TOLERANCE = 1e-4

_CHECK_ROWS = 3
_BATCH = 64
_FARTHEST_SCORE = 6.0
"""One feature counts for at most this many standard deviations, so a rare histogram bin raises no alarm."""
_NOVELTY_MARGIN = 1.5


def add_novelty(model: onnx.ModelProto, tensor: str, training: Array) -> None:
    """Add the output `novelty`: the mean squared z-score of `tensor`, above 1 beyond all the training rows."""
    mean, spread = training.mean(axis=0), training.std(axis=0)
    weights = np.divide(1, spread, out=np.zeros_like(spread), where=spread > 0)
    scores = np.minimum(((training - mean) * weights) ** 2, _FARTHEST_SCORE**2).mean(axis=1)
    steps = [
        ("Sub", mean),
        ("Mul", weights),
        ("Pow", 2),
        ("Min", _FARTHEST_SCORE**2),
        ("MatMul", np.full((len(mean), 1), 1 / len(mean))),
        ("Div", max(np.quantile(scores, 0.999), 1e-6) * _NOVELTY_MARGIN),
    ]
    for number, (operator, operand) in enumerate(steps, start=1):
        constant, result = f"novelty_operand_{number}", "novelty" if number == len(steps) else f"novelty_{number}"
        model.graph.initializer.append(numpy_helper.from_array(np.asarray(operand, np.float32), constant))
        model.graph.node.append(helper.make_node(operator, [tensor, constant], [result]))
        tensor = result
    model.graph.output.append(helper.make_tensor_value_info("novelty", TensorProto.FLOAT, [None, 1]))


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
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=path.parent) as folder:
        onnx.save(model, whole := Path(folder, "model.onnx"))
        whole.replace(path)
