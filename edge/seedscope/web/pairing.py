"""The workstations that may pull labels and push models, and the code that pairs one more."""

import hashlib
import hmac
import json
import secrets
import time
from pathlib import Path
from threading import Lock
from typing import Any

from seedscope.core.codes import new_secret, pairing_code
from seedscope.core.errors import InputError
from seedscope.core.saving import save

CODE_S = 600
_TRIES = 5


class Pairings:
    """Only the hash of each token is kept. `certificate` is the SHA-256 of the instrument's, or empty without TLS."""

    def __init__(self, root: Path, certificate: bytes = b"") -> None:
        self._path, self._certificate, self._lock = root / "workstations.json", certificate, Lock()
        self._secret, self._until, self._tries = "", 0.0, 0

    @property
    def code(self) -> str | None:
        live = self._tries and time.monotonic() < self._until
        return pairing_code(self._secret, self._certificate) if live else None

    def invite(self) -> None:
        with self._lock:
            self._secret, self._until, self._tries = new_secret(), time.monotonic() + CODE_S, _TRIES

    def pair(self, secret: str, name: str, at: float) -> str:
        with self._lock:
            if not self.code:
                raise InputError("The code is used up or too old. Make a new one under Device, Models.")
            self._tries -= 1
            if not hmac.compare_digest(secret.encode(), self._secret.encode()):
                raise InputError("That is not the code. Type it as Device, Models shows it.")
            self._tries, token = 0, secrets.token_urlsafe(32)
            self._write(self.paired() | {_hashed(token): {"name": name, "at": at}})
        return token

    def paired(self) -> dict[str, dict[str, Any]]:
        return dict(json.loads(self._path.read_bytes())) if self._path.exists() else {}

    def holder(self, authorization: str) -> str | None:
        """The name of the workstation that sent this header."""
        return self.paired().get(_hashed(authorization.removeprefix("Bearer ")), {}).get("name")

    def revoke(self, key: str) -> None:
        with self._lock:
            self._write({other: about for other, about in self.paired().items() if other != key})

    def _write(self, paired: dict[str, dict[str, Any]]) -> None:
        save(self._path, json.dumps(paired).encode(), private=True)


def _hashed(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()
