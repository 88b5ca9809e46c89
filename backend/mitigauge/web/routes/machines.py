"""Holds the routes that list, show, change and remove machines."""

from typing import Annotated

from fastapi import APIRouter, Depends, Query

from mitigauge.control.agents import removal
from mitigauge.control.settings.service import saved_settings_on
from mitigauge.insight.fleet.vulnerabilities import EXPLANATIONS, VulnerabilityNote
from mitigauge.insight.inventory.members import members_of
from mitigauge.insight.inventory.schemas import MachineChange, MachineDetail, MachineView
from mitigauge.insight.inventory.views import detail_of, views_of
from mitigauge.store.accounts.audit import audit
from mitigauge.store.machines import service
from mitigauge.store.machines.schemas import Label, Name
from mitigauge.web.dependencies import Admin, Db, may_read
from mitigauge_core.protocol import Setting

router = APIRouter(tags=["machines"], dependencies=[Depends(may_read)])


@router.get("/machines")
def list_machines(
    db: Db,
    name: Annotated[list[Name], Query(default_factory=list)],
    label: Annotated[list[Label], Query(default_factory=list)],
) -> list[MachineView]:
    """Lists the machines that are named, and those that have all the labels. With neither, it lists all."""
    return views_of(db, members_of(db, name, label))


@router.get("/machines/{machine_id}")
def read_machine(machine_id: int, db: Db) -> MachineDetail:
    return detail_of(db, service.get_machine(db, machine_id))


@router.get("/machines/{machine_id}/saved-settings")
def list_saved_settings_on_machine(machine_id: int, db: Db) -> list[Setting]:
    """Lists what each saved setting comes to on this machine. One that it cannot apply has the reason."""
    return saved_settings_on(db, service.get_machine(db, machine_id))


@router.patch("/machines/{machine_id}")
def change_machine(machine_id: int, body: MachineChange, db: Db, admin: Admin) -> MachineDetail:
    machine = service.get_machine(db, machine_id)
    if "host" in body.model_fields_set:
        service.name_host(db, machine, body.host)
    if "labels" in body.model_fields_set:
        machine.labels = sorted(set(body.labels))
    if "use" in body.model_fields_set:
        machine.use = body.use
    audit(db, admin, "machine.change", machine=machine.name, change=body.model_dump_json(exclude_unset=True))
    return detail_of(db, machine)


@router.delete("/machines/{machine_id}", status_code=204)
def remove_machine(machine_id: int, db: Db, admin: Admin) -> None:
    """Revokes the machine's agent, fails its waiting jobs, and forgets its labels, use, policy and catalogue.

    It stays listed, with no agent, while a run or a guest names it. A machine that a run holds is refused.
    """
    removal.remove_machine(db, machine_id, admin)


@router.get("/vulnerabilities")
def list_vulnerabilities() -> list[VulnerabilityNote]:
    """Lists the vulnerabilities that this version can explain. A newer kernel may report others."""
    return EXPLANATIONS
