"""Finds a few machines by a part of their name, so that no page needs the list of all."""

from datetime import datetime, timedelta
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field
from sqlalchemy import ColumnElement, Select, exists, func, select
from sqlalchemy.orm import Session, joinedload

from mitigauge.base.config import config
from mitigauge.insight.across_runs.fleet import Fleet
from mitigauge.store.database import now
from mitigauge.store.machines.schemas import Name, Upgrade
from mitigauge.store.machines.service import is_online
from mitigauge.store.machines.upgrades import upgrade_needed
from mitigauge.store.models.accounts import Token
from mitigauge.store.models.history import StoredHolding
from mitigauge.store.models.machines import Alias, Machine
from mitigauge.store.models.runs import Run
from mitigauge.store.text_search import holds, words_of
from mitigauge.store.visibility import NOT_DELETED, machine_is_shown

_MOST_ASKED = 1000
_AGENT_TOKEN = (Token.machine_id == Machine.id, Token.kind == "agent", Token.revoked_at.is_(None))
_HAS_AGENT = exists().where(*_AGENT_TOKEN) & Machine.agent_version.is_not(None)


class MachineSearch(BaseModel):
    model_config = ConfigDict(extra="forbid")

    q: str = Field(default="", max_length=200, description="Words that all occur in the name, in any case.")
    among: Literal["all", "agents", "runs", "views"] = Field(
        default="all",
        description="`agents` have an agent that has reported and is not revoked, and `runs` are named by a run. "
        "`views` have results in the views that mix runs, and go by their aliases.",
    )
    workload_class: str | None = Field(default=None, description="Only those with results of this class in the views.")
    name: Annotated[list[Name], Field(max_length=_MOST_ASKED)] = Field(default=[], description="One of these exactly.")
    label: Annotated[list[Name], Field(max_length=_MOST_ASKED)] = Field(default=[], description="All of these labels.")
    online: bool = Field(default=False, description="Only those whose agent has called in lately.")
    newest_first: bool = Field(default=False, description="Sort by when the agent joined, and not by name.")
    limit: int = Field(default=20, ge=1, le=_MOST_ASKED)


class BriefFacts(BaseModel):
    cpu_name: str | None = None
    guest: bool | None = None
    container: bool | None = None


class BriefMachine(BaseModel):
    """What a list of choices says of a machine. `GET /machines/{id}` has the rest."""

    id: int
    name: str
    labels: list[str]
    host: str | None
    online: bool
    last_seen_at: datetime | None
    upgrade: Upgrade | None
    on_battery: bool
    allows_reboots: bool
    facts: BriefFacts | None


class FoundMachines(BaseModel):
    total: int = Field(description="How many match, whatever the limit.")
    names: list[str] = Field(description="The first of them. A name that was typed in full comes first.")
    machines: list[BriefMachine] = Field(description="The same, except among `views`, where a name may be an alias.")
    labels: list[str] = Field(description="Only among `agents`: every label that one has, whatever the search.")


def find_machines(db: Session, search: MachineSearch) -> FoundMachines:
    name: ColumnElement[str] = Machine.name.expression
    query = select(Machine.id).where(*_conditions(db, search))
    if search.among == "views":
        name = func.coalesce(Alias.same_as, Machine.name)
        query = query.outerjoin(Alias, (Alias.kind == "machine") & (Alias.name == Machine.name))
    query = query.where(*(holds(name, word) for word in words_of(search.q)))
    joined = select(func.max(Token.id)).where(*_AGENT_TOKEN).scalar_subquery()
    order = func.max(joined).desc().nulls_last() if search.newest_first else (name == search.q.strip()).desc()
    counted = query.with_only_columns(name, func.count().over(), maintain_column_froms=True).group_by(name)
    rows = db.execute(counted.order_by(order, name).limit(search.limit)).all()
    names = [each for each, _ in rows]
    labels = select(func.unnest(Machine.labels)).where(_HAS_AGENT).distinct()
    return FoundMachines(
        total=rows[0][1] if rows else 0,
        names=names,
        machines=[] if search.among == "views" else _briefly(db, names),
        labels=sorted(db.scalars(labels)) if search.among == "agents" else [],
    )


def _conditions(db: Session, search: MachineSearch) -> list[ColumnElement[bool]]:
    among = {
        "all": machine_is_shown(),
        "agents": _HAS_AGENT,
        "runs": Machine.name.in_(select(func.unnest(Run.machines)).where(NOT_DELETED)),
        "views": Machine.id.in_(select(StoredHolding.machine_id)),
    }
    return [
        among[search.among],
        *([Machine.id.in_(_with_results_of(db, search.workload_class))] if search.workload_class else []),
        *([Machine.name.in_(search.name)] if search.name else []),
        *([Machine.labels.contains(search.label)] if search.label else []),
        *([Machine.last_seen_at > now() - timedelta(seconds=config().lease_seconds)] if search.online else []),
    ]


def _with_results_of(db: Session, workload_class: str) -> Select[int]:
    return select(StoredHolding.machine_id).where(Fleet(db).holds_class(workload_class))


def _briefly(db: Session, names: list[str]) -> list[BriefMachine]:
    named = select(Machine, _HAS_AGENT).where(Machine.name.in_(names))
    rows = db.execute(named.options(joinedload(Machine.snapshot), joinedload(Machine.host)))
    return [
        BriefMachine(
            id=each.id,
            name=each.name,
            labels=each.labels,
            host=each.host.name if each.host else None,
            online=has_agent and is_online(each),
            last_seen_at=each.last_seen_at,
            upgrade=upgrade_needed(each),
            on_battery=each.on_battery,
            allows_reboots=bool(each.policy and each.policy.get("allow_reboot")),
            facts=BriefFacts.model_validate(each.snapshot.facts) if each.snapshot else None,
        )
        for each, has_agent in sorted(rows, key=lambda row: names.index(row[0].name))
    ]
