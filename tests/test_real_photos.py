import pytest

from real import CHANGES, MONOCHROME, changed_copy, score
from seedscope.core.flags import Flag
from seedscope.workflows.germinate import score_photos
from seedscope.workflows.settings import Settings

TARGETS = {
    "maize-timelapse": (0.97, 1, 0.02),
    "millet-timelapse": (0.96, 1, 0.02),
    "chili-trays": (0.93, 0.98, 0.05),
    "wheat-phone": (0.70, 0.90, 0.15),
}
CHANGED = {"millet-timelapse": (0.94, 1, 0.02), "wheat-phone": (0.62, 0.87, 0.16)}
"""Some changed photos fall short of the targets, as docs/accuracy.md shows. They may not fall under these."""


@pytest.mark.usefixtures("data")
@pytest.mark.parametrize(
    ("name", "change"),
    [
        pytest.param(name, change, marks=[pytest.mark.slow] * (row > 0 and (row % 3 != column or row > 3)))
        for column, name in enumerate(TARGETS)
        for row, change in enumerate(CHANGES)
    ],
)
def test_accuracy(name, change):
    scores, (accuracy, found, extra) = score(name, CHANGES[change]), TARGETS[name]
    if change != "as taken":
        accuracy, found, extra = CHANGED.get(name, TARGETS[name])
    assert scores["balanced_accuracy"] >= accuracy
    assert scores["found"] >= found
    assert scores["extra"] <= extra
    assert (scores.get("seed_ids", 10), scores.get("reverted", 0)) == (10, 0)


@pytest.mark.usefixtures("data")
@pytest.mark.parametrize(("name", "accuracy", "found"), [("maize-timelapse", 0.97, 1), ("millet-timelapse", 0.84, 0.9)])
def test_monochrome_on_a_dark_substrate(name, accuracy, found):
    scores = score(name, MONOCHROME)
    assert (scores["balanced_accuracy"] >= accuracy, scores["found"] >= found, scores["extra"]) == (True, True, 0)


@pytest.mark.slow
def test_seeds_that_only_their_colour_sets_apart_give_no_unflagged_count_in_monochrome(data, tmp_path):
    photos = changed_copy(data / "dishes/wheat-phone", tmp_path / "grey", **MONOCHROME)
    for dish in score_photos([photos], Settings(stills=True)).dishes:
        assert dish.count == 8 or Flag.COUNT_UNSURE in dish.flags


def test_one_tray_on_three_days_is_one_history_and_other_trays_are_not(data):
    dishes = score_photos([data / "dishes/chili-trays"], Settings()).dishes
    assert [dish.images for dish in dishes] == [["003.png", "005.png", "007.png"], ["019.png"], ["102.png"]]
    assert dishes[0].count == 50


@pytest.mark.slow
def test_seeds_of_a_few_pixels_carry_a_flag(data):
    (dish,) = score_photos([data / "dishes/arabidopsis-day-night"], Settings()).dishes
    assert dish.count == pytest.approx(160, abs=8)
    assert Flag.SMALL_SEEDS in dish.flags
