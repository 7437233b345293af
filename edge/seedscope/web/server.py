"""Serving the pages while the instrument runs."""

import ctypes
import gc
import shutil
import signal
import socket
import sys
import tempfile
from collections.abc import Callable
from contextlib import suppress
from ipaddress import ip_address
from types import FrameType

import uvicorn

from seedscope.core.errors import InputError
from seedscope.core.hardware import ENDING_SIGNALS
from seedscope.station.instrument import Instrument
from seedscope.station.watchdog import notify
from seedscope.web.access import Access
from seedscope.web.app import make_app
from seedscope.web.visit import PAGES

_MALLOC = {-8: 1, -3: 4_000_000, -1: 16_000_000}
"""glibc's M_ARENA_MAX, M_MMAP_THRESHOLD and M_TRIM_THRESHOLD. Left alone, it keeps each thread's largest photo."""


def serve(
    instrument: Instrument, *, host: str, port: int, names: list[str], https: bool, say: Callable[[str], None]
) -> None:
    """Returns when the process is told to stop, with every output off."""
    listener, root = _listen(host, port), instrument.store.root
    address, port = listener.getsockname()[:2]
    _settle_in(instrument)
    access, tls, sha256 = None, None, b""
    if ip_address(address).is_loopback and not https:
        say(f"Seedscope is at http://{'localhost' if ':' in address else address}:{port}")
    else:
        from seedscope.web.certificate import certificate, fingerprint

        machine = socket.gethostname().lower()
        names = [*names, f"{machine.partition('.')[0]}.local", machine, host]
        access, tls = Access(root), certificate(root, [*names[:-1], "localhost"])
        sha256 = fingerprint(tls)
        say(f"Seedscope is at https://{names[0]}:{port}\nIts certificate's SHA-256 is {sha256.hex(':').upper()}")
        if not access.has_password:
            say(f"Set its password there with the one-time code {access.code()}")
    config = uvicorn.Config(
        make_app(instrument, access=access, names=[name.lower() for name in names], certificate=sha256),
        ssl_certfile=tls,
        log_level="warning",
        lifespan="off",
        ws="none",
        proxy_headers=False,
        server_header=False,
        limit_concurrency=200,
        timeout_graceful_shutdown=3,
    )

    class Server(uvicorn.Server):
        def handle_exit(self, sig: int, frame: FrameType | None) -> None:
            instrument.belt.stop()
            instrument.imager.end()
            self.should_exit = True

    server = Server(config)
    for stop in ENDING_SIGNALS:
        if signal.getsignal(stop) != signal.SIG_IGN:
            signal.signal(stop, server.handle_exit)
    with instrument.running():
        notify("READY=1")
        server.run([listener])


def _listen(host: str, port: int) -> socket.socket:
    try:
        family, *_, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        listener = socket.create_server(address, family=family)
    except OSError as error:
        raise InputError(
            f"Cannot listen on {host}:{port} ({error.strerror}). Choose another --host or --port."
        ) from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _settle_in(instrument: Instrument) -> None:
    """Settings of the whole process, for weeks on a small machine, and what would make a first page slow."""
    with suppress(AttributeError):
        for option, value in _MALLOC.items():
            ctypes.CDLL(None).mallopt(option, value)
    # A page waits this long for the interpreter, each time that it has let go of it while photos are scored.
    sys.setswitchinterval(0.001)
    # /tmp may be in memory, and uploads are large.
    shutil.rmtree(scratch := instrument.store.root / "tmp", ignore_errors=True)
    with suppress(OSError):
        scratch.mkdir()
        tempfile.tempdir = str(scratch)
    instrument.shelf.offered()
    for template in PAGES.list_templates(["html"]):
        PAGES.get_template(template)
    # Otherwise a full collection walks through every library, in the middle of some page.
    gc.freeze()
