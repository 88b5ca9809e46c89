"""Says how far an observation has come, and lists machines' newest rates."""

import uuid

from sqlalchemy import case, func, select, true
from sqlalchemy.orm import Session

from mitigauge.control.observations.schemas import MachineRates, ObservationProgress, RequestView
from mitigauge.store.machines.service import machine_named
from mitigauge.store.models.machines import Machine
from mitigauge.store.models.rates import ObservationRequest, ObservedRates
from mitigauge.store.visibility import machine_is_shown

_STAGE = case(
    (ObservationRequest.problem.is_not(None), "failed"),
    (ObservationRequest.ended_at.is_not(None), "finished"),
    (ObservationRequest.started_at.is_not(None), "observing"),
    else_="waiting",
).label("stage")


def progress_of(db: Session, observation_id: uuid.UUID) -> ObservationProgress | None:
    """Returns None if no machine was asked, or if the requests have been forgotten."""
    own = select(_STAGE, func.count()).where(ObservationRequest.observation_id == observation_id)
    counts = dict(db.execute(own.group_by("stage")).all())
    return ObservationProgress(**counts) if counts else None


def list_rates(
    db: Session, names: list[str], labels: list[str], observation_id: uuid.UUID | None, limit: int, offset: int
) -> list[MachineRates]:
    """Lists the machines by name, each with its newest rates and request, or with those of one observation."""
    since = func.coalesce(ObservationRequest.ended_at, ObservationRequest.started_at, ObservationRequest.due_at)
    requests = select(
        ObservationRequest.id, ObservationRequest.seconds, ObservationRequest.problem, _STAGE, since.label("since")
    ).where(ObservationRequest.machine_id == Machine.id)
    if observation_id:
        requests = requests.where(ObservationRequest.observation_id == observation_id)
    request = requests.order_by(ObservationRequest.due_at.desc()).limit(1).lateral()
    own = select(ObservedRates.observation, ObservedRates.ended_at).where(ObservedRates.machine_id == Machine.id)
    if observation_id:
        own = own.where(ObservedRates.id == request.c.id)
    rates = own.order_by(ObservedRates.ended_at.desc()).limit(1).lateral()

    query = select(Machine.id.label("machine_id"), Machine.name, request, rates).select_from(Machine)
    query = query.join(request, true(), isouter=observation_id is None).outerjoin(rates, true())
    if names or labels:
        is_named = Machine.id.in_([machine_named(db, name).id for name in names])
        query = query.where(is_named | Machine.labels.contains(labels) if labels else is_named)
    else:
        query = query.where(request.c.id.is_not(None) | rates.c.ended_at.is_not(None))
    return [
        MachineRates(
            id=row.machine_id,
            machine=row.name,
            observation=row.observation,
            ended_at=row.ended_at,
            request=RequestView.model_validate(row, from_attributes=True) if row.id else None,
        )
        for row in db.execute(query.where(machine_is_shown()).order_by(Machine.name).limit(limit).offset(offset))
    ]
