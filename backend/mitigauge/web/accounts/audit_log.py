"""Reads the audit log."""

from sqlalchemy import select
from sqlalchemy.orm import Session, joinedload

from mitigauge.store.models.accounts import AuditEvent
from mitigauge.web.accounts.schemas import AuditEntry


def audit_entries(
    db: Session, user: str | None, action_prefix: str, before: int | None, limit: int
) -> list[AuditEntry]:
    """Lists the matching entries, the newest first. `before` is the id of an entry."""
    query = select(AuditEvent).where(AuditEvent.action.startswith(action_prefix, autoescape=True))
    if user:
        query = query.where(AuditEvent.user.has(name=user))
    if before is not None:
        query = query.where(AuditEvent.id < before)
    events = db.scalars(query.options(joinedload(AuditEvent.user)).order_by(AuditEvent.id.desc()).limit(limit))
    return [_entry(each) for each in events]


def _entry(event: AuditEvent) -> AuditEntry:
    name = event.user.name if event.user else None
    return AuditEntry(id=event.id, at=event.at, user=name, action=event.action, details=event.details)
