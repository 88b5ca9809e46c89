"""Lists the machines of the fleet, each with its use, its state outside runs, and its violations."""

import uuid
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from itertools import starmap
from typing import Any, Literal

from sqlalchemy import ColumnElement, func, select
from sqlalchemy.orm import Session, aliased

from mitigauge.base.config import config
from mitigauge.control.agents.enrolment import enrolled_machines
from mitigauge.control.coverage.uses import effective_use, label_uses
from mitigauge.control.coverage.vectors import Use
from mitigauge.insight.advice.exposure import Exposure
from mitigauge.insight.inventory.postures import UNKNOWN, Posture, posture_of, postures_of
from mitigauge.insight.inventory.twins import Build, TwinKey
from mitigauge.store.database import now
from mitigauge.store.machines.profiles import derive_profiles, resting_snapshot_id
from mitigauge.store.models.machines import Machine, Snapshot
from mitigauge.store.models.runs import HOLDING, Job
from mitigauge.store.visibility import machine_is_shown
from mitigauge_core.protocol import PROTOCOL_VERSION, State

# Every verdict but the first two says why a machine cannot be said to cover its use.
Verdict = Literal["violates", "covers", "no-state", "undeclared", "held", "stale"]


@dataclass(frozen=True, slots=True)
class Member:
    """One machine of the inventory."""

    id: int
    name: str
    labels: Sequence[str]
    # Its own use, or else that of its labels.
    use: Use | None
    posture: Posture
    # The row that holds its whole state.
    state_id: uuid.UUID | None
    # When that state was last known to hold.
    state_at: datetime | None
    is_stale: bool
    is_from_file: bool
    is_in_run: bool
    # Whether a run may have changed it, and has not yet proved that it is restored.
    is_held: bool
    has_agent: bool
    is_online: bool
    needs_upgrade: bool
    violations: tuple[Exposure, ...]

    @property
    def facts(self) -> Mapping[str, Any]:
        """Returns its facts, without its host name and memory."""
        return self.posture.facts

    @property
    def state(self) -> State | None:
        """Returns its state outside runs. The command line has only mitigation arguments, and `raw` only the CPU."""
        return self.posture.state

    @property
    def cpus(self) -> int | None:
        """Returns the number of its logical CPUs that are online."""
        return self.posture.facts.get("cpus") or None

    @property
    def build(self) -> Build | None:
        return self.posture.build

    @property
    def twin_key(self) -> TwinKey | None:
        return self.posture.twin_key

    @property
    def violation_names(self) -> list[str]:
        return [each.name for each in self.violations]

    @property
    def is_exposed(self) -> bool:
        return self.posture.is_vulnerable or bool(self.violations)

    def stale_before(self, time: datetime) -> "Member":
        """Returns the member as it is for someone who trusts no state from before that time."""
        return replace(self, is_stale=True) if self.state_at and self.state_at < time else self

    @property
    def verdict(self) -> Verdict:
        if self.violations:
            return "violates"
        if self.state is None:
            return "no-state"
        if self.use is None:
            return "undeclared"
        return "held" if self.is_held else "stale" if self.is_stale else "covers"


def members_of(
    db: Session, machines: Sequence[str] = (), labels: Sequence[str] = (), use: Use | None = None
) -> list[Member]:
    """Lists by name the machines that are named, and those that have all of the labels. With neither, it lists all.

    A name or a label that does not exist matches nothing. `use` takes the place of every declared one.
    """
    named, labelled = Machine.name == func.any(list(machines)), Machine.labels.contains(list(labels))
    only = [named | labelled] if machines and labels else [named] if machines else [labelled] if labels else []
    return members_where(db, *only, use=use)


def members_where(db: Session, *only: ColumnElement[bool], use: Use | None = None) -> list[Member]:
    rows = _rows(db, *only)
    unlisted_hosts = {row.host_id for row in rows} - {row.id for row in rows} - {None}
    hosts = _rows(db, Machine.id == func.any(list(unlisted_hosts))) if unlisted_hosts else []
    judge = _Judge(db, [*rows, *hosts], use)
    return [judge.member(row) for row in rows]


def _rows(db: Session, *only: ColumnElement[bool]) -> list["_Row"]:
    present = aliased(Snapshot)
    query = (
        select(
            *(Machine.id, Machine.name, Machine.labels, Machine.use, Machine.host_id, Machine.resting_state_id),
            *(Machine.state_file_at, Machine.last_seen_at, Machine.protocol),
            *(Snapshot.id, Snapshot.taken_at, Snapshot.profile_id),
            func.coalesce(Snapshot.state_id == Machine.resting_state_id, False),
            func.coalesce(present.state_id != Machine.resting_state_id, False),
        )
        .select_from(Machine)
        .outerjoin(Snapshot, Snapshot.id == resting_snapshot_id())
        .outerjoin(present, present.id == Machine.snapshot_id)
        .where(machine_is_shown(), *only)
        .order_by(Machine.name)
    )
    return list(starmap(_Row, db.connection().execute(query.execution_options(binary=True))))


