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
    """Takes a machine through a job's boots.

    `prove`, `enter` and `leave` may raise AwaitingBoot, and are then called again in the next boot.
    """

    def prove(self) -> None:
        """Shows, before anything is weakened, that a one-shot entry lasts for only one boot."""

    def enter(self, purpose: str, setting: Setting) -> float | None:
        """Boots into the setting. Returns the seconds that it took, if they are known."""

    def leave(self) -> None:
        """Boots back into the machine's default entry."""

    def checks(self) -> list[Check]:
        """Returns the evidence that the boot configuration is as it was."""


def boots_of(site: Site) -> Boots | None:
    mechanism = site.job.mechanism
    if mechanism is None:
        return None
    return ManualBoots(site) if mechanism == MANUAL else OneShots(site, LOADERS[mechanism](site.system))
