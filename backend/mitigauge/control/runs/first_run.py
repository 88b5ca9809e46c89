"""Starts the run that `serve --measure-now` queues on a first start.

It asks few questions, so that each gets enough rounds for a narrow interval.
"""

from dataclasses import replace

from sqlalchemy import exists, select
from sqlalchemy.orm import Session

from mitigauge.base.errors import UserError
from mitigauge.control.runs.names import first_run_name
from mitigauge.control.runs.planning import plan_run
from mitigauge.control.runs.schemas import NewRun
from mitigauge.control.runs.service import start_run
from mitigauge.control.settings.names import AS_IS
from mitigauge.control.suites.built_in import QUICK
from mitigauge.stats.protection.standing import CONTROL
from mitigauge.store.accounts.credentials import first_admin
from mitigauge.store.machines.service import catalogue_of, machine_named
from mitigauge.store.models.runs import Run
from mitigauge_core.protocol import Catalogue, Params, WorkloadRequest
from mitigauge_core.settings.switches import changes_machine

_SECONDS = 170
# The cases that are taken from the suite. Query 1 scans and sums, and query 3 joins. They take far less time than the
# start of their server, so more samples of them are cheap. A retpoline's cost is so large that two samples show it.
_CASES: dict[str, Params] = {
    "tpch": {"query": "1+3", "samples": 10},
    "syscall": {"case": "getppid"},
    "indirect-call": {"samples": 2},
}


def start_first_run(db: Session, machine_name: str) -> Run | None:
    """Queues a part of the quick suite, with as many rounds as fit, unless something has been measured before."""
    if db.scalar(select(exists().where(Run.kind == "measured"))):
        return None
    machine = machine_named(db, machine_name)
    if machine.on_battery:
        raise UserError("This machine is on battery, where its clock speed varies.")
    catalogue = catalogue_of(machine)
    if not catalogue or not (workloads := _workloads(catalogue)):
        raise UserError("No workload can run here; `mitigauge-agent doctor` says why.")
    request = NewRun(
        machines=[machine_name],
        workloads=workloads,
        settings=_settings(catalogue),
        time_seconds=_SECONDS,
        name=first_run_name(machine_name),
    )
    run = start_run(db, plan_run(db, request), first_admin(db))
    run.suite = QUICK.name
    return run


def _workloads(catalogue: Catalogue) -> list[WorkloadRequest]:
    """Takes the suite's first entry of each workload that can run. Its results join the suite's own series."""
    runnable = {offer.name for offer in catalogue.workloads if not offer.unavailable}
    chosen: dict[str, WorkloadRequest] = {}
    for each in QUICK.workloads:
        if each.name in runnable:
            chosen.setdefault(each.name, replace(each, params=each.params | _CASES.get(each.name, {})))
    return list(chosen.values())


def _settings(catalogue: Catalogue) -> list[str]:
    """Takes the baseline, the noise control, and the first setting of each kind that changes only the workload."""
    of_kind: dict[str, str] = {}
    for each in catalogue.settings:
        if each.switches and not (each.unavailable or each.changes_nothing or changes_machine(each.switches)):
            of_kind.setdefault(each.switches[0].mechanism, each.name)
    return [AS_IS, CONTROL, *of_kind.values()]
