"""Aliases join histories, so a change to them has the shifts sought again."""

from fastapi import APIRouter, Depends
from sqlalchemy import select

from mitigauge.store.accounts.audit import audit
from mitigauge.store.history.tracked_runs import reconsider_shifts
from mitigauge.store.machines import aliases
from mitigauge.store.machines.schemas import AliasView, NewAlias
from mitigauge.store.models.machines import Alias, AliasKind, Machine
from mitigauge.web.dependencies import Db, Runner, may_read

router = APIRouter(prefix="/aliases", tags=["machines"], dependencies=[Depends(may_read)])


@router.get("")
def list_aliases(db: Db) -> list[AliasView]:
    declared = db.scalars(select(Alias).order_by(Alias.kind, Alias.same_as, Alias.name))
    return [AliasView.model_validate(each) for each in declared]


@router.put("")
def declare_alias(body: NewAlias, db: Db, user: Runner) -> AliasView:
    """From now on, views that mix runs show `name` as `same_as`. No run changes."""
    before = aliases.load_aliases(db)
    alias = aliases.declare(db, body.kind, body.name, body.same_as)
    audit(db, user, "alias.declare", **body.model_dump())
    reconsider_shifts(db, _touched(db, before, alias.kind, alias.name))
    return AliasView.model_validate(alias)


@router.delete("/{alias_id}", status_code=204)
def withdraw_alias(alias_id: int, db: Db, user: Runner) -> None:
    before = aliases.load_aliases(db)
    alias = aliases.withdraw(db, alias_id)
    audit(db, user, "alias.withdraw", kind=alias.kind, name=alias.name, same_as=alias.same_as)
    reconsider_shifts(db, _touched(db, before, alias.kind, alias.name))


def _touched(db: Db, before: aliases.Aliases, kind: AliasKind, name: str) -> list[str]:
    if kind == "machine":
        return before.stored_names(kind, before.name(kind, name))
    return list(db.scalars(select(Machine.name)))
