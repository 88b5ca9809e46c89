"""Refuses to add rounds where they would not measure what the run's earlier rounds did."""

from collections.abc import Iterable, Iterator
from dataclasses import asdict

from pydantic import TypeAdapter
from sqlalchemy import select
from sqlalchemy.orm import Session

from mitigauge.base.errors import Conflict
from mitigauge.base.spelling import list_briefly
from mitigauge.control.runs.plans import MachinePlan
from mitigauge.control.settings.resolution import MachineOffer
from mitigauge.store.models.results import StoredExecution
from mitigauge.store.models.runs import Job, Trial
from mitigauge.store.results.circumstances import machine_circumstances
from mitigauge.store.runs.schemas import OFFERS
from mitigauge_core.protocol import State, WorkloadOffer
from mitigauge_core.state.differences import differing_levels, own_arguments

_STATE = TypeAdapter(State)
_ADVICE = "Added rounds would not measure the same thing, so start a new run."


def require_same_machine(job: Job) -> None:
    """Refuses a machine that is no longer as this job left it."""
    if changed := list(_machine_changes(job, MachineOffer.of(job.machine))):
        raise Conflict(f"{job.machine.name} has changed since the run, in its {list_briefly(changed)}. {_ADVICE}")


def require_same_work(db: Session, first: Job, plan: MachinePlan) -> None:
    """Refuses a plan whose settings, boots or workloads are not those of the machine's first job."""
    if change := next(_plan_changes(db, first, plan), None):
        raise Conflict(f"On {plan.machine.name}, {change}. {_ADVICE}")


def why_work_differs(db: Session, job: Job, offers: Iterable[WorkloadOffer]) -> str | None:
    """Says why a job that waited would not measure what its run has so far, if a workload was edited meanwhile."""
    if job.position and not job.started_at and (edited := _edited(db, job, offers)):
        return f"On {job.machine.name}, the definition of the workload {edited[0]} has changed. {_ADVICE}"
    return None


def _machine_changes(job: Job, now: MachineOffer) -> Iterator[str]:
    stored = job.state_after or job.state_before
    snapshot = next((trial.snapshot for trial in job.trials if trial.snapshot), None)
    before = machine_circumstances(stored.observed if stored else None, snapshot.facts if snapshot else {})
    after = machine_circumstances(asdict(now.state), asdict(now.facts))
    yield from (name for name, value in before.items() if value and after[name] and after[name] != value)
    if stored:
        state = _STATE.validate_python(stored.observed)
        if own_arguments(state) != own_arguments(now.state):
            yield "kernel arguments"
        if levels := differing_levels(state, now.state):
            yield f"state ({list_briefly(levels)})"


def _plan_changes(db: Session, first: Job, plan: MachinePlan) -> Iterator[str]:
    jobs = [each for each in (first, first.partner) if each]
    parts = plan.switchings.parts
    if [(each.machine_id, each.order.get("mechanism")) for each in jobs] != [
        (part.offer.machine.id, part.mechanism_name) for part in parts
    ]:
        yield "the host or the way to boot has changed"
    for job, part in zip(jobs, parts, strict=True):
        for earlier, setting in zip(job.order["settings"], map(asdict, part.settings), strict=True):
            if any(earlier[name] != setting[name] for name in ("switches", "expected")):
                yield f"{setting['name']} no longer means what it meant when the run began"

    edited = _edited(db, first, plan.offers)
    then = zip(first.order["workloads"], OFFERS.validate_python(first.offers), strict=True)
    for (asked, old), workload, new in zip(then, plan.workloads, plan.offers, strict=True):
        kept = all(workload.params.get(name) == value for name, value in asked["params"].items())
        if new.name in edited or not kept or old.compiled != new.compiled:
            yield f"the definition of the workload {new.name} has changed"


def _edited(db: Session, job: Job, offers: Iterable[WorkloadOffer]) -> list[str]:
    """Names the workloads whose definition is not the one that the job's run has measured on its machine."""
    digests = db.execute(
        select(StoredExecution.workload, StoredExecution.resolved["definition"].as_string())
        .distinct()
        .join(Trial)
        .join(Job)
        .where(Job.run_id == job.run_id, Job.machine_id == job.machine_id)
    ).all()
    now = {each.name: each.definition for each in offers if each.definition}
    return [name for name, digest in digests if digest and digest != now.get(name, digest)]
