"""Runs the policy's commands that take the machine out of service and put it back."""

from __future__ import annotations

import subprocess
import tempfile
import time

from mitigauge_agent.runner.site import Site
from mitigauge_core.errors import AgentError

_LONGEST_SECONDS = 1800
_QUOTED_CHARACTERS = 500


def drain(site: Site) -> None:
    entry, policy = site.entry, site.policy()
    if entry.drained:
        return
    # The undrain command is journalled first, since a drain that fails half way needs undoing too, and the policy may
    # be gone by then.
    entry.undrain = policy.undrain
    site.journal.save()
    _run(site, "drain", policy.drain)
    entry.drained = True
    site.journal.save()


def undrain(site: Site) -> None:
    _run(site, "undrain", site.entry.undrain)


def _run(site: Site, name: str, command: list[str]) -> None:
    if not command:
        return
    site.heartbeats.stage(f"Running the host's {name} command")
    until = time.monotonic() + _LONGEST_SECONDS
    with tempfile.TemporaryFile() as output:
        try:
            process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=output, stderr=output, cwd="/")
        except OSError as error:
            raise AgentError(f"The {name} command cannot be started: {error.strerror}.") from None
        try:
            while process.poll() is None and time.monotonic() < until:
                site.heartbeats.wait(0.2)
        finally:
            status = process.poll()
            process.kill()
            process.wait()
        output.seek(max(output.tell() - _QUOTED_CHARACTERS, 0))
        said = " ".join(output.read().decode(errors="replace").replace("\0", " ").split())
    if status != 0:
        how = f"was stopped after {_LONGEST_SECONDS // 60} minutes" if status is None else f"exited with {status}"
        raise AgentError(f"The {name} command {how}" + (f": {said}" if said else "."))
    site.heartbeats.log(f"The {name} command succeeded.")
