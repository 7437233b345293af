from dataclasses import replace

import cv2
import numpy as np
import pytest
from scipy.spatial import KDTree
from scipy.spatial.distance import pdist

from conftest import PLAIN, plain_lot
from lots import compare
from seedscope.core.errors import PhotoError
from seedscope.core.flags import Flag
from seedscope.features.dry import EVERYTHING
from seedscope.features.shape import shape_features
from seedscope.files.shots import Pictures
from seedscope.reports.sheet import MARGIN_MM, PX_PER_MM, draw_sheet
from seedscope.simulation.tray import add_disc
from seedscope.simulation.trial import Trial
from seedscope.vision.colourcard import CARD_RGB
from seedscope.workflows.trays import Measurer, Scale


def look(image, *, crop=False, **scale):
    return Measurer(Scale(**scale), crop, wanted=EVERYTHING)(Pictures(image, {}, None, ["colour"]))


def lab(found):
    return [np.median(found.measures[f"lab_{channel}"]) for channel in "lab"]


def add_card(scene):
    patches = np.pad(np.ones((34, 34), np.uint8), 3)
    card = np.dstack([np.kron(CARD_RGB[..., channel], patches) for channel in (2, 1, 0)])
    scene.stage[15:191, 20:276] = np.pad(card, [(8, 8), (8, 8), (0, 0)]) / 255


def test_the_shape_of_an_ellipse():
    turn = np.linspace(0, 2 * np.pi, 64, endpoint=False)
    shape = shape_features((30 * np.cos(turn) + 10j * np.sin(turn))[None] * np.exp(0.7j) + 100)
    expected = {"length": 60, "width": 20, "area": 942.5, "perimeter": 133.6, "solidity": 1, "extent": np.pi / 4}
    assert {name: shape[name][0] for name in expected} == pytest.approx(expected, rel=0.003)


@pytest.mark.parametrize("diameter_px", [24, 70])
@pytest.mark.parametrize("substrate", [(0.05, 0.05, 0.05), (0.9, 0.9, 0.9), (0.7, 0.45, 0.1)])
def test_every_seed_is_found_and_its_length_is_right(substrate, diameter_px):
    missed, extra, errors = compare(plain_lot({"good": 40}, substrate=substrate, diameter_px=diameter_px))
    assert (missed, extra) == (0, 0)
    assert np.median(np.abs(errors)) < 0.02


@pytest.mark.parametrize("aspect", [3, 4.5])
def test_long_seeds_side_by_side_are_split(aspect):
    missed, extra, _ = compare(plain_lot(species=replace(PLAIN, aspect=aspect, taper=0), touching=0.85))
    assert max(missed, extra) <= 2


@pytest.mark.parametrize("seed", range(3))
def test_pieces_stones_and_straw_are_objects(seed):
    lot = plain_lot({"good": 50, "broken": 4, "stone": 3, "straw": 2}, seed=seed, spread=0.7)
    found = look(lot.photo())
    gaps = KDTree(np.column_stack([found.measures["x_px"], found.measures["y_px"]])).query(lot.centres)[0]
    # A straw that lies against a seed may come in two.
    assert len(gaps) <= len(found.tray.outlines) <= len(gaps) + 1
    assert gaps[lot.kinds != "straw"].max() < lot.diameter_px / 4
    assert (found.tray.flags[np.argsort(found.measures["length_px"])[-2:]] & int(Flag.ODD)).all()


def test_seeds_cut_by_the_edge_are_flagged():
    lot = plain_lot({"good": 120})
    found = look(np.ascontiguousarray(lot.photo()[:, 300:]))
    whole = sum(outline[:, 0].min() > 303 for outline in lot.outlines)
    assert (found.tray.flags & int(Flag.AT_EDGE) > 0).any()
    assert (found.tray.flags & int(Flag.AT_EDGE) == 0).sum() == pytest.approx(whole, abs=1)


@pytest.mark.parametrize("aspect", [1.02, 1.6])
def test_a_coin_gives_the_scale_and_neither_it_nor_a_label_is_a_seed(aspect):
    lot = plain_lot({"good": 40}, spread=0.45, species=replace(PLAIN, aspect=aspect))
    add_disc(lot.scene, np.array([780, 120]), diameter_px=115, colour=np.array([0.7, 0.72, 0.72]))
    photo = lot.photo()
    cv2.rectangle(photo, (40, 740), (260, 860), (235, 235, 235), cv2.FILLED)
    cv2.putText(photo, "Lot 80", (55, 815), 0, 1.6, (30, 30, 30), 4)
    found = look(photo, reference_mm=23)
    assert sorted(kind for kind, _ in found.tray.aside) == ["disc", "label"]
    assert len(found.tray.outlines) == len(look(photo).tray.outlines) == 40
    assert found.mm_per_px == pytest.approx(0.2, rel=0.01)
    assert look(lot.photo()[200:], reference_mm=23).mm_per_px is None


