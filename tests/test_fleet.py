"""The loop between a workstation and a real server on loopback."""

import hashlib
import json
import re
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager
from threading import Thread

import numpy as np
import pytest

from corrections import SPECIES, errors, log_dish, misjudged, review
from manual import lines
from rigging import Bench
from seedscope.model.runtime import SHIPPED
from seedscope.model.scorer import SHIPPED_SCORER
from seedscope.station.doctor import check_store
from seedscope.station.models import Shelf
from seedscope.store.home import Store
from seedscope.store.records import Act
from seedscope.web.access import Access
from seedscope_trainer.cli import fleet
from seedscope_trainer.evaluation.contest import Contest
from seedscope_trainer.fleet.home import Home
from seedscope_trainer.fleet.link import OffError, RefusedError, pair
from seedscope_trainer.workflows.sync import pull_all, push, sync
from serving import served, small_rig, submit


@contextmanager
def instrument(data, port=0):
    """The process, and a client that is signed in."""
    code, options = Access(data).code(), ["--https", "--port", port, "--rig", small_rig(data.parent), "--speed", 1]
    with served(data, *options, words=lines("instrument.md")[0][1:]) as (process, client):
        submit(client, "/sign-in/password", code=code, password="a long enough phrase")
        yield process, client


def invitation(client):
    submit(client, "/device/workstations")
    return re.search(r"seedscope-trainer pair (\S+) ([\w-]+)", client.get("/device/models").text).groups()


def in_use(data):
    shelf = Shelf(Store(data))
    return next(model for model in shelf.offered() if model.name == shelf.for_species(SPECIES))


def last_line(home):
    return (home.root / "sync.log").read_text().splitlines()[-1]


@pytest.fixture(scope="module")
def loop(tmp_path_factory):
    """Five reviewed dishes and an unreviewed one, and a workstation that has synced once."""
    folder = tmp_path_factory.mktemp("loop")
    store, home = Store(data := folder / "data"), Home(folder / "home")
    for seed in range(6):
        run = log_dish(store, misjudged(seed), folder / f"dish{seed}")
        if seed < 5:
            review(store, run, misjudged(seed))
    with instrument(data) as (_, client):
        fleet.pair(*invitation(client), name="bench", home=home.root)
        assert sync(home)
        yield data, home, client


def test_corrections_halve_the_errors_on_new_dishes(loop, tmp_path):
    data, home, _ = loop
    model = in_use(data)
    assert model.name == SPECIES, last_line(home)
    before, after = (
        errors(one, tmp_path, seeds=range(10, 16)) for one in (SHIPPED_SCORER, Store(data).model_path(model.sha256))
    )
    assert before > 0.1 and after <= before / 2
    assert re.search(r"bench: installed .* 2 unseen dishes", (home.root / "sync.log").read_text())


def test_the_manuals_commands_pair_and_sync(loop, command):
    _, home, client = loop
    pairing, syncing = lines("sync.md")[:2]
    pairing[2:4] = invitation(client)
    assert "bench: paired" in command(*pairing, "--home", home.root)
    assert "which is the latest" in command(*syncing, "--home", home.root)


def test_only_what_is_new_and_reviewed_is_pulled(loop):
    _, home, _ = loop
    assert len(home.dishes()[SPECIES]) == 5 and (home.root / "instruments.json").stat().st_mode & 0o077 == 0
    assert sync(home) and "which is the latest" in last_line(home)
    test = min(home.tests.iterdir())
    min(home.photos.glob(json.loads(test.read_text())["dishes"][0]["photos"][0]["sha256"] + "*")).unlink()
    test.unlink()
    assert pull_all(home) and "1 changed tests and 1 new photos" in last_line(home)


def test_a_test_keeps_its_model_and_shows_what_the_new_one_would_change(loop, tmp_path):
    shutil.copytree(loop[0], tmp_path / "data")
    bench = Bench(tmp_path / "data")
    before = [seed.seed.first for seed in bench.tally(6).dishes[0].seeds]
    assert "See what it would change" in bench.page("/tests/6")
    bench.submit("/tests/6/preview", model=SPECIES)
    bench.score()
    listed = {int(label) for label in re.findall(r", seed (\d+)</b>", bench.page("/tests/6/preview"))}
    assert [seed.seed.first for seed in bench.tally(6).dishes[0].seeds] == before
    bench.submit("/tests/6/rescore", model=SPECIES)
    bench.score()
    after = bench.tally(6).dishes[0].seeds
    assert listed and listed == {seed.label for seed, was in zip(after, before, strict=True) if seed.seed.first != was}
    assert "See what it would change" not in bench.page("/tests/6")
    usual = [("another", "flashes", "germination"), (SPECIES, "dark", "germination")]
    for species, light, name in [(SPECIES.upper(), "flashes", SPECIES), *usual]:
        run = bench.start("bench", species=species, light=light)
        assert bench.instrument.shelf.record(bench.tally(run).plan.model).name == name


