"""Decides how long an idle agent waits between polls: the larger the fleet, the longer."""

import random
import time
from datetime import timedelta

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from mitigauge.base.config import config
from mitigauge.store.database import now
from mitigauge.store.models.machines import Machine

_POLLS_PER_SECOND = 20
_RECOUNT_SECONDS = 2
# When this process last counted the machines that are online, and how many it found.
_counted = (float("-inf"), 0)


def seconds_until_next_poll(db: Session) -> float:
    # A machine counts as online for the length of a lease.
    stretched = min(_online(db) / _POLLS_PER_SECOND, config().lease_seconds / 2)
    # The waits are spread out, or agents that came back together would stay in step.
    return max(config().poll_seconds, stretched * random.uniform(0.8, 1))


def _online(db: Session) -> int:
    """Counts the machines that are online. The count is reused for a few seconds."""
    global _counted
    if time.monotonic() - _counted[0] > _RECOUNT_SECONDS:
        since = now() - timedelta(seconds=config().lease_seconds)
        _counted = time.monotonic(), db.scalars(select(func.count()).where(Machine.last_seen_at > since)).one()
    return _counted[1]
