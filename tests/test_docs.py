"""The manual's commands and Python examples run as written."""

import re
import shlex
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from conftest import plain_lot, plain_trial, write_photos
from seedscope.model.runtime import SHIPPED
from seedscope.reports.folder import write_csv
from seedscope.rig.description import read_description
from spectral_data import EASY, write_scan, write_table

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text(encoding="utf-8"), re.S)


def test_the_lot_pages(command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def tray(kind, seed):
        return plain_lot({kind: 30}, seed=seed, size=(520, 520)).photo()

    write_photos(tmp_path, {"good.jpg": tray("good", 1)})
    write_photos(tmp_path / "trays", {"1.jpg": tray("good", 2)})
    for seed, folder in enumerate(["classes/good", "classes/dark", "other-classes/good", "other-classes/dark"]):
        write_photos(tmp_path / folder, {"1.jpg": tray(Path(folder).name, seed)})
    for line in "".join(blocks("lots.md", "sh") + blocks("lot-models.md", "sh")).splitlines():
        assert not line.strip() or command(*shlex.split(line))
    exec(blocks("lots.md", "python")[0], names := {})
    assert names["summary"]["seeds"] == 30
    Path("limits.toml").write_text(blocks("lots.md", "toml")[0])
    assert "stone + straw" in command("seedscope", "inspect", "trays", "--limits", "limits.toml", "--out", "limited")


def test_the_trainer_pages(command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    few = replace(EASY, bands=16)
    for seed, name in enumerate(["seeds.csv", "new-seeds.csv"]):
        write_table(Path(name), few, lots={"": (12, 12)}, seed=seed)
    for seed, name in enumerate(["lots.csv", "new-lots.csv"]):
        write_table(Path(name), few, lots=dict.fromkeys("ABC", (8, 16)), names=(0, 1), label="viable", seed=seed)
    write_table(Path("dry.csv"), few, lots={"": (4, 4)}, label=None, well=lambda row, _: f"A{row + 1}")
    write_csv(Path("outcome.csv"), [{"well": f"A{row + 1}", "germinated": row // 4} for row in range(8)])
    for kind, name in enumerate("ab"):
        write_scan(Path(f"scans/{name}/scan.hdr"), np.full(12, kind), spectra=few, seed=kind)
    for line in "".join(blocks("training.md", "sh") + blocks("spectra.md", "sh")).splitlines():
        assert command(*shlex.split(line, comments=True))
    exec(blocks("training.md", "python")[0], names := {})
    assert names["summary"]["seeds"] == 24 and names["scores"].mean() > 0.7


def test_the_instrument_pages(command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SEEDSCOPE_DATA", str(tmp_path / "data"))
    write_photos(tmp_path / "photos", {f"{hours}h.jpg": plain_trial().photo(hours) for hours in (0, 48)})
    write_photos(tmp_path / "trays", {"1.jpg": plain_lot({"good": 30}, size=(520, 520)).photo()})
    shutil.copy(SHIPPED / "soybean-purity.onnx", "purity.onnx")
    lines = "".join(blocks("log.md", "sh")[::-1] + blocks("instrument.md", "sh")[1:]).splitlines()
    printed = [command(*shlex.split(line)) for line in lines]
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
