"""Reads what a schedule starts, which is a run or an observation, and checks that it could start now."""

from sqlalchemy.orm import Session

from mitigauge.control.observations.schemas import NewObservation
from mitigauge.control.observations.starting import plan_observation
from mitigauge.control.runs.planning import plan_run
from mitigauge.control.runs.schemas import NewRun
from mitigauge.control.runs.service import require_may_start
from mitigauge.store.accounts.roles import require_role
from mitigauge.store.models.accounts import Role
from mitigauge.store.models.schedules import Schedule


def request_of(schedule: Schedule) -> NewRun | NewObservation:
    return (NewObservation if schedule.observes else NewRun).model_validate(schedule.request)


def require_startable(db: Session, request: NewRun | NewObservation, role: Role) -> None:
    """Raises Forbidden if the role is too low, and another UserError if it cannot be planned."""
    if isinstance(request, NewRun):
        require_may_start(plan_run(db, request), role)
    else:
        require_role(role, "runner")
        plan_observation(db, request)
