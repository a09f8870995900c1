"""Passwords and certificates, loaded at start-up so that a mistake shows then."""

import ssl
from pathlib import Path

from streamer.errors import StreamerError


def read_secret(path: Path) -> str:
    try:
        secret = path.read_text(encoding="utf-8-sig").strip()
    except OSError as error:
        raise StreamerError(f"cannot read {path}: {error.strerror}") from error
    except UnicodeError:
        secret = ""
    if not secret or not secret.isprintable():
        raise StreamerError(f"{path} must hold the password or token, as one line of UTF-8 text.")
    return secret


def client_context(
    table: str,
    ca_file: Path | None,
    certificate: Path | None = None,
    private_key: Path | None = None,
) -> ssl.SSLContext:
    """Checks the server against `ca_file`, or else against the system's authorities."""
    named: object = ca_file
    try:
        context = ssl.create_default_context(cafile=ca_file)
        if certificate:
            named = f"{certificate} with the key {private_key or certificate}"
            context.load_cert_chain(certificate, private_key, password="")
    except OSError as error:
        raise StreamerError(f"`{table}`: cannot load {named}: {error.strerror}") from error
    # Python 3.13 turned this on. It rejects the authority that mosquitto-tls(7) has people make,
    # which lacks a key usage. The chain, the dates and the host's name are checked all the same.
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT
    return context
