"""`enroll`: trades an enrolment token for this machine's own."""

from __future__ import annotations

import argparse
import os
from pathlib import Path
from urllib.parse import urlsplit

from mitigauge_agent.runner.client import Client
from mitigauge_core.connection.addresses import is_loopback
from mitigauge_core.connection.authority import read_authority
from mitigauge_core.connection.credentials import Credentials, save_credentials
from mitigauge_core.errors import AgentError
from mitigauge_core.protocol import Enrolment
from mitigauge_core.wire import encode


def enroll(arguments: argparse.Namespace) -> None:
    print(f"Enrolled as {join(arguments, arguments.data_dir).machine}. Start the agent with `mitigauge-agent run`.")


def join(arguments: argparse.Namespace, data_dir: Path) -> Credentials:
    url, token = (arguments.url or "").strip().rstrip("/"), (arguments.token or "").strip()
    if not url or not token:
        raise AgentError("Give --url and --token. `mitigauge enrolment-token` makes a token.")
    if not (token.isascii() and token.isprintable()):
        raise AgentError("That is not a token: it holds characters that no token has.")
    _check_url(url, arguments.allow_http)
    authority = authority_of(arguments)
    if authority and urlsplit(url).scheme != "https":
        raise AgentError("--ca-file is for an address that starts with https://.")
    # First, since the service enrols a name only once.
    data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
    if not os.access(data_dir, os.W_OK):
        raise AgentError(f"{data_dir} is not writable. Choose another --data-dir.")
    enrolled = Client(url, token, authority).post("enrol", encode(Enrolment(arguments.name or os.uname().nodename)))
    credentials = Credentials(url, enrolled["machine"], enrolled["token"], authority)
    save_credentials(data_dir, credentials)
    return credentials


def authority_of(arguments: argparse.Namespace) -> str | None:
    path = getattr(arguments, "ca_file", None)
    return read_authority(path) if path else None


def _check_url(url: str, allow_http: bool) -> None:
    try:
        parts = urlsplit(url)
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        usable = False
    if not usable:
        raise AgentError(f"{url!r} is not a service's address, such as https://mitigauge.example.org.")
    if parts.scheme == "http" and not is_loopback(url) and not allow_http:
        raise AgentError("Over plain HTTP, others could read the token and send jobs. Use https, or --allow-http.")
