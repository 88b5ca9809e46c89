"""Holds the work on accounts that a worker does at each tick."""

from mitigauge.store.database import transaction
from mitigauge.web.accounts import passwords


def forget_old_failures() -> None:
    with transaction() as db:
        passwords.forget_old_failures(db)
