"""Finds machines, and stores what their agents say of them."""

import uuid
from collections.abc import Iterable
from dataclasses import asdict
from datetime import timedelta

from pydantic import TypeAdapter
from sqlalchemy import cast, func, select, update
from sqlalchemy.dialects.postgresql import JSONPATH, insert
from sqlalchemy.orm import Session

from mitigauge.base.config import config
from mitigauge.base.digests import content_id
from mitigauge.base.errors import NotFound, UserError
from mitigauge.store.database import now
from mitigauge.store.machines.labels import known_labels
from mitigauge.store.machines.profiles import profile_of, store_profiles
from mitigauge.store.models.machines import Machine, Snapshot, StoredState
from mitigauge.store.visibility import machine_is_shown, snapshot_is_shown, snapshot_is_undated
from mitigauge_core.errors import unknown_name
from mitigauge_core.protocol import Catalogue, Facts, State

_CATALOGUE = TypeAdapter(Catalogue)
_VULNERABLE = '$.vulnerabilities.* ? (@.status == "vulnerable")'


def get_machine(db: Session, machine_id: int) -> Machine:
    machine = db.scalar(select(Machine).where(Machine.id == machine_id, machine_is_shown()))
    if machine is None:
        raise NotFound(f"There is no machine {machine_id}.")
    return machine


def machine_named(db: Session, name: str) -> Machine:
    machine = db.scalar(select(Machine).where(Machine.name == name, machine_is_shown()))
    if machine is None:
        known = db.scalars(select(Machine.name).where(machine_is_shown()).order_by(Machine.name))
        raise UserError(unknown_name("machine", name, known))
    return machine


def machines_labelled(db: Session, labels: list[str]) -> list[Machine]:
    """Lists the machines that have all of these labels. It refuses an unknown label and an empty result."""
    machines = db.scalars(
        select(Machine).where(Machine.labels.contains(labels), machine_is_shown()).order_by(Machine.name)
    ).all()
    known = known_labels(db)
    if unknown := [label for label in labels if label not in known]:
        raise UserError(unknown_name("label", unknown[0], known))
    if not machines:
        raise UserError(f"No machine has all of the labels {', '.join(labels)}.")
    return list(machines)


def name_host(db: Session, guest: Machine, host_name: str | None) -> None:
    """Sets the machine that a guest runs on, and refuses a choice that would make a loop."""
    host = above = machine_named(db, host_name) if host_name else None
    while above:
        if above is guest:
            raise UserError(f"{guest.name} cannot run on itself, directly or through another machine.")
        above = above.host
    guest.host = host


def ensure_machines(db: Session, names: Iterable[str]) -> dict[str, int]:
    """Returns the ids of these machines by name, and creates those that are new."""
    ordered = sorted(set(names))  # one order for everyone, or two uploads could deadlock
    # The rows are locked, so that undoing an import cannot delete one. If it just did, that one is made again.
    named = select(Machine.name, Machine.id).where(Machine.name.in_(ordered)).order_by(Machine.name)
    found: dict[str, int] = {}
    while missing := [name for name in ordered if name not in found]:
        db.execute(insert(Machine).on_conflict_do_nothing(), [{"name": name} for name in missing])
        found = dict(db.execute(named.with_for_update(read=True, key_share=True)).all())
    return found


def catalogue_of(machine: Machine) -> Catalogue | None:
    return None if machine.catalogue is None else _CATALOGUE.validate_python(machine.catalogue)


def is_online(machine: Machine) -> bool:
    silence = timedelta(seconds=config().lease_seconds)
    return machine.last_seen_at is not None and now() - machine.last_seen_at < silence


def store_state(db: Session, state: State) -> uuid.UUID:
    """Stores a state unless an equal one is stored already, and returns its id."""
    observed = asdict(state)
    state_id = content_id(observed)
    db.execute(insert(StoredState).values(id=state_id, observed=observed).on_conflict_do_nothing())
    return state_id


def snapshot_of(db: Session, machine: Machine, facts: Facts, state: State) -> Snapshot:
    """Returns the machine's present snapshot if nothing has changed, or else a new one."""
    state_id = store_state(db, state)
    if machine.snapshot and (machine.snapshot.facts, machine.snapshot.state_id) == (asdict(facts), state_id):
        return machine.snapshot
    (profile_id,) = store_profiles(db, [profile_of(asdict(facts), state)])
    snapshot = Snapshot(machine_id=machine.id, facts=asdict(facts), state_id=state_id, profile_id=profile_id)
    db.add(snapshot)
    db.flush()
    return snapshot


def show_newest_snapshots(db: Session, machine_ids: Iterable[int]) -> None:
    """Makes the newest snapshot the present one, for each of these machines that is known only from results.

    A snapshot with no date counts as the oldest. Among those of one moment, the best protected is chosen.
    """
    open_ones = func.jsonb_array_length(func.jsonb_path_query_array(StoredState.observed, cast(_VULNERABLE, JSONPATH)))
    own = select(Snapshot.id).outerjoin(StoredState).where(Snapshot.machine_id == Machine.id, snapshot_is_shown())
    newest = (
        own.order_by(snapshot_is_undated(), Snapshot.taken_at.desc(), open_ones, Snapshot.id).limit(1).scalar_subquery()
    )
    only_from_results = Machine.last_seen_at.is_(None) & Machine.state_file_at.is_(None)
    db.execute(update(Machine).where(Machine.id.in_(machine_ids), only_from_results).values(snapshot_id=newest))
