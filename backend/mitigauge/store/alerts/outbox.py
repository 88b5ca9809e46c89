"""Writes an alert in the transaction of its cause. The worker sends it once that has committed."""

import uuid
from collections.abc import Iterable

from sqlalchemy import select
from sqlalchemy.dialects.postgresql import insert
from sqlalchemy.orm import Session

from mitigauge.base.plain_text import on_one_line
from mitigauge.store.database import now
from mitigauge.store.models.alerts import Alert, AlertEvent, Delivery, Destination
from mitigauge.store.queue import DELIVER, enqueue

_MOST_LINES, _LONGEST_LINE, _LONGEST_TITLE = 20, 500, 240


def raise_alert(
    db: Session,
    event: AlertEvent,
    title: str,
    lines: Iterable[str],
    path: str,
    *,
    key: str | None = None,
    run_id: uuid.UUID | None = None,
    only_to: Destination | None = None,
) -> int | None:
    """Stores an alert for each destination that wants it. Returns its id, or None if its `key` was raised before."""
    text = {"title": _short_line(title, _LONGEST_TITLE), "body": as_body(lines)}
    full_key = f"{event} {key}" if key else None
    adding = insert(Alert).values(event=event, key=full_key, path=path, run_id=run_id, **text)
    alert_id: int | None = db.scalar(adding.on_conflict_do_nothing().returning(Alert.id))
    if alert_id is None:
        return None
    wanted = Destination.id == only_to.id if only_to else Destination.events.contains([event])
    # Locked, because a destination that is deleted just now would fail the transaction, and with it the alert's cause.
    destinations = db.scalars(select(Destination.id).where(wanted).with_for_update(read=True, key_share=True)).all()
    db.add_all(Delivery(alert_id=alert_id, destination_id=each, due_at=now()) for each in destinations)
    if destinations:
        enqueue(db, DELIVER)
    return alert_id


def as_body(lines: Iterable[str]) -> str:
    every = list(lines)
    shown = [_short_line(line, _LONGEST_LINE) for line in every[:_MOST_LINES]]
    if len(every) > _MOST_LINES:
        shown.append(f"And {len(every) - _MOST_LINES} more.")
    return "\n".join(shown)


def _short_line(text: str, longest: int) -> str:
    """Shortens the text to one line, so that a name in it can start neither a mail header nor a line of its own."""
    flat = on_one_line(text)
    return flat if len(flat) <= longest else flat[: longest - 1] + "…"
