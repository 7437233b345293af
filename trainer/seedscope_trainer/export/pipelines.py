"""A fitted scikit-learn pipeline as one ONNX graph, alone or behind the shipped network."""

import warnings
from pathlib import Path

import numpy as np
import onnx
from onnx import TensorProto, compose, helper
from onnx.utils import Extractor
from skl2onnx import to_onnx
from sklearn.calibration import CalibratedClassifierCV
from sklearn.pipeline import Pipeline

from seedscope.core.arrays import Array
from seedscope_trainer.export.converters import register_converters
from seedscope_trainer.export.graph import OPSET, add_novelty

_HEAD = "head_"


def pipeline_graph(pipeline: Pipeline, training: Array, *, network: Path | None = None) -> onnx.ModelProto:
    """A graph from float32 `features`, or from the input of the `network` whose embedding they are."""
    register_converters()
    # Double precision keeps near ties between neighbours in scikit-learn's order. ONNX's SVM has only single.
    inner = np.dtype(np.float32 if isinstance(pipeline[-1], CalibratedClassifierCV) else np.float64)
    with warnings.catch_warnings(action="ignore", category=FutureWarning):  # skl2onnx reads retiring SVC fields.
        converted = to_onnx(pipeline, training[:1].astype(inner), target_opset=OPSET, options={"zipmap": False})
    head = compose.add_prefix(converted, _HEAD).graph
    if network:
        graph = (
            Extractor(onnx.shape_inference.infer_shapes(onnx.load(network)))
            .extract_model(["patches"], ["embedding"])
            .graph
        )
    else:
        features = helper.make_tensor_value_info("features", TensorProto.FLOAT, [None, training.shape[1]])
        graph = helper.make_graph([], "classifier", [features], [features])
    source = graph.output.pop().name
    graph.node.append(
        helper.make_node("Cast", [source], [head.input[0].name], to=helper.np_dtype_to_tensor_dtype(inner))
    )
    graph.node.extend(head.node)
    graph.initializer.extend(head.initializer)
    graph.node.append(helper.make_node("Cast", [head.output[1].name], ["probabilities"], to=TensorProto.FLOAT))
    graph.output.append(
        helper.make_tensor_value_info("probabilities", TensorProto.FLOAT, [None, len(pipeline.classes_)])
    )
    opsets = [helper.make_opsetid("", OPSET), *(opset for opset in converted.opset_import if opset.domain)]
    model = helper.make_model(graph, opset_imports=opsets)
    add_novelty(model, source, training)
    return model
