"""Hands a request to its agent while no job is at work there, and gives up on one that nobody answers."""

from datetime import timedelta

from sqlalchemy import ColumnElement, case, delete, exists, func, or_, select, update
from sqlalchemy.orm import Session, aliased

from mitigauge.base.config import config
from mitigauge.base.spelling import spell_duration
from mitigauge.store.database import Json, now
from mitigauge.store.models.machines import Machine
from mitigauge.store.models.rates import ObservationRequest
from mitigauge.store.models.runs import HOLDING, Job

_REQUESTS_KEPT_FOR = timedelta(days=7)
_IS_OPEN = ObservationRequest.ended_at.is_(None)


def shares_cpus_with_a_job(*which: ColumnElement[bool]) -> ColumnElement[bool]:
    """Holds for a machine if such a job is its own, its host's or a guest's. That job's load is not the machine's."""
    other = aliased(Machine)
    near = or_(other.id == Machine.id, other.host_id == Machine.id, other.id == Machine.host_id)
    return exists().where(other.id == Job.machine_id, near, *which).correlate(Machine)


def direct_observing(db: Session, machine: Machine, observing: str | None) -> Json:
    """Returns the fields of a poll's reply that start or stop an observation. Call it after leasing any job.

    An agent that is not observing what it was given has lost it or was interrupted, and gets it again.
    """
    own = select(ObservationRequest).where(ObservationRequest.machine_id == machine.id, _IS_OPEN)
    request = db.scalar(own.where(ObservationRequest.due_at <= now()).with_for_update())
    if request is None and observing is None:
        return {}
    if db.scalar(select(shares_cpus_with_a_job(Job.state.in_(HOLDING))).where(Machine.id == machine.id)):
        if request:
            request.started_at = None
        return {"stop_observing": True} if observing else {}
    if request is None or observing or request.due_at < now() - _patience():
        return {}
    request.started_at = now()
    return {"observation": {"id": str(request.id), "seconds": request.seconds}}


def expire_requests(db: Session) -> None:
    """Fails each request that was not begun in time, or whose report is overdue."""
    waited = spell_duration(_patience().total_seconds())
    is_busy = exists().where(
        Machine.id == ObservationRequest.machine_id, shares_cpus_with_a_job(Job.state.in_(HOLDING))
    )
    problem = case(
        (ObservationRequest.started_at.is_not(None), "The agent was told to begin, but never reported."),
        (is_busy, f"It could not begin within {waited}. A run is at work on the machine, its host or a guest."),
        else_=f"The agent did not begin within {waited}. It was silent, or busy with a run.",
    )
    counted_until = ObservationRequest.started_at + ObservationRequest.seconds * timedelta(seconds=1)
    last_news = func.coalesce(counted_until + timedelta(seconds=config().lease_seconds), ObservationRequest.due_at)
    overdue = select(ObservationRequest.id).where(
        _IS_OPEN, ObservationRequest.due_at < now() - _patience(), last_news < now()
    )
    expiring = update(ObservationRequest).where(ObservationRequest.id.in_(overdue.with_for_update(skip_locked=True)))
    db.execute(expiring.values(ended_at=now(), problem=problem).execution_options(synchronize_session=False))


def forget_old_requests(db: Session) -> None:
    """Deletes the requests that ended long ago. Their rates stay."""
    old = select(ObservationRequest.id).where(ObservationRequest.ended_at < now() - _REQUESTS_KEPT_FOR)
    db.execute(delete(ObservationRequest).where(ObservationRequest.id.in_(old.with_for_update(skip_locked=True))))


def _patience() -> timedelta:
    return timedelta(seconds=config().lost_after_seconds)
