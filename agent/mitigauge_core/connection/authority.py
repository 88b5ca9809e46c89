"""Reads a private certificate authority, which the agent then trusts in place of the system's."""

from __future__ import annotations

import re
import ssl
from pathlib import Path

from mitigauge_core.errors import AgentError

_CERTIFICATE = re.compile(rb"-----BEGIN CERTIFICATE-----[A-Za-z0-9+/=\s]+-----END CERTIFICATE-----")
_MOST_BYTES = 1024**2


def read_authority(path: Path) -> str:
    """Returns only the certificates in a PEM file, so that a private key in the same file is not passed on."""
    try:
        with path.open("rb") as file:
            certificates = b"".join(each + b"\n" for each in _CERTIFICATE.findall(file.read(_MOST_BYTES))).decode()
    except OSError as error:
        raise AgentError(f"{path}: {error.strerror}.") from None
    try:
        trusting_only(certificates)
    except AgentError:
        raise AgentError(f"{path} holds no certificate in PEM form.") from None
    return certificates


def trusting_only(certificates: str) -> ssl.SSLContext:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)  # which checks the chain and the host's name
    try:
        context.load_verify_locations(cadata=certificates)
    except (ssl.SSLError, ValueError, TypeError):
        raise AgentError("The saved certificate authority is damaged. Run `enroll` again.") from None
    return context
