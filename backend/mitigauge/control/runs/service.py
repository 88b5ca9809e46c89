"""Starts a planned run: checks the user's role, and stores the run with a job for each machine."""

import uuid
from dataclasses import asdict

from sqlalchemy.orm import Session

from mitigauge.control.runs.jobs import add_jobs
from mitigauge.control.runs.names import automatic_name
from mitigauge.control.runs.plans import Plan
from mitigauge.control.suites.service import suite_named
from mitigauge.store.accounts.audit import audit
from mitigauge.store.accounts.roles import require_role
from mitigauge.store.database import Json
from mitigauge.store.models.accounts import Role, User
from mitigauge.store.models.runs import Run
from mitigauge.store.results.classes import declare_classes
from mitigauge.store.results.known_noise import known_noise_for
from mitigauge.store.runs.records import RunRecord
from mitigauge.store.runs.writer import RunWriter


def require_may_start(plan: Plan, role: Role) -> None:
    require_role(role, "runner", "Starting a run")
    if any(each.switchings.disrupts for each in plan.machines):
        require_role(role, "operator", "A run that reboots or changes a machine")


def start_run(db: Session, plan: Plan, user: User, role: Role | None = None, run_id: uuid.UUID | None = None) -> Run:
    """Stores the run and its jobs. Give `role` where a token's scope lowers the user's own role."""
    require_may_start(plan, role or user.role)
    request = plan.request
    machines = [each.machine.name for each in plan.machines]
    workloads = list(dict.fromkeys(workload.name for workload in plan.machines[0].workloads))
    whole_suite = None if request.workloads else request.suite
    record = RunRecord(
        id=run_id or uuid.uuid4(),
        name=request.name or automatic_name(whole_suite, workloads, machines, bool(request.find_costs)),
        kind="measured",
        state="queued",
        baseline=plan.baseline,
        rounds=max(each.rounds for each in plan.machines),
        stopping=request.stopping,
        brief=_brief(db, plan),
        seed=plan.seed,
        suite=None if request.suite is None else request.suite.lower(),
        machines=machines,
        settings=plan.settings,
        workloads=workloads,
        max_parallel=plan.max_parallel,
        left_out=[each.model_dump() for each in plan.left_out],
    )
    run = RunWriter.for_new_run(db, record, user).run
    for machine_plan in plan.machines:
        add_jobs(db, run, machine_plan.first_stage, request.limit_seconds)
    declare_classes(db, {offer.name: offer.category for each in plan.machines for offer in each.offers})
    audit(db, user, "run.start", run=str(run.id), machines=", ".join(machines), settings=", ".join(plan.settings))
    db.flush()
    run.known_noise = known_noise_for(db, run)
    return run


def _brief(db: Session, plan: Plan) -> Json:
    """Returns what later stages and repeats of the run are planned from."""
    request = plan.request
    screened = plan.machines if request.find_costs else []
    return {
        "request": request.model_dump(mode="json"),
        "suite": list(map(asdict, suite_named(db, request.suite).workloads)) if request.suite else None,
        "screened": {each.machine.name: list(map(asdict, each.screened)) for each in screened},
        "adjustable": {each.machine.name: each.adjustable for each in plan.machines},
        # The rounds that were previewed, on each machine whose first round is a stage of its own.
        "sized_rounds": {each.machine.name: each.rounds for each in plan.machines if each.first_round_alone},
        "most_rounds": {each.machine.name: each.most_rounds for each in plan.machines if each.most_rounds},
    }
