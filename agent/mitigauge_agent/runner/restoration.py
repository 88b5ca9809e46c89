"""Puts the machine back as the job found it, and gathers the proof."""

from __future__ import annotations

from collections.abc import Callable

from mitigauge_agent.runner.boot_entries import boot_departures
from mitigauge_agent.runner.boots import boots_of
from mitigauge_agent.runner.hooks import undrain
from mitigauge_agent.runner.knobs import put_back, release_knobs
from mitigauge_agent.runner.pairing import await_restored_host
from mitigauge_agent.runner.rescue import disarm_deadlines
from mitigauge_agent.runner.settling import wait_for_start_up
from mitigauge_agent.runner.site import Site
from mitigauge_core.errors import AgentError
from mitigauge_core.protocol import Check
from mitigauge_core.settings.switches import goes_down_with_host
from mitigauge_core.state.differences import mitigation_differences
from mitigauge_core.state.knobs import writable_knobs


def restore(site: Site, by_hand: bool) -> list[Check]:
    """Undoes the job's changes and returns the checks. Raises AwaitingBoot.

    A step that fails does not keep the next from being tried.
    """
    entry, boots = site.entry, boots_of(site)
    site.heartbeats.stage("Restoring the machine")
    checks = _attempt("Knobs", lambda: release_knobs(site))
    if boots:
        boots.leave()
        checks += _attempt("Boot", boots.checks)
    # Otherwise a deadline may be all that is left to end a weakened state.
    if _passed(checks):
        checks += _attempt("Deadline", lambda: disarm_deadlines(site.system, site.deadlines))
    if site.may_have_rebooted:
        # A reboot forgets the knobs that the owner had set by hand.
        wait_for_start_up(site)
        put_back(site, writable_knobs(entry.state_before))
    if _passed(checks + _state_checks(site)):
        entry.weakened = False
    if entry.ending and site.role == "measured" and (entry.undrain or goes_down_with_host(site.job.pairing)):
        checks += await_restored_host(site, entry.ending.outcome, needs_no_service=by_hand)
    checks += _state_checks(site)
    if entry.undrain and _passed(checks):
        checks += _attempt("Undrain", lambda: undrain(site)) or [Check("Undrain", True, "The command succeeded.")]
    elif entry.undrain:
        checks.append(Check("Undrain", False, "Not run, so that the machine stays out of service."))
    return checks


def _passed(checks: list[Check]) -> bool:
    return all(check.passed for check in checks)


def _state_checks(site: Site) -> list[Check]:
    before, after = site.entry.state_before, site.state()
    booted, mitigated = boot_departures(before, after), mitigation_differences(before, after)
    return [
        Check("Kernel", not booted, _sentence(booted) or f"{after.kernel}, with its own mitigation arguments."),
        Check(
            "Mitigations",
            not mitigated,
            _sentence(mitigated) or f"PTI, PCID, SMT and all {len(after.vulnerabilities)} reports are as before.",
        ),
    ]


def _sentence(differences: list[str]) -> str:
    return f"Differs: {'; '.join(differences)}." if differences else ""


def _attempt(subject: str, step: Callable[[], list[Check] | None]) -> list[Check]:
    """Runs a step, and turns its error into a failed check."""
    try:
        return step() or []
    except (AgentError, OSError) as error:
        return [Check(subject, False, str(error))]
