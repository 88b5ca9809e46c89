"""Holds the tick's task for observations, which gives up on those that nobody answers."""

from mitigauge.control.observations.handing_out import expire_requests, forget_old_requests
from mitigauge.store.database import transaction


def expire_observations() -> None:
    with transaction() as db:
        expire_requests(db)
        forget_old_requests(db)
