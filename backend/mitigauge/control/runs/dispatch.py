"""Decides which job a machine gets next, and when."""

from datetime import timedelta

from sqlalchemy import exists, func, select
from sqlalchemy.orm import Session, aliased

from mitigauge.control.runs.durations import window_needed
from mitigauge.control.runs.extensions.changes import why_work_differs
from mitigauge.control.runs.leases import lock_job, renew
from mitigauge.store.database import Json, now
from mitigauge.store.machines.schemas import Upgrade
from mitigauge.store.machines.service import catalogue_of, is_online
from mitigauge.store.machines.upgrades import upgrade_needed
from mitigauge.store.models.machines import Machine
from mitigauge.store.models.runs import HOLDING, LEASED, WAITING, Job
from mitigauge.store.runs.lifecycle import fail_waiting_jobs
from mitigauge_core.protocol import PROTOCOL_VERSION, WorkloadOffer

_LOST_JOB = "The agent no longer has this job, and gets the rest of it after an upgrade."


def lease_next_job(db: Session, machine: Machine, offers: list[WorkloadOffer] | None) -> Json | None:
    """Leases the job that the machine is to do now, if there is one, and returns its order.

    An agent that asks while it holds a job has lost it, and gets the rest again. One of another version gets nothing.
    `offers` is None if the stored catalogue is current.
    """
    if upgrade_needed(machine):
        return None
    open_jobs = db.execute(
        select(Job.id, Job.state)
        .where(Job.machine_id == machine.id, Job.state.in_((*WAITING, *HOLDING)))
        .order_by(Job.created_at, Job.run_id, Job.position)
    ).all()
    held = [row.id for row in open_jobs if row.state in HOLDING]
    for job_id in held or [row.id for row in open_jobs]:
        job = lock_job(db, machine, job_id)
        if job.state in LEASED:
            if (job.problem or "").startswith(_LOST_JOB):
                job.problem = None
            renew(db, job)
            return _remainder(job)
        if job.state in WAITING and _has_partner_at_hand(db, job) and why_waiting(db, job) is None:
            if problem := why_work_differs(db, job, _stored_offers(machine) if offers is None else offers):
                fail_waiting_jobs(db, job.run, {job: problem})
                return None
            for each in filter(None, (job, job.partner)):
                each.leased_at = now()
                each.started_at = each.started_at or now()
                each.run.started_at = each.run.started_at or now()
                renew(db, each)
            return _remainder(job)
    return None


def explain_lost_job(db: Session, machine: Machine, upgrade: Upgrade) -> None:
    """Notes on a job that an agent of another version has lost why it is not sent again."""
    job_id = db.scalar(select(Job.id).where(Job.machine_id == machine.id, Job.state.in_(LEASED)))
    job = lock_job(db, machine, job_id) if job_id else None
    if job and job.state in LEASED:
        job.problem = f"{_LOST_JOB} {upgrade.message}"


def why_waiting(db: Session, job: Job) -> str | None:
    """Says what keeps a queued or paused job from starting, or returns None if nothing does."""
    for each in filter(None, (job, job.partner)):
        machine = each.machine
        needed = timedelta(seconds=window_needed(each) if each.disrupts else 0)
        whose = "" if each is job else f" of {machine.name}"
        if upgrade := upgrade_needed(machine):
            return f"Waiting for an upgrade. {upgrade.message}"
        if not is_online(machine) and not is_held(db, machine):
            return f"Waiting for the agent{whose}, which is silent"
        keeps_to_windows = each.disrupts or each.run.keeps_to_windows
        if keeps_to_windows and machine.window_until and machine.window_until - now() < needed:
            windows = ", ".join((machine.policy or {}).get("windows", []))
            room = " with room for a round" if each.disrupts else ""
            return f"Waiting for a maintenance window{whose}{room} ({windows}, its local time)"
        if is_held(db, machine):
            return "Waiting for its turn"
    return _why_no_slot(db, job)


def _stored_offers(machine: Machine) -> list[WorkloadOffer]:
    catalogue = catalogue_of(machine)
    return catalogue.workloads if catalogue else []


def _has_partner_at_hand(db: Session, job: Job) -> bool:
    """Says whether the other job of a pairing can start too, and locks its machine. It is true for a job alone.

    If a request of that machine is being served, the answer is no, and the next poll tries again.
    """
    if job.partner is None:
        return True
    other = select(Machine.id).where(Machine.id == job.partner.machine_id)
    return job.partner.state in WAITING and bool(db.scalar(other.with_for_update(key_share=True, skip_locked=True)))


def is_held(db: Session, machine: Machine) -> bool:
    """Says whether a job holds the machine: its own, the other job of its pairing, or one that changes its host."""
    partner = aliased(Job)
    paired = exists().where(partner.id == Job.partner_id, partner.machine_id == machine.id)
    of_host = (Job.machine_id == machine.host_id) & Job.disrupts
    holding = exists().where(Job.state.in_(HOLDING), (Job.machine_id == machine.id) | paired | of_host)
    return bool(db.scalar(select(holding)))


def _why_no_slot(db: Session, job: Job) -> str | None:
    """Says why the run's limit on machines at a time keeps this job waiting, if it does."""
    limit = job.run.max_parallel
    if limit is None:
        return None
    # A guest and its host count as one.
    pair = func.least(Job.id, Job.partner_id)
    holding = db.execute(select(pair, Job.state).where(Job.run_id == job.run_id, Job.state.in_(HOLDING))).all()
    if job.disrupts and any(state == "lost" for _, state in holding):
        return "Waiting, since another machine of this run has not come back"
    if len({key for key, _ in holding}) >= limit:
        return f"Waiting for its turn: this run takes {'one machine' if limit == 1 else f'{limit} machines'} at a time"
    return None


def _remainder(job: Job) -> Json:
    """Returns the job's order with only the trials that are due, and what is left of its time budget."""
    due = set() if job.run.cancelled_at else {str(trial.id) for trial in job.due_trials()}
    order = {**job.order, "trials": [trial for trial in job.order["trials"] if trial["id"] in due]}
    # A job may have been planned before the service was upgraded. Every stored order is valid in this version too.
    order["protocol"] = PROTOCOL_VERSION
    if (order.get("pace") or {}).get("budget_seconds"):
        order["pace"] = order["pace"] | {"budget_seconds": order["pace"]["budget_seconds"] - job.spent_seconds}
    return order
