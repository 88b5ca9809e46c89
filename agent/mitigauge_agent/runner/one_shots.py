"""Takes the machine through boots that each last once.

A reboot ends this process. So each method is called again in the next boot, where it finds in the journal what it had
asked for, and judges what came of it.
"""

from __future__ import annotations

import contextlib
import os
import time
from typing import NoReturn

from mitigauge_agent.loaders.base import Loader
from mitigauge_agent.loaders.proxmox import boot_partition_mounted, memo_of_partition, with_boot_partition
from mitigauge_agent.runner.boot_entries import boot_departures, entry_for, marker_of
from mitigauge_agent.runner.journal import Boot
from mitigauge_agent.runner.pacing import require_time_for_boot
from mitigauge_agent.runner.proofs import proven_mechanisms, record_proof
from mitigauge_agent.runner.settling import settle, wait_for_start_up
from mitigauge_agent.runner.site import Site
from mitigauge_agent.state.facts import observe_facts
from mitigauge_core.consent.kexec_limits import why_mechanism_misleads
from mitigauge_core.errors import AgentError, AwaitingBoot, BootFailed, Stopped
from mitigauge_core.protocol import Check, Setting
from mitigauge_core.settings.switches import goes_down_with_host
from mitigauge_core.settings.weakening import weakens
from mitigauge_core.state.differences import mitigation_differences

_ONE_SHOT_PROOF, _DEFAULT_PROOF, _WAY_BACK = "proof of the one-shot", "proof of the default", "way back"
_MOST_TRIES = 4
_SHUTDOWN_SECONDS = 900
# How long to wait after the reboot command fails. It may have failed only because its own shutdown killed it.
_DOUBT_SECONDS = 45
# A guest's share of a pairing's boot time. Its host has booted already, and a guest takes no longer than its host.
_GUESTS_SHARE = 0.5


