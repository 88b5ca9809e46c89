"""Holds the routes that list, show, change and remove machines."""

import uuid
from typing import Any

from fastapi import APIRouter, Depends
from sqlalchemy import select
from sqlalchemy.orm import joinedload

from mitigauge.control.agents import removal
from mitigauge.control.agents.enrolment import enrolled_machines, is_enrolled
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
    held, enrolled = holding_runs(db), enrolled_machines(db)
    machines = db.scalars(
        select(Machine).where(machine_is_shown()).options(joinedload(Machine.snapshot)).order_by(Machine.name)
    )
    return [MachineView(**_fields(machine, held, machine.id in enrolled)) for machine in machines]


@router.get("/machines/{machine_id}")
def read_machine(machine_id: int, db: Db) -> MachineDetail:
    machine = service.get_machine(db, machine_id)
    fields = _fields(machine, holding_runs(db), is_enrolled(db, machine))
    return MachineDetail(**fields, catalogue=service.catalogue_of(machine))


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
    return MachineView(**_fields(machine, holding_runs(db), is_enrolled(db, machine)))


@router.delete("/machines/{machine_id}", status_code=204)
def remove_machine(machine_id: int, db: Db, admin: Admin) -> None:
    """Revokes the machine's agent, fails its waiting jobs, and forgets its labels, policy and catalogue.

    It stays listed, with no agent, while a run or a guest names it. A machine that a run holds is refused.
    """
    removal.remove_machine(db, machine_id, admin)


@router.get("/vulnerabilities")
def list_vulnerabilities() -> list[VulnerabilityNote]:
    """Lists the vulnerabilities that this version can explain. A newer kernel may report others."""
    return EXPLANATIONS


def _fields(machine: Machine, held: dict[int, uuid.UUID], enrolled: bool) -> dict[str, Any]:
    snapshot = machine.snapshot
    return {
        "id": machine.id,
        "name": machine.name,
        "labels": machine.labels,
        "host": machine.host.name if machine.host else None,
        "enrolled": enrolled,
        "online": enrolled and service.is_online(machine),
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
