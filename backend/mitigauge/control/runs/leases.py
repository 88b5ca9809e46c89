"""Follows a job that an agent holds: its heartbeats, its silence, its end. A lapsed lease never frees the machine."""

import uuid
from dataclasses import asdict
from datetime import timedelta

from sqlalchemy import Text, cast, select
from sqlalchemy.dialects.postgresql import insert
from sqlalchemy.orm import Session

from mitigauge.base.config import config
from mitigauge.base.errors import Conflict, NotFound
from mitigauge.control.runs.durations import pace_as_measured
from mitigauge.control.runs.extensions.service import continue_extension
from mitigauge.control.runs.stages import continue_run
from mitigauge.store.accounts.audit import audit
from mitigauge.store.alerts.of_runs import job_was_not_restored, job_went_silent
from mitigauge.store.database import moment_of, now
from mitigauge.store.machines.service import store_state
from mitigauge.store.models.accounts import User
from mitigauge.store.models.machines import Machine
from mitigauge.store.models.runs import HOLDING, LEASED, NEVER_ARRIVED, REPORTED, WAITING, Job, LogEntry, Run, Trial
from mitigauge.store.runs.lifecycle import close_job, fail_waiting_jobs, get_run, job_states, settle
from mitigauge_core.protocol import ENDING, Heartbeat, HeartbeatReply, JobReport, LogLine

_MOST_FRUITLESS_PAUSES = 3


def holding_runs(db: Session) -> dict[int, uuid.UUID]:
    """Maps the id of each machine that a job holds to the id of that job's run."""
    held = db.execute(select(Job.machine_id, Job.run_id).where(Job.state.in_(HOLDING)))
    return {row.machine_id: row.run_id for row in held}


def lock_job(db: Session, machine: Machine, job_id: uuid.UUID) -> Job:
    """Returns this machine's job, after locking its run."""
    run_id = db.scalar(select(Job.run_id).where(Job.id == job_id, Job.machine_id == machine.id))
    if run_id is None:
        raise NotFound(f"{machine.name} has no job {job_id}.")
    get_run(db, run_id, lock=True, even_deleted=True)  # late results are kept, in case it is restored
    return db.get_one(Job, job_id)


def record_heartbeat(db: Session, job: Job, heartbeat: Heartbeat) -> HeartbeatReply:
    """Stores the agent's activity and log, renews its lease, and tells it whether to stop."""
    _store_log(db, job, heartbeat.log)
    if job.state not in LEASED:
        return HeartbeatReply(cancel=True)
    job.activity, job.instruction = heartbeat.activity, heartbeat.instruction
    job.weakened, job.visit = heartbeat.weakened, heartbeat.visit
    named = (cast(Trial.id, Text) == heartbeat.trial_id, Trial.job_id == job.measuring_job.id)
    trial = db.scalar(select(Trial).where(*named)) if heartbeat.trial_id else None
    if trial and trial.status == "planned":
        trial.status, trial.started_at = "running", now()
    renew(db, job, heartbeat.rebooting)
    failed_restore = job.disrupts and bool(job_states(db, job.run) & {"unrestored", "released"})
    cancel = job.run.cancelled_at is not None or failed_restore
    return _paired_reply(job, job.partner, trial, cancel) if job.partner else HeartbeatReply(cancel)


def end_job(db: Session, job: Job, report: JobReport) -> None:
    """Stores a job's final report, closes or pauses the job, and plans the run's next stage. It is safe to repeat."""
    _store_log(db, job, report.log)
    if job.state not in HOLDING:
        return
    job.restored, job.checks = report.restored, [asdict(check) for check in report.checks]
    job.weakened = job.weakened and not report.restored
    job.problem = report.problem or _missing_reports(job, report)
    job.state_before_id = store_state(db, report.state_before)
    job.state_after_id = store_state(db, report.state_after)
    if report.restored and report.outcome == "paused":
        _pause(job)
    else:
        close_job(job, report.outcome if report.restored else "unrestored")
    if not report.restored:
        job_was_not_restored(db, job)
    if job.run.stopping == "extended":
        continue_extension(db, job)
    else:
        continue_run(db, job)
    settle(db, job.run)


def renew(db: Session, job: Job, rebooting: bool = False) -> None:
    """Marks the job as running and moves its deadline, further if the machine is about to reboot."""
    # A guest goes down with its host, whenever that is not holding a setting for it.
    host = job.partner if job.partner and job.partner.role == "host" else None
    away = rebooting or (host is not None and host.order.get("mechanism") and not host.visit)
    job.state, job.restored = "running", None
    job.deadline = now() + timedelta(seconds=config().reboot_seconds if away else config().lease_seconds)
    settle(db, job.run)


