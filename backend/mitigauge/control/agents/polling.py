"""Decides how long an idle agent waits between polls: the larger the fleet, the longer."""

import random
import time
from datetime import timedelta
from functools import cache

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from mitigauge.base.config import config
from mitigauge.store.database import Json, now
from mitigauge.store.models.machines import Machine
from mitigauge_core.host.system import THIS_MACHINE

_POLLS_PER_SECOND = 20
_RECOUNT_SECONDS = 2
# When this process last counted the machines that are online, and how many it found.
_counted = (float("-inf"), 0)
_boot_id = cache(THIS_MACHINE.boot_id)


def idle_reply(db: Session, digest: object) -> Json:
    """Returns the PollReply that gives the agent nothing to do."""
    return {
        "job": None,
        "poll_seconds": _seconds_until_next_poll(db),
        "service_boot_id": _boot_id(),
        "digest": str(digest) if digest else None,
    }


def _seconds_until_next_poll(db: Session) -> float:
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
