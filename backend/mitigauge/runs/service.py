"""Starting and cancelling runs, and the state that follows from their jobs.

Whoever changes a run, its jobs or its trials locks the run's row first.
"""

import uuid
from dataclasses import asdict

from sqlalchemy import exists, func, select, update
from sqlalchemy.orm import Session

from mitigauge.accounts.models import Role, User
from mitigauge.accounts.roles import require_role
from mitigauge.accounts.service import audit
from mitigauge.alerts.of_runs import run_ended
from mitigauge.database import Json, now
from mitigauge.errors import Conflict, NotFound, UserError
from mitigauge.queue import enqueue
from mitigauge.results.classes import declare_classes
from mitigauge.results.models import Result
from mitigauge.runs.jobs import add_jobs
from mitigauge.runs.models import LEASED, REPORTED, WAITING, Job, JobState, Run, RunState, Trial
from mitigauge.runs.planning import Plan
from mitigauge.runs.schemas import RunChange
from mitigauge.suites.service import suite_named
from mitigauge_agent.parameters import unknown_name

ANALYSE_RUN = "results.analyse_run"


def get_run(db: Session, run_id: uuid.UUID, *, lock: bool = False, even_deleted: bool = False) -> Run:
    # FOR NO KEY UPDATE, which lets readers add rows to the cache meanwhile.
    run = db.get(Run, run_id, with_for_update={"key_share": True} if lock else None, populate_existing=lock)
    if run is None:
        raise NotFound(f"There is no run {run_id}.")
    if run.deleted_at and not even_deleted:
        raise NotFound(f"The run {run_id} was deleted. An admin can restore it for 30 days.")
    return run


def require_may_start(plan: Plan, role: Role) -> None:
    require_role(role, "runner", "Starting a run")
    if any(each.switchings.disrupts for each in plan.machines):
        require_role(role, "operator", "A run that reboots or changes a machine")


def start_run(db: Session, plan: Plan, user: User, role: Role | None = None, run_id: uuid.UUID | None = None) -> Run:
    """`role` is the one that they act with, where a token's scope lowers their own."""
    require_may_start(plan, role or user.role)
    request = plan.request
    machines = [each.machine.name for each in plan.machines]
    workloads = list(dict.fromkeys(workload.name for workload in plan.machines[0].workloads))
    where = machines[0] if len(machines) == 1 else f"{len(machines)} machines"
    what = request.suite if request.suite and not request.workloads else ", ".join(workloads)
    run = Run(
        id=run_id or uuid.uuid4(),
        name=request.name or "What costs the most: " * bool(request.find_costs) + f"{what} on {where}",
        kind="measured",
        state="queued",
        baseline=plan.baseline,
        rounds=max(each.rounds for each in plan.machines),
        stopping=request.stopping,
        brief=_brief(db, plan),
        seed=plan.seed,
        suite=request.suite and request.suite.lower(),
        machines=machines,
        settings=plan.settings,
        workloads=workloads,
        max_parallel=plan.max_parallel,
        left_out=[each.model_dump() for each in plan.left_out],
        created_by=user.id,
    )
    db.add(run)
    db.flush()
    for machine_plan in plan.machines:
        add_jobs(db, run, machine_plan, request.budget_seconds)
    declare_classes(db, {offer.name: offer.category for each in plan.machines for offer in each.offers})
    audit(db, user, "run.start", run=str(run.id), machines=", ".join(machines), settings=", ".join(plan.settings))
    db.flush()
    return run


def _brief(db: Session, plan: Plan) -> Json:
    request = plan.request
    screened = plan.machines if request.find_costs else []
    return {
        "request": request.model_dump(mode="json"),
        "suite": request.suite and list(map(asdict, suite_named(db, request.suite).workloads)),
        "screened": {each.machine.name: list(map(asdict, each.screened)) for each in screened},
    }


def change_run(db: Session, run_id: uuid.UUID, change: RunChange, user: User) -> Run:
    run = get_run(db, run_id, lock=True)
    run.name = change.name or run.name
    run.tags = run.tags if change.tags is None else sorted(set(change.tags))
    run.notes = run.notes if change.notes is None else change.notes.strip()
    if change.protected is not None:
        say_protected(db, run, change.protected)
    audit(db, user, "run.change", run=str(run.id), change=change.model_dump_json(exclude_none=True))
    return run


def say_protected(db: Session, run: Run, settings: list[str]) -> None:
    for name in settings:
        if name not in run.settings:
            raise UserError(unknown_name("setting", name, run.settings, " among this run's settings"))
    run.protected = list(dict.fromkeys(settings))
    run.revision += 1
    analyse_soon(db, run)


def cancel_run(db: Session, run_id: uuid.UUID, user: User | None) -> Run:
    run = get_run(db, run_id, lock=True)
    if run.cancelled_at:
        return run
    if run.finished_at:
        raise Conflict(f"This run has already ended: it is {run.state}.")
    run.cancelled_at = now()
    for job in run.jobs:
        if job.state in WAITING:
            close_job(job, "cancelled")
    audit(db, user, "run.cancel", run=str(run.id))
    settle(db, run)
    return run


def set_exclusion(db: Session, run_id: uuid.UUID, trial_id: uuid.UUID, user: User, reason: str | None) -> None:
    """Leaves a trial out of the comparisons or, with no reason, takes it back in."""
    run = get_run(db, run_id, lock=True)
    changed = db.scalar(
        update(Trial)
        .where(Trial.id == trial_id, Trial.run_id == run.id)
        .values(exclusion_reason=reason, excluded_at=now() if reason else None, excluded_by=user.id if reason else None)
        .returning(Trial.id)
    )
    if changed is None:
        raise NotFound(f"This run has no trial {trial_id}.")
    run.revision += 1
    analyse_soon(db, run)
    audit(
        db,
        user,
        "trial.exclude" if reason else "trial.include",
        run=str(run.id),
        trial=str(trial_id),
        reason=reason or "",
    )


def close_job(job: Job, state: JobState) -> None:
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
    """Without loading the jobs, of which a fleet's run has hundreds."""
    return set(db.scalars(select(Job.state).where(Job.run_id == run.id).distinct()))


def settle(db: Session, run: Run) -> None:
    """Derives the run's state from its jobs."""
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
    """Brings history up to date with a run that has ended. If this is lost, the next tick does it."""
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
    return "running" if run.started_at else "queued"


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
