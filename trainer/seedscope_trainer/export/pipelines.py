"""A fitted scikit-learn pipeline as one ONNX graph, alone or behind the shipped network."""

from pathlib import Path

import onnx
from onnx import TensorProto, compose, helper
from onnx.utils import Extractor
from skl2onnx import to_onnx
from sklearn.pipeline import Pipeline

from seedscope.core.arrays import Array
from seedscope.model.saving import OPSET, Graph
from seedscope_trainer.export.converters import register_converters

_HEAD = "head_"


def pipeline_graph(pipeline: Pipeline, training: Array, *, network: Path | None = None) -> tuple[Graph, str]:
    """A graph from `features`, or from the input of the `network` whose embedding they are; and that tensor's name."""
    register_converters()
    # Double precision keeps near ties between neighbours in scikit-learn's order.
    converted = to_onnx(pipeline, training[:1].astype(float), target_opset=OPSET, options={"zipmap": False})
    head = compose.add_prefix(converted, _HEAD).graph
    add, source = Graph.from_features(training.shape[1]), "features"
    if network:
        whole = onnx.shape_inference.infer_shapes(onnx.load(network))
        add.model.graph.CopyFrom(Extractor(whole).extract_model(["patches"], ["embedding"]).graph)
        source = add.model.graph.output.pop().name
    add.model.graph.node.append(helper.make_node("Cast", [source], [head.input[0].name], to=TensorProto.DOUBLE))
    add.model.graph.node.extend(head.node)
    add.model.graph.initializer.extend(head.initializer)
    add.model.opset_import.extend(opset for opset in converted.opset_import if opset.domain)
    add.output("probabilities", head.output[1].name)
    return add, source
