"""The three users' working days, in headless Chromium. SCREENSHOTS names a folder to save each page in."""

import os
import re
import shutil
import socket
import threading
import time
import zipfile
from contextlib import contextmanager
from pathlib import Path

import cv2
import numpy as np
import pytest
import uvicorn
from playwright.sync_api import expect, sync_playwright

from conftest import read_rows
from rigging import Bench, PiClock
from seedscope.core.hardware import Subject
from seedscope.store.records import Correction

PHONE, DESKTOP = {"width": 390, "height": 844}, {"width": 1280, "height": 860}
QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]

pytestmark = pytest.mark.slow

expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=QUIET)


@contextmanager
def visiting(browser, bench, viewport):
    listener = socket.create_server(("127.0.0.1", 0))
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    server = uvicorn.Server(uvicorn.Config(bench.app, log_level="warning", lifespan="off", ws="none"))
    threading.Thread(target=server.run, args=([listener],), daemon=True).start()
    address, faults = f"http://127.0.0.1:{listener.getsockname()[1]}", []
    page = browser.new_page(
        base_url=address, viewport=viewport, has_touch=viewport == PHONE, timezone_id="Asia/Kolkata"
    )
    page.on("pageerror", lambda error: faults.append(error))
    page.on("console", lambda message: "Content Security" in message.text and faults.append(message.text))
    page.on("response", lambda response: response.status > 400 and faults.append(response.url))
    page.on("request", lambda request: request.url.startswith((address, "data:")) or faults.append(request.url))
    page.on("dialog", lambda dialog: dialog.accept())
    try:
        with bench.instrument.running():
            page.goto("/")
            yield page
    finally:
        page.close()
        server.should_exit = True
    assert not faults


def look(page, name):
    """No page may be wider than a phone."""
    page.wait_for_load_state()
    size = page.viewport_size
    for label, viewport in {"phone": PHONE, "desktop": DESKTOP}.items():
        page.set_viewport_size(viewport)
        assert page.evaluate("document.documentElement.scrollWidth") <= viewport["width"], name
        if folder := os.environ.get("SCREENSHOTS"):
            page.wait_for_timeout(400)
            page.screenshot(path=Path(folder, f"{name}-{label}.png"), full_page=True)
    page.set_viewport_size(size)


def press(page, name):
    page.get_by_role("button", name=name).first.click()


def follow(page, name):
    with page.expect_navigation():
        page.get_by_role("link", name=name).first.click()


def key(page, name):
    with page.expect_navigation():
        page.keyboard.press(name)


def fill(page, **fields):
    for name, value in fields.items():
        page.locator(f"[name={name}]").first.fill(str(value))


def sees(page, text):
    expect(page.locator("body")).to_contain_text(text, use_inner_text=True)


def download(page, name, folder):
    with page.expect_download() as started:
        page.get_by_role("link", name=name).first.click()
    zipfile.ZipFile(started.value.path()).extractall(folder)
    return next(folder.glob("test-*"))


