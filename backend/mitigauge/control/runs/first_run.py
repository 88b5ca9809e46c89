"""Starts the run that `serve --measure-now` queues on a first start."""

from sqlalchemy import exists, select
from sqlalchemy.orm import Session

from mitigauge.base.errors import UserError
from mitigauge.control.runs.durations import estimate_durations
from mitigauge.control.runs.planning import plan_run
from mitigauge.control.runs.schemas import NewRun
from mitigauge.control.runs.service import start_run
from mitigauge.control.suites.built_in import QUICK
from mitigauge.store.accounts.credentials import first_admin
from mitigauge.store.machines.service import catalogue_of, machine_named
from mitigauge.store.models.runs import Run

_TARGET_SECONDS = 170
_FEWEST_ROUNDS, _MOST_ROUNDS = 4, 10


def start_first_run(db: Session, machine_name: str) -> Run | None:
    """Queues the quick suite, with as many rounds as fit, unless something has been measured before."""
    if db.scalar(select(exists().where(Run.kind == "measured"))):
        return None
    machine = machine_named(db, machine_name)
    if machine.on_battery:
        raise UserError("This machine is on battery, where its clock speed varies.")
    catalogue = catalogue_of(machine)
    runnable = {offer.name for offer in catalogue.workloads if not offer.unavailable} if catalogue else set()
    workloads = [workload for workload in QUICK.workloads if workload.name in runnable]
    if not workloads:
        raise UserError("No workload can run here; `mitigauge-agent doctor` says why.")
    request = NewRun(machines=[machine_name], workloads=workloads, rounds=1, name=f"{QUICK.name} on {machine_name}")
    one_round = estimate_durations(db, plan_run(db, request).machines[0])
    fitting = int((_TARGET_SECONDS - one_round.preparation) / one_round.round)
    request.rounds = min(max(fitting, _FEWEST_ROUNDS), _MOST_ROUNDS)
    run = start_run(db, plan_run(db, request), first_admin(db))
    run.suite = QUICK.name
    return run