class OneShots:
    def __init__(self, site: Site, loader: Loader) -> None:
        self._site = site
        self._entry = site.entry
        self._loader = loader

    def prove(self) -> None:
        """Boots the machine unchanged through our entry, then plainly with that entry still there."""
        settings, facts = self._site.job.settings, observe_facts(self._site.system)
        if refusal := why_mechanism_misleads(self._loader.name, settings, facts, self._entry.state_before):
            raise Stopped(refusal)
        if self._loader.name in proven_mechanisms(self._site.journal.data_dir):
            return
        if not self._has_asked(_DEFAULT_PROOF):
            try:
                with self._boot_files():
                    self._enter(_ONE_SHOT_PROOF, Setting("as-is"), "unchanged, to prove that a one-shot entry works")
            except BootFailed:
                raise Stopped(
                    f"A one-shot entry with nothing changed was not booted, so {self._loader.name} cannot be used here."
                ) from None
        if not self._has_rebooted(_DEFAULT_PROOF):
            if self._tries(_DEFAULT_PROOF) >= _MOST_TRIES:
                raise Stopped("The machine does not reboot when it is told to.")
            self._site.require_no_other_guests()
            self._note(_DEFAULT_PROOF, None)
            self._site.journal.save()
            self._site.heartbeats.announce_reboot("Rebooting plainly, to prove that the one-shot entry has cleared")
            raise self._reboot(plainly=True)
        wait_for_start_up(self._site)
        before, state = self._entry.state_before, self._site.state()
        if marker_of(state):
            self._distrust("was booted a second time")
        if differences := boot_departures(before, state) + mitigation_differences(before, state):
            raise Stopped(f"A plain reboot does not bring back the machine as it was: {'; '.join(differences)}.")
        record_proof(self._site.journal.data_dir, self._loader.name, holds=True)
        self._site.heartbeats.log(f"Proven: a one-shot entry of {self._loader.name} clears on this machine.")

    def enter(self, purpose: str, setting: Setting) -> float | None:
        """Boots into the setting and lets it settle. Returns the seconds that this took. Raises BootFailed."""
        with self._boot_files():
            boot = self._enter(purpose, setting, f"into {setting.name}")
            self._loader.disarm(self._entry.loader_memo)
        settle(self._site, setting)
        if boot.seconds is None:
            boot.seconds = max(time.time() - boot.asked_at, 0)
        return boot.seconds

    def leave(self) -> None:
        """Disarms our entry and reboots until the boot is not ours. It gives up after a few tries."""
        if self._entry.fingerprint is None:
            return
        try:
            with self._boot_files():
                self._loader.disarm(self._entry.loader_memo)
        except (AgentError, OSError) as error:
            self._site.heartbeats.log(f"The one-shot entry could not be removed. {error}")
        if marker_of(self._site.state()) is None:
            wait_for_start_up(self._site)
        elif not (self._has_rebooted(_WAY_BACK) and self._tries(_WAY_BACK) >= _MOST_TRIES):
            self._note(_WAY_BACK, None)
            self._site.journal.save_if_possible()
            self._site.heartbeats.announce_reboot("Rebooting into the default entry")
            raise self._reboot(plainly=True)

    def checks(self) -> list[Check]:
        if self._entry.fingerprint is None:
            return []
        with self._boot_files():
            ours, armed, changed = marker_of(self._site.state()), self._loader.is_armed(), self._changed_files()
        files = f"Changed: {', '.join(changed)}." if changed else f"Unchanged: {', '.join(self._entry.fingerprint)}."
        checks = [
            Check("Boot", not ours, "This is still a one-shot boot." if ours else "The default entry is running."),
            Check("Next boot", not armed, "A one-shot is still armed." if armed else "No one-shot is armed."),
        ]
        if self._entry.fingerprint or changed:
            checks.append(Check("Boot configuration", not changed, files))
        return checks

    def _boot_files(self) -> contextlib.AbstractContextManager[None]:
        return boot_partition_mounted(self._site.system, self._entry.loader_memo)

    def _enter(self, purpose: str, setting: Setting, destination: str) -> Boot:
        """Returns the boot for `purpose` if the machine is in it. Otherwise it arms the entry and reboots."""
        boot, boot_id = self._entry.boot, self._site.system.boot_id()
        if boot and self._has_rebooted(purpose):
            arrived = marker_of(self._site.state()) == boot.marker
            self._entry.weakened = arrived and self._weakens(setting)
            if arrived and (boot.boot_id not in (None, boot_id) or self._loader.is_armed()):
                self._distrust("was not cleared by booting it")
            if arrived:
                boot.boot_id = boot_id
                self._site.journal.save()
                return boot
            if boot.boot_id is None:
                self._loader.disarm(self._entry.loader_memo)
                raise BootFailed("Its entry did not boot, and the machine fell back to the default.")
            self._site.heartbeats.log("The machine has restarted by itself, or lost power.")
        if self._tries(purpose) >= _MOST_TRIES:
            if self._has_rebooted(purpose):
                raise BootFailed(f"The machine went down in each of {_MOST_TRIES} boots.")
            raise Stopped("The machine does not reboot when it is told to.")
        self._arm(purpose, setting, destination)
        raise self._reboot(plainly=False)

    def _arm(self, purpose: str, setting: Setting, destination: str) -> None:
        site, marker = self._site, os.urandom(8).hex()
        site.require_no_other_guests()
        require_time_for_boot(site, _GUESTS_SHARE if goes_down_with_host(site.job.pairing) else 1)
        self._require_own_configuration()
        self._entry.weakened |= self._weakens(setting)
        site.heartbeats.announce_reboot(f"Rebooting {destination}")
        self._note(purpose, marker)
        site.journal.save()
        try:
            memo = self._entry.loader_memo
            disarming = with_boot_partition(site.system, memo, self._loader.disarm_script(memo))
            site.deadlines.arm_for_boots(disarming, site.policy().deadline_minutes)
            self._loader.arm(entry_for(site.system, self._entry.state_before, setting.switches, marker))
        except BaseException:
            with contextlib.suppress(AgentError, OSError):
                self._loader.disarm(self._entry.loader_memo)
            raise

    def _require_own_configuration(self) -> None:
        """Notes the boot configuration the first time, and later stops the job if something else has changed it."""
        if self._entry.fingerprint is None:
            if refusal := self._loader.why_unusable() or self._loader.why_default_differs():
                raise Stopped(refusal)
            self._entry.loader_memo = self._loader.memo() | memo_of_partition(self._site.system)
            self._entry.fingerprint = self._loader.fingerprint()
            return
        self._loader.disarm(self._entry.loader_memo)
        if changed := self._changed_files():
            raise Stopped(f"Something else has changed the boot configuration: {', '.join(changed)}.")

    def _changed_files(self) -> list[str]:
        before, now = self._entry.fingerprint or {}, self._loader.fingerprint()
        return sorted(path for path in {*before, *now} if before.get(path) != now.get(path))

    def _reboot(self, plainly: bool) -> AwaitingBoot:
        try:
            if plainly:
                self._site.deadlines.manager.reboot()
            else:
                self._loader.reboot()
        except AgentError as error:
            self._site.heartbeats.log(str(error))
            return AwaitingBoot(f"The machine could not be rebooted. {error}", _DOUBT_SECONDS)
        return AwaitingBoot("The machine is rebooting.", _SHUTDOWN_SECONDS)

    def _distrust(self, fault: str) -> NoReturn:
        """Withdraws the mechanism's proof and stops the job."""
        record_proof(self._site.journal.data_dir, self._loader.name, holds=False)
        raise Stopped(f"The one-shot entry {fault}, so {self._loader.name} is not safe here. Choose another mechanism.")

    def _note(self, purpose: str, marker: str | None) -> None:
        """Puts the boot that is about to be asked for into the journal's entry, and counts the try."""
        self._entry.boot = Boot(purpose, marker, self._site.system.boot_id(), time.time(), self._tries(purpose) + 1)

    def _has_asked(self, purpose: str) -> bool:
        return self._tries(purpose) > 0

    def _has_rebooted(self, purpose: str) -> bool:
        boot = self._entry.boot
        return boot is not None and boot.purpose == purpose and boot.from_boot_id != self._site.system.boot_id()

    def _tries(self, purpose: str) -> int:
        boot = self._entry.boot
        return boot.tries if boot and boot.purpose == purpose else 0

    def _weakens(self, setting: Setting) -> bool:
        return weakens(setting.switches, self._entry.state_before)
