"""Keeps declarations that two machines, settings or workloads are the same. They apply only on reading."""

from dataclasses import dataclass

from sqlalchemy import select, text, update
from sqlalchemy.orm import Session

from mitigauge.base.errors import NotFound, UserError
from mitigauge.store.models.machines import Alias, AliasKind


@dataclass(frozen=True)
class Aliases:
    declared: dict[tuple[AliasKind, str], str]

    def name(self, kind: AliasKind, stored: str) -> str:
        """Returns the name to show for a stored one."""
        return self.declared.get((kind, stored), stored)

    def stored_names(self, kind: AliasKind, name: str) -> list[str]:
        """Lists every stored name that is shown as `name`."""
        return [name, *(stored for (of, stored), same in self.declared.items() if (of, same) == (kind, name))]


def load_aliases(db: Session) -> Aliases:
    return Aliases({(each.kind, each.name): each.same_as for each in db.scalars(select(Alias))})


def declare(db: Session, kind: AliasKind, name: str, same_as: str) -> Alias:
    """Declares that `name` is to be shown as `same_as`.

    No alias is left pointing to another, so reading takes one step and cannot loop.
    """
    db.execute(text("LOCK TABLE aliases IN SHARE ROW EXCLUSIVE MODE"))
    target = load_aliases(db).name(kind, same_as)
    if name in (target, same_as):
        raise UserError(f"{same_as} already stands for {name}." if name != same_as else "Give two different names.")
    db.execute(update(Alias).filter_by(kind=kind, same_as=name).values(same_as=target))
    alias = db.scalar(select(Alias).filter_by(kind=kind, name=name)) or Alias(kind=kind, name=name)
    alias.same_as = target
    db.add(alias)
    db.flush()
    return alias


def withdraw(db: Session, alias_id: int) -> Alias:
    alias = db.get(Alias, alias_id, with_for_update=True)
    if alias is None:
        raise NotFound(f"There is no alias {alias_id}.")
    db.delete(alias)
    return alias
