"""Keeps through a restore what others rely on: the URLs of alert destinations, alerts' ids, and the audit log."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import func, select, update
from sqlalchemy.orm import Session

from mitigauge.store.backups.users import Users
from mitigauge.store.models.accounts import AuditEvent, Revocation, User
from mitigauge.store.models.alerts import Alert, Destination

_ALERT_IDS = func.pg_get_serial_sequence(Alert.__tablename__, "id")


@dataclass(frozen=True)
class Continuity:
    destinations: Sequence[Sequence[Any]]
    next_alert_id: int
    audit_log: Sequence[Sequence[Any]]


def read_continuity(db: Session) -> Continuity:
    urls = (Destination.encrypted_url, Destination.plain_url, Destination.address)
    events = select(AuditEvent.at, AuditEvent.action, AuditEvent.details, User.name, User.created_at)
    return Continuity(
        db.execute(select(Destination.id, Destination.created_at, *urls)).all(),
        db.execute(select(func.nextval(_ALERT_IDS))).scalar_one(),
        db.execute(events.outerjoin(AuditEvent.user).order_by(AuditEvent.id)).all(),
    )


def apply_continuity(db: Session, before: Continuity) -> None:
    """Updates the restored destinations and alert ids. Call it after `apply_withdrawals`, which marks deleted ones."""
    for key, created_at, encrypted_url, plain_url, address in before.destinations:
        same = update(Destination).filter_by(id=key, created_at=created_at)
        db.execute(same.values(encrypted_url=encrypted_url, plain_url=plain_url, address=address))
    for destination in db.scalars(select(Destination)).all():
        if db.get(Revocation, destination.digest):
            db.delete(destination)
    # A webhook drops an alert whose id it has seen.
    db.execute(select(func.setval(_ALERT_IDS, func.greatest(func.nextval(_ALERT_IDS), before.next_alert_id), False)))


def keep_audit_log(db: Session, before: Continuity, users: Users) -> None:
    """Adds the events that the backup lacks. If it lacks an event's user too, their name goes into the details."""
    restored = {(at, action) for at, action in db.execute(select(AuditEvent.at, AuditEvent.action))}
    for at, action, details, name, created_at in before.audit_log:
        if (at, action) not in restored:
            user = users.get((name, created_at))
            by = {"by": name} if name and user is None else {}
            db.add(AuditEvent(at=at, action=action, user_id=user.id if user else None, details=details | by))
    db.flush()
