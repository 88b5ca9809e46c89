"""Records in the audit log who or what paused a schedule, and reads that back."""

from sqlalchemy import select
from sqlalchemy.orm import Session

from mitigauge.store.accounts.audit import audit
from mitigauge.store.models.accounts import AuditEvent, User
from mitigauge.store.models.schedules import Schedule


def record_pause(db: Session, schedule: Schedule, user: User | None, cause: str = "") -> None:
    """Give the user who paused it, or else the cause as a sentence."""
    audit(db, user, "schedule.pause", schedule=schedule.name, schedule_id=str(schedule.id), cause=cause)


def why_paused(db: Session, schedule: Schedule) -> str | None:
    if not schedule.paused or schedule.ownerless:
        return None
    is_its_own = AuditEvent.details["schedule_id"].as_string() == str(schedule.id)
    pauses = select(AuditEvent).where(AuditEvent.action == "schedule.pause", is_its_own)
    last = db.scalar(pauses.order_by(AuditEvent.id.desc()).limit(1))
    if last is None:
        return None
    return f"{last.user.name} paused it." if last.user else last.details["cause"] or None
