"""Writing the trained networks as Seedscope models."""

import io
import warnings
from pathlib import Path

import numpy as np
import onnx
import torch
from torch import Tensor, nn

from seedscope.core.arrays import Array, Patches
from seedscope.features import FEATURE_VERSION
from seedscope.model.card import GERMINATION, GERMINATION_CLASSES, SEED_MAPS, Card
from seedscope.model.saving import OPSET, Graph, add_novelty, save_checked
from seedscope.vision.light import even_out
from seedscope_trainer.evaluation.scores import score_calls
from seedscope_trainer.networks.layers import Finder, Scorer

_TRAINING_DATA = "Renderings by Seedscope's simulator; no real photo."
_CHECK_PX = 32


class _Calls(nn.Module):
    def __init__(self, scorer: Scorer) -> None:
        super().__init__()
        self.scorer = scorer

    def forward(self, patches: Tensor) -> tuple[Tensor, Tensor]:
        logits, embedding, _ = self.scorer(patches)
        return torch.cat([-logits, logits], dim=1).sigmoid(), embedding


def save_finder(finder: Finder, path: Path, *, unseen_tiles: Array, unseen_maps: Array) -> None:
    network = nn.Sequential(finder, nn.Sigmoid()).eval()
    inputs = np.stack([even_out(tile) for tile in unseen_tiles])
    small = np.ascontiguousarray(inputs[..., :_CHECK_PX, :_CHECK_PX])
    with torch.no_grad():
        found, truth = network(torch.from_numpy(inputs)).numpy() > 0.5, unseen_maps.transpose(0, 3, 1, 2) > 127
        expected = network(torch.from_numpy(small)).numpy()
    overlap = (found & truth).sum(axis=(0, 2, 3)) / (found | truth).sum(axis=(0, 2, 3))
    classes = ["body", "core", "sprout"]
    validation = {"on": "unseen simulated tiles", "iou": dict(zip(classes, overlap.round(3).tolist(), strict=True))}
    card = Card(SEED_MAPS, "u-net", classes, FEATURE_VERSION, _TRAINING_DATA, validation=validation)
    graph = _to_onnx(network, small, "picture", ["probabilities"], {0: "pictures", 2: "height", 3: "width"})
    save_checked(graph, card, path, inputs=small, expected=expected)


def save_scorer(scorer: Scorer, path: Path, *, unseen_patches: Patches, unseen_maps: Array) -> None:
    network = _Calls(scorer).eval()
    with torch.no_grad():
        expected, embedding = (part.numpy() for part in network(torch.from_numpy(unseen_patches)))
    validation = {"on": "unseen simulated patches", **score_calls(unseen_maps.max(axis=(1, 2)) > 0, expected[:, 1])}
    card = Card(GERMINATION, "cnn", GERMINATION_CLASSES, FEATURE_VERSION, _TRAINING_DATA, validation=validation)
    graph = _to_onnx(network, unseen_patches, "patches", ["probabilities", "embedding"], {0: "seeds"})
    add_novelty(Graph(graph), "embedding", embedding)
    save_checked(graph, card, path, inputs=unseen_patches, expected=expected)


def _to_onnx(network: nn.Module, inputs: Array, name: str, outputs: list[str], free: dict[int, str]) -> onnx.ModelProto:
    file = io.BytesIO()
    # The tracing exporter needs no further package and records no source paths; torch warns that it is old.
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            network,
            (torch.from_numpy(inputs[:2]),),
            file,
            input_names=[name],
            output_names=outputs,
            dynamic_axes=dict.fromkeys([name, *outputs], free),
            opset_version=OPSET,
            dynamo=False,
        )
    return onnx.load_from_string(file.getvalue())
