"""The token and the self-signed certificate. Both are kept in the home, so that a phone is set up only once."""

import ipaddress
import os
import re
import secrets
from collections.abc import Collection
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.x509.oid import ExtendedKeyUsageOID, NameOID

from egocue.core.errors import InputError
from egocue.core.text_files import read_text
from egocue.store.privacy import write_private

TOKEN_FILE, CERTIFICATE_FILE = "token", "tls.pem"
LIFETIME = timedelta(days=800)
"""Apple's systems refuse over 825 days."""
RENEWAL = timedelta(days=30)

_TOKEN = re.compile(r"[\w.~+/=-]{16,200}", re.ASCII)


def token_of(home: Path, *, renew: bool) -> str:
    path, given = home / TOKEN_FILE, os.environ.get("EGOCUE_TOKEN")
    if given and renew:
        raise InputError("$EGOCUE_TOKEN sets the token; change that in place of --new-token.")
    if not given and (renew or not path.exists()):
        write_private(path, f"{secrets.token_urlsafe(24)}\n".encode())
    if not _TOKEN.fullmatch(token := (given or read_text(path)).strip()):
        raise InputError(f"{'$EGOCUE_TOKEN' if given else path}: a token is 16 to 200 letters, digits or - _ . ~ + / =")
    return token


def self_signed(home: Path, names: Collection[str]) -> Path:
    """A file with the key and the certificate. It is made again if it lacks a name or is about to expire."""
    path, now = home / CERTIFICATE_FILE, datetime.now(UTC)
    wanted = [_general_name(name) for name in dict.fromkeys(names)]
    with suppress(OSError, ValueError, x509.ExtensionNotFound):
        known = x509.load_pem_x509_certificate(path.read_bytes())
        covered = known.extensions.get_extension_for_class(x509.SubjectAlternativeName).value
        if set(wanted) <= set(covered) and now + RENEWAL < known.not_valid_after_utc:
            return path
    key, subject = ec.generate_private_key(ec.SECP256R1()), [x509.NameAttribute(NameOID.COMMON_NAME, "egocue")]
    certificate = (
        x509.CertificateBuilder(x509.Name(subject), x509.Name(subject), key.public_key(), x509.random_serial_number())
        .not_valid_before(now - timedelta(days=1))
        .not_valid_after(now + LIFETIME)
        .add_extension(x509.SubjectAlternativeName(wanted), critical=False)
        .add_extension(x509.BasicConstraints(ca=False, path_length=None), critical=True)
        .add_extension(x509.ExtendedKeyUsage([ExtendedKeyUsageOID.SERVER_AUTH]), critical=False)
        .sign(key, hashes.SHA256())
    )
    pem = serialization.Encoding.PEM
    private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    write_private(path, certificate.public_bytes(pem) + private)
    return path


def fingerprint(certificate: Path) -> str:
    return x509.load_pem_x509_certificate(certificate.read_bytes()).fingerprint(hashes.SHA256()).hex(":").upper()


def _general_name(name: str) -> x509.GeneralName:
    with suppress(ValueError):
        return x509.IPAddress(ipaddress.ip_address(name))
    return x509.DNSName(name)
