"""The instrument's own TLS certificate."""

from datetime import UTC, datetime
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.x509.oid import ExtendedKeyUsageOID

from seedscope.core.saving import save

_VALID = (datetime(2020, 1, 1, tzinfo=UTC), datetime(2099, 1, 1, tzinfo=UTC))
"""Fixed, since the clock may be wrong when it is made."""


def certificate(root: Path, names: list[str]) -> Path:
    """A file with the key and the certificate, made once and then kept, so that its fingerprint stays the same."""
    if not (path := root / "tls.pem").exists():
        key, name = ec.generate_private_key(ec.SECP256R1()), x509.Name.from_rfc4514_string("CN=Seedscope")
        signed = (
            x509.CertificateBuilder(name, name, key.public_key(), x509.random_serial_number(), *_VALID)
            .add_extension(x509.SubjectAlternativeName([x509.DNSName(n) for n in names if n.isascii()]), critical=False)
            .add_extension(x509.BasicConstraints(ca=False, path_length=None), critical=True)
            .add_extension(x509.ExtendedKeyUsage([ExtendedKeyUsageOID.SERVER_AUTH]), critical=False)
            .sign(key, hashes.SHA256())
        )
        pem = serialization.Encoding.PEM
        secret = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
        save(path, secret + signed.public_bytes(pem), private=True)
    return path


def fingerprint(path: Path) -> bytes:
    """Its SHA-256."""
    return x509.load_pem_x509_certificate(path.read_bytes()).fingerprint(hashes.SHA256())
