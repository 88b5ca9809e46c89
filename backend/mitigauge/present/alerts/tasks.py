"""Sends the deliveries that are due. However slow the destinations, this takes one worker's slot and locks no row."""

import logging
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait

from sqlalchemy import func, select

from mitigauge.base.config import config
from mitigauge.base.errors import UserError
from mitigauge.present.alerts import deliveries
from mitigauge.store.alerts.encryption import MissingKey, encrypt_stored_urls, url_of
from mitigauge.store.database import transaction
from mitigauge.store.models.alerts import Delivery
from mitigauge.store.queue import DELIVER, enqueue

logger = logging.getLogger(__name__)
# The two keys of the advisory lock that the one sender holds.
_SENDER = (2, 0)
# Apprise sends from a pool of its own, which may have no more threads than this.
_AT_ONCE = 5


def queue_due_deliveries() -> None:
    """Queues the sender if a delivery is due. It runs on each tick of the workers.

    It also encrypts any URL that is not yet under the current key, as after restoring a backup without the key.
    """
    with transaction() as db:
        encrypt_stored_urls(db, config().secret_keys)
        if deliveries.any_due(db):
            enqueue(db, DELIVER)


def deliver() -> None:
    """Sends until nothing is due. Destinations are served side by side, and each gets one message at a time."""
    with transaction() as guard, ThreadPoolExecutor(_AT_ONCE) as pool:
        if not guard.scalar(select(func.pg_try_advisory_xact_lock(*_SENDER))):
            return
        sending: dict[int, Future[None]] = {}
        while True:
            with transaction() as db:
                delivery = deliveries.claim(db, list(sending)) if len(sending) < _AT_ONCE else None
            if delivery:
                sending[delivery.destination_id] = pool.submit(_attempt, delivery.id)
            elif not sending:
                return
            else:
                wait(sending.values(), timeout=1, return_when=FIRST_COMPLETED)
                for destination_id in [key for key, attempt in sending.items() if attempt.done()]:
                    sending.pop(destination_id).result()


def _attempt(delivery_id: int) -> None:
    """Tries one delivery, and records how it went."""
    from mitigauge.present.alerts import channels, messages  # keeps Apprise and numpy out of the scheduler's process

    with transaction() as db:
        delivery = db.get(Delivery, delivery_id)
        if delivery is None:
            return
        alert, destination = delivery.alert, delivery.destination
        try:
            url = url_of(destination, config().secret_keys)
        except MissingKey as error:
            deliveries.settle(db, delivery_id, str(error), was_tried=False)
            return
        content = messages.content_of(db, alert)
    is_success = alert.event == "run-finished" and content.answer is not None and content.answer.complete
    link = (config().public_url or destination.base_url) + alert.path
    try:
        problem = channels.send(
            url, channels.Message(alert.id, alert.event, content.title, content.body, link, is_success)
        )
    except UserError as error:
        problem = str(error)
    except Exception as error:  # the error's text may quote the URL, so only its type is kept
        problem = f"Sending failed with {type(error).__name__}."
    if problem:
        logger.warning("Alert %d did not reach %r: %s", alert.id, destination.name, problem)
    with transaction() as db:
        deliveries.settle(db, delivery_id, problem)
