"""Stores an agent's report of an observation once, and forgets that machine's old ones."""

import uuid
from dataclasses import asdict
from datetime import datetime, timedelta

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from mitigauge.base.errors import NotFound, UserError
from mitigauge.control.observations.checks import checked_observation, shortened
from mitigauge.control.observations.handing_out import shares_cpus_with_a_job
from mitigauge.store.database import now
from mitigauge.store.machines.service import store_state
from mitigauge.store.models.machines import Machine
from mitigauge.store.models.rates import ObservationRequest, ObservedRates
from mitigauge.store.models.runs import Job
from mitigauge_core.protocol import ObservationReport

# Estimates read the last 30 days.
_KEPT_FOR = timedelta(days=45)


def store_observation(db: Session, machine: Machine, request_id: uuid.UUID, report: ObservationReport) -> None:
    """Ends the request with the report's rates, or with the reason why there are none. The machine must be locked.

    Rates that come after the request has expired are still taken.
    """
    request = db.get(ObservationRequest, request_id, with_for_update=True)
    if request is None or request.machine_id != machine.id:
        raise NotFound(f"This machine was not asked for the observation {request_id}.")
    if request.ended_at and request.problem is None:
        return
    request.ended_at = now()
    if report.observation is None:
        request.problem = shortened(report.problem or "The agent gave no rates and no reason.")
        return
    try:
        observation = checked_observation(report.observation)
    except UserError as error:
        request.problem = f"The agent's report cannot be right. {error}"
        return
    # The times are the service's own, since a machine's clock may be wrong and a report may have waited in the spool.
    length = timedelta(seconds=observation.seconds)
    began = request.started_at or now() - length
    ended = min(began + length, now())
    if _has_job_begun(db, machine, began, ended):
        request.problem = "A run began meanwhile on the machine, its host or a guest, so the rates were not kept."
        return
    request.problem, state_id = None, store_state(db, report.state)
    db.add(
        ObservedRates(
            id=request.id, machine_id=machine.id, ended_at=ended, state_id=state_id, observation=asdict(observation)
        )
    )
    # Only newer rates push old ones out, so a machine always keeps its last.
    db.execute(delete(ObservedRates).filter_by(machine_id=machine.id).where(ObservedRates.ended_at < ended - _KEPT_FOR))


def _has_job_begun(db: Session, machine: Machine, since: datetime, until: datetime) -> bool:
    begun = Job.started_at.between(since, until) | Job.leased_at.between(since, until)
    return bool(db.scalar(select(shares_cpus_with_a_job(begun)).where(Machine.id == machine.id)))
