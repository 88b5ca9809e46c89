"""Lists, declares and withdraws aliases. An alias joins histories, so each change starts a new search for shifts."""

from sqlalchemy import select
from sqlalchemy.orm import Session

from mitigauge.store.accounts.audit import audit
from mitigauge.store.history.tracked_runs import reconsider_shifts
from mitigauge.store.machines import aliases
from mitigauge.store.machines.schemas import AliasView, NewAlias
from mitigauge.store.models.accounts import User
from mitigauge.store.models.machines import Alias, AliasKind, Machine


def alias_views(db: Session) -> list[AliasView]:
    declared = db.scalars(select(Alias).order_by(Alias.kind, Alias.same_as, Alias.name))
    return [AliasView.model_validate(each) for each in declared]


def declare_alias(db: Session, wanted: NewAlias, user: User) -> AliasView:
    before = aliases.load_aliases(db)
    alias = aliases.declare(db, wanted.kind, wanted.name, wanted.same_as)
    audit(db, user, "alias.declare", **wanted.model_dump())
    reconsider_shifts(db, _affected_machines(db, before, alias.kind, alias.name))
    return AliasView.model_validate(alias)


def withdraw_alias(db: Session, alias_id: int, user: User) -> None:
    before = aliases.load_aliases(db)
    alias = aliases.withdraw(db, alias_id)
    audit(db, user, "alias.withdraw", kind=alias.kind, name=alias.name, same_as=alias.same_as)
    reconsider_shifts(db, _affected_machines(db, before, alias.kind, alias.name))


def _affected_machines(db: Session, before: aliases.Aliases, kind: AliasKind, name: str) -> list[str]:
    if kind == "machine":
        return before.stored_names(kind, before.name(kind, name))
    return list(db.scalars(select(Machine.name)))
