"""A time-lapse through power cuts, wrong clocks, a full disk and a hung camera."""

import os
import shutil
import signal
import socket
import subprocess
import time

import numpy as np
import pytest

import kills
from fortnight import differences
from rigging import HOUR, START, Bench, PiClock
from seedscope.station import instrument, runs
from seedscope.station.replicates import cautions
from seedscope.store import archive
from seedscope.store.records import Correction, Event, Scoring
from seedscope.workflows.germinate import germinate
from seedscope.workflows.settings import Settings
from serving import send, served, small_rig, submit, wait_for


def hours(bench):
    return [round(frame.hours, 2) for frame in bench.frames()]


def gaps(bench):
    return {round(frame.hours): frame.gap for frame in bench.frames() if frame.gap}


def phone_says(bench, moment):
    bench.submit("/device/clock", headers={"x-phone-time": str(moment)})


def assert_folder_agrees(bench):
    folder = bench.store.archive.folder(bench.store.run(1))
    shown = sorted(path.name for path in folder.iterdir() if not path.name.startswith("."))
    assert shown == [f"{frame.number:05d}_{frame.hours:.4f}h.jpg" for frame in bench.frames()]


def test_its_numbers_are_those_of_the_folder_command_across_a_restart(tmp_path):
    bench = Bench(tmp_path / "data", size=(900, 520))
    bench.start(dishes=2, interval="6h", light="dark")
    bench.run_for(50)
    bench = Bench(tmp_path / "data", bench.clock, size=(900, 520))
    bench.run_for(50)
    assert hours(bench) == list(range(0, 97, 6))
    assert bench.store.run(1).state == "finished"
    results = bench.export(tmp_path)
    assert [dish.total for dish in bench.tally().dishes] == [12, 12]
    germinate([results / "photos"], tmp_path / "folder", Settings(seeds=12))
    assert differences(results, tmp_path / "folder") == {
        **{"seeds": (0, 24), "observations": (0, 24 * 17), "counts": (0, 34), "indices": (0, 2)}
    }
    truth = bench.rig.camera.stage.trial(bench.rig.camera.stage.subject).germination_h
    assert (truth < 90).sum() <= sum(dish.germinated for dish in bench.tally().dishes) <= (truth < 96).sum()


def test_a_power_cut_resumes_by_itself_and_marks_the_gap(tmp_path):
    bench = Bench(tmp_path)
    bench.start()
    bench.run_for(26)
    bench = Bench(tmp_path, PiClock(START + 55 * HOUR))
    bench.run_for(50)
    assert hours(bench) == [0, 12, 24, 55, 60, 72, 84, 96]
    assert "No photos were taken: from 24.0 to 55.0 h (power cut)." in cautions(bench.tally())
    assert all(frame.time_known for frame in bench.frames())


@pytest.mark.parametrize("jump_h", [-1, -500, 1, 9000])
def test_a_jump_of_the_wall_clock_changes_nothing(tmp_path, jump_h):
    bench = Bench(tmp_path)
    bench.start(days=2)
    bench.run_for(13)
    bench.clock.error_s = jump_h * HOUR
    bench.run_for(13)
    Bench(tmp_path, bench.clock).run_for(30)
    assert (hours(bench), gaps(bench)) == ([0, 12, 24, 36, 48], {})


@pytest.mark.parametrize("set_by", ["phone", "network"])
def test_a_clock_that_wakes_in_the_past_is_doubted_until_it_is_set(tmp_path, set_by):
    bench = Bench(tmp_path)
    bench.start()
    bench.run_for(26)
    clock = PiClock(START + 40 * HOUR, synchronised=False)
    clock.error_s = -1000 * HOUR
    bench = Bench(tmp_path, clock)
    bench.run_for(13)
    assert hours(bench) == [0, 12, 24, 24, 36]
    assert "times of 2 photos are lower limits" in bench.page("/tests/1")
    if set_by == "phone":
        phone_says(bench, START + 53 * HOUR)
    else:
        clock.error_s, clock.is_synchronised = 0, True
    bench.run_for(8)
    assert hours(bench) == [0, 12, 24, 40, 52, 60]
    assert "lower limits" not in bench.page("/tests/1")
    assert_folder_agrees(bench)


def test_a_test_begun_with_no_clock_keeps_its_hours_when_the_date_comes(tmp_path):
    bench = Bench(tmp_path, PiClock(1e6, synchronised=False))
    bench.start()
    bench.run_for(13)
    phone_says(bench, START)
    bench.run_for(12)
    assert hours(bench) == [0, 12, 24]
    assert bench.store.run(1).sown_at == pytest.approx(START - 13 * HOUR)


