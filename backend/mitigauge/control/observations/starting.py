"""Asks machines for an observation. It is not a run: it holds no machine, changes none, and needs no window."""

import uuid
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from datetime import timedelta

from sqlalchemy import Text, any_, literal, select
from sqlalchemy.dialects.postgresql import ARRAY, insert
from sqlalchemy.orm import Session

from mitigauge.base.errors import UserError
from mitigauge.control.agents.enrolment import enrolled_machines
from mitigauge.control.observations.schemas import NewObservation, Omission, StartedObservation
from mitigauge.store.database import now
from mitigauge.store.machines.service import machine_named, machines_labelled
from mitigauge.store.models.machines import Machine
from mitigauge.store.models.rates import ObservationRequest
from mitigauge_core.consent.refusals import OBSERVING_FORBIDDEN
from mitigauge_core.protocol import PROTOCOL_VERSION

# The starts are spread out, so that a large fleet's reports do not all arrive at once.
_STARTS_PER_SECOND = 10
_ALREADY_ASKED = "An earlier observation of it has not ended."


@dataclass(frozen=True)
class ObservationPlan:
    machines: list[Machine]
    seconds: int
    left_out: list[Omission]


def plan_observation(db: Session, request: NewObservation, only: Collection[str] | None = None) -> ObservationPlan:
    """Chooses the machines. It refuses if one that was named cannot be observed, or if none can."""
    if not request.machines and not request.labels:
        raise UserError("Name at least one machine, or a label.")
    named = [machine_named(db, name) for name in request.machines]
    chosen = dict.fromkeys([*named, *(machines_labelled(db, request.labels) if request.labels else [])])
    enrolled, able, unable = enrolled_machines(db), [], defaultdict(list)
    for machine in (each for each in chosen if only is None or each.name in only):
        reason = _why_not_observable(machine, machine.id in enrolled)
        if reason is None:
            able.append(machine)
        elif machine in named:
            raise UserError(f"{machine.name} cannot be observed. {reason}")
        else:
            unable[reason].append(machine.name)
    if unable and not able:
        reason, names = next(iter(unable.items()))
        raise UserError(f"None of these machines can be observed. {names[0]}: {reason}")
    return ObservationPlan(able, request.seconds, [Omission(reason=why, machines=of) for why, of in unable.items()])


def start_observation(db: Session, plan: ObservationPlan) -> StartedObservation:
    """Asks each of the plan's machines, except those that have yet to answer an earlier request."""
    # The lock keeps a machine from being removed meanwhile. It is taken by name, as everywhere.
    names = literal([each.name for each in plan.machines], ARRAY(Text))
    present = select(Machine.id).where(Machine.name == any_(names))
    machine_ids = db.scalars(present.order_by(Machine.name).with_for_update(read=True, key_share=True))
    observation_id, first = uuid.uuid4(), now()
    shared = {"observation_id": observation_id, "seconds": plan.seconds}
    rows = [
        {**shared, "machine_id": machine_id, "due_at": first + timedelta(seconds=place // _STARTS_PER_SECOND)}
        for place, machine_id in enumerate(machine_ids)
    ]
    asking = insert(ObservationRequest).on_conflict_do_nothing().returning(ObservationRequest.machine_id)
    asked = set(db.scalars(asking, rows)) if rows else set()
    busy = [each.name for each in plan.machines if each.id not in asked]
    left_out = [*plan.left_out, *([Omission(reason=_ALREADY_ASKED, machines=busy)] if busy else [])]
    return StartedObservation(id=observation_id, asked=len(asked), left_out=left_out)


def _why_not_observable(machine: Machine, is_enrolled: bool) -> str | None:
    """Gives a reason that names no machine, so that many can share it."""
    if not is_enrolled:
        return "It has no agent."
    if machine.protocol is None or machine.policy is None:
        return "Its agent has not reported yet."
    if machine.protocol != PROTOCOL_VERSION:
        return "Its agent and the service speak different protocols. Its page says which needs an upgrade."
    return None if machine.policy.get("allow_observing") else OBSERVING_FORBIDDEN
