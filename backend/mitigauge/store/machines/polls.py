"""Stores what an agent's poll says of its machine."""

from dataclasses import asdict, replace
from datetime import datetime, timedelta

from sqlalchemy.orm import Session

from mitigauge.base.digests import content_id
from mitigauge.store.database import now
from mitigauge.store.machines.service import snapshot_of
from mitigauge.store.models.machines import Machine
from mitigauge_core.protocol import Poll

_WEEK_SECONDS = 7 * 24 * 3600


def end_of_window(seconds_left: float | None) -> datetime | None:
    """Says when a machine's present maintenance window ends."""
    return None if seconds_left is None else now() + timedelta(seconds=min(max(0, seconds_left), _WEEK_SECONDS))


def record_poll(db: Session, machine: Machine, poll: Poll) -> None:
    """Stores the facts, state, policy and catalogue of a poll, unless they are the same as in the last one."""
    digest = content_id(repr(replace(poll, window_seconds=None, observing=None)))  # much quicker than `asdict`
    if machine.poll_digest == digest:
        return
    machine.snapshot = snapshot_of(db, machine, poll.facts, poll.state)
    machine.poll_digest = digest
    machine.policy = asdict(poll.policy)
    machine.catalogue = asdict(poll.catalogue)
    machine.on_battery = poll.on_battery
