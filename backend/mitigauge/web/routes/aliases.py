"""Routes for aliases, which say that two names mean the same machine, setting or workload."""

from fastapi import APIRouter, Depends

from mitigauge.control.aliases import service
from mitigauge.store.machines.schemas import AliasView, NewAlias
from mitigauge.web.dependencies import Db, Runner, may_read

router = APIRouter(prefix="/aliases", tags=["machines"], dependencies=[Depends(may_read)])


@router.get("")
def list_aliases(db: Db) -> list[AliasView]:
    return service.alias_views(db)


@router.put("")
def declare_alias(body: NewAlias, db: Db, user: Runner) -> AliasView:
    """Declares an alias. From now on, views that mix runs show `name` as `same_as`. No run is changed."""
    return service.declare_alias(db, body, user)


@router.delete("/{alias_id}", status_code=204)
def withdraw_alias(alias_id: int, db: Db, user: Runner) -> None:
    service.withdraw_alias(db, alias_id, user)
