"""Describes machines for the API: what their agents last said, and what the inventory makes of them."""

import uuid
from collections.abc import Sequence
from typing import Any

from sqlalchemy import func, select
from sqlalchemy.orm import Session, joinedload, selectinload

from mitigauge.base.errors import NotFound
from mitigauge.control.runs.leases import holding_runs
from mitigauge.insight.inventory.members import Member, members_where
from mitigauge.insight.inventory.schemas import MachineDetail, MachineView
from mitigauge.insight.inventory.words import finding_of, spell_age
from mitigauge.store.machines.service import catalogue_of
from mitigauge.store.machines.upgrades import upgrade_needed
from mitigauge.store.models.machines import Machine


def views_of(db: Session, members: Sequence[Member]) -> list[MachineView]:
    query = select(Machine).where(Machine.id == func.any([each.id for each in members]))
    machines = {
        each.id: each for each in db.scalars(query.options(joinedload(Machine.snapshot), selectinload(Machine.host)))
    }
    held = holding_runs(db)
    return [MachineView(**_fields(machines[each.id], each, held)) for each in members if each.id in machines]


def detail_of(db: Session, machine: Machine) -> MachineDetail:
    db.flush()
    member = next(iter(members_where(db, Machine.id == machine.id)), None)
    if member is None:
        raise NotFound(f"There is no machine {machine.id}.")
    return MachineDetail(
        **_fields(machine, member, holding_runs(db)),
        catalogue=catalogue_of(machine),
        finding=finding_of(member),
        violation_details=list(member.violations),
    )


def _fields(machine: Machine, member: Member, held: dict[int, uuid.UUID]) -> dict[str, Any]:
    snapshot = machine.snapshot
    return {
        "id": machine.id,
        "name": machine.name,
        "labels": machine.labels,
        "host": machine.host.name if machine.host else None,
        "enrolled": member.has_agent,
        "online": member.is_online,
        "last_seen_at": machine.last_seen_at,
        "agent_version": machine.agent_version,
        "upgrade": upgrade_needed(machine),
        "on_battery": machine.on_battery,
        "policy": machine.policy,
        "facts": snapshot.facts if snapshot else None,
        "microarchitecture": member.posture.processor.microarchitecture,
        "state": snapshot.state.observed if snapshot and snapshot.state else None,
        "state_since": snapshot.taken_at if snapshot else None,
        "held_by_run": held.get(machine.id),
        "cpu": member.posture.processor.name,
        "use": member.use,
        "own_use": machine.use,
        "vulnerabilities": member.state.vulnerabilities if member.state else {},
        "violations": member.violation_names,
        "verdict": member.verdict,
        "mitigations_off": member.posture.has_mitigations_off,
        "state_at": member.state_at,
        "state_age": spell_age(member.state_at) if member.state_at else None,
        "state_from_file": member.is_from_file,
        "stale": member.is_stale,
        "twin_group": member.posture.twin_id,
    }
