"""Loading an ONNX file, proving that it still gives its recorded answers, and running it."""

import hashlib
import json
from importlib.resources import files
from pathlib import Path

import numpy as np
import onnxruntime

from seedscope.core.arrays import Array
from seedscope.core.errors import ModelError
from seedscope.features import FEATURE_VERSION
from seedscope.model.card import CARD_FORMAT, CARD_KEY, Card, unpack

MAX_BYTES = 500_000_000
SHIPPED = Path(str(files("seedscope_models")))

_CHECK_TOLERANCE = 2e-3
"""Processors round differently; a damaged weight moves the answer far more than this."""
_FATAL_ONLY = 4


def open_session(content: bytes, *, threads: int = 1) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    # Work is mostly spread over the cores by photo, so a thread that waits for more must not spin.
    options.intra_op_num_threads = threads
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    options.log_severity_level = _FATAL_ONLY
    # A plan kept for each photo size would make memory grow with the number of sizes.
    options.enable_mem_pattern = False
    return onnxruntime.InferenceSession(content, options, providers=["CPUExecutionProvider"], enable_fallback=False)


def read_model(path: Path, *, limit: int = MAX_BYTES) -> bytes:
    try:
        if path.stat().st_size > limit:
            raise ModelError(f"{path}: over the limit of {limit // 10**6} MB. Fit a smaller model.")
        return path.read_bytes()
    except OSError as error:
        raise ModelError(f"{path}: {error.strerror}. Check the path of the model.") from None


class Model:
    """A checked model for a task, or for any. Its graph has one input, and an output named `probabilities`."""

    def __init__(self, path: Path, *, task: str | None, threads: int = 1) -> None:
        content = read_model(path)
        self.path = path
        self.sha256 = hashlib.sha256(content).hexdigest()
        try:
            self._session = open_session(content, threads=threads)
            self._input = self._session.get_inputs()[0].name
            self.card = self._read_card(task)
            (replayed,) = self.run(unpack(self.card.check_input), "probabilities")
            intact = np.allclose(replayed, unpack(self.card.check_output), rtol=0, atol=_CHECK_TOLERANCE)
        except ModelError:
            raise
        except Exception as error:  # onnxruntime's errors share no narrower base.
            raise ModelError(f"{path}: damaged, or not an ONNX model. Copy or fit it again.") from error
        if not intact:
            raise ModelError(f"{path}: it no longer gives the answers on its card. Copy or fit it again.")

    def run(self, batch: Array, *outputs: str) -> list[Array]:
        return list(self._session.run(outputs, {self._input: batch}))

    def release_memory(self) -> None:
        """Give back what onnxruntime keeps for the next run: for the finder, more than a photo takes."""
        options = onnxruntime.RunOptions()
        options.add_run_config_entry("memory.enable_memory_arena_shrinkage", "cpu:0")
        self._session.run(None, {self._input: unpack(self.card.check_input)}, options)

    def _read_card(self, task: str | None) -> Card:
        text = self._session.get_modelmeta().custom_metadata_map.get(CARD_KEY)
        if text is None:
            raise ModelError(f"{self.path}: it has no Seedscope card. Make models with `seedscope-trainer fit`.")
        fields = json.loads(text)
        if fields["format"] > CARD_FORMAT or fields["feature_version"] > FEATURE_VERSION:
            raise ModelError(f"{self.path}: made by a newer Seedscope. Upgrade this one.")
        card = Card(**fields)
        if task and card.task != task:
            raise ModelError(f"{self.path}: it is a model for {card.task}, not for {task}. Choose another.")
        return card
