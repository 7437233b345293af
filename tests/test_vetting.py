"""What an instrument refuses to install."""

import json

import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper

from rigging import Bench
from seedscope.core.errors import ModelError
from seedscope.model import vetting
from seedscope.model.card import CARD_KEY, pack
from seedscope.model.runtime import SHIPPED
from seedscope.model.seal import is_sealed, sealed


def edited(change):
    model = onnx.load(SHIPPED / "soybean-classes.onnx")
    card = json.loads(next(entry.value for entry in model.metadata_props if entry.key == CARD_KEY))
    change(model, card)
    helper.set_model_props(model, {CARD_KEY: json.dumps(card)})
    return model.SerializeToString()


def external(model, _):
    tensor = model.graph.initializer[0]
    tensor.data_location = onnx.TensorProto.EXTERNAL
    tensor.external_data.add(key="location", value="weights.bin")


def greedy(model, _):
    """It adds to `novelty` the sum of 10 million ones for each seed."""
    next(node for node in model.graph.node if "novelty" in node.output).output[0] = "usual"
    model.graph.initializer.append(numpy_helper.from_array(np.array([1, 10_000_000]), "wide"))
    model.graph.node.extend(
        [
            helper.make_node("Expand", ["usual", "wide"], ["many"]),
            helper.make_node("ReduceMean", ["many"], ["novelty"], axes=[1]),
        ]
    )


CHANGES = {
    "external or sparse data": external,
    "custom operators": lambda model, _: setattr(model.graph.node[0], "domain", "com.example"),
    "newer Seedscope": lambda _, card: card.update(feature_version=999),
    "no longer gives the answers": lambda _, card: card["check_output"].update(pack(np.zeros(1))),
    "memory": greedy,
    "light of 405nm": lambda _, card: card.update(lights=["405nm"]),
    "has no scale": lambda _, card: card["features"].__setitem__(0, "length_mm"),
}


@pytest.mark.parametrize("why", CHANGES)
def test_a_model_that_does_not_fit_is_refused(tmp_path, why):
    bench = Bench(tmp_path, light=[{"pin": 17}])
    assert why in bench.refusal("/device/models", files={"model": ("m.onnx", sealed(edited(CHANGES[why])))})
    assert why in bench.page("/device/models") and not bench.instrument.shelf.offered()[0].listed


def test_an_edit_that_the_check_rows_miss_is_refused(tmp_path):
    (path := tmp_path / "m.onnx").write_bytes(edited(lambda _, card: card["classes"].reverse()))
    with pytest.raises(ModelError, match="altered"):
        vetting.vet(path)
    assert all(is_sealed(path.read_bytes()) for path in SHIPPED.glob("*.onnx"))


def test_a_backup_is_restored_even_if_its_model_would_be_refused(tmp_path, monkeypatch):
    one, other = Bench(tmp_path / "one"), Bench(tmp_path / "other")
    one.submit("/device/models", files={"model": ("mine.onnx", (SHIPPED / "germination.onnx").read_bytes())})
    one.start(model="mine")
    monkeypatch.setattr(vetting, "DEADLINE_S", 0.001)
    other.submit("/device/restore", files={"backup": ("b.zip", one.client.get("/device/backup.zip").content)})
    shelf = other.instrument.shelf
    assert shelf.scorer(other.tally().plan.model) and not shelf.offered()[0].listed


def test_size_and_time_are_limited(tmp_path, monkeypatch):
    with (path := tmp_path / "m.onnx").open("wb") as file:
        file.truncate(vetting.MAX_BYTES + 1)
    with pytest.raises(ModelError, match="over the limit of 100 MB"):
        vetting.vet(path)
    monkeypatch.setattr(vetting, "DEADLINE_S", 0.001)
    with pytest.raises(ModelError, match="still running"):
        vetting.vet(SHIPPED / "germination.onnx")
