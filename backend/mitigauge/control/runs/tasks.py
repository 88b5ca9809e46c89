"""Holds the tick's task for runs, which notices agents that have gone silent."""

from mitigauge.control.runs import leases
from mitigauge.store.database import transaction


def expire_leases() -> None:
    with transaction() as db:
        leases.expire_leases(db)
