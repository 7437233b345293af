"""The pairing code: a one-time secret, and the start of the certificate's SHA-256.

The workstation checks the certificate against it before it sends the secret, so nobody can stand between the two.
"""

import base64
import re
import secrets
import textwrap

from seedscope.core.errors import InputError

_SECRET = 8
_PIN = 16
_LOOKALIKES = str.maketrans("018", "OIB")


def new_secret() -> str:
    return _letters(secrets.token_bytes(10))[:_SECRET]


def pin_of(certificate_sha256: bytes) -> str:
    return _letters(certificate_sha256)[:_PIN]


def pairing_code(secret: str, certificate_sha256: bytes) -> str:
    return "-".join(textwrap.wrap(secret + pin_of(certificate_sha256), 4))


def read_code(code: str) -> tuple[str, str]:
    """The secret, and the pin, which is empty for an instrument without TLS."""
    letters = re.sub(r"[\W_]", "", code.upper()).translate(_LOOKALIKES)
    if len(letters) not in (_SECRET, _SECRET + _PIN):
        raise InputError(f"{code!r} is no pairing code. Type all of it, as Device, Models shows it.")
    return letters[:_SECRET], letters[_SECRET:]


def _letters(content: bytes) -> str:
    return base64.b32encode(content).decode()
