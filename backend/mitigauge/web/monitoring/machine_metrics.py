"""Gives each machine's state, and what its mitigations cost, as metrics."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import Any

from prometheus_client.core import Metric
from sqlalchemy import select
from sqlalchemy.orm import Session, joinedload

from mitigauge.insight.across_runs import current
from mitigauge.insight.across_runs.fleet import Fleet
from mitigauge.insight.across_runs.open_caveats import open_caveats_by_source
from mitigauge.insight.answers.caveats import caveats_of
from mitigauge.insight.answers.marks import Mark, costs_among
from mitigauge.present.runs.alarms import alarms
from mitigauge.store.database import Json
from mitigauge.store.machines.service import is_online
from mitigauge.store.models.machines import Machine
from mitigauge.web.monitoring.gauges import gauge

_ALARMS = ("weakened", "overdue", "lost", "unrestored")
_CASE = ("machine", "workload", "params", "metric", "setting", "against")


def state_metrics(db: Session) -> Iterator[Metric]:
    """Yields the state of each machine that has had an agent. Any other's state is only what a file once said."""
    with_agent = select(Machine).where(Machine.last_seen_at.is_not(None)).order_by(Machine.name)
    machines = db.scalars(with_agent.options(joinedload(Machine.snapshot))).all()
    yield gauge(
        "machine_info",
        "What the machine's agent last reported.",
        ["machine", "cpu", "kernel", "microcode", "agent_version"],
        ((_description(each), 1) for each in machines),
    )
    yield gauge(
        "machine_online",
        "Whether the machine's agent has called in lately.",
        ["machine"],
        (([each.name], is_online(each)) for each in machines),
    )
    yield gauge(
        "machine_last_seen_timestamp_seconds",
        "When the machine's agent last called in.",
        ["machine"],
        (([each.name], _seconds(each.last_seen_at)) for each in machines),
    )
    yield gauge(
        "machine_vulnerability",
        "The status of each vulnerability outside runs.",
        ["machine", "vulnerability", "status"],
        (
            ([each.name, name, found["status"]], 1)
            for each in machines
            for name, found in _state(each).get("vulnerabilities", {}).items()
        ),
    )
    raised = {(each.machine, each.kind) for each in alarms(db)}
    yield gauge(
        "machine_alarm",
        "Whether a run has the machine weakened now, or it is overdue, lost or unrestored.",
        ["machine", "kind"],
        (([each.name, kind], (each.name, kind) in raised) for each in machines for kind in _ALARMS),
    )


def cost_metrics(db: Session) -> Iterator[Metric]:
    """Yields the newest cost of each primary metric, as the Overview shows it."""
    fleet = Fleet(db)
    costs = costs_among(current.current_costs(fleet, primary=True, examples=False))
    of_runs = open_caveats_by_source(fleet, costs)
    cases = [(_case(each), each) for each in costs]
    answers = [(case, caveats_of([each], of_runs[each.source])) for case, each in cases]
    yield gauge(
        "cost_ratio",
        "Performance kept under the more protected setting: 0.9 is a cost of 10%.",
        _CASE,
        ((case, each.value) for case, each in cases),
    )
    yield gauge(
        "cost_ratio_low", "The lower end of the cost ratio's 95% interval.", _CASE, ((c, each.low) for c, each in cases)
    )
    yield gauge(
        "cost_ratio_high",
        "The upper end of the cost ratio's 95% interval.",
        _CASE,
        ((c, each.high) for c, each in cases),
    )
    yield gauge(
        "cost_complete",
        "Whether the cost's run, and any newer one that gave no cost, measured all that was asked for on this machine.",
        _CASE,
        ((case, not any(each.is_gap for each in caveats)) for case, caveats in answers),
    )
    yield gauge(
        "cost_caveat",
        "Each caveat of the cost, by its code.",
        (*_CASE, "code"),
        (([*case, each.code], 1) for case, caveats in answers for each in caveats),
    )
    yield gauge(
        "cost_measured_timestamp_seconds",
        "When the cost was measured.",
        _CASE,
        ((case, _seconds(each.measured_at)) for case, each in cases),
    )


def _seconds(time: datetime | None) -> float | None:
    return time.timestamp() if time else None


def _state(machine: Machine) -> Json:
    return machine.snapshot.state.observed if machine.snapshot and machine.snapshot.state else {}


def _description(machine: Machine) -> Sequence[str]:
    facts = machine.snapshot.facts if machine.snapshot else {}
    state = _state(machine)
    known: list[Any] = [facts.get("cpu_name"), state.get("kernel"), state.get("microcode"), machine.agent_version]
    return [machine.name, *(each or "" for each in known)]


def _case(mark: Mark) -> Sequence[str]:
    params = ",".join(f"{name}={value}" for name, value in sorted(mark.params.items()))
    return mark.machine, mark.workload, params, mark.metric, mark.setting, mark.against or ""
