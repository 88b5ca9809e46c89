"""Writes the audit log."""

from sqlalchemy.orm import Session

from mitigauge.store.models.accounts import AuditEvent, User


def audit(db: Session, user: User | None, action: str, /, **details: str) -> None:
    """Records an action. `user` is None if an agent did it, the service itself, or someone on its host."""
    db.add(AuditEvent(user_id=user.id if user else None, action=action, details=details))
