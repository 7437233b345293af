"""Measuring many crops at once, and keeping their measures."""

import cv2
import numpy as np
import pytest

from conftest import write_photos
from seedscope.features.dry import EVERYTHING
from seedscope.workflows.examples import label_shots
from seedscope.workflows.trays import Measurer, Scale
from seedscope_trainer.datasets import cache
from seedscope_trainer.datasets.sources import Data


def crop(number):
    rng, side = np.random.default_rng(number), 40 + 25 * (number % 5)
    picture = np.full((side, side, 3), 20, np.uint8)
    cv2.ellipse(picture, (side // 2,) * 2, (side // 3, side // 5), number * 30, 0, 360, (70, 140, 200), -1)
    return cv2.add(picture, rng.integers(0, 12, picture.shape, np.uint8))


@pytest.fixture
def crops(tmp_path):
    for kind in (0, 1):
        write_photos(tmp_path / "ab"[kind], {f"seed{n}.png": crop(n) for n in range(kind * 6, kind * 6 + 6)})
    return tmp_path


def test_a_crop_measures_the_same_alone_and_among_others(crops):
    write_photos(crops / "a", {"seed2b.png": np.zeros((50, 50, 3), np.uint8)})
    (crops / "a/seed3b.png").write_bytes(b"cut")
    shots, measurer = [shot for _, shot in label_shots([crops])], Measurer(Scale(mm_per_px=0.1), True, None, EVERYTHING)
    results = measurer.each(shots, lambda shot: shot.read(crop=True), lambda _, found: found.measures)
    for shot, together in zip(shots, results, strict=True):
        if shot.name == "a/seed3b.png":
            assert "damaged" in together
            continue
        alone = measurer(shot.read(crop=True)).measures
        assert len(alone["x_px"]) == (shot.name != "a/seed2b.png") and alone.keys() == together.keys()
        for name, values in alone.items():
            assert together[name] == pytest.approx(values, rel=5e-3, abs=0.01), name


def test_measures_come_from_the_cache_until_a_picture_or_an_option_changes(crops, monkeypatch, cache_folder):
    def counted(*arguments, **options):
        calls.append(options)
        return measure(*arguments, **options)

    calls, measure = [], cache.load_examples
    monkeypatch.setattr(cache, "load_examples", counted)
    first, again = (Data([crops], group_pattern=r"(\d)\.").read() for _ in range(2))
    assert len(calls) == 1
    np.testing.assert_equal(vars(again), vars(first))
    Data([crops], scale=Scale(mm_per_px=2)).read()
    write_photos(crops / "a", {"seed0.png": crop(4)})
    assert Data([crops], group_pattern=r"(\d)\.").read().measures["area_px"][0] > 5 * first.measures["area_px"][0]
    for path in cache_folder.rglob("*.npz"):
        path.write_bytes(path.read_bytes()[:100])
    assert len(Data([crops], group_pattern=r"(\d)\.").read().classes) == 12
    assert len(calls) == 4