def test_a_worse_or_altered_model_is_refused(loop, tmp_path):
    data, home, client = loop
    model = in_use(data)
    assert not push(home, SHIPPED_SCORER, name=SPECIES) and "as it is worse" in last_line(home)
    (cut := tmp_path / "cut.onnx").write_bytes(SHIPPED_SCORER.read_bytes()[:-999])
    assert not push(home, cut, name=SPECIES, force=True) and "bench: the model: damaged" in last_line(home)
    assert "damaged" in client.get("/device/models").text and in_use(data) == model


def test_a_model_that_was_rolled_back_is_not_pushed_again(loop, command):
    data, home, client = loop
    model = in_use(data)
    command("seedscope-trainer", "push", SHIPPED_SCORER, "--name", SPECIES, "--force", "--home", home.root)
    assert in_use(data).sha256 != model.sha256
    submit(client, "/device/models/rollback", name=SPECIES)
    assert in_use(data).sha256 == model.sha256
    command("seedscope", "models", "rollback", SPECIES, "--data-dir", data)
    assert "took the latest model back" in command("seedscope-trainer", "sync", "--home", home.root)
    assert in_use(data).name == "germination"
    Shelf(Store(data)).install(Store(data).model_path(model.sha256), Act("", 0), name=SPECIES)


def test_codes_tokens_and_certificates(tmp_path):
    data, home, model = tmp_path / "data", Home(tmp_path / "home"), SHIPPED / "soybean-purity.onnx"
    with instrument(data) as (_, client):
        address, code = invitation(client)
        for wrong, why in [("AAAA" + code[4:], "not the code"), (code[:-4] + "AAAA", "certificate does not match")]:
            with pytest.raises(RefusedError, match=why):
                pair(address, wrong)
        revoked = pair(address, code.lower().replace("-", " "))
        with pytest.raises(RefusedError, match="used up"):
            pair(address, code)
        assert revoked.token not in (data / "workstations.json").read_text()
        assert client.get("/api/1/tests").status_code == 401
        assert client.get("/device", headers={"authorization": f"Bearer {revoked.token}", "cookie": ""}).is_redirect
        submit(client, "/device/workstations/revoke", key=hashlib.sha256(revoked.token.encode()).hexdigest())
        home.add(revoked)
        assert not push(home, model, name="mine") and "token is wrong or was revoked" in last_line(home)
        home.add(pair(*invitation(client)))
    assert sync(home) and "no answer" in last_line(home)
    (data / "tls.pem").unlink()
    with instrument(data, client.base_url.port):
        assert not sync(home) and "certificate has changed" in last_line(home)
    assert not Shelf(Store(data)).offered()[0].listed


@pytest.mark.parametrize(("step", "switched"), [("settle", False), ("put", False), ("set", False), ("nothing", True)])
def test_a_kill_within_an_install_leaves_a_whole_model(tmp_path, step, switched):
    Shelf(store := Store(tmp_path)).install(SHIPPED / "soybean-purity.onnx", Act("", 0), name="mine")
    script = f"""
import os, sys, pathlib
from seedscope.core import saving
from seedscope.station import models
from seedscope.store.log import Log
models.vet = lambda path: None
setattr(saving if {step!r} == "settle" else Log, {step!r}, lambda *_: os.kill(os.getpid(), 9))
models.Shelf(models.Store(pathlib.Path(sys.argv[1]))).install(pathlib.Path(sys.argv[2]), models.Act("", 1), name="mine")
os.kill(os.getpid(), 9)
"""
    assert subprocess.run([sys.executable, "-c", script, tmp_path, SHIPPED / "wheat-classes.onnx"]).returncode == -9
    (model,) = [model for model in Shelf(store).offered() if model.listed]
    assert ("sound" in Shelf(store).classifier(model.sha256).card.classes) == switched


def test_a_kill_during_a_push_is_reported(tmp_path):
    data = tmp_path / "data"
    with instrument(data) as (process, client):
        link = pair(*invitation(client))

        def kill_once_it_has_arrived():
            while not list((data / "tmp").glob("*/m.onnx")):
                time.sleep(0.005)
            process.kill()

        Thread(target=kill_once_it_has_arrived, daemon=True).start()
        with pytest.raises(OffError, match="no answer"):
            link.post("/models", files={"model": ("m.onnx", SHIPPED_SCORER.read_bytes())}, name=SPECIES)
    assert in_use(data).name == "germination" and all(finding.state != "failed" for finding in check_store(Store(data)))


def test_chance_and_one_sided_gains_do_not_win():
    truth, seeds, dishes = np.arange(200) % 5 == 0, np.arange(200) // 2, np.arange(200) // 100

    def objection(old_wrong, new_wrong):
        old, new = (truth ^ np.isin(np.arange(200), wrong) for wrong in (old_wrong, new_wrong))
        return Contest(truth, old, new, seeds, dishes).objection

    assert objection(range(30), []) is None
    assert objection(range(12), []) == "it is not better beyond chance"
    assert objection([], range(30)) == "it is worse"
    assert objection(range(80), range(100, 120)) == "it is worse on dish 1"
    assert "costs as much" in objection([n for n in range(200) if n % 10 in (1, 3, 7)], range(0, 200, 10))