def test_a_dish_is_no_coin_so_the_seeds_in_it_are_counted():
    trial = Trial(seed=8, size=(700, 520), seeds_per_dish=30)
    tray = look(trial.photo(0)).tray
    assert "disc" not in [kind for kind, _ in tray.aside]
    assert (tray.flags == 0).sum() == pytest.approx(30, abs=2)


def hand_held(lot):
    """The lot at 5 pixels a millimetre on the printed sheet, photographed at a slant."""
    page = cv2.resize(draw_sheet(), None, fx=5 / PX_PER_MM, fy=5 / PX_PER_MM, interpolation=cv2.INTER_AREA)
    page = cv2.cvtColor(cv2.convertScaleAbs(page, alpha=0.9), cv2.COLOR_GRAY2BGR)
    left, top = ((MARGIN_MM + np.array([10, 45])) * 5).astype(int)
    page[top : top + 800, left : left + 800] = lot.photo()
    corners = np.float32([(0, 0), (1, 0), (1, 1), (0, 1)]) * np.float32(page.shape[1::-1])
    slant = cv2.getPerspectiveTransform(corners, np.float32([(260, 90), (1180, 160), (1380, 1500), (60, 1420)]))
    return cv2.warpPerspective(page, slant, (1450, 1600), flags=cv2.INTER_CUBIC, borderValue=(60, 90, 120))


def test_the_sheet_gives_millimetres_at_a_slant():
    lot = plain_lot({"good": 50}, size=(800, 800), substrate=(0.9, 0.9, 0.9))
    photo, lengths = hand_held(lot), np.sort([pdist(outline).max() / 5 for outline in lot.outlines])
    measured = np.sort(look(photo).measures["length_mm"])
    assert np.median(np.abs(measured / lengths - 1)) < 0.02
    assert np.sort(look(photo, sheet_mm=162).measures["length_mm"]) == pytest.approx(measured * 0.9)
    with pytest.raises(PhotoError, match="whole sheet"):
        look(np.ascontiguousarray(photo[:1200]))


@pytest.mark.parametrize("turns", range(4))
def test_a_colour_card_undoes_a_cast_and_is_no_seed(turns):
    lot = plain_lot({"good": 30}, spread=0.4)
    photo = lot.photo()
    add_card(lot.scene)
    truth, cast = lab(look(photo)), np.diag([1.0, 0.8, 0.62])
    assert lab(look(cv2.transform(photo, cast))) != pytest.approx(truth, abs=10)
    found = look(np.ascontiguousarray(np.rot90(cv2.transform(lot.photo(), cast), turns)))
    assert len(found.tray.outlines) == 30
    assert lab(found) == pytest.approx(truth, abs=2)


def test_vignetting_does_not_darken_the_outer_seeds():
    lot = plain_lot(substrate=(0.7, 0.45, 0.3))
    y, x = np.mgrid[-1:1:900j, -1:1:900j]
    shaded = (lot.photo() * (1 - 0.25 * (x * x + y * y))[..., None]).astype(np.uint8)
    assert np.sort(look(shaded).measures["lab_l"]) == pytest.approx(
        np.sort(look(lot.photo()).measures["lab_l"]), abs=1.5
    )


def test_a_seed_measures_the_same_as_a_crop():
    photo = plain_lot({"good": 12}, diameter_px=64).photo()
    tray = look(photo).measures
    centres = np.column_stack([tray["x_px"], tray["y_px"]])
    alone = KDTree(centres).query(centres, 2)[0][:, 1].argmax()
    x, y = centres[alone].astype(int)
    crop = look(np.ascontiguousarray(photo[y - 55 : y + 55, x - 55 : x + 55]), crop=True).measures
    for name in ("length_px", "width_px", "area_px", "lab_l", "lab_b", "circularity"):
        assert crop[name][0] == pytest.approx(tray[name][alone], rel=0.03)


@pytest.mark.parametrize("level", [0, 128])
@pytest.mark.parametrize("crop", [False, True])
def test_a_blank_picture_has_no_objects(level, crop):
    assert not len(look(np.full((200, 300, 3), level, np.uint8), crop=crop).tray.outlines)
