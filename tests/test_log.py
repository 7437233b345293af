"""The log: migrations, backups, logged folders, lot checks and models."""

import io
import json
import shutil
import sqlite3
import zipfile
from dataclasses import replace
from pathlib import Path

import cv2
import pytest

from conftest import plain_lot, plain_trial, read_rows, write_photos
from fortnight import differences
from rigging import Bench
from seedscope.core.errors import StoreError
from seedscope.model.runtime import SHIPPED
from seedscope.station.lots import lot_tally
from seedscope.store import schema
from seedscope.store.home import Store
from seedscope.store.records import Run


@pytest.fixture
def bench(tmp_path):
    bench = Bench(tmp_path / "data")
    bench.start()
    bench.run_for(73)
    bench.submit("/tests/1/seeds/1", say="call 1-2", seen=7)
    return bench


def upload(lot, name="tray.jpg"):
    return {"photo": (name, cv2.imencode(".jpg", lot.photo())[1].tobytes())}


def rezipped(content, change):
    with zipfile.ZipFile(io.BytesIO(content)) as old, zipfile.ZipFile(buffer := io.BytesIO(), "w") as new:
        for name in old.namelist():
            new.writestr(name, change(name, old.read(name)))
    return buffer.getvalue()


def test_a_log_from_before_the_sorter_opens_whole(tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(schema, "MIGRATIONS", schema.MIGRATIONS[:1])
        Bench(tmp_path).start("typed", interval="1 day")
    bench = Bench(tmp_path)
    assert "S1" in bench.page("/tests/1") and bench.store.log.value("SELECT count(*) FROM sorted") == 0
    assert (tmp_path / "log-schema-1.sqlite").exists()


def test_a_migration_keeps_the_rows_and_a_copy_of_the_old_log(bench, tmp_path, monkeypatch):
    backup = bench.client.get("/device/backup.zip").content
    monkeypatch.setattr(schema, "MIGRATIONS", [*schema.MIGRATIONS, "ALTER TABLE seeds ADD colour TEXT DEFAULT 'red'"])
    assert Store(tmp_path / "data").log.value("SELECT count(*) FROM seeds WHERE colour = 'red'") == 12
    assert sqlite3.connect(tmp_path / "data/log-schema-2.sqlite").execute("PRAGMA user_version").fetchone() == (2,)
    other = Bench(tmp_path / "other")
    other.submit("/device/restore", files={"backup": backup})
    assert other.store.log.value("SELECT count(*) FROM seeds WHERE colour = 'red'") == 12
    monkeypatch.undo()
    with pytest.raises(StoreError, match="newer Seedscope"):
        Store(tmp_path / "data")


def test_a_migration_that_fails_changes_nothing(bench, tmp_path, monkeypatch):
    with monkeypatch.context() as broken, pytest.raises(StoreError):
        broken.setattr(schema, "MIGRATIONS", [*schema.MIGRATIONS, "DELETE FROM seeds; DELETE FROM nowhere"])
        Store(tmp_path / "data")
    assert Store(tmp_path / "data").log.value("SELECT count(*) FROM seeds") == 12


def test_a_backup_of_format_1_opens_whole(tmp_path, command):
    command("seedscope", "restore", Path(__file__).with_name("backup-format-1.zip"), "--data-dir", tmp_path)
    bench = Bench(tmp_path)
    dish = bench.tally().dishes[0]
    assert (dish.total, dish.germinated, dish.seeds[0].call.rating) == (6, 6, "abnormal")
    assert "1 abnormal" in bench.page("/tests/1/dish?name=photos")
    assert "2.2 g" in bench.page("/tests/2/report")
    assert bench.tally(3).dishes[0].germinated == 41
    assert bench.client.get("/tests/1/seeds/1/2.jpg").status_code == 200


def test_a_damaged_log_is_named_and_left_alone(tmp_path, command):
    (tmp_path / "log.sqlite").write_bytes(b"not a log" * 999)
    with pytest.raises(SystemExit, match=r"log\.sqlite.*Restore a backup"):
        command("seedscope", "backup", "--out", tmp_path / "b.zip", "--data-dir", tmp_path)
    assert (tmp_path / "log.sqlite").read_bytes() == b"not a log" * 999


def test_a_backup_taken_in_mid_test_restores_beside_other_tests(bench, tmp_path, command):
    (tmp_path / "data/access.json").write_text("{}")
    command("seedscope", "backup", "--out", backup := tmp_path / "backup.zip", "--data-dir", tmp_path / "data")
    assert not [name for name in zipfile.ZipFile(backup).namelist() if "access" in name or "tls" in name]
    other = Bench(tmp_path / "other")
    other.start(sample="Mine")
    for added in ([2], []):
        restored = json.loads(command("seedscope", "restore", backup, "--data-dir", tmp_path / "other", "--json"))
        assert restored["added"] == added
    other.run_for(13)
    assert [(run.state, len(other.frames(run.id))) for run in other.store.log.select(Run)] == [
        ("running", 2),
        ("finished", 7),
    ]
    other.submit("/tests/2/rescore")
    other.score()
    assert not any(n for n, _ in differences(bench.export(tmp_path / "a"), other.export(tmp_path / "b", 2)).values())


def test_restoring_brings_back_a_lost_photo_and_keeps_newer_corrections(bench):
    backup = bench.client.get("/device/backup.zip").content
    bench.submit("/tests/1/seeds/2", say="drop", seen=7)
    (photo := bench.store.archive.paths(bench.store.run(1), bench.frames()[2])["photo"]).unlink()
    assert "0 tests, 1 photos" in bench.submit("/device/restore", files={"backup": backup})["say"]
    assert (photo.exists(), bench.tally().dishes[0].total) == (True, 11)


def test_a_bad_backup_adds_nothing(bench, tmp_path):
    good, other = bench.client.get("/tests/1/export.zip").content, Bench(tmp_path / "other")

    def escaping(name, content):
        return content.replace(b'"00001_', b'"../../') if name.endswith("sqlite") else content

    for content, message in [
        (good[: len(good) // 2], "damaged, or no zip"),
        (bench.client.get("/tests/1/results.zip").content, "no whole Seedscope backup"),
        (rezipped(good, lambda name, content: content[:9000] if name.endswith("sqlite") else content), "damaged"),
        (rezipped(good, escaping), "outside its folder"),
        (rezipped(good, lambda name, content: content.replace(b'"format": 1,\n', b'"format": 2,\n')), "newer"),
    ]:
        assert message in other.refusal("/device/restore", files={"backup": ("b.zip", content)})
    assert not other.store.log.select(Run)


def test_deleting_takes_the_sample_id_and_a_finished_test(bench, tmp_path):
    assert "Stop it first" in bench.refusal("/tests/1/delete", sample="S1")
    bench.submit("/tests/1/state", state="finished")
    assert "Type it exactly" in bench.refusal("/tests/1/delete", sample="S2")
    bench.submit("/tests/1/delete", sample="S1")
    assert not list((tmp_path / "data/photos").iterdir())
    assert (bench.store.log.value("SELECT count(*) FROM observations"), bench.start()) == (0, 2)


@pytest.mark.parametrize("timing", [["--interval", "24h"], [], pytest.param(["--stills"], marks=pytest.mark.slow)])
def test_a_logged_folder_has_the_same_results_on_the_pages(tmp_path, command, timing):
    for name, seed in [("a", 1), ("b", 2)]:
        write_photos(
            tmp_path / "photos" / name, {f"img{n}.png": plain_trial(seed=seed).photo(24 * n) for n in range(4)}
        )
    (sheet := tmp_path / "sheet.csv").write_text(f"dish,salt,sown\na,0 mM,{'2h' * ('24h' in timing)}\nb,50 mM,\n")
    options = ["--out", tmp_path / "out", "--sheet", sheet, "--log", "Old rig", "--data-dir", tmp_path / "data"]
    assert "Logged as test 1" in command("seedscope", "germinate", tmp_path / "photos", *timing, *options)
    shutil.rmtree(tmp_path / "photos")
    bench = Bench(tmp_path / "data")
    for attempt in ("first", "again"):
        assert not any(n for n, _ in differences(bench.export(tmp_path / attempt), tmp_path / "out").values())
        for page in ("", "/review", "/report", "/details", f"/dish?name={bench.tally().dishes[1].found.name}"):
            assert "Old rig" in bench.page(f"/tests/1{page}")
        bench.submit("/tests/1/rescore")
        bench.score()


def test_a_logged_inspection_can_be_reviewed(tmp_path, command):
    write_photos(tmp_path, {"good.jpg": plain_lot().photo(), "lot.jpg": plain_lot({"good": 60, "dark": 30}).photo()})
    command("seedscope", "teach", tmp_path / "good.jpg", "--out", model := tmp_path / "m.onnx")
    options = ["--model", model, "--claim", "purity 95% by count", "--log", "L7", "--data-dir", tmp_path / "data"]
    summary = json.loads(
        command("seedscope", "inspect", tmp_path / "lot.jpg", "--out", tmp_path / "out", *options, "--json")
    )
    bench = Bench(tmp_path / "data")
    assert (bench.export(tmp_path) / "seeds.csv").read_text() == (tmp_path / "out/seeds.csv").read_text()
    assert summary["verdict"] == "review the suspects"
    for place in lot_tally(bench.store, 1).inspection.trays[0].thumbs:
        bench.submit(f"/tests/1/trays/1/{place}", name="other seed")
    bench.submit("/tests/1/rescore")
    bench.score()
    assert bench.store.run(1).headline == "Fail, 90 objects"


def test_a_tray_counts_once_and_a_bad_upload_not_at_all(tmp_path):
    bench = Bench(tmp_path / "data")
    bench.start("lot")
    lot = plain_lot({"good": 40}, size=(600, 600))
    bench.submit("/tests/1/trays/upload", files=upload(lot, "../=é.JPG"))
    bench.submit(
        "/tests/1/trays/upload", files={"photo": ("b.png", cv2.imencode(".png", lot.photo(exposure=0.9))[1].tobytes())}
    )
    for name, content in [("cut.jpg", upload(lot)["photo"][1][:9000]), ("empty.png", b""), ("page.html", b"<script>")]:
        assert bench.refusal("/tests/1/trays/upload", files={"photo": (name, content)}).startswith(f"{name}: ")
    bench.submit("/tests/1/trays/upload", files=upload(replace(lot, seed=2), "photo.html"))
    bench.score()
    assert "80 objects on 3 trays" in bench.page("/tests/1")
    assert "counted once: tray 2" in bench.page("/tests/1")
    assert bench.client.get("/tests/1/photos/3").headers["content-type"] == "image/jpeg"
    bench.submit("/tests/1/photos/1", withdrawn=True)
    assert "80 objects on 2 trays" in bench.page("/tests/1")
    assert bench.client.get("/tests/1/trays/2/7.jpg").status_code == 200


def test_a_rig_with_single_wavelengths_teaches_and_checks_by_all_of_them(tmp_path):
    lights = [{"pin": pin, "nm": nm} for pin, nm in [(5, 470), (6, 530), (7, 660)]]
    bench = Bench(tmp_path / "data", size=(900, 700), light=lights)
    bench.submit("/device/calibration/lights")
    bench.start("teach")
    bench.submit("/tests/1/trays")
    bench.score()
    bench.submit("/tests/1/teach", name="Pea")
    bench.start("lot", model="Pea")
    bench.submit("/tests/2/trays")
    bench.score()
    assert list(bench.frames(2)[0].files.values()) == ["00001_470nm.png", "00001_530nm.png", "00001_660nm.png"]
    rows = read_rows(bench.export(tmp_path, 2) / "seeds.csv")
    assert len(rows) == 81 and float(rows[0]["factor_660nm"]) > 0
    assert 3 <= sum(row["class"] == "other" for row in rows) < 20


def test_models_are_checked_installed_and_listed(tmp_path, command):
    where = ["--data-dir", tmp_path / "data"]
    content = (SHIPPED / "germination.onnx").read_bytes()
    (tmp_path / "cut.onnx").write_bytes(content[:-999])
    for file, message in [(tmp_path / "cut.onnx", "damaged"), (SHIPPED / "finder.onnx", "seed-maps")]:
        with pytest.raises(SystemExit, match=message):
            command("seedscope", "models", "install", file, *where)
    command("seedscope", "models", "install", SHIPPED / "wheat-classes.onnx", "--name", "mine", *where)
    bench = Bench(tmp_path / "data")
    bench.submit("/device/models", files={"model": ("mine.onnx", content)})
    assert bench.refusal("/device/models", files={"model": ("x.onnx", b"x")}).startswith("x.onnx: damaged")
    listed = json.loads(command("seedscope", "models", "list", "--json", *where))["models"]
    assert [(m["name"], m["task"]) for m in listed if m["source"] == "installed"] == [("mine", "germination")]
    bench.start(model="mine")
    bench.submit("/device/models/withdraw", name="mine")
    bench.run_for(1)
    assert (bench.tally().dishes[0].total, "mine" in bench.page("/device/models")) == (12, False)
