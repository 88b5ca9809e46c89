"""Writes the audit log."""

from sqlalchemy.orm import Session

from mitigauge.store.models.accounts import AuditEvent, User


def audit(db: Session, user: User | None, action: str, /, **details: str) -> None:
    """With no user, it was done by an agent, or on the service's own host."""
    db.add(AuditEvent(user_id=user and user.id, action=action, details=details))
