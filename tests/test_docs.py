"""The manual's commands and Python examples run as written."""

import json
import re
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from conftest import labelled_photos, plain_lot, plain_trial, write_photos
from manual import PAGES, blocks, lines
from seedscope.model.runtime import SHIPPED
from seedscope.reports.folder import write_csv
from seedscope.rig.description import read_description
from seedscope.sorting.layout import Belt
from spectral_data import EASY, write_scan, write_table

RUN = {
    "lots": ["lots.md", "lot-models.md", "analyst.md", "inspector.md"],
    "germination": ["germination.md", "curves.md", "scientist.md", "germination-models.md"],
    "trainer": ["training.md", "spectra.md"],
    "others": ["README.md", "log.md", "instrument.md", "sorting.md", "python.md"],
    "elsewhere": ["sync.md", "rig.md"],
}
"""test_fleet.py runs `serve`, `pair` and `sync` from their pages. Setting up a Pi is in test_systemd.py."""


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SEEDSCOPE_DATA", str(tmp_path / "data"))
    Path("counts.csv").write_text(blocks("curves.md", "csv")[0])


def test_no_page_with_commands_is_left_out():
    with_code = {page.name for page in PAGES if blocks(page.name, "sh") or blocks(page.name, "python")}
    assert with_code == {page for pages in RUN.values() for page in pages}


def test_the_lot_pages(command, tmp_path):
    def tray(kind, seed):
        return plain_lot({kind: 30}, seed=seed, size=(520, 520)).photo()

    write_photos(tmp_path, {"good.jpg": tray("good", 1)})
    write_photos(tmp_path / "trays", {"1.jpg": tray("good", 2)})
    for seed, folder in enumerate(["classes/good", "classes/dark", "other-classes/good", "other-classes/dark"]):
        write_photos(tmp_path / folder, {"1.jpg": tray(Path(folder).name, seed)})
    for page in RUN["lots"]:
        Path("purity.onnx").unlink(missing_ok=True)
        for line in lines(page):
            assert command(*line)
    exec(blocks("python.md", "python")[1], names := {})
    assert names["summary"]["seeds"] == 30
    Path("limits.toml").write_text(blocks("lots.md", "toml")[0])
    assert "stone + straw" in command("seedscope", "inspect", "trays", "--limits", "limits.toml", "--out", "limited")


def test_the_germination_pages(command, tmp_path):
    trial = plain_trial(layout=(2, 1), size=(1000, 520))
    write_photos(tmp_path / "photos", {f"a_2024-03-0{day} 10-00.jpg": trial.photo(day * 24 - 24) for day in (1, 2, 3)})
    Path("dishes.csv").write_text(blocks("germination.md", "csv")[0])
    labelled_photos(tmp_path / "labelled", [1, 2])
    labelled_photos(tmp_path / "other-dishes", [4])
    for page in RUN["germination"]:
        shutil.rmtree("results", ignore_errors=True)
        printed = [command(*line) for line in lines(page)]
        assert all(printed) and (page != "scientist.md" or "Col-0 / 50 mM" in printed[0])
    exec(blocks("python.md", "python")[0], names := {})
    assert [dish["seeds"] for dish in names["summary"]["dishes"]] == [12, 12]


def test_the_readme(command):
    demo, again = (json.loads(command(*line, "--json")) for line in lines("README.md"))
    scored, seeds, truth, sown = map(int, re.findall(r"\d+", demo["notes"][-1]))
    assert (seeds, sown, scored) == (120, 120, pytest.approx(truth, abs=4))
    control, primed = demo["treatments"]
    assert primed["t50"] < control["t50"] - 6
    assert [dish["t50"] for dish in again["dishes"]] == [dish["t50"] for dish in demo["dishes"]]


def test_the_sorting_page(command, small_belt):
    simulated, teach, sort = lines("sorting.md")
    assert "Report: sorted/report.html" in command(*simulated, "--seconds", 1)
    assert "Learned soybean" in command(*teach, "--simulate")
    assert "Logged as test 2" in command(*sort, "--simulate", "--seconds", 0.5)
    Path("rig.toml").write_text(blocks("sorting.md", "toml")[0])
    described, usual = read_description(Path("rig.toml")), Belt(lane_mm=10, feeder_pin=26, stop_pin=5, sure=0.7)
    assert (described.belt, described.layout.lanes) == (usual, 4)


def test_the_trainer_pages(command):
    few = replace(EASY, bands=16)
    for seed, name in enumerate(["seeds.csv", "new-seeds.csv"]):
        write_table(Path(name), few, lots={"": (12, 12)}, seed=seed)
    for seed, name in enumerate(["lots.csv", "new-lots.csv"]):
        write_table(Path(name), few, lots=dict.fromkeys("ABC", (8, 16)), names=(0, 1), label="viable", seed=seed)
    write_table(Path("dry.csv"), few, lots={"": (4, 4)}, label=None, well=lambda row, _: f"A{row + 1}")
    write_csv(Path("outcome.csv"), [{"well": f"A{row + 1}", "germinated": row // 4} for row in range(8)])
    for kind, name in enumerate("ab"):
        write_scan(Path(f"scans/{name}/scan.hdr"), np.full(12, kind), spectra=few, seed=kind)
    for line in lines(*RUN["trainer"]):
        assert command(*line)
    exec(blocks("python.md", "python")[2], names := {})
    assert names["summary"]["seeds"] == 24 and names["scores"].mean() > 0.7


def test_the_instrument_pages(command, tmp_path):
    write_photos(tmp_path / "photos", {f"{hours}h.jpg": plain_trial().photo(hours) for hours in (0, 48)})
    write_photos(tmp_path / "trays", {"1.jpg": plain_lot({"good": 30}, size=(520, 520)).photo()})
    shutil.copy(SHIPPED / "soybean-purity.onnx", "purity.onnx")
    # A log must hold tests before it is backed up, and `serve` never ends.
    printed = [command(*line) for line in (*lines("log.md")[3:], *lines("log.md")[:3], *lines("instrument.md")[1:])]
    assert "Restored 2 tests, 3 photos" in printed[4] and "installed" in printed[-1]
    Path("rig.toml").write_text(blocks("rig.md", "toml")[0])
    assert read_description(Path("rig.toml")).pins == [17, 27, 22, 23]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / file if file else page
        assert target.exists()
        headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.M) if anchor else []
        assert not anchor or anchor in [re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in headings]
