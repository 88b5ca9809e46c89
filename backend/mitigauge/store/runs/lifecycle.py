"""Finds and cancels runs, closes their jobs, and derives a run's state from its jobs.

Whoever changes a run, its jobs or its trials locks the run's row first.
"""

import uuid
from collections.abc import Mapping

from sqlalchemy import exists, func, select
from sqlalchemy.orm import Session

from mitigauge.base.errors import Conflict, NotFound
from mitigauge.store.accounts.audit import audit
from mitigauge.store.alerts.of_runs import run_ended
from mitigauge.store.database import now
from mitigauge.store.models.accounts import User
from mitigauge.store.models.results import Result
from mitigauge.store.models.runs import LEASED, REPORTED, WAITING, Job, JobState, Run, RunState, Trial
from mitigauge.store.queue import ANALYSE_RUN, enqueue
from mitigauge.store.runs.extensions import last_started_at, withdraw_unstarted


def get_run(db: Session, run_id: uuid.UUID, *, lock: bool = False, even_deleted: bool = False) -> Run:
    # FOR NO KEY UPDATE, which lets readers add rows to the cache meanwhile.
    run = db.get(Run, run_id, with_for_update={"key_share": True} if lock else None, populate_existing=lock)
    if run is None:
        raise NotFound(f"There is no run {run_id}.")
    if run.deleted_at and not even_deleted:
        raise NotFound(f"The run {run_id} was deleted. An admin can restore it for 30 days.")
    return run


def cancel_run(db: Session, run_id: uuid.UUID, user: User | None) -> Run:
    run = get_run(db, run_id, lock=True)
    if run.cancelled_at:
        return run
    if run.finished_at:
        raise Conflict(f"This run has already ended: it is {run.state}.")
    audit(db, user, "run.cancel", run=str(run.id))
    if withdraw_unstarted(db, run):
        analyse_soon(db, run)
        return run
    run.cancelled_at = now()
    for job in run.jobs:
        if job.state in WAITING:
            close_job(job, "cancelled")
    settle(db, run)
    return run


def fail_waiting_jobs(db: Session, run: Run, problems: Mapping[Job, str]) -> None:
    """Fails each of these jobs with its problem. Added rounds that have not begun are taken back instead."""
    if problems and withdraw_unstarted(db, run):
        audit(db, None, "run.cancel", run=str(run.id), reason=next(iter(problems.values())))
        analyse_soon(db, run)
        return
    for job, problem in problems.items():
        if job.state in WAITING:  # it may have been closed with its partner
            job.problem = problem
            close_job(job, "failed")
    settle(db, run)


def close_job(job: Job, state: JobState) -> None:
    """Ends a job, skips its unreported trials, and cancels the waiting jobs that must not start after it."""
    job.state = state
    job.ended_at = now()
    job.deadline = job.activity = job.instruction = job.visit = None
    for trial in job.trials:
        if trial.status not in REPORTED:
            trial.status = "skipped"
            trial.started_at = None
    if job.partner and job.partner.state in WAITING:
        close_job(job.partner, "cancelled")
    if job.disrupts and state in ("unrestored", "released"):
        for other in job.run.jobs:
            if other.state in WAITING:
                other.problem = f"The run stopped before this job, because {job.machine.name} was not restored."
                close_job(other, "cancelled")


def job_states(db: Session, run: Run) -> set[JobState]:
    """Returns the states of the run's jobs without loading them, since a fleet's run has hundreds."""
    return set(db.scalars(select(Job.state).where(Job.run_id == run.id).distinct()))


def settle(db: Session, run: Run) -> None:
    """Derives the run's state from its jobs. When the run first ends, it queues the analysis and raises the alert."""
    states, before = job_states(db, run), run.state
    if states & {*WAITING, *LEASED}:
        run.state = _open_state(run, states)
        return
    run.state = _final_state(db, run, states)
    if run.finished_at is None or run.state != before:
        run.revision += 1  # its answer says whether it is over
        ran = select(func.count(Trial.round.distinct())).where(Trial.run_id == run.id, Trial.status.in_(REPORTED))
        run.rounds = db.scalar(ran) or run.rounds
    if run.finished_at is None:
        run.finished_at = now()
        analyse_soon(db, run)
        run_ended(db, run)


def analyse_soon(db: Session, run: Run) -> None:
    """Queues the task that adds an ended run to history. If the message is lost, the next tick does it."""
    enqueue(db, ANALYSE_RUN, str(run.id))


def _open_state(run: Run, states: set[JobState]) -> RunState:
    if "lost" in states and not states & {"running", "overdue"}:
        return "lost"
    if states & {"overdue", "lost"}:
        return "overdue"
    if run.cancelled_at:
        return "cancelling"
    if "paused" in states and "running" not in states:
        return "paused"
    return "running" if last_started_at(run) else "queued"


def _final_state(db: Session, run: Run, states: set[JobState]) -> RunState:
    if "released" in states:
        return "lost"
    if states & {"failed", "unrestored"}:
        return "failed"
    if run.cancelled_at:
        return "cancelled"
    measured = exists().where(
        Result.trial_id == Trial.id, Trial.run_id == run.id, Trial.status == "finished", Result.status == "ok"
    )
    return "finished" if db.scalar(select(measured)) else "failed"