@pytest.mark.parametrize(("first_clock", "synchronised"), [(1e6, False), (START + 9000 * HOUR, True)])
def test_a_wrong_clock_before_the_power_cut_invents_no_gap(tmp_path, first_clock, synchronised):
    bench = Bench(tmp_path, PiClock(first_clock, synchronised=synchronised))
    bench.start()
    bench.run_for(13)
    bench = Bench(tmp_path, PiClock(START))
    bench.run_for(13)
    assert hours(bench) == [0, 12, 12, 24]
    assert [frame.time_known for frame in bench.frames()] == [True, True, False, False]


def test_a_hung_camera_raises_an_alarm_and_the_test_goes_on(tmp_path):
    bench = Bench(tmp_path)
    bench.start(interval="1h")
    bench.run_for(1.5)
    bench.rig.camera.hung = True
    bench.run_for(2.7)
    assert "Test 1 is taking no photos" in bench.page("/")
    assert 'class="late">last photo 3.2 h ago' in bench.page("/tests/1")
    assert bench.instrument.stalls() == ["camera"]
    assert not any(lamp.lit for lamp in bench.rig.outputs.values())
    bench.rig.camera.hung = False
    bench.run_for(1)
    assert (len(hours(bench)), gaps(bench), bench.instrument.warnings()) == (4, {4: "camera fault"}, [])
    assert sum("No photo" in event.text for event in bench.store.log.of(Event, 1)) == 1


def test_a_pause_is_a_gap_and_a_test_can_be_extended(tmp_path):
    bench = Bench(tmp_path)
    bench.start(days=2)
    bench.run_for(1)
    bench.submit("/tests/1/state", state="paused")
    bench.run_for(29)
    bench.submit("/tests/1/state", state="running")
    bench.run_for(18)
    assert bench.store.run(1).state == "finished"
    bench.submit("/tests/1/extend", days=1)
    bench.run_for(40)
    assert (hours(bench), gaps(bench)) == ([0, 30, 36, 48, 60, 72], {30: "paused"})


def test_the_disk_is_forecast_and_its_reserve_is_kept(tmp_path, monkeypatch):
    bench = Bench(tmp_path)
    monkeypatch.setattr(archive, "RESERVE_BYTES", shutil.disk_usage(tmp_path).free - 10**9)
    too_long = {"sample": "S", "dishes": 1, "seeds": 9, "interval": "1m", "days": 13, "light": "lit"}
    assert "18,721 photos need about 3.5" in bench.refusal("/new/time-lapse", **too_long)
    bench.start()
    bench.run_for(1)
    with monkeypatch.context() as full:
        full.setattr(archive, "RESERVE_BYTES", 10**15)
        bench.run_for(29)
        assert "The disk is full" in bench.page("/")
        bench.submit("/tests/1/seeds/1", say="drop", seen=1)
    bench.run_for(1)
    assert gaps(bench) == {30: "disk full"}


def test_a_disk_with_no_byte_free_loses_and_corrupts_nothing(tmp_path, monkeypatch, request):
    if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=40m", "tmpfs", tmp_path], capture_output=True).returncode:
        pytest.skip("it takes root to mount a small disk")
    request.addfinalizer(lambda: subprocess.run(["umount", "--lazy", tmp_path], check=True))
    monkeypatch.setattr(archive, "RESERVE_BYTES", -(10**9))
    bench = Bench(tmp_path / "data")
    bench.start(interval="1h")
    bench.run_for(1.5)
    saved, filler = 0, tmp_path / "filler"
    # With less room each time, the failure moves from the log to the photo.
    for free in (400_000, 150_000, 60_000, 0):
        filler.unlink(missing_ok=True)
        filler.write_bytes(bytes(shutil.disk_usage(tmp_path).free - free))
        for _ in range(8):
            bench.clock.advance(HOUR)
            bench.instrument.tick()
            bench.instrument.worker.drain()
            saved += send(bench.client, "/tests/1/seeds/1", say="rate hard", seen=1).status_code == 200
        assert "is taking no photos" in bench.page("/tests/1")
        assert_folder_agrees(bench)
    filler.unlink()
    bench = Bench(tmp_path / "data", bench.clock)
    bench.run_for(1)
    assert bench.store.log.value("PRAGMA integrity_check") == "ok"
    assert len(bench.store.log.of(Correction, 1)) == saved < 32
    assert bench.tally().dishes[0].found.frames == [frame.number for frame in bench.frames()]
    assert_folder_agrees(bench)