def fail_queued_jobs(db: Session, machine: Machine, problem: str) -> None:
    waiting = (Job.machine_id == machine.id, Job.state.in_(WAITING))
    run_ids = db.scalars(select(Job.run_id).where(*waiting).order_by(Job.created_at, Job.run_id))
    for run_id in dict.fromkeys(run_ids):
        run = get_run(db, run_id, lock=True, even_deleted=True)
        jobs = db.scalars(select(Job).where(Job.run_id == run_id, *waiting))
        fail_waiting_jobs(db, run, dict.fromkeys(jobs, problem))


def expire_leases(db: Session) -> None:
    """Marks a silent job as overdue, and later as lost.

    Each of the two steps has its own deadline, so that an outage of the service alone loses no run.
    """
    lapsed = (Job.state.in_(("running", "overdue")), Job.deadline < now())
    runs = select(Run).where(Run.id.in_(select(Job.run_id).where(*lapsed)))
    for run in db.scalars(runs.with_for_update(skip_locked=True, key_share=True)).all():
        for job in db.scalars(select(Job).where(Job.run_id == run.id, *lapsed)).all():
            job.state = "overdue" if job.state == "running" else "lost"
            job.deadline = now() + timedelta(seconds=config().lost_after_seconds)
            job_went_silent(db, job)
        settle(db, run)


def release_machine(db: Session, machine: Machine, admin: User, reason: str) -> None:
    """Frees a machine without proof that it was restored, on an admin's word."""
    job_id = db.scalar(select(Job.id).where(Job.machine_id == machine.id, Job.state.in_(HOLDING)))
    job = lock_job(db, machine, job_id) if job_id else None
    if job is None or job.state not in ("overdue", "lost", "unrestored"):
        raise Conflict(f"{machine.name} is not held by a job that is overdue, lost or unrestored.")
    job.problem = f"Released by {admin.name} without proof of restoration: {reason}"
    close_job(job, "released")
    audit(db, admin, "machine.release", machine=machine.name, run=str(job.run_id), reason=reason)
    settle(db, job.run)


def _missing_reports(job: Job, report: JobReport) -> str | None:
    """Describes the trials that a finished job never reported, if there are any."""
    missing = sum(trial.status not in REPORTED for trial in job.trials)
    if not missing or report.outcome != "finished" or job.run.cancelled_at:
        return None
    return (
        f"The reports of {missing} of {len(job.trials)} {NEVER_ARRIVED}. "
        "The agent keeps those that were refused, as by a proxy's size limit, for `mitigauge-agent resend`."
    )


def _paired_reply(job: Job, partner: Job, trial: Trial | None, cancel: bool) -> HeartbeatReply:
    """Answers the heartbeat of a host or its guest with how far the other one has come."""
    if trial and trial.status in REPORTED:
        # Whatever else has happened, a host must get to confirm what its guest has measured.
        return HeartbeatReply(cancel and job.role == "measured", partner_done=True)
    if (job.visit or "").startswith(ENDING):
        return HeartbeatReply(cancel, host_visit=partner.state if partner.state in HOLDING else None)
    said = partner.visit or ""
    # A guest that waits for its host's way back has said how it is going to end.
    announced = said.removeprefix(ENDING) if said.startswith(ENDING) else None
    state = announced or partner.state
    # A partner that has finished has reported every trial that it is going to.
    gone = state not in ("running", "overdue", "paused") and (state != "finished" or trial is not None)
    visit = said if trial and said.startswith(str(trial.id)) else None
    return HeartbeatReply(cancel or gone, pause=state == "paused" and not cancel, host_visit=visit)


def _pause(job: Job) -> None:
    """Lets the job wait for its next maintenance window, or closes it if it has no reason or no way to go on."""
    due = job.due_trials()
    done = len(job.measuring_job.trials) - len(due)
    job.pauses += 1
    job.spent_seconds += (now() - (job.leased_at or now())).total_seconds()
    if job.run.cancelled_at or not due or (job.partner and job.partner.ended_at):
        close_job(job, "cancelled" if due else "finished")
    elif job.pauses - done >= _MOST_FRUITLESS_PAUSES:
        job.problem = "Its trials take longer than its maintenance windows allow. Measure less in each."
        close_job(job, "failed")
    else:
        job.state = "paused"
        # Only its next poll tells whether its window is open. Until then, its partner must not restart the pair.
        job.machine.window_until = now()
        job.order = job.order | {"pace": pace_as_measured(job)}
        job.deadline = job.activity = job.instruction = job.visit = None
        for trial in due:
            trial.status, trial.started_at = "planned", None


def _store_log(db: Session, job: Job, lines: list[LogLine]) -> None:
    rows = [{"job_id": job.id, "line_id": line.id, "at": moment_of(line.time), "text": line.text} for line in lines]
    if rows:
        db.execute(insert(LogEntry).on_conflict_do_nothing(), rows)
