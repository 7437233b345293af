"""The password, the one-time code that sets it, and the sessions that it opens."""

import hashlib
import hmac
import json
import secrets
import time
from collections import deque
from pathlib import Path
from threading import Lock
from typing import Any

from seedscope.core.errors import InputError
from seedscope.core.saving import save

SESSION_S = 30 * 86400
SHORTEST_PASSWORD = 10

_WINDOW_S = 900
_TRIES_EACH = 5
_TRIES_IN_ALL = 50
"""One device can take many addresses."""


class TooManyTriesError(InputError):
    """Wait before trying again."""


class Access:
    """The file is read at each use, so `seedscope password` takes effect while the instrument runs."""

    def __init__(self, root: Path) -> None:
        self._path = root / "access.json"
        self._failures: deque[tuple[float, str]] = deque()
        self._lock = Lock()

    @property
    def has_password(self) -> bool:
        return "hash" in self._read()

    def code(self) -> str:
        """It sets the password once. Only someone who can read the data folder gets to see it."""
        if "code" not in (saved := self._read()):
            saved["code"] = "-".join(f"{secrets.randbelow(10_000):04d}" for _ in range(3))
            save(self._path, json.dumps(saved).encode(), private=True)
        return str(saved["code"])

    def set_password(self, password: str, *, proof: str, client: str) -> str:
        """`proof` is the one-time code or the old password. Ends every session, and returns a new one."""
        if len(password) < SHORTEST_PASSWORD:
            raise InputError(f"The password is too short. Choose one of {SHORTEST_PASSWORD} characters or more.")
        with self._lock:
            saved = self._attempt(client)
            typed, code = (text.replace("-", "").replace(" ", "").encode() for text in (proof, saved.get("code", "")))
            if not ((code and hmac.compare_digest(typed, code)) or _matches(proof, saved)):
                raise InputError("That is not the code. `seedscope password` on the instrument shows it.")
            self._failures.pop()
            salt = secrets.token_hex(16)
            saved = {"salt": salt, "hash": _hashed(password, salt), "secret": secrets.token_hex(32)}
            save(self._path, json.dumps(saved).encode(), private=True)
        return _session(saved, int(time.time()))

    def sign_in(self, password: str, *, client: str) -> str:
        with self._lock:
            if not _matches(password, saved := self._attempt(client)):
                raise InputError("That is not the password. Try again.")
            self._failures.pop()
        return _session(saved, int(time.time()))

    def admits(self, session: str) -> bool:
        saved, issued = self._read(), session.partition(".")[0]
        return (
            "secret" in saved
            and issued.isascii()
            and issued.isdecimal()
            and len(issued) < 20
            and hmac.compare_digest(session.encode(), _session(saved, int(issued)).encode())
            and time.time() - int(issued) < SESSION_S
        )

    def _attempt(self, client: str) -> dict[str, Any]:
        """Count a try as failed until it proves otherwise."""
        while self._failures and time.monotonic() - self._failures[0][0] > _WINDOW_S:
            self._failures.popleft()
        if len(self._failures) >= _TRIES_IN_ALL or sum(who == client for _, who in self._failures) >= _TRIES_EACH:
            raise TooManyTriesError(f"Too many wrong tries. Wait {_WINDOW_S // 60} minutes.")
        self._failures.append((time.monotonic(), client))
        return self._read()

    def _read(self) -> dict[str, Any]:
        return dict(json.loads(self._path.read_bytes())) if self._path.exists() else {}


def _hashed(password: str, salt: str) -> str:
    return hashlib.scrypt(password.encode(), salt=salt.encode(), n=2**14, r=8, p=5).hex()


def _matches(password: str, saved: dict[str, Any]) -> bool:
    return "hash" in saved and hmac.compare_digest(_hashed(password, saved["salt"]), saved["hash"])


def _session(saved: dict[str, Any], issued: int) -> str:
    """Signed and not stored, so that someone can sign in to clear a full disk."""
    return f"{issued}.{hmac.digest(saved['secret'].encode(), str(issued).encode(), 'sha256').hex()}"
