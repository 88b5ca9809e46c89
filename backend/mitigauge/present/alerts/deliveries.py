"""Claims deliveries and records how they went. They are sent between those two steps, outside any transaction."""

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
    """Takes the delivery that has been due longest, unless its destination is busy, and postpones it meanwhile."""
    due = _due().where(Delivery.destination_id.not_in(busy_destinations)).order_by(Delivery.due_at, Delivery.id)
    delivery = db.scalar(due.limit(1).with_for_update(of=Delivery, skip_locked=True))
    if delivery:
        delivery.due_at = now() + _CLAIM
    return delivery


def settle(db: Session, delivery_id: int, problem: str | None, *, was_tried: bool = True) -> None:
    """Records how an attempt went, and when the next is due. A failed test message is not tried again.

    A delivery that could not be tried, because the key is missing, uses up no attempt and waits for the key.
    """
    delivery = db.get(Delivery, delivery_id, with_for_update=True)
    if delivery is None:  # its destination was deleted meanwhile
        return
    # The alert is loaded before the row changes, since loading flushes. A second UPDATE of the row would lock its
    # destination, and could deadlock with a request that deletes the destination.
    is_test = delivery.alert.event == "test"
    if was_tried:
        delivery.attempts += 1
    delivery.problem, delivery.due_at = problem, None
    if problem is None:
        delivery.sent_at = now()
    elif not was_tried and not is_test:
        delivery.due_at = now() + _PAUSE_FOR_KEY
    elif delivery.attempts < MOST_ATTEMPTS and not is_test:
        delivery.due_at = now() + _FIRST_PAUSE * 2 ** (delivery.attempts - 1)


def _due() -> Select[Delivery]:
    """Selects the deliveries that are due. Those about a deleted run wait, in case the run is restored."""
    return select(Delivery).join(Delivery.alert).where(Delivery.due_at <= now(), is_shown())
