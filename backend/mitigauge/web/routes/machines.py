"""Holds the routes that list, show and change machines."""

import uuid
from typing import Any

from fastapi import APIRouter, Depends
from sqlalchemy import select
from sqlalchemy.orm import joinedload

from mitigauge.control.runs.leases import holding_runs
from mitigauge.control.settings.service import saved_settings_on
from mitigauge.insight.fleet.processors import processor_of
from mitigauge.insight.fleet.vulnerabilities import EXPLANATIONS, VulnerabilityNote
from mitigauge.store.accounts.audit import audit
from mitigauge.store.machines import service
from mitigauge.store.machines.schemas import MachineChange, MachineDetail, MachineView
from mitigauge.store.machines.upgrades import upgrade_needed
from mitigauge.store.models.machines import Machine
from mitigauge.store.visibility import machine_is_shown
from mitigauge.web.dependencies import Admin, Db, may_read
from mitigauge_core.protocol import Setting

router = APIRouter(tags=["machines"], dependencies=[Depends(may_read)])


@router.get("/machines")
def list_machines(db: Db) -> list[MachineView]:
    held = holding_runs(db)
    machines = db.scalars(
        select(Machine).where(machine_is_shown()).options(joinedload(Machine.snapshot)).order_by(Machine.name)
    )
    return [MachineView(**_fields(machine, held)) for machine in machines]


@router.get("/machines/{machine_id}")
def read_machine(machine_id: int, db: Db) -> MachineDetail:
    machine = service.get_machine(db, machine_id)
    return MachineDetail(**_fields(machine, holding_runs(db)), catalogue=service.catalogue_of(machine))


@router.get("/machines/{machine_id}/saved-settings")
def list_saved_settings_on_machine(machine_id: int, db: Db) -> list[Setting]:
    """Lists what each saved setting comes to on this machine. One that it cannot apply has the reason."""
    return saved_settings_on(db, service.get_machine(db, machine_id))


@router.patch("/machines/{machine_id}")
def change_machine(machine_id: int, body: MachineChange, db: Db, admin: Admin) -> MachineView:
    machine = service.get_machine(db, machine_id)
    if "host" in body.model_fields_set:
        service.name_host(db, machine, body.host)
    if "labels" in body.model_fields_set:
        machine.labels = sorted(set(body.labels))
    audit(db, admin, "machine.change", machine=machine.name, change=body.model_dump_json(exclude_unset=True))
    return MachineView(**_fields(machine, holding_runs(db)))


@router.get("/vulnerabilities")
def list_vulnerabilities() -> list[VulnerabilityNote]:
    """Lists the vulnerabilities that this version can explain. A newer kernel may report others."""
    return EXPLANATIONS


def _fields(machine: Machine, held: dict[int, uuid.UUID]) -> dict[str, Any]:
    snapshot = machine.snapshot
    return {
        "id": machine.id,
        "name": machine.name,
        "labels": machine.labels,
        "host": machine.host.name if machine.host else None,
        "online": service.is_online(machine),
        "last_seen_at": machine.last_seen_at,
        "agent_version": machine.agent_version,
        "upgrade": upgrade_needed(machine),
        "on_battery": machine.on_battery,
        "policy": machine.policy,
        "facts": snapshot.facts if snapshot else None,
        "microarchitecture": processor_of(snapshot.facts).microarchitecture if snapshot else None,
        "state": snapshot.state.observed if snapshot and snapshot.state else None,
        "state_since": snapshot.taken_at if snapshot else None,
        "held_by_run": held.get(machine.id),
    }
