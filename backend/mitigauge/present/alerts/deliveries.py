"""The course of a delivery: claimed, sent outside any transaction, and then settled."""

from collections.abc import Collection
from datetime import timedelta

from sqlalchemy import Select, select
from sqlalchemy.orm import Session

from mitigauge.store.alerts.subjects import is_shown
from mitigauge.store.database import now
from mitigauge.store.models.alerts import Delivery

# Each pause is twice the one before, which adds up to 17 hours.
MOST_ATTEMPTS = 12
_FIRST_PAUSE = timedelta(seconds=30)
_PAUSE_FOR_KEY = timedelta(minutes=1)
# If the worker dies while sending, the delivery is due again after this.
_CLAIM = timedelta(minutes=5)


def any_due(db: Session) -> bool:
    return bool(db.scalar(select(_due().exists())))


def claim(db: Session, busy_destinations: Collection[int]) -> Delivery | None:
    due = _due().where(Delivery.destination_id.not_in(busy_destinations)).order_by(Delivery.due_at, Delivery.id)
    delivery = db.scalar(due.limit(1).with_for_update(of=Delivery, skip_locked=True))
    if delivery:
        delivery.due_at = now() + _CLAIM
    return delivery


def settle(db: Session, delivery_id: int, problem: str | None, *, was_tried: bool = True) -> None:
    """One that could not be tried, for want of the key, uses up no attempt. It waits for as long as that takes."""
    delivery = db.get(Delivery, delivery_id, with_for_update=True)
    if delivery is None:  # its destination was deleted meanwhile
        return
    # Loaded first: a second UPDATE of the row would lock its destination, and deadlock with deleting that.
    is_test = delivery.alert.event == "test"
    delivery.attempts += was_tried
    delivery.problem, delivery.due_at = problem, None
    if problem is None:
        delivery.sent_at = now()
    elif not was_tried and not is_test:
        delivery.due_at = now() + _PAUSE_FOR_KEY
    elif delivery.attempts < MOST_ATTEMPTS and not is_test:
        delivery.due_at = now() + _FIRST_PAUSE * 2 ** (delivery.attempts - 1)


def _due() -> Select[Delivery]:
    """Those of a deleted run wait, in case it is restored."""
    return select(Delivery).join(Delivery.alert).where(Delivery.due_at <= now(), is_shown())
