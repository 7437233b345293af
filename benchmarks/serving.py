"""A simulated instrument in a process of its own, and a client that sends what its pages send."""

import re
import secrets
import ssl
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import httpx2

SEEDSCOPE = str(Path(sys.executable).with_name("seedscope"))


def small_rig(folder, size=(560, 420)):
    (path := folder / "small.toml").write_text(
        f"camera.size = {list(size)}\ngrow_light.pin = 22\nlight = [{{pin = 17}}, {{pin = 27, nm = 940}}]\n"
    )
    return path


@contextmanager
def served(data, *options, words=("serve", "--simulate"), **popen):
    """The process and a client. The process is killed afterwards, unless it has ended."""
    line = [SEEDSCOPE, *words, "--port", "0", "--data-dir", data, *options]
    with subprocess.Popen(list(map(str, line)), stdout=subprocess.PIPE, text=True, **popen) as process:
        try:
            scheme, port = re.search(r"(https?)://.*:(\d+)", process.stdout.readline()).groups()
            trust = ssl.create_default_context(cafile=data / "tls.pem" if scheme == "https" else None)
            trust.check_hostname = False
            with httpx2.Client(
                base_url=f"{scheme}://127.0.0.1:{port}", timeout=120, trust_env=False, verify=trust
            ) as client:
                yield process, client
        finally:
            process.kill()


def send(client, address, *, token=None, files=None, headers=None, **form):
    headers = {"x-request-token": token or secrets.token_hex(8), "x-who": "Analyst", **(headers or {})}
    return client.post(address, data=form, files=files, headers=headers)


def submit(client, address, **form):
    response = send(client, address, **form)
    assert response.status_code == 200, response.text
    return response.json()


def wait_for(condition, *, pause_s=0.05, limit_s=120):
    deadline = time.monotonic() + limit_s
    while not (answer := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(pause_s)
    return answer
