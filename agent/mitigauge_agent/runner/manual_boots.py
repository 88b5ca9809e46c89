"""The mechanism `manual`: says what to boot, waits for a person to boot it, and checks that they did."""

from __future__ import annotations

import time

from mitigauge_agent.runner.boot_entries import boot_departures, entry_for, was_booted
from mitigauge_agent.runner.journal import Boot
from mitigauge_agent.runner.settling import settle, wait_for_start_up
from mitigauge_agent.runner.site import Site
from mitigauge_core.errors import AwaitingBoot
from mitigauge_core.protocol import Check, Setting
from mitigauge_core.settings.weakening import weakens

_REMINDER_SECONDS = 5


class ManualBoots:
    def __init__(self, site: Site) -> None:
        self._site = site
        self._entry = site.entry

    def prove(self) -> None:
        """Does nothing, since there is no one-shot entry of ours to prove."""

    def enter(self, purpose: str, setting: Setting) -> float | None:
        """Returns once a person has booted the setting. It gives no duration, since that would measure the person."""
        site, boot, boot_id = self._site, self._entry.boot, self._site.system.boot_id()
        wanted = entry_for(site.system, self._entry.state_before, setting.switches)
        if boot and boot.purpose == purpose and boot.from_boot_id != boot_id:
            if was_booted(site.system, wanted, site.state()):
                self._entry.weakened = weakens(setting.switches, self._entry.state_before)
                settle(site, setting)
                return None
            site.heartbeats.log(f"This boot is not {setting.name}: it has {site.state().cmdline}")
        self._entry.boot = Boot(purpose, None, boot_id, time.time())
        self._entry.weakened |= weakens(setting.switches, self._entry.state_before)
        site.journal.save()
        what = "these tunables" if site.system.is_freebsd else "this command line"
        site.heartbeats.instruction = (
            f"Reboot once into kernel {wanted.kernel} with {what}, and leave the default entry as it is: "
            f"`{wanted.arguments}`"
        )
        site.heartbeats.announce_reboot(f"Waiting for a person to boot {setting.name}")
        while True:
            site.heartbeats.wait(_REMINDER_SECONDS)

    def leave(self) -> None:
        if self._entry.boot is None:
            return
        original = self._entry.state_before
        if not boot_departures(original, self._site.state()):
            wait_for_start_up(self._site)
            return
        instruction = f"Reboot into the default entry, with kernel {original.kernel} and: `{original.cmdline}`"
        self._site.heartbeats.instruction = instruction
        self._site.heartbeats.stage("Waiting for a person to boot the default entry")
        self._site.heartbeats.send()
        raise AwaitingBoot(instruction, _REMINDER_SECONDS)

    def checks(self) -> list[Check]:
        return []
