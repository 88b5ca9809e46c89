"""Lets admins manage destinations, list alerts and retry deliveries."""

from sqlalchemy import func, select
from sqlalchemy.exc import IntegrityError
from sqlalchemy.orm import Session, selectinload

from mitigauge.base.config import config
from mitigauge.base.errors import Conflict, NotFound
from mitigauge.present.alerts.messages import content_of
from mitigauge.present.alerts.schemas import AlertView, DeliveryView, DestinationChange, DestinationView, NewDestination
from mitigauge.store.accounts.audit import audit
from mitigauge.store.accounts.credentials import remember_revocation
from mitigauge.store.alerts.encryption import key_problem, store_url
from mitigauge.store.alerts.outbox import raise_alert
from mitigauge.store.alerts.subjects import is_shown
from mitigauge.store.database import now
from mitigauge.store.models.accounts import User
from mitigauge.store.models.alerts import Alert, Delivery, Destination
from mitigauge.store.queue import DELIVER, enqueue

_UNDELIVERED = Delivery.problem.is_not(None)


def get_destination(db: Session, destination_id: int) -> Destination:
    """Finds a destination, and locks it against other changes until the transaction ends."""
    destination = db.get(Destination, destination_id, with_for_update={"key_share": True})
    if destination is None:
        raise NotFound(f"There is no destination {destination_id}.")
    return destination


def add_destination(db: Session, new: NewDestination, admin: User, base_url: str) -> Destination:
    destination = Destination()
    _save(db, destination, new, base_url)
    _audit(db, admin, "destination.create", destination)
    return destination


def change_destination(
    db: Session, destination: Destination, change: DestinationChange, admin: User, base_url: str
) -> None:
    _save(db, destination, change, base_url)
    _audit(db, admin, "destination.change", destination, url="replaced" if change.url else "kept")


def delete_destination(db: Session, destination: Destination, admin: User) -> None:
    _audit(db, admin, "destination.delete", destination)
    remember_revocation(db, destination.digest)
    db.delete(destination)


def send_test(db: Session, destination: Destination, admin: User) -> AlertView:
    lines = [f"{admin.name} is checking that alerts reach {destination.name}."]
    alert_id = raise_alert(db, "test", "A test from mitigauge", lines, "/alerts", only_to=destination)
    _audit(db, admin, "destination.test", destination)
    return _alert_view(db, db.get_one(Alert, alert_id))


def retry_delivery(db: Session, delivery_id: int, admin: User) -> None:
    delivery = db.get(Delivery, delivery_id, with_for_update=True)
    if delivery is None:
        raise NotFound(f"There is no delivery {delivery_id}.")
    if delivery.problem is None:
        raise Conflict(f"This delivery has not failed: it is {delivery.state}.")
    delivery.due_at = now()
    audit(db, admin, "delivery.retry", destination=delivery.destination.name, alert=delivery.alert.title)
    enqueue(db, DELIVER)


def destination_views(db: Session, only: Destination | None = None) -> list[DestinationView]:
    missed = func.count().filter(_UNDELIVERED, Alert.event != "test", is_shown())
    query = select(Destination, func.max(Delivery.sent_at), missed)
    query = query.outerjoin(Delivery).outerjoin(Delivery.alert).group_by(Destination.id).order_by(Destination.name)
    if only:
        query = query.where(Destination.id == only.id)
    return [
        DestinationView(
            **{name: getattr(each, name) for name in ("id", "name", "address", "events")},
            last_sent_at=last_sent_at,
            undelivered=undelivered,
            key_problem=key_problem(each, config().secret_keys),
        )
        for each, last_sent_at, undelivered in db.execute(query)
    ]


def alert_views(db: Session, undelivered: bool, before: int | None, limit: int) -> list[AlertView]:
    query = select(Alert).where(is_shown()).options(selectinload(Alert.deliveries).joinedload(Delivery.destination))
    if undelivered:
        query = query.where(Alert.deliveries.any(_UNDELIVERED))
    if before is not None:
        query = query.where(Alert.id < before)
    return [_alert_view(db, each) for each in db.scalars(query.order_by(Alert.id.desc()).limit(limit))]


def _save(db: Session, destination: Destination, given: NewDestination | DestinationChange, base_url: str) -> None:
    if given.url:
        from mitigauge.present.alerts.channels import address_of  # Apprise is slow to load, and seldom needed

        destination.address = address_of(given.url)
        store_url(destination, given.url, config().secret_keys)
    if given.events is not None:
        destination.events = sorted(set(given.events))
    destination.name = name = given.name or destination.name
    destination.base_url = base_url
    db.add(destination)
    try:
        db.flush()
    except IntegrityError:
        raise Conflict(f"There is already a destination called {name}.") from None


def _audit(db: Session, admin: User, action: str, destination: Destination, **more: str) -> None:
    events = ", ".join(destination.events)
    audit(db, admin, action, destination=destination.name, address=destination.address, events=events, **more)


def _alert_view(db: Session, alert: Alert) -> AlertView:
    own = {name: getattr(alert, name) for name in ("id", "at", "event", "path")} | vars(content_of(db, alert))
    return AlertView(**own, deliveries=[_delivery_view(each) for each in alert.deliveries])


def _delivery_view(delivery: Delivery) -> DeliveryView:
    own = {name: getattr(delivery, name) for name in DeliveryView.model_fields.keys() - {"destination"}}
    return DeliveryView(**own, destination=delivery.destination.name)
