"""Finds out whether the service can take work."""

from datetime import datetime

from sqlalchemy import select
from sqlalchemy.orm import Session

from mitigauge.base.config import config
from mitigauge.store.models.machines import Machine


def awaited_machine(db: Session, started_at: datetime) -> str | None:
    """Names the machine that `serve` waits for, if its agent has not polled since `started_at`.

    The query runs even if no machine is awaited, since it also proves that the database answers.
    """
    awaited = config().await_machine
    last_seen_at = db.scalar(select(Machine.last_seen_at).where(Machine.name == awaited))
    return awaited if last_seen_at is None or last_seen_at < started_at else None