def test_files_that_a_crash_left_are_put_in_order_and_no_photo_is_deleted(tmp_path):
    bench = Bench(tmp_path)
    bench.start()
    bench.run_for(13)
    folder = bench.store.archive.folder(bench.store.run(1))
    (folder / "00002_12.0000h.jpg").rename(folder / "00002_19.0000h.jpg")
    shutil.copy(folder / "00001_0.0000h.jpg", folder / "00003_24.0000h.jpg")
    (folder / ".draft-1").touch()
    Bench(tmp_path, bench.clock).run_for(12)
    assert_folder_agrees(bench)
    assert [path.name for path in folder.glob(".*")] == [".unlogged-00003_24.0000h.jpg"]


def test_an_upgrade_in_mid_test_scores_it_whole_with_the_model_that_it_began_with(tmp_path, monkeypatch):
    bench = Bench(tmp_path)
    bench.start()
    bench.run_for(13)
    monkeypatch.setattr(runs, "__version__", "9.0")
    Bench(tmp_path, bench.clock).run_for(12)
    first, second = (scoring.provenance for scoring in bench.store.log.of(Scoring, 1))
    assert (second["seedscope"], second["models"]) == ("9.0", first["models"])
    assert (bench.tally().dishes[0].found.scoring, bench.tally().dishes[0].found.frames) == (2, [1, 2, 3])


def test_the_grow_light_keeps_the_day_and_night_photos_are_infrared(tmp_path):
    bench, lit = Bench(tmp_path), []
    bench.rig.outputs[17].on = pytest.fail
    # The clock stands at 08:00 UTC, which is 10:00 on this phone.
    bench.start(light="days", day_h=8, dawn="12:00", days=1, headers={"x-phone-offset": "120"})
    bench.run_for(0.5)
    for _ in range(27):
        lit.append(bench.rig.outputs[22].lit)
        bench.run_for(1)
    assert np.flatnonzero(lit).tolist() == list(range(2, 10))


def test_nothing_visible_shines_on_a_dark_test(tmp_path):
    bench = Bench(tmp_path)
    lot = bench.start("lot")
    bench.start(light="dark")
    bench.rig.outputs[17].on = bench.rig.outputs[22].on = pytest.fail
    bench.run_for(13)
    bench.submit("/tests/2/state", state="paused")
    assert "By 940nm light" in bench.submit("/device/live", light="dark", find=1)["html"]
    assert "only infrared" in bench.refusal("/device/live", light="white")
    assert "only infrared" in bench.refusal(f"/tests/{lot}/trays")
    assert "Stop it first" in bench.refusal("/device/calibration/lights")
    bench.submit("/device/self-test")
    assert "A dark test lies under the camera" in bench.page("/device")
    no_infrared = Bench(tmp_path / "other", light=[{"pin": 17}, {"pin": 5, "nm": 730}])
    form = {"sample": "S", "dishes": 1, "seeds": 9, "interval": "1d", "days": 3, "light": "dark"}
    assert "needs an infrared light" in no_infrared.refusal("/new/bench", **form)


def test_the_watchdog_starves_while_the_camera_is_stuck(tmp_path, monkeypatch):
    fed = []
    monkeypatch.setattr(instrument, "notify", fed.append)
    bench = Bench(tmp_path)
    with bench.instrument.running():
        wait_for(lambda: fed)
        with bench.instrument.imager.reserved():
            bench.instrument.imager._used -= 1000
            time.sleep(0.1)
            fed.clear()
            bench.instrument.wake()
            assert "The instrument is stuck (camera)" in bench.page("/")
            time.sleep(0.2)
            assert not fed
        bench.instrument.wake()
        wait_for(lambda: fed)
        bench.rig.outputs[22].on()
    assert not any(lamp.lit for lamp in bench.rig.outputs.values())


def test_the_process_reports_to_systemd_and_ends_cleanly_at_sigterm(tmp_path, command, capsys):
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        systemd.bind(address := f"\0seedscope-test-{os.getpid()}")
        systemd.settimeout(60)
        environment = os.environ | {"NOTIFY_SOCKET": "@" + address[1:]}
        with served(tmp_path / "data", "--rig", small_rig(tmp_path), env=environment) as (process, client):
            assert {systemd.recv(99) for _ in range(3)} == {b"READY=1", b"WATCHDOG=1"}
            submit(client, "/new/time-lapse", sample="S", dishes=1, seeds=9, interval="1h", days=9, light="days")
            assert "is running" in command("seedscope", "doctor", "--simulate", "--data-dir", tmp_path / "data")
            process.send_signal(signal.SIGTERM)
            assert process.wait(60) == 0
    with pytest.raises(SystemExit):
        command("seedscope", "serve", "--no-camera", "--data-dir", tmp_path / "data")
    assert "belongs to the simulator" in capsys.readouterr().err


@pytest.mark.slow
def test_kills_lose_and_double_nothing(tmp_path):
    outcome = kills.run(tmp_path, 2, speed=3000)
    assert outcome["frames"] > 2 and outcome["corrections"] > 2
