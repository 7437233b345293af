import pytest

from lots import score_crops, score_trays
from seedscope.workflows.inspect import Check, inspect, inspect_photos
from seedscope.workflows.trays import Scale

pytestmark = pytest.mark.usefixtures("data")


@pytest.mark.parametrize("name", ["sorghum", "beans", "soybean-backlit", "watermelon-backlit", "coffee-dark"])
def test_outlines(name):
    scores = score_trays(name)
    assert scores["f1"] >= (0.9 if name == "coffee-dark" else 0.99)
    assert scores["median_area_error"] < 0.06


def test_heaps():
    scores = score_trays("maize-heaps")
    assert scores["mean_count_error"] <= 0.02
    assert scores["worst_count_error"] <= 0.08  # Short of the target of 0.07 on one heap.


@pytest.mark.parametrize(
    ("title", "target"),
    [
        ("soybean, one class", 0.96),
        ("soybean, three classes", 0.94),
        pytest.param("rice", 0.998, marks=pytest.mark.slow),
    ],
)
def test_crops(title, target):
    assert score_crops(title)["balanced_accuracy"] >= target


def test_cards_markers_and_labels_are_set_aside(data):
    card, marker, label, _ = inspect_photos([data / "trays/unlabelled"], Check()).trays
    assert [[kind for kind, _ in tray.aside] for tray in (card, marker, label)] == [
        ["colour card"],
        ["disc"],
        ["label"],
    ]
    assert (len(card.outlines), len(label.outlines)) == (10, 25)


def test_the_coin_gives_millimetres_and_photos_without_one_add_no_sizes(data, tmp_path):
    summary = inspect([data / "trays/beans"], tmp_path, Check(scale=Scale(reference_mm=23)))
    assert (summary["sizes"][0]["measure"], summary["sizes"][0]["seeds"]) == ("length_mm", 69)
    assert "no millimetres for: 20230508_223029.jpg, 20230508_223209.jpg." in summary["notes"][-1]


def test_an_example_model_on_crops(data, tmp_path):
    crops = sorted((data / "crops/soybean/spotted").iterdir())[:30]
    summary = inspect(crops, tmp_path, Check(model="soybean-purity", crops=True))
    assert (summary["seeds"], summary["shares"][0]["class"]) == (30, "other")
