"""Decides who may delete a saved suite."""

from sqlalchemy import exists, func, select
from sqlalchemy.orm import Session

from mitigauge.store.accounts.roles import require_role
from mitigauge.store.models.accounts import Role, User
from mitigauge.store.models.schedules import Schedule


def require_right_to_delete(db: Session, name: str, user: User, role: Role) -> None:
    """Requires an operator if someone else's schedule runs the suite.

    Otherwise a runner could save another suite in its place, and so choose what runs with that owner's rights.
    """
    runs_it = func.lower(Schedule.request["suite"].astext) == name.lower()
    if db.scalar(select(exists().where(runs_it, Schedule.owner_id != user.id))):
        require_role(role, "operator", "Deleting a suite that another's schedule runs")
