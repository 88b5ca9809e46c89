"""Holds the routes that ask machines to count how often they enter the kernel, and that show their rates."""

import uuid
from typing import Annotated

from fastapi import APIRouter, Depends, Query

from mitigauge.base.errors import Conflict, NotFound
from mitigauge.base.spelling import list_briefly
from mitigauge.control.observations import listing, starting
from mitigauge.control.observations.schemas import MachineRates, NewObservation, ObservationProgress, StartedObservation
from mitigauge.store.accounts.audit import audit
from mitigauge.store.machines.schemas import Label, Name
from mitigauge.web.dependencies import Db, Runner, may_read
from mitigauge.web.parameters import Limit

router = APIRouter(tags=["observations"], dependencies=[Depends(may_read)])


@router.post("/observations", status_code=201)
def start_observation(body: NewObservation, db: Db, user: Runner) -> StartedObservation:
    """Asks machines to count for some seconds. Each begins at its next poll at which no run is at work there."""
    plan = starting.plan_observation(db, body)
    started = starting.start_observation(db, plan)
    if not started.asked:
        raise Conflict(f"An earlier observation of {list_briefly(each.name for each in plan.machines)} has not ended.")
    audit(db, user, "observation.start", request=body.model_dump_json(exclude_defaults=True))
    return started


@router.get("/observations/{observation_id}")
def read_observation(observation_id: uuid.UUID, db: Db) -> ObservationProgress:
    """Says how far an observation has come. It has ended once no machine is waiting or observing."""
    progress = listing.progress_of(db, observation_id)
    if progress is None:
        raise NotFound(f"There is no observation {observation_id}.")
    return progress


@router.get("/rates")
def list_rates(
    db: Db,
    machine: Annotated[list[Name], Query(default_factory=list, max_length=1000)],
    label: Annotated[list[Label], Query(default_factory=list, max_length=50)],
    observation: Annotated[uuid.UUID | None, Query(description="Gives its rates in place of the newest.")] = None,
    limit: Limit = 100,
    offset: Annotated[int, Query(ge=0, lt=2**31)] = 0,
) -> list[MachineRates]:
    """Lists the newest rates of the named machines, and of those that have all of the labels.

    With no name and no label, it lists every machine that was asked for an observation.
    """
    return listing.list_rates(db, machine, label, observation, limit, offset)
