"""Chooses who boots the machine for a job."""

from __future__ import annotations

from typing import Protocol

from mitigauge_agent.loaders.registry import LOADERS
from mitigauge_agent.runner.manual_boots import ManualBoots
from mitigauge_agent.runner.one_shots import OneShots
from mitigauge_agent.runner.site import Site
from mitigauge_core.consent.refusals import MANUAL
from mitigauge_core.protocol import Check, Setting


class Boots(Protocol):
    """Each of the first three may raise AwaitingBoot, and is then called again in the next boot."""

    def prove(self) -> None: ...

    def enter(self, purpose: str, setting: Setting) -> float | None: ...

    def leave(self) -> None: ...

    def checks(self) -> list[Check]: ...


def boots_of(site: Site) -> Boots | None:
    mechanism = site.job.mechanism
    if mechanism is None:
        return None
    return ManualBoots(site) if mechanism == MANUAL else OneShots(site, LOADERS[mechanism](site.system))
