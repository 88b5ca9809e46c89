"""Lets a host and its guest take turns. They speak only through the service, so without it both stop."""

from __future__ import annotations

import math
import os
import time

from mitigauge_agent.runner.pacing import require_time_for_boot
from mitigauge_agent.runner.site import Site
from mitigauge_agent.runner.spool import Spool
from mitigauge_core.errors import Stopped
from mitigauge_core.host.stop_signals import pause
from mitigauge_core.protocol import ENDING, Check, JobEnding, PlannedTrial
from mitigauge_core.settings.switches import goes_down_with_host

# A host that holds a setting sends heartbeats only this often, because its guest is being timed.
_HOLDING_SECONDS = 5
_AT_WORK = ("running", "overdue")


class ReportDelivery:
    """Stops a paired job whose reports do not reach the service.

    Without a report, the other job would wait for ever, and the host would hold its setting.
    """

    def __init__(self, site: Site, spool: Spool) -> None:
        self._site = site
        self._spool = spool
        self._blocked_since: float | None = None

    def require(self) -> None:
        """Raises Stopped if a report was refused, or has been stuck for too long while heartbeats get through."""
        if self._spool.has_set_aside(self._site.job.id):
            raise Stopped("A report was refused, as by a proxy's size limit. It is in `refused` in the data folder.")
        if self._spool.is_empty():
            self._blocked_since = None
        elif self._blocked_since is None:
            self._blocked_since = time.monotonic()
        elif self._site.heartbeats.reachable and time.monotonic() - self._blocked_since > _patience_seconds(self._site):
            raise Stopped("A report does not get through to the service, so host and guest cannot take turns.")

    def complete(self) -> None:
        """Makes a guest wait until its reports are delivered.

        Once a guest says that it is ending, its host no longer waits to confirm a trial.
        """
        while self._site.role == "measured" and not self._spool.is_empty():
            self._site.heartbeats.wait(0.2)
        self.require()


def require_service(site: Site) -> None:
    """Stops a paired job if the service has been away for half of the deadline."""
    minutes = _patience_seconds(site) / 60
    if site.heartbeats.silent_seconds > minutes * 60:
        site.entry.service_lost = True
        raise Stopped(f"The service was away for {minutes:g} min, and without it host and guest cannot take turns.")


def await_host(site: Site, trial: PlannedTrial, title: str) -> str | None:
    """Waits until the host holds the setting, and returns its visit's id. Returns None if the host cannot."""
    if goes_down_with_host(site.job.pairing) and site.entry.ready_for != trial.id:
        site.require_no_other_guests()
        require_time_for_boot(site)
        site.entry.ready_for = trial.id
        site.journal.save()
    site.heartbeats.visit = f"{trial.id}/ready"
    try:
        return _await_partner(site, trial, f"{title}: waiting for the host")
    finally:
        site.heartbeats.visit = None


def await_guest(site: Site, trial: PlannedTrial, title: str) -> None:
    """Waits until the guest is ready for the trial.

    The host must not take the guest down before that has drained, proven its own one-shot, and found time left.
    """
    _await_partner(site, trial, f"{title}: waiting for the guest")


def await_restored_host(site: Site, ending: JobEnding, needs_no_service: bool) -> list[Check]:
    """Waits until the host is restored, since its way back takes the guest down once more.

    If the service is silent, the guest waits until the deadline. A drained guest waits however long it takes, or it
    might go back into service on a host that is still weakened.
    """
    heartbeats = site.heartbeats
    heartbeats.stage("Waiting for the host to be restored")
    heartbeats.visit = ENDING + ending
    heartbeats.send()
    patience = math.inf if site.entry.undrain else _patience_seconds(site) * (1 if site.entry.service_lost else 2)
    longest_silence = 0 if needs_no_service else patience
    answered_at = time.monotonic()
    while not heartbeats.answered or heartbeats.reply.host_visit in _AT_WORK:
        if heartbeats.answered:
            answered_at = time.monotonic()
        elif heartbeats.disowned and longest_silence == math.inf:
            return [Check("Host", False, "The service no longer knows this job, so it cannot tell of the host.")]
        elif time.monotonic() - answered_at >= longest_silence:
            heartbeats.log("The service does not answer, so whether the host is restored cannot be told.")
            return []
        heartbeats.wait(0.2)
    host_state = heartbeats.reply.host_visit
    return [Check("Host", False, f"Its host's job is {host_state}.")] if host_state else []


def hold_for_guest(site: Site, trial: PlannedTrial, title: str) -> str:
    """Keeps the host in the setting until the guest has reported the trial. Returns the id of this visit."""
    heartbeats = site.heartbeats
    heartbeats.stage(f"{title}: holding the setting while the guest measures", trial.id)
    visit = heartbeats.visit = f"{trial.id}/{os.urandom(8).hex()}"
    try:
        heartbeats.send()
        while not heartbeats.reply.partner_done:
            pause(_HOLDING_SECONDS)
            heartbeats.send()
    finally:
        heartbeats.visit = None
    return visit


def _await_partner(site: Site, trial: PlannedTrial, activity: str) -> str | None:
    heartbeats = site.heartbeats
    heartbeats.stage(activity, trial.id)
    while not (heartbeats.reply.host_visit or heartbeats.reply.partner_done):
        heartbeats.wait(0.2)
    return None if heartbeats.reply.partner_done else heartbeats.reply.host_visit


def _patience_seconds(site: Site) -> float:
    return site.policy().deadline_minutes / 2 * 60
