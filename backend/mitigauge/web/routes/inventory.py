"""Holds the routes of the inventory: its table, the uses of labels, verification, and states from files."""

from typing import Annotated

from fastapi import APIRouter, Depends, Query, Response
from pydantic import AwareDatetime
from sqlalchemy import select

from mitigauge.base.spelling import list_briefly
from mitigauge.control.coverage.uses import declare_label_use
from mitigauge.control.coverage.vectors import Use
from mitigauge.insight.inventory import table
from mitigauge.insight.inventory.members import members_of
from mitigauge.insight.inventory.schemas import Filters, Inventory, LabelUseChange, LabelView, PagedFilters
from mitigauge.insight.inventory.verification import Verification, verify
from mitigauge.present.exports.inventory_csv import inventory_csv
from mitigauge.store.accounts.audit import audit
from mitigauge.store.machines.saved_states import Outcome, store_saved_states
from mitigauge.store.machines.schemas import Label, Name, SavedStates
from mitigauge.store.models.machines import Machine
from mitigauge.store.visibility import machine_is_shown
from mitigauge.web.dependencies import Admin, Db, may_read

router = APIRouter(tags=["machines"], dependencies=[Depends(may_read)])


@router.get("/inventory")
def read_inventory(db: Db, asked: Annotated[PagedFilters, Query()]) -> Inventory:
    """Returns the fleet's headline, a page of the machines that match, and the groups of twins among those."""
    return table.inventory(db, asked)


@router.get("/inventory/csv", response_class=Response, responses={200: {"content": {"text/csv": {}}}})
def download_inventory(db: Db, asked: Annotated[Filters, Query()]) -> Response:
    """Returns every machine that matches, with a column for each vulnerability."""
    text = inventory_csv(table.matching(members_of(db, labels=asked.label), asked))
    return Response(text, media_type="text/csv", headers={"Content-Disposition": 'attachment; filename="machines.csv"'})


@router.get("/inventory/verification")
def verify_machines(
    db: Db,
    machine: Annotated[list[Name], Query(default_factory=list)],
    label: Annotated[list[Label], Query(default_factory=list)],
    use: Annotated[Use | None, Query(description="Takes the place of the declared uses.")] = None,
    since: Annotated[AwareDatetime | None, Query(description="An agent's state from before this is stale.")] = None,
) -> Verification:
    """Says whether the machines that are named, or have all the labels, cover their use. With neither, it takes all."""
    return verify(db, machine, label, use, since)


@router.post("/inventory/states")
def import_states(body: SavedStates, db: Db, admin: Admin) -> dict[str, Outcome]:
    """Adds or refreshes machines that have no agent, and says by name what became of each state."""
    outcomes = store_saved_states(db, body.states)
    labels = sorted({label for each in body.states for label in each.labels})
    audit(db, admin, "inventory.import", machines=list_briefly(outcomes, 20), labels=list_briefly(labels, 20))
    return outcomes


@router.get("/labels")
def list_labels(db: Db) -> list[LabelView]:
    """Lists every label that a machine has, or that has a use."""
    return table.labels_of(db, db.scalars(select(Machine.labels).where(machine_is_shown())))


@router.patch("/labels")
def change_label(body: LabelUseChange, db: Db, admin: Admin) -> LabelView:
    """Declares or withdraws the use of the machines with a label. A machine's own use wins over it."""
    declare_label_use(db, body.label, body.use)
    audit(db, admin, "label.use", label=body.label, use=body.use or "none")
    return LabelView(label=body.label, use=body.use, machines=len(members_of(db, labels=[body.label])))
