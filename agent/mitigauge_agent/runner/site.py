"""Bundles what every part of a job works with: the machine, the journal and the heartbeats."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

from mitigauge_agent.host.guests import running_guests
from mitigauge_agent.installation.deadlines import Deadlines
from mitigauge_agent.policy import policy_in_force
from mitigauge_agent.runner.heartbeats import Heartbeats
from mitigauge_agent.runner.journal import Journal, JournalEntry
from mitigauge_agent.state.live import observe_state
from mitigauge_core.consent.refusals import (
    why_guest_refuses,
    why_guests_forbid,
    why_mechanism_forbidden,
    why_switches_forbidden,
)
from mitigauge_core.errors import Stopped
from mitigauge_core.host.system import System
from mitigauge_core.protocol import Job, Policy, State
from mitigauge_core.settings.switches import goes_down_with_host


@dataclass(frozen=True)
class Site:
    system: System
    journal: Journal
    heartbeats: Heartbeats

    @property
    def entry(self) -> JournalEntry:
        return self.journal.entry

    @property
    def job(self) -> Job:
        return self.journal.entry.job

    @property
    def role(self) -> str | None:
        return self.job.pairing.role if self.job.pairing else None

    @property
    def may_have_rebooted(self) -> bool:
        return self.entry.boot is not None or goes_down_with_host(self.job.pairing)

    @cached_property
    def deadlines(self) -> Deadlines:
        return Deadlines(self.system, self.journal.data_dir)

    def policy(self) -> Policy:
        return policy_in_force(self.system)

    def state(self) -> State:
        return observe_state(self.system)

    def require_consent(self) -> None:
        """Stops the job if the policy has changed since its admission, and now forbids it."""
        entry = self.entry
        refusal = why_policy_refuses(
            self.job, self.policy(), entry.state_before, entry.running_guests, entry.hosts_service
        )
        if refusal:
            raise Stopped(f"The host's policy no longer allows this run. {refusal}")

    def require_no_other_guests(self) -> None:
        refusal = why_guests_forbid(self.policy(), self.job.mechanism, running_guests(self.system), self.job.pairing)
        if refusal:
            raise Stopped(refusal)


def why_policy_refuses(job: Job, policy: Policy, state: State, guests: int, hosts_service: bool = False) -> str | None:
    refusals = [
        why_mechanism_forbidden(policy, job.mechanism, hosts_service) if job.mechanism else None,
        *(why_switches_forbidden(policy, setting.switches, state) for setting in job.settings),
        why_guest_refuses(policy, job.pairing, hosts_service)
        if job.pairing and job.pairing.role == "measured"
        else None,
        why_guests_forbid(policy, job.mechanism, guests, job.pairing),
    ]
    return next(filter(None, refusals), None)
