"""Stores one machine's plan: its frozen settings, its job and trials, and its host's job if the host is switched."""

import uuid
from dataclasses import asdict, replace

from sqlalchemy import select
from sqlalchemy.orm import Session

from mitigauge.base.errors import UserError
from mitigauge.control.runs.durations import estimate_durations, require_fit
from mitigauge.control.runs.plans import MachinePlan
from mitigauge.control.runs.switching import Switching
from mitigauge.control.settings.names import HOST
from mitigauge.store.models.runs import FrozenSetting, Job, Run, StateRole
from mitigauge.store.runs.records import TrialRecord
from mitigauge.store.runs.writer import RunWriter
from mitigauge_core import protocol
from mitigauge_core.protocol import Switch
from mitigauge_core.settings.switches import disrupts


def add_jobs(db: Session, run: Run, plan: MachinePlan, budget_seconds: float | None) -> None:
    durations, switchings = estimate_durations(db, plan), plan.switchings
    require_fit(plan, durations, budget_seconds)
    pace = protocol.Pace(durations.round, durations.way_back, budget_seconds)
    order = protocol.Job(
        "", protocol.PROTOCOL_VERSION, [], plan.workloads, plan.trials, pairing=switchings.pairing, methods=plan.methods
    )
    writer = RunWriter(db, run)
    frozen = _freeze_settings(db, writer, plan)
    job = _job(run, switchings.own, replace(order, pace=pace if switchings.disrupts or budget_seconds else None))
    job.offers, job.preparation_seconds = [asdict(offer) for offer in plan.offers], durations.preparation
    writer.add_trials(
        TrialRecord(
            id=uuid.UUID(trial.id),
            setting=frozen[trial.setting],
            round=trial.round,
            position=position,
            status="planned",
            job_id=job.id,
            estimated_seconds=seconds,
        )
        for position, (trial, seconds) in enumerate(zip(plan.trials, durations.trials, strict=True))
    )
    if switchings.host and order.pairing:
        order = replace(
            order,
            workloads=[],
            methods=[],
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
        order=asdict(order),
        offers=[],
        preparation_seconds=0,
        disrupts=disrupts(order),
        weakens=switching.weakens,
    )
    run.jobs.append(job)
    return job


def _freeze_settings(db: Session, writer: RunWriter, plan: MachinePlan) -> dict[str, FrozenSetting]:
    """Freezes the settings that no earlier stage had, and refuses one whose meaning has changed since then."""
    earlier = db.scalars(select(FrozenSetting).filter_by(run_id=writer.run.id, machine_id=plan.machine.id))
    frozen = {each.name: each for each in earlier}
    for setting in plan.settings:
        name = setting.name
        host = plan.switchings.host.setting(name) if plan.switchings.host else protocol.Setting("")
        of_machine = {key: level for key, level in host.expected.items() if not key.startswith(("process.", "binary."))}
        host_switches = [Switch(HOST + switch.kind, switch.values) for switch in host.switches]
        switches = [asdict(switch) for switch in (*setting.switches, *host_switches)]
        if name not in frozen:
            factors = setting.factors | {f"host.{factor}": level for factor, level in host.factors.items()}
            expected = setting.expected | {f"host.{key}": level for key, level in of_machine.items()}
            frozen[name] = writer.freeze_setting(plan.machine.id, name, factors, switches, expected)
        elif frozen[name].switches != switches:
            raise UserError(f"{name} no longer means on {plan.machine.name} what it meant when the run began.")
    return frozen