@dataclass(slots=True)
class _Row:
    id: int
    name: str
    labels: list[str]
    use: str | None
    host_id: int | None
    state_id: uuid.UUID | None
    state_file_at: datetime | None
    last_seen_at: datetime | None
    protocol: int | None
    snapshot_id: int | None
    taken_at: datetime | None
    profile_id: uuid.UUID | None
    # Whether the snapshot has the resting state. If not, only its facts are of use.
    is_at_rest: bool
    # Whether its agent last reported another state than the resting one, which it does only while a run holds it.
    is_in_other_state: bool

    @property
    def needs_upgrade(self) -> bool:
        return self.protocol not in (None, PROTOCOL_VERSION)


class _Judge:
    """Holds what is read once for all machines, and makes a member of each one's row."""

    def __init__(self, db: Session, rows: Sequence[_Row], use: Use | None) -> None:
        self._use, self._label_uses = use, label_uses(db)
        self._rows = {row.id: row for row in rows}
        self._enrolled = enrolled_machines(db)
        self._online_since = now() - timedelta(seconds=config().lease_seconds)
        self._files_since = now() - timedelta(days=config().stale_days)
        holding = select(Job.machine_id, Job.started_at, Job.disrupts, Job.state).where(Job.state.in_(HOLDING))
        self._jobs = {job.machine_id: job for job in db.execute(holding)}
        self._stored = postures_of(db, {row.profile_id for row in rows if row.profile_id})
        underived = [row.snapshot_id for row in rows if row.snapshot_id and not row.profile_id]
        self._derived = {key: posture_of(profile) for key, profile in derive_profiles(db, underived).items()}

    def member(self, row: _Row) -> Member:
        use = self._use or effective_use(row.use, row.labels, self._label_uses)
        posture, has_agent, job = self._posture(row), row.id in self._enrolled, self._jobs.get(row.id)
        violations, is_stale, is_held = posture.violations(use), self._is_stale(row), self._is_held(row)
        if violations and row.host_id and (host := self._rows.get(row.host_id)):
            # A guest cannot see whether its host has sibling threads. If it has none, the verdict rests on its state.
            host_state = self._posture(host).state
            if host_state and host_state.smt is False and posture.violations(use, False) != violations:
                violations, is_stale = posture.violations(use, False), is_stale or self._is_stale(host)
                is_held = is_held or self._is_held(host)
        return Member(
            id=row.id,
            name=row.name,
            labels=row.labels,
            use=use,
            posture=posture,
            state_id=row.state_id if row.is_at_rest else None,
            state_at=self._state_at(row, job.started_at if job else None),
            is_stale=is_stale,
            is_from_file=row.state_file_at is not None,
            is_in_run=job is not None,
            is_held=is_held,
            has_agent=has_agent,
            is_online=has_agent and self._was_just_seen(row),
            needs_upgrade=row.needs_upgrade,
            violations=violations,
        )

    def _posture(self, row: _Row) -> Posture:
        if row.snapshot_id is None:
            return UNKNOWN
        posture = self._stored[row.profile_id] if row.profile_id else self._derived.get(row.snapshot_id, UNKNOWN)
        return posture if row.is_at_rest else posture.without_state

    def _state_at(self, row: _Row, held_since: datetime | None) -> datetime | None:
        if not row.is_at_rest:
            return None
        if row.state_file_at:
            return row.state_file_at
        if row.needs_upgrade:  # its polls may not be understood
            return row.taken_at
        return held_since or row.last_seen_at or row.taken_at

    def _is_held(self, row: _Row) -> bool:
        """Says whether a run may have changed the machine: by a job of its own, or by one on its host."""
        job = self._jobs.get(row.id)
        return bool(job and (job.disrupts or job.state == "unrestored")) or row.is_in_other_state

    def _is_stale(self, row: _Row) -> bool:
        """Says whether a state file is old, or whether the agent that gave the state has stopped confirming it."""
        if not row.is_at_rest:
            return False
        if row.state_file_at:
            return row.state_file_at < self._files_since
        return row.needs_upgrade or row.id not in self._enrolled or not self._was_just_seen(row)

    def _was_just_seen(self, row: _Row) -> bool:
        return row.last_seen_at is not None and row.last_seen_at > self._online_since
