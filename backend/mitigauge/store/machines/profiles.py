"""Reduces a machine's facts and state to a profile, which all machines that are alike share.

Nearly every machine has a state of its own, because its command line names its disks. A fleet has few profiles.
"""

import uuid
from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict, replace
from typing import Any

from pydantic import TypeAdapter
from sqlalchemy import ColumnElement, case, func, select
from sqlalchemy.dialects.postgresql import insert
from sqlalchemy.orm import Session, aliased

from mitigauge.base.digests import content_id
from mitigauge.store.models.machines import Machine, Profile, Snapshot, StoredState
from mitigauge_core.host.kernel import read_fields
from mitigauge_core.protocol import State
from mitigauge_core.settings.arguments import mitigation_arguments, spell
from mitigauge_core.state.evidence import EXTRA_MARKER, extra_arguments

_STATE: TypeAdapter[State | None] = TypeAdapter(State | None)
_OWN_FACTS = ("hostname", "memory_bytes")
_CPU_FIELDS = ("vendor_id", "cpu family", "model", "model name", "stepping", "flags")


def profile_of(facts: Mapping[str, Any], state: State | None) -> Profile:
    """Makes a profile, without storing it."""
    shared_facts = {name: value for name, value in facts.items() if name not in _OWN_FACTS}
    shared_state = asdict(_shared_part(state)) if state else None
    return Profile(id=content_id(shared_facts, shared_state), facts=shared_facts, state=shared_state)


def store_profiles(db: Session, profiles: Sequence[Profile]) -> list[uuid.UUID]:
    """Stores those profiles that are new, and returns the ids of all."""
    distinct = {each.id: {"id": each.id, "facts": each.facts, "state": each.state} for each in profiles}
    if distinct:  # in one order for everyone, or two writers could deadlock
        db.execute(insert(Profile).on_conflict_do_nothing(), [distinct[key] for key in sorted(distinct)])
    return [each.id for each in profiles]


def derive_profiles(db: Session, snapshot_ids: Collection[int]) -> dict[int, Profile]:
    """Makes the profiles of these snapshots, without storing them."""
    if not snapshot_ids:
        return {}
    rows = db.execute(
        select(Snapshot.id, Snapshot.facts, StoredState.observed)
        .outerjoin(StoredState)
        .where(Snapshot.id == func.any(list(snapshot_ids)))
    )
    return {row.id: profile_of(row.facts, _STATE.validate_python(row.observed)) for row in rows}


def resting_snapshot_id() -> ColumnElement[int | None]:
    """Gives a machine's newest snapshot that has its resting state, or else its present one.

    A run may change facts too, as when it takes half the CPUs away.
    """
    own = aliased(Snapshot)
    at_rest = select(func.max(own.id)).where(own.machine_id == Machine.id, own.state_id == Machine.resting_state_id)
    return case(
        (Machine.resting_state_id.is_(None), Machine.snapshot_id),
        else_=func.coalesce(at_rest.correlate(Machine).scalar_subquery(), Machine.snapshot_id),
    )


def _shared_part(state: State) -> State:
    """Keeps the mitigation arguments of the command line, and the lines of the raw text that identify the CPU."""
    fields = read_fields(state.raw)
    raw = "".join(f"{name}: {fields[name]}\n" for name in _CPU_FIELDS if name in fields)
    if state.cmdline is None:
        return replace(state, raw=raw)
    marks = [f"{EXTRA_MARKER}={name}" for name in extra_arguments(state.cmdline)]
    return replace(state, raw=raw, cmdline=" ".join([spell(mitigation_arguments(state.cmdline)), *marks]).strip())
