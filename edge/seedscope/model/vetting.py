"""Trying a stranger's model in a process of its own, where it can hang or crash without harm to a test."""

import json
import re
import resource
import subprocess
import sys
import time
from pathlib import Path

import numpy as np

from seedscope.core.errors import ModelError
from seedscope.model.card import DRY_SEED, GERMINATION, unpack
from seedscope.model.classifier import Classifier
from seedscope.model.runtime import Model, read_model
from seedscope.model.scorer import Scorer

MAX_BYTES = 100_000_000
MAX_MEMORY = 500_000_000
MAX_S_PER_100_SEEDS = 10
DEADLINE_S = 60

_DOMAINS = ("", "ai.onnx", "ai.onnx.ml")
_HARD_MEMORY = 2 * MAX_MEMORY
"""Allocations beyond this fail. More is reserved than is ever touched, so the limit itself is checked afterwards."""
_BATCH = 32


def vet(path: Path) -> None:
    """Raises `ModelError` unless the instrument can safely score with it."""
    read_model(path, limit=MAX_BYTES)
    try:
        trial = subprocess.run(
            [sys.executable, "-P", "-m", __name__, path], capture_output=True, timeout=DEADLINE_S, check=False
        )
    except subprocess.TimeoutExpired:
        raise ModelError(f"{path}: it was still running after {DEADLINE_S} s. Fit a smaller model.") from None
    if trial.returncode:
        raise ModelError(f"{path}: it crashed or ran out of memory when it was tried. Fit it again, or a smaller one.")
    if fault := json.loads(trial.stdout):
        raise ModelError(fault)


def load_for_instrument(path: Path) -> Model:
    """In this process, as the scorer or classifier that its task calls for."""
    if (task := Model(path, task=None).card.task) not in (GERMINATION, DRY_SEED):
        raise ModelError(f"{path}: it is a model for {task}. Give one for germination or for dry seed.")
    return (Scorer if task == GERMINATION else Classifier)(path).model


def _try(path: Path) -> None:
    import onnx
    from google.protobuf.message import DecodeError

    from seedscope.model.seal import is_sealed

    try:
        whole = onnx.ModelProto.FromString(content := path.read_bytes())
    except DecodeError:
        raise ModelError(f"{path}: damaged, or not an ONNX model. Copy or fit it again.") from None
    graph, parts = whole.graph, [part for node in whole.graph.node for part in node.attribute]
    tensors = [*graph.initializer, *(tensor for part in parts for tensor in (part.t, *part.tensors))]
    sparse = graph.sparse_initializer or any(part.HasField("sparse_tensor") or part.sparse_tensors for part in parts)
    if sparse or any(tensor.external_data or tensor.data_location for tensor in tensors):
        raise ModelError(f"{path}: it has external or sparse data. Make models with `seedscope-trainer fit`.")
    nested = whole.functions or any(part.HasField("g") or part.graphs for part in parts)
    if nested or any(node.domain not in _DOMAINS for node in graph.node):
        raise ModelError(f"{path}: it has custom operators or loops. Make models with `seedscope-trainer fit`.")
    intact = is_sealed(content)
    del whole, graph, parts, tensors, content

    model = load_for_instrument(path)
    rows, began = unpack(model.card.check_input), time.process_time()
    try:
        model.run(np.resize(rows, (_BATCH, *rows.shape[1:])), "probabilities", "novelty")
    except Exception:  # noqa: BLE001 - onnxruntime's errors share no narrower base.
        raise ModelError(f"{path}: it fails or runs out of memory on {_BATCH} seeds. Fit it again.") from None
    if (seconds := (time.process_time() - began) * 100 / _BATCH) > MAX_S_PER_100_SEEDS:
        raise ModelError(f"{path}: it takes {seconds:.0f} s for 100 seeds (limit {MAX_S_PER_100_SEEDS}). Fit another.")
    # getrusage would count the memory of the process that started this one.
    if (peak := _memory("VmHWM")) > MAX_MEMORY:
        raise ModelError(f"{path}: it takes {peak // 10**6} MB of memory (limit {MAX_MEMORY // 10**6}). Fit another.")
    if not intact:
        raise ModelError(f"{path}: it was altered or cut short after it was fitted. Copy or fit it again.")


def _memory(figure: str) -> int:
    return int(re.findall(rf"{figure}:\s*(\d+)", Path("/proc/self/status").read_text())[0]) * 1024


if __name__ == "__main__":
    resource.setrlimit(resource.RLIMIT_DATA, (most := _memory("VmData") + _HARD_MEMORY, most))
    # This ends it even if the instrument is killed meanwhile.
    resource.setrlimit(resource.RLIMIT_CPU, (2 * DEADLINE_S, 2 * DEADLINE_S))
    try:
        _try(Path(sys.argv[1]))
        print("null")
    except ModelError as error:
        print(json.dumps(str(error)))
