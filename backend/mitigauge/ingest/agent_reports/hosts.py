"""Gives a guest's trial the state of its host."""

import uuid

from sqlalchemy import exists, or_, select
from sqlalchemy.orm import Session

from mitigauge.store.database import now
from mitigauge.store.machines.service import is_online, store_state
from mitigauge.store.models.machines import Machine
from mitigauge.store.models.runs import REPORTED, Job, Trial
from mitigauge.store.runs.writer import RunWriter
from mitigauge_core.protocol import TrialReport

UNCONFIRMED = "The host has not confirmed that its setting held throughout, so the results are not used."


def store_host_report(db: Session, job: Job, trial: Trial, report: TrialReport) -> None:
    """Stores the host's state, and confirms or voids the guest's trial.

    The host reports after the guest. If it could not apply the setting, its report is the only one.
    """
    if trial.observed("host") is not None:
        return
    RunWriter(db, job.run).add_state(trial, "host", store_state(db, report.state))
    both_boots = (trial.boot_seconds or 0) + (report.boot_seconds or 0)
    trial.boot_seconds = both_boots or None
    if trial.status in REPORTED and trial.status != "unconfirmed":
        return
    if report.status != "finished":
        trial.status, trial.problem = report.status, f"On the host, {job.machine.name}: {report.problem}"
        trial.finished_at = trial.finished_at or now()
    elif trial.status == "unconfirmed" and report.host_visit == trial.host_visit:
        trial.status, trial.problem = "finished", None
    else:
        trial.status, trial.problem = "void", f"The agent on the host, {job.machine.name}, restarted during the trial."


def idle_host_state(db: Session, guest: Machine, trial: Trial) -> uuid.UUID | None:
    """Returns the state of a host outside the run, if its agent saw that one state from before the trial until now."""
    host = guest.host
    if not (host and host.snapshot and host.snapshot.state_id and trial.started_at and is_online(host)):
        return None
    changing = exists().where(
        Job.machine_id == host.id,
        Job.disrupts,
        Job.started_at.is_not(None),
        or_(Job.ended_at.is_(None) & (Job.state != "paused"), Job.ended_at > trial.started_at),
    )
    if host.snapshot.taken_at <= trial.started_at and not db.scalar(select(changing)):
        return host.snapshot.state_id
    return None
