"""`kit install`, `kit status` and `kit remove`: manage the kit, which gives every host the same tools."""

from __future__ import annotations

import argparse
import contextlib
import json
import os
import re
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from mitigauge_agent.commands.folders import workspace_of
from mitigauge_agent.host import kit_store
from mitigauge_agent.host.folders import kit_folder
from mitigauge_agent.host.kit import home_of, installed_kit
from mitigauge_agent.host.kit_checks import require_fit, this_platform, why_not_running
from mitigauge_agent.runner.client import CHUNK_BYTES, Client, NotReady
from mitigauge_agent.runner.journal import JOURNAL_FILE
from mitigauge_core.connection.credentials import is_enrolled, load_credentials
from mitigauge_core.errors import AgentError
from mitigauge_core.host.kit_format import KitOffer, identity_of
from mitigauge_core.host.stop_signals import interrupt_on_stop_signals, pause
from mitigauge_core.wire import NotUnderstood, decode

_SHA256 = re.compile(r"[0-9a-f]{64}")
_RETRY_SECONDS = 1


def install(arguments: argparse.Namespace) -> None:
    expected = None if arguments.sha256 is None else arguments.sha256.lower()
    if expected is not None and not _SHA256.fullmatch(expected):
        raise AgentError("--sha256 takes 64 hexadecimal digits, as `mitigauge kit` prints them.")
    platform = this_platform()
    if arguments.archive is None:
        client = _client(arguments.data_dir)
        offer = _offer(client, platform, expected)
        chunks, size, sha256 = _download(client, offer), offer.size, offer.sha256
    elif expected:
        chunks, size, sha256 = _read(arguments.archive), arguments.archive.stat().st_size, expected
    else:
        raise AgentError("--from needs --sha256, with the checksum that `mitigauge kit` printed.")

    interrupt_on_stop_signals()
    try:
        with _between_jobs(arguments):
            changed = kit_store.install_kit(chunks, size, sha256, arguments.data_dir)
    except KeyboardInterrupt:
        raise AgentError("Interrupted.") from None
    identity = identity_of(sha256)
    tools = ", ".join(f"{name} {version}" for name, version in kit_store.read_manifest(identity).tools.items())
    print(f"Kit {identity} is {'now' if changed else 'already'} installed in {kit_folder()}: {tools}.")


def status(arguments: argparse.Namespace) -> None:
    facts = _facts()
    if arguments.json:
        print(json.dumps(facts, indent=2))
    elif facts["kit"] is None:
        print(f"{kit_folder()} holds no kit. `mitigauge-agent kit install` fetches one.")
    elif facts["problem"] is None:
        print(f"Kit {facts['kit']} for {facts['platform']} is in {kit_folder()}. It is unchanged, and it runs.")
        for name, value in {**facts["tools"], "archive": facts["sha256"], "files": facts["files_sha256"]}.items():
            print(f"  {name:16}{value}")
    if facts["problem"]:
        raise AgentError(facts["problem"])


def remove(arguments: argparse.Namespace) -> None:
    if not kit_store.has_kit_files():
        print(f"{kit_folder()} holds no kit.")
        return
    with _between_jobs(arguments):
        kit_store.remove_kit()
    print(f"Removed the kit from {kit_folder()}.")


def kit(arguments: argparse.Namespace) -> None:
    {"install": install, "status": status, "remove": remove}[arguments.action](arguments)


def _facts() -> dict[str, Any]:
    identity = installed_kit()
    problem = kit_store.why_altered(identity) if identity else None
    facts = {"kit": identity, "folder": str(kit_folder()), "problem": problem}
    if identity is None or problem:
        return facts
    manifest, receipt = kit_store.read_manifest(identity), kit_store.read_receipt(identity)
    return {
        **facts,
        "problem": why_not_running(home_of(identity), manifest.programs),
        "platform": manifest.platform,
        "tools": manifest.tools,
        "sha256": receipt.sha256,
        "files_sha256": receipt.files_sha256,
    }


@contextlib.contextmanager
def _between_jobs(arguments: argparse.Namespace) -> Iterator[None]:
    """Holds the work folder's lock, and refuses if a job is under way. A job that arrives meanwhile waits."""
    workspace = workspace_of(arguments)
    workspace.create()
    lock = workspace.try_lock()
    with lock or contextlib.nullcontext():
        # Between two of its boots, a job holds no lock.
        if lock is None or os.path.lexists(arguments.data_dir / JOURNAL_FILE):
            raise AgentError("A job is under way, and its tools must not change. Try again when it has ended.")
        yield


def _client(data_dir: Path) -> Client:
    if not is_enrolled(data_dir):
        raise AgentError(f"{data_dir} holds no enrolled agent. Name its --data-dir, or give --from FILE and --sha256.")
    credentials = load_credentials(data_dir)
    return Client.of(credentials)


def _offer(client: Client, platform: str, expected: str | None) -> KitOffer:
    try:
        offer = decode(KitOffer, client.get(f"kits/{platform}"))
    except NotUnderstood as error:
        raise AgentError(f"The service's kit is for a newer agent: {error}.") from None
    if not _SHA256.fullmatch(offer.sha256):
        raise AgentError("The service gives no checksum for its kit.")
    if expected not in (None, offer.sha256):
        raise AgentError(f"The service's kit has the checksum {offer.sha256}, not {expected}. Nothing was changed.")
    require_fit(offer.platform, offer.glibc)
    return offer


def _read(path: Path) -> Iterator[bytes]:
    with path.open("rb") as file:
        yield from iter(partial(file.read, CHUNK_BYTES), b"")


def _download(client: Client, offer: KitOffer) -> Iterator[bytes]:
    progress, received = _Progress(), 0
    while True:
        try:
            for chunk in client.download(f"kits/{offer.platform}/archive"):
                received += len(chunk)
                if received > offer.size:
                    raise AgentError("The service sends more than the kit that it offered. Nothing was changed.")
                progress.show(f"Downloading {offer.size / 1e6:,.0f} MB: {10 * (10 * received // offer.size)}%")
                yield chunk
            return
        except NotReady as waiting:
            progress.show(str(waiting))
            pause(_RETRY_SECONDS)


class _Progress:
    """Prints a line of progress only when it differs from the last."""

    def __init__(self) -> None:
        self._shown = ""

    def show(self, text: str) -> None:
        if text != self._shown:
            print(text, file=sys.stderr, flush=True)
        self._shown = text
