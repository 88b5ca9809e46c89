"""Takes the states of machines that have no agent into the inventory."""

import uuid
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict
from datetime import UTC, datetime
from typing import Literal

from sqlalchemy import select
from sqlalchemy.dialects.postgresql import insert
from sqlalchemy.orm import Session, selectinload

from mitigauge.base.digests import content_id
from mitigauge.base.errors import UserError
from mitigauge.store.database import now
from mitigauge.store.machines.profiles import profile_of, store_profiles
from mitigauge.store.machines.schemas import MOST_AHEAD, SavedState
from mitigauge.store.machines.service import ensure_machines
from mitigauge.store.models.accounts import Token
from mitigauge.store.models.machines import Machine, Snapshot, StoredState

# The last two leave the machine's state as it was.
Outcome = Literal["added", "changed", "confirmed", "older", "has-agent"]
_EARLIEST = datetime.fromtimestamp(0, UTC)


def store_saved_states(db: Session, states: Sequence[SavedState]) -> dict[str, Outcome]:
    """Stores each state, unless its machine has an agent or a newer state. It says what became of each."""
    _check(states)
    ids = ensure_machines(db, (each.machine for each in states)).values()
    locked = select(Machine).where(Machine.id.in_(ids)).order_by(Machine.name).with_for_update(key_share=True)
    machines = {each.name: each for each in db.scalars(locked.options(selectinload(Machine.snapshot)))}
    with_agent = set(db.scalars(select(Token.machine_id).where(Token.machine_id.in_(ids), Token.revoked_at.is_(None))))
    outcomes: dict[str, Outcome] = {}
    new: list[tuple[Machine, SavedState]] = []
    for saved in states:
        machine = machines[saved.machine]
        machine.labels = sorted({*machine.labels, *saved.labels})
        outcome = outcomes[machine.name] = "has-agent" if machine.id in with_agent else _outcome(machine, saved)
        if outcome in ("added", "changed"):
            new.append((machine, saved))
        if outcome not in ("older", "has-agent"):
            machine.state_file_at = _date(saved)
    _store_snapshots(db, new)
    return outcomes


def _check(states: Sequence[SavedState]) -> None:
    name, times = Counter(each.machine for each in states).most_common(1)[0]
    if times > 1:
        raise UserError(f"{name} is given {times} states. Give each machine one.")
    for each in states:
        if not each.state.vulnerabilities:
            raise UserError(f"The state of {each.machine} names no vulnerability.")
        if each.observed_at > now() + MOST_AHEAD:
            raise UserError(f"The state of {each.machine} is dated {each.observed_at:%Y-%m-%d}, in the future.")


def _outcome(machine: Machine, saved: SavedState) -> Outcome:
    if machine.resting_state_id is None:
        return "added"
    known_at = machine.state_file_at or machine.last_seen_at
    if known_at and _date(saved) < known_at:
        return "older"
    shown = machine.snapshot
    is_same = shown and shown.state_id == machine.resting_state_id == _state_id(saved)
    return "confirmed" if shown and is_same and shown.facts == asdict(saved.facts) else "changed"


def _store_snapshots(db: Session, new: Sequence[tuple[Machine, SavedState]]) -> None:
    if not new:
        return
    state_ids = [_state_id(saved) for _, saved in new]
    rows = {key: {"id": key, "observed": asdict(saved.state)} for key, (_, saved) in zip(state_ids, new, strict=True)}
    db.execute(insert(StoredState).on_conflict_do_nothing(), [rows[key] for key in sorted(rows)])
    facts = [asdict(saved.facts) for _, saved in new]
    profile_ids = store_profiles(db, [profile_of(own, saved.state) for own, (_, saved) in zip(facts, new, strict=True)])
    snapshots = [
        Snapshot(machine_id=machine.id, taken_at=_date(saved), facts=own, state_id=state_id, profile_id=profile_id)
        for (machine, saved), own, state_id, profile_id in zip(new, facts, state_ids, profile_ids, strict=True)
    ]
    db.add_all(snapshots)
    db.flush()
    for (machine, _), snapshot in zip(new, snapshots, strict=True):
        machine.snapshot_id, machine.resting_state_id = snapshot.id, snapshot.state_id
        machine.poll_digest = None  # so that all is taken afresh from an agent that joins again


def _state_id(saved: SavedState) -> uuid.UUID:
    return content_id(asdict(saved.state))


def _date(saved: SavedState) -> datetime:
    return min(max(saved.observed_at, _EARLIEST), now())
