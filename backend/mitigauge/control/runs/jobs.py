"""Turns one machine's plan into rows: its frozen settings, its trials, its job, and its host's."""

import uuid
from dataclasses import asdict, replace

from sqlalchemy import select
from sqlalchemy.orm import Session

from mitigauge.base.errors import UserError
from mitigauge.control.runs.durations import Durations, estimate_durations, require_fit
from mitigauge.control.runs.planning import MachinePlan
from mitigauge.control.runs.switching import Switching
from mitigauge.control.settings.names import HOST
from mitigauge.store.database import Json
from mitigauge.store.models.runs import FrozenSetting, Job, Run, StateRole, Trial
from mitigauge_core import protocol
from mitigauge_core.protocol import Switch
from mitigauge_core.settings.switches import disrupts

# Left out of an order unless set, since an older agent refuses a job with a field that it does not know.
_OPTIONAL_FIELDS = ("mechanism", "pairing", "pace")
_FOR_PEOPLE = ("weakens", "changes_nothing")


def add_jobs(db: Session, run: Run, plan: MachinePlan, budget_seconds: float | None) -> None:
    durations, switchings = estimate_durations(db, plan), plan.switchings
    require_fit(plan, durations, budget_seconds)
    pace = protocol.Pace(durations.round, durations.way_back, budget_seconds)
    order = protocol.Job("", protocol.PROTOCOL_VERSION, [], plan.workloads, plan.trials, pairing=switchings.pairing)
    trials = _trials(db, run, plan, durations)
    job = _job(run, switchings.own, replace(order, pace=pace if switchings.disrupts or budget_seconds else None))
    job.offers, job.preparation_seconds = [asdict(offer) for offer in plan.offers], durations.preparation
    job.trials = trials
    if switchings.host and order.pairing:
        order = replace(
            order,
            workloads=[],
            trials=[replace(trial, workloads=[]) for trial in plan.trials],
            pairing=replace(order.pairing, role="host"),
            pace=replace(pace, budget_seconds=None),
        )
        of_host = _job(run, switchings.host, order, "host")
        of_host.preparation_seconds = durations.preparation
        db.flush()
        job.partner, of_host.partner = of_host, job


def _job(run: Run, switching: Switching, order: protocol.Job, role: StateRole = "measured") -> Job:
    job_id = uuid.uuid4()
    order = replace(order, id=str(job_id), settings=switching.settings, mechanism=switching.mechanism_name)
    job = Job(
        id=job_id,
        machine_id=switching.offer.machine.id,
        position=len(run.jobs),
        state="queued",
        role=role,
        order=_for_agent(order),
        offers=[],
        preparation_seconds=0,
        disrupts=disrupts(order),
        weakens=switching.weakens,
    )
    run.jobs.append(job)
    return job


def _for_agent(order: protocol.Job) -> Json:
    fields = {name: value for name, value in asdict(order).items() if name not in _OPTIONAL_FIELDS or value}
    for setting in fields["settings"]:
        for name in _FOR_PEOPLE:
            del setting[name]
    return fields


def _trials(db: Session, run: Run, plan: MachinePlan, durations: Durations) -> list[Trial]:
    earlier = db.scalars(select(FrozenSetting).filter_by(run_id=run.id, machine_id=plan.machine.id))
    frozen = {each.name: each for each in earlier}
    for fresh in (_frozen(run, plan, setting) for setting in plan.settings):
        if frozen.setdefault(fresh.name, fresh).switches != fresh.switches:
            raise UserError(f"{fresh.name} no longer means on {plan.machine.name} what it meant when the run began.")
    db.add_all(frozen.values())
    return [
        Trial(
            id=uuid.UUID(trial.id),
            run_id=run.id,
            setting=frozen[trial.setting],
            round=trial.round,
            position=position,
            status="planned",
            estimated_seconds=seconds,
        )
        for position, (trial, seconds) in enumerate(zip(plan.trials, durations.trials, strict=True))
    ]


def _frozen(run: Run, plan: MachinePlan, setting: protocol.Setting) -> FrozenSetting:
    host = plan.switchings.host.setting(setting.name) if plan.switchings.host else protocol.Setting("")
    of_machine = {key: level for key, level in host.expected.items() if not key.startswith(("process.", "binary."))}
    host_switches = [Switch(HOST + switch.kind, switch.values) for switch in host.switches]
    return FrozenSetting(
        run_id=run.id,
        machine_id=plan.machine.id,
        name=setting.name,
        position=run.settings.index(setting.name),
        factors=setting.factors | {f"host.{name}": level for name, level in host.factors.items()},
        switches=[asdict(switch) for switch in (*setting.switches, *host_switches)],
        expected=setting.expected | {f"host.{key}": level for key, level in of_machine.items()},
    )
