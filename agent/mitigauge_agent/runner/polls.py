"""Polls the service, and describes the machine only when it has changed or the service asks."""

from __future__ import annotations

import contextlib
import math
import time
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import Any

from mitigauge_agent.catalogue import build_catalogue
from mitigauge_agent.host.memory import release_unused_memory
from mitigauge_agent.policy import policy_in_force
from mitigauge_agent.runner.client import Client, Refused
from mitigauge_agent.runner.proofs import proven_mechanisms
from mitigauge_agent.state.conditions import on_battery
from mitigauge_agent.state.facts import observe_facts
from mitigauge_agent.state.live import observe_state
from mitigauge_agent.workloads.registry import custom_digests
from mitigauge_agent.workloads.workspace import Workspace
from mitigauge_core import __version__
from mitigauge_core.consent.windows import seconds_left
from mitigauge_core.host.system import System
from mitigauge_core.protocol import PROTOCOL_VERSION, Catalogue, LightPoll, Poll
from mitigauge_core.wire import encode

# Building the catalogue starts a dozen programs. So it is kept for this long, and for this many polls.
_CATALOGUE_SECONDS, _CATALOGUE_POLLS = 60, 10
# Free disk space always drifts. A change within either of these is no reason to send the catalogue again.
_DISK_SHARE, _DISK_BYTES = 0.05, 100e6


class Describer:
    """Makes the whole poll. The machine's state and policy are read afresh each time."""

    def __init__(self, data_dir: Path, workspace: Workspace, system: System) -> None:
        self._data_dir, self._workspace, self._system = data_dir, workspace, system
        self._catalogue: Catalogue | None = None
        # All that the catalogue was built from, when that was, and how many polls it has served.
        self._grounds: object = None
        self._built_at, self._uses = 0.0, 0

    def forget_catalogue(self) -> None:
        self._catalogue = None

    def describe(self, hosts_service: bool, observing: str | None = None) -> Poll:
        policy, facts, state = policy_in_force(self._system), observe_facts(self._system), observe_state(self._system)
        may_reboot_service = hosts_service and policy.allow_reboot
        grounds = (policy, state, may_reboot_service, custom_digests())
        self._uses += 1
        is_old = time.monotonic() - self._built_at > _CATALOGUE_SECONDS and self._uses > _CATALOGUE_POLLS
        # An observation would count the building as the machine's own work.
        if self._catalogue is None or grounds != self._grounds or (is_old and not observing):
            catalogue = build_catalogue(self._system, proven_mechanisms(self._data_dir), may_reboot_service)
            self._catalogue = replace(catalogue, free_disk_bytes=self._free_disk_bytes())
            self._grounds, self._built_at, self._uses = grounds, time.monotonic(), 0
            release_unused_memory()
        # A command's arguments may hold a secret.
        shown = replace(policy, drain=policy.drain[:1], undrain=policy.undrain[:1])
        window = seconds_left(policy.windows, datetime.now())
        return Poll(
            PROTOCOL_VERSION, __version__, facts, state, shown, self._catalogue, on_battery(), window, observing
        )

    def _free_disk_bytes(self) -> int:
        free, told = self._workspace.free_bytes(), self._catalogue.free_disk_bytes if self._catalogue else None
        return told if told and math.isclose(free, told, rel_tol=_DISK_SHARE, abs_tol=_DISK_BYTES) else free


class Poller:
    """Sends a light poll in place of a whole one that the service already has."""

    def __init__(self, client: Client) -> None:
        self._client = client
        # The last whole poll that was answered, and the digest by which the service knows it.
        self._known: Poll | None = None
        self._digest: str | None = None

    def send(self, poll: Poll, timeout: float = 60) -> dict[str, Any]:
        """Returns the reply. If the service does not take the light poll, the whole one follows at once."""
        lasting = replace(poll, window_seconds=None, observing=None)
        if self._digest and lasting == self._known:
            self._known = lasting  # the next comparison then finds the same catalogue, and need not look into it
            light = LightPoll(poll.protocol, poll.agent_version, self._digest, poll.window_seconds, poll.observing)
            # A service that was replaced by another version refuses it.
            with contextlib.suppress(Refused):
                reply = self._post(light, timeout)
                if reply.get("digest"):
                    return reply
        self._digest = None
        reply = self._post(poll, timeout)
        self._known, self._digest = lasting, reply.get("digest")
        return reply

    def _post(self, poll: Poll | LightPoll, timeout: float) -> dict[str, Any]:
        reply: dict[str, Any] = self._client.post("poll", encode(poll), timeout)
        return reply
