"""Who may use the pages, and what becomes of their text."""

import json
import re
import ssl

import httpx2
import pytest

from conftest import read_rows
from rigging import Bench
from seedscope.web import access as access_module
from seedscope.web.access import Access
from serving import send, served

PASSWORD = "a long enough phrase"


@pytest.fixture
def guarded(tmp_path):
    return Bench(tmp_path, access=Access(tmp_path))


def test_nothing_answers_before_sign_in(guarded):
    guarded.app.openapi_url = "/openapi.json"
    routes = [
        (method, re.sub(r"{.*?}", "1", path))
        for path, item in guarded.app.openapi()["paths"].items()
        for method in item
    ]
    assert len(routes) > 50
    for method, path in routes:
        if not path.startswith(("/sign-in", "/static/", "/api/1/pair")):
            response = guarded.client.request(method, path, headers={"x-request-token": "t"}, follow_redirects=False)
            assert response.status_code == (303 if method == "get" and "/api/" not in path else 401), path
    assert "Make a new one" in guarded.refusal("/api/1/pair", secret="A", name="anyone")
    for password in ("", "admin", "seedscope"):
        guarded.refusal("/sign-in", password=password)
    assert "not the code" in guarded.refusal("/sign-in/password", code="-", password=PASSWORD)


def test_the_code_sets_the_password_once(guarded, tmp_path, command):
    code = command("seedscope", "password", "--data-dir", tmp_path).split()[-1]
    assert code not in guarded.page("/sign-in")
    assert "too short" in guarded.refusal("/sign-in/password", code=code, password="short")
    cookie = send(guarded.client, "/sign-in/password", code=code, password=PASSWORD).headers["set-cookie"]
    assert all(word in cookie for word in ("HttpOnly", "Secure", "SameSite=lax"))
    assert "Start a test" in guarded.page("/new")
    assert "not the code" in guarded.refusal("/sign-in/password", code=code, password=PASSWORD)
    saved = tmp_path / "access.json"
    assert (sorted(json.loads(saved.read_text())), saved.stat().st_mode & 0o777) == (["hash", "salt", "secret"], 0o600)
    old = next(iter(guarded.client.cookies.values()))
    guarded.submit("/sign-in/out")
    assert "Sign in" in guarded.page("/new")
    guarded.submit("/sign-in", password=PASSWORD)
    assert [Access(tmp_path).admits(session) for session in (old, old[:-1], "9" + old, "é.é")] == [True] + [False] * 3
    guarded.submit("/sign-in/password", code=PASSWORD, password="another long phrase")
    assert not Access(tmp_path).admits(old)


def test_five_wrong_tries_lock_the_door_for_a_while(guarded, tmp_path, monkeypatch):
    guarded.submit("/sign-in/password", code=Access(tmp_path).code(), password=PASSWORD)
    statuses = [send(guarded.client, "/sign-in", password=guess).status_code for guess in [*"abcde", PASSWORD]]
    assert statuses == [400] * 5 + [429]
    monkeypatch.setattr(access_module, "_WINDOW_S", 0)
    guarded.submit("/sign-in", password=PASSWORD)


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({}, 200),
        ({"origin": "http://localhost"}, 200),
        ({"x-request-token": ""}, 403),
        ({"origin": "http://other.example"}, 403),
        ({"origin": "http://localhost:9000"}, 403),
        ({"host": "other.example"}, 421),
        ({"host": "localhost.other.example"}, 421),
        ({"host": "192.0.2.1"}, 421),
        ({"content-length": "1000001"}, 413),
        ({"transfer-encoding": "chunked"}, 411),
    ],
)
def test_only_its_own_pages_may_act(tmp_path, headers, status):
    bench = Bench(tmp_path)
    assert send(bench.client, "/new/lot", sample="S", headers=headers).status_code == status
    assert bench.store.next_run() == 1 + (status == 200)


def test_an_upload_past_the_limit_is_refused_unread(tmp_path):
    assert "limit of 60 MB" in Bench(tmp_path).refusal("/tests/1/trays/upload", headers={"content-length": "60000001"})


def test_off_loopback_it_speaks_https_with_a_lasting_certificate(tmp_path, command):
    with served(tmp_path, "--host", "0.0.0.0") as (process, client):
        fingerprint, code = (process.stdout.readline().split()[-1] for _ in range(2))
        trusting = ssl.create_default_context(cafile=tmp_path / "tls.pem")
        with httpx2.Client(
            base_url=f"https://localhost:{client.base_url.port}", verify=trusting, trust_env=False
        ) as phone:
            assert phone.get("/").headers["location"] == "/sign-in"
            assert send(phone, "/sign-in/password", code=code, password=PASSWORD).status_code == 200
            assert "Simulated" in phone.get("/").text
        with pytest.raises(httpx2.TransportError):
            client.get(f"http://127.0.0.1:{client.base_url.port}/")
    assert fingerprint in command("seedscope", "password", "--data-dir", tmp_path)
    assert (tmp_path / "tls.pem").stat().st_mode & 0o777 == 0o600


def test_typed_text_stays_text(tmp_path):
    bench, text = Bench(tmp_path / "data"), "=1+1<b onload='x'>\"%_;/../É"
    fields = dict.fromkeys(["sample", "lot", "species", "note", "treatments", "substrate", "temperature"], text)
    who = {"x-who": "%3Cb onload%3E"}
    bench.start("bench", **fields, headers=who)
    bench.submit("/tests/1/dishes/1/photo")
    bench.score()
    bench.submit("/tests/1/seeds/1", say="rate hard", seen=1, headers=who)
    pages = ["", "/report", "/details", "/labels", "/counts", "/review?seed=1", "/dish?name=dish-1"]
    for page in ["/", "/history", "/new/bench?retest=1", *(f"/tests/1{page}" for page in pages)]:
        assert "&lt;b onload" in bench.page(page) and "<b onload" not in bench.page(page)
    for query, found in {"%_;/../é": True, "%%": False, "' OR 1 --": False}.items():
        assert ("/tests/1" in bench.client.get("/history", params={"q": query}).text) == found
    results = bench.export(tmp_path)
    assert (
        read_rows(results / "seeds.csv")[0]["treatment"]
        == read_rows(results / "replicates.csv")[0]["treatment"]
        == f"'{text}"
    )


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"sample": " "}, "Sample"),
        ({"dishes": 0}, "Dishes"),
        ({"days": "nan"}, "Days"),
        ({"interval": "30"}, "not a duration"),
        ({"interval": "0m"}, "The interval is 0m"),
        ({"interval": "5s"}, "a photo a minute"),
        ({"treatments": "a\nb"}, "2 treatments for 1 dishes"),
        ({"sown": 1.9e9}, "in the future"),
        ({"radicle_mm": 2}, "needs the scale"),
        ({"model": "soybean-purity"}, "no germination model"),
        ({"files": {"sheet": ("plan.csv", b"genotype\nx\n")}}, "plan.csv"),
    ],
)
def test_a_wrong_form_says_why_and_starts_nothing(tmp_path, change, message):
    bench, form = Bench(tmp_path), {"sample": "S", "dishes": 1, "seeds": 9, "interval": "1h", "days": 3, "light": "lit"}
    assert message in bench.refusal("/new/time-lapse", **form | change)
    assert bench.client.get("/tests/1").status_code == 404