def test_the_analyst(browser, tmp_path):
    bench = Bench(tmp_path / "data", size=(880, 660))
    with visiting(browser, bench, DESKTOP) as page:
        look(page, "today-empty")
        page.goto("/device/calibration")
        press(page, "Calibrate the lights")
        sees(page, "The lights are calibrated")
        fill(page, disc_mm=25)
        press(page, "Set the scale")
        sees(page, re.compile(r"The view is 1(58|59|60)"))
        look(page, "calibration")
        follow(page, "Today")
        press(page, "Run the self-test")
        sees(page, "Light 940nm")
        expect(page.locator(".pill.fail, .pill.paused")).to_have_count(0)
        look(page, "device")

        follow(page, "New")
        look(page, "new")
        follow(page, "Bench test")
        page.locator("[name=sample]").press_sequentially("27-0114\n")
        fill(
            page, lot="W-77", species="Triticum aestivum", who="Analyst", dishes=4, seeds=50, days=4, interval="2 days"
        )
        fill(page, temperature="20 °C", substrate="Top of paper")
        page.get_by_label("From the room").check()
        press(page, "Start the test")
        sees(page, "No result yet")
        follow(page, "Print labels")
        code = page.locator(".labels b").nth(1).inner_text()
        look(page, "labels")
        follow(page, "Today")
        for day in (0, 2, 4):
            sees(page, f"day {day}")
            press(page, "Photograph returning dish")
            sees(page, "dish 1 of 27-0114")
            page.get_by_label("Dish code").press_sequentially(f"{code.lower()}\n")
            sees(page, "dish 2 of 27-0114")
            if day == 2:
                look(page, "today")
            for dish in (3, 4):
                press(page, f"Photograph dish {dish}")
                sees(page, f"Saved photo {2 * day + dish}.")
        page.goto("/tests/1")
        expect(page.locator(".working")).to_have_count(0)
        sees(page, "of 200 seeds")
        look(page, "bench")
        follow(page, "Report")
        sees(page, "Report of radicle emergence")

        for dish in (1, 2, 3):
            page.goto(f"/tests/1/dish?name=dish-{dish}")
            if dish == 1:
                with page.expect_navigation():
                    page.locator("a.yes polygon").first.click()
                key(page, "a")
                page.goto("/tests/1/dish?name=dish-1")
                look(page, "dish")
            press(page, "Rate the rest")
            sees(page, "Rated the rest")
        follow(page, "Counts")
        last = page.locator("#dish-4")
        for rating, seeds in {"Normal": 20, "Dead": 29}.items():
            last.get_by_label(rating, exact=True).fill(str(seeds))
        last.get_by_role("button", name="Save").click()
        sees(page, "add up to 49")
        look(page, "counts")
        last.get_by_label("Hard").fill("1")
        last.get_by_role("button", name="Save").click()
        sees(page, "20 normal")
        follow(page, "Progress")
        sees(page, "Out of tolerance")
        press(page, "Finish")
        sees(page, "finished")
        follow(page, "Start a retest")
        press(page, "Start the test")
        sees(page, "A retest of test 1")
        page.goto("/tests/1/report")
        for text in [
            "Report of germination",
            "27-0114",
            "Triticum",
            "Top of paper",
            "20 °C",
            "Retested in test 2",
            "signature",
        ]:
            sees(page, text)
        assert "ISTA" not in page.content()
        look(page, "report")
        assert len(re.findall(rb"/Type /Page\b", page.pdf(format="A4"))) == 1
    assert bench.tally().dishes[0].ratings["abnormal"] == 1


def test_the_scientist(browser, tmp_path):
    bench = Bench(tmp_path / "data", size=(900, 520))
    (sheet := tmp_path / "dishes.csv").write_text("Dish;Genotype;Rep\n2;abi5;1\n1;Col-0;1\n")
    with visiting(browser, bench, PHONE) as page:
        page.goto("/new/time-lapse")
        fill(page, sample="Dormancy screen", who="Scientist", dishes=2, seeds=15, interval="4 h", days=4)
        page.get_by_text("Treatments", exact=True).click()
        page.get_by_label("Or a sheet").set_input_files(sheet)
        wetted = "new Date(Date.now() + (5.5 - 4) * 3600e3).toISOString().slice(0, 16)"
        fill(page, sown=page.evaluate(wetted))
        page.get_by_label("Infrared only").check()
        bench.rig.outputs[17].on = pytest.fail
        press(page, "Start live view")
        sees(page, "30 seeds in 2 dishes")
        sees(page, "25 photos need about")
        look(page, "new-time-lapse")
        press(page, "Start the test")
        sees(page, "finished")
        expect(page.locator(".working")).to_have_count(0)
        sees(page, "Col-0")
        look(page, "time-lapse")

        first = next(seed for seed in bench.tally().dishes[0].seeds if (seed.call.first or 0) > 8)
        before = sum(dish.germinated for dish in bench.tally().dishes)
        page.goto(f"/tests/1/review?seed={first.seed.number}")
        look(page, "review")
        assert page.evaluate("[...document.querySelectorAll('.film img')].every(i => i.naturalWidth)")
        key(page, "0")
        sees(page, f"{before - 1} of 30 germinated")
        while page.locator("[data-keys]").count():
            key(page, "Enter")
        sees(page, "In 20 seeds drawn at random")
        follow(page, "Details")
        look(page, "details")
        results = download(page, "Everything", tmp_path / "home")
        follow(page, "History")
        page.get_by_label("Search").press_sequentially("ABI5\n")
        sees(page, "Dormancy screen")
        look(page, "history")
    seeds = read_rows(results / "seeds.csv")
    assert [seed["treatment"] for seed in seeds] == ["Col-0"] * 15 + ["abi5"] * 15
    assert (seeds[first.label - 1]["censoring"], seeds[first.label - 1]["reviewed"]) == ("right", "1")
    widths = [
        float(s["first_germinated_h"]) - float(s["last_not_germinated_h"]) for s in seeds if s["germinated"] == "1"
    ]
    assert widths == pytest.approx([4] * (before - 1), abs=0.1)
    assert bench.frames()[0].hours == pytest.approx(4, abs=0.1)
    assert {correction.who for correction in bench.store.log.of(Correction, 1)} == {"Scientist"}


