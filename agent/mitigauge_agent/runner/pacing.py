"""Keeps a job inside its time budget and the host's maintenance window."""

from __future__ import annotations

import time
from datetime import datetime

from mitigauge_agent.runner.site import Site
from mitigauge_core.consent.windows import seconds_left
from mitigauge_core.errors import OutOfTime, Paused
from mitigauge_core.protocol import Pace, PlannedTrial
from mitigauge_core.settings.switches import disrupts


def begin_round(site: Site, trial: PlannedTrial) -> None:
    """If the trial is the first of its round, stops the job unless the whole round fits."""
    entry = site.entry
    if entry.round == trial.round:
        return
    first = entry.round is None
    if not first:
        entry.longest_round_seconds = max(entry.longest_round_seconds, time.time() - entry.round_started_at)
    needed = entry.longest_round_seconds or _pace(site).round_seconds
    if not _fits_window(site, needed):
        raise Paused(f"Round {trial.round} would not fit into the maintenance window.")
    if not first and not _fits_budget(site, needed):
        raise OutOfTime(f"Round {trial.round} would not fit into the time budget, so the run ends before it.")
    entry.round, entry.round_started_at = trial.round, time.time()
    site.journal.save()


def require_time_left(site: Site) -> None:
    if not _fits_budget(site, 0):
        raise OutOfTime("The time budget ran out.")
    if not _fits_window(site, 0):
        raise Paused("The maintenance window ends.")


def require_time_for_boot(site: Site, share: float = 1) -> None:
    """Stops the job unless another boot and the way back both fit.

    A pairing's pace covers the host's boot and the guest's together, so `share` says how much of it this boot takes.
    """
    seconds = share * _pace(site).boot_seconds
    if not _fits_budget(site, seconds):
        raise OutOfTime("Another boot and the way back would not fit into the time budget.")
    if not _fits_window(site, seconds):
        raise Paused("Another boot and the way back would not fit into the maintenance window.")


def _fits_window(site: Site, seconds: float) -> bool:
    left = seconds_left(site.policy().windows, datetime.now()) if disrupts(site.job) else None
    return left is None or left > seconds + _pace(site).boot_seconds


def _fits_budget(site: Site, seconds: float) -> bool:
    pace = _pace(site)
    spent = time.time() - site.entry.started_at
    return pace.budget_seconds is None or pace.budget_seconds - spent > seconds + pace.boot_seconds


def _pace(site: Site) -> Pace:
    return site.job.pace or Pace(round_seconds=0, boot_seconds=0)
