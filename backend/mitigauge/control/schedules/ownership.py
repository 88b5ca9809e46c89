"""Pauses a schedule whose owner or token can no longer start its run. It then waits for someone to take it over."""

from sqlalchemy import ColumnElement, select
from sqlalchemy.orm import Session

from mitigauge.base.errors import Forbidden, UserError
from mitigauge.control.schedules.requests import request_of, require_startable
from mitigauge.store.accounts.audit import audit
from mitigauge.store.accounts.makers import why_token_has_ended, why_user_has_no_rights
from mitigauge.store.accounts.roles import ROLES, reaches
from mitigauge.store.alerts.outbox import raise_alert
from mitigauge.store.models.accounts import Role, User
from mitigauge.store.models.schedules import Schedule


def role_of(schedule: Schedule) -> Role:
    """Returns the role that the schedule acts with: its owner's, or the scope of its token if that is lower."""
    return min(schedule.owner.role, schedule.scope or schedule.owner.role, key=ROLES.index)


def why_rights_ended(db: Session, schedule: Schedule) -> str | None:
    return why_user_has_no_rights(schedule.owner) or why_token_has_ended(db, schedule.token_ids, expiry_counts=True)


def refusal_of_owner(schedule: Schedule, error: Forbidden) -> str:
    return f"Its owner, {schedule.owner.name}, was refused: “{error}”"


def disown(db: Session, schedule: Schedule, cause: str) -> None:
    """Pauses the schedule until someone takes it over, with an alert if it was active. The schedule must be locked."""
    if not schedule.paused:
        lines = [cause, "It starts no run by itself until someone takes it over."]
        raise_alert(db, "run-failed", f"Schedule paused: {schedule.name}", lines, "/schedules")
    schedule.paused, schedule.due_at, schedule.ownerless = True, None, cause
    audit(db, None, "schedule.disown", schedule=schedule.name, cause=cause)


def review_schedules_of(db: Session, user: User) -> None:
    """Disowns the schedules that the user can no longer start. Call it when their rights or tokens have changed."""
    for schedule in _locked(db, Schedule.owner_id == user.id):
        if cause := why_rights_ended(db, schedule) or _why_role_is_too_low(db, schedule):
            disown(db, schedule, cause)


def review_all_schedules(db: Session) -> None:
    """Disowns every schedule whose rights have ended. The tick calls it, since no event says that a token expired."""
    owned = db.scalars(select(Schedule).where(Schedule.ownerless.is_(None))).all()
    for schedule in _locked(db, Schedule.id.in_([each.id for each in owned if why_rights_ended(db, each)])):
        if cause := why_rights_ended(db, schedule):  # unless it was taken over just now
            disown(db, schedule, cause)


def _locked(db: Session, which: ColumnElement[bool]) -> list[Schedule]:
    query = select(Schedule).where(which, Schedule.ownerless.is_(None)).order_by(Schedule.id)
    return list(db.scalars(query.with_for_update(key_share=True).execution_options(populate_existing=True)))


def _why_role_is_too_low(db: Session, schedule: Schedule) -> str | None:
    if reaches(role_of(schedule), "operator"):
        return None
    try:
        require_startable(db, request_of(schedule), role_of(schedule))
    except Forbidden as error:
        return refusal_of_owner(schedule, error)
    except UserError:  # its run cannot be planned now, so its next firing decides
        return None
    return None