def test_a_tap_waits_for_the_script(browser, tmp_path):
    with visiting(browser, Bench(tmp_path), PHONE) as page:
        page.route("**/app.js", lambda route: route.abort())
        page.goto("/device/models")
        expect(button := page.get_by_role("button", name="Pair a workstation")).to_have_css("pointer-events", "none")
        page.unroute("**/app.js")
        page.reload()
        button.click()
        page.get_by_role("dialog").get_by_label("Your name").fill("Analyst")
        press(page, "Continue")
        sees(page, "seedscope-trainer pair http://")
        look(page, "pairing")


def test_the_inspector(browser, tmp_path):
    bench = Bench(tmp_path / "data", PiClock(1e6, synchronised=False), size=(1100, 820))
    with visiting(browser, bench, PHONE) as page:
        sees(page, "clock now follows this device")
        assert bench.instrument.time.now() == pytest.approx(time.time(), abs=120)
        page.goto("/new/teach")
        fill(page, sample="Reference", species="Sorghum", who="Inspector")
        press(page, "Continue")
        press(page, "Photograph a tray")
        sees(page, "112 objects on 1 tray")
        look(page, "teach")
        press(page, "Learn from")
        sees(page, "Learned Sorghum from 112 seeds")

        fill(page, sample="F-31", lot="B12", least_pct=90)
        look(page, "new-lot")
        press(page, "Continue")
        press(page, "Photograph a tray")
        sees(page, "115 objects on 1 tray")
        with bench.instrument.imager.reserved(Subject(kind="tray", key=(9,))):
            cv2.imwrite(str(photo := tmp_path / "IMG_1.JPG"), bench.instrument.imager.take("white"))
        page.get_by_label("Upload a photo").set_input_files(photo)
        sees(page, "230 objects on 2 trays")
        look(page, "lot")

        def review(choose):
            for card in page.locator(".object").all():
                name = choose(card.locator("small").inner_text())
                if card.get_by_role("button", name=name).get_attribute("aria-pressed") == "false":
                    card.get_by_role("button", name=name).click()
                    expect(card.get_by_role("button", name=name)).to_have_attribute("aria-pressed", "true")

        review(lambda reason: "good")
        expect(page.locator(".verdict .figure")).to_have_text("Pass")
        review(lambda reason: "other seed")
        expect(page.locator(".verdict .figure")).not_to_have_text("Pass")
        follow(page, "Tray 1 #")
        look(page, "tray")
        follow(page, "Check")
        page.get_by_text("Weights", exact=True).click()
        fill(page, weighings="0,2224 0,2134 0,2130 0,2116 0,2145 0,2071 0,2116 0,2125")
        press(page, "Save the weights")
        sees(page, "2.133 g")
        sees(page, "2.01%")
        follow(page, "Report")
        look(page, "lot-report")
        results = download(page, "Download results", tmp_path / "home")
        page.goto("/device/models")
        sees(page, "by Inspector")
        look(page, "models")
    seeds = read_rows(results / "seeds.csv")
    assert len(seeds) == 230
    assert np.array_equal([s["suspect"] == "1" for s in seeds], [s["reviewed_class"] == "other seed" for s in seeds])
