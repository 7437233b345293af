"""Talking to one instrument, and to nothing that lacks its certificate."""

import hashlib
import secrets
import socket
import ssl
from dataclasses import dataclass, field, replace
from typing import Any
from urllib.parse import urlsplit

import httpx2

from seedscope.core.codes import pin_of, read_code
from seedscope.core.errors import InputError, SeedscopeError

_LOOPBACK = ("localhost", "127.0.0.1", "::1")
_CONNECT_S = 10
_ANSWER_S = 300


class OffError(SeedscopeError):
    """The instrument cannot be reached just now."""


class RefusedError(SeedscopeError):
    """The instrument said no, or is not the one that was paired."""


@dataclass(frozen=True)
class Link:
    name: str
    address: str
    certificate: str
    """In PEM; empty on loopback without TLS."""
    token: str = field(default="", repr=False)
    simulated: bool = False

    def get(self, path: str, **query: str) -> httpx2.Response:
        return self._ask("GET", path, params=query)

    def post(self, path: str, *, files: Any = None, **form: str) -> Any:
        return self._ask("POST", path, data=form, files=files).json()

    def download(self, path: str, sha256: str) -> bytes:
        if hashlib.sha256(content := self.get(path).content).hexdigest() != sha256:
            raise RefusedError(f"{self.name}: {path} is not what its log says. Run its self-test.")
        return content

    def _ask(self, method: str, path: str, **request: Any) -> httpx2.Response:
        trust = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        # It trusts one certificate only, under whatever name or address the instrument has today.
        trust.check_hostname = False
        if self.certificate:
            trust.load_verify_locations(cadata=self.certificate)
        headers = {"x-request-token": secrets.token_hex(8), "authorization": f"Bearer {self.token}".strip()}
        timeout, url = httpx2.Timeout(_ANSWER_S, connect=_CONNECT_S), f"{self.address}/api/1{path}"
        try:
            answer = httpx2.request(
                method, url, headers=headers, verify=trust, timeout=timeout, trust_env=False, **request
            )
        except httpx2.TransportError as error:
            if "CERTIFICATE_VERIFY_FAILED" in str(error):
                raise RefusedError(
                    f"{self.name}: its certificate has changed, so nothing was sent. If it was set up anew, pair again."
                ) from None
            raise OffError(f"{self.name}: no answer from {self.address} ({error}). Check that it is on.") from None
        if answer.status_code != 200:
            said = answer.json().get("error") if "json" in answer.headers.get("content-type", "") else answer.text[:200]
            raise RefusedError(f"{self.name}: {said}")
        return answer


def pair(address: str, code: str, *, name: str | None = None) -> Link:
    (secret, pin), certificate = read_code(code), ""
    try:
        url = urlsplit(address if "//" in address else f"{'https' if pin else 'http'}://{address}")
        host, port = url.hostname or "", url.port or 443
    except ValueError:
        raise InputError(f"{address!r} is no address. Give it as the instrument's page shows it.") from None
    if (url.scheme, bool(pin)) != ("https", True) and (url.scheme != "http" or pin or host not in _LOOPBACK):
        raise InputError(f"{address}: give its https address and the whole code, as its page shows them.")
    if pin:
        try:
            certificate = ssl.get_server_certificate((host, port), timeout=_CONNECT_S)
        except OSError as error:
            raise OffError(f"No answer from {address} ({error}). Check the address, and that it is on.") from None
        if pin_of(hashlib.sha256(ssl.PEM_cert_to_DER_cert(certificate)).digest()) != pin:
            raise RefusedError(f"{address}: its certificate does not match the code, so nothing was sent. Check both.")
    link = Link(name or url.netloc, f"{url.scheme}://{url.netloc}", certificate)
    answer = link.post("/pair", secret=secret, name=socket.gethostname())
    return replace(link, token=answer["token"], simulated=answer["simulated"])
