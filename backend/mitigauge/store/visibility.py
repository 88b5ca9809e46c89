"""Builds the SQL conditions that hide deleted runs, and what only they brought.

A query that starts from history's points needs none, since a deleted run has no points.
"""

import uuid
from typing import Any

from sqlalchemy import ColumnElement, Select, exists, func, or_, select
from sqlalchemy.orm import InstrumentedAttribute, Session, aliased

from mitigauge.store.models.accounts import Token
from mitigauge.store.models.machines import Machine, Snapshot, StoredState
from mitigauge.store.models.runs import FrozenSetting, Run, Trial, TrialState

NOT_DELETED = Run.deleted_at.is_(None)


def machine_is_shown() -> ColumnElement[bool]:
    guest = aliased(Machine)
    return or_(
        Machine.last_seen_at.is_not(None),
        Machine.state_file_at.is_not(None),
        _not_only_in_deleted_runs(Machine.id, select(FrozenSetting.machine_id).join(Run)),
        exists().where(Token.machine_id == Machine.id),
        exists().where(guest.host_id == Machine.id),
    )


def snapshot_is_shown() -> ColumnElement[bool]:
    seen = select(Trial.snapshot_id).join(Run).where(Trial.snapshot_id.is_not(None))
    return _not_only_in_deleted_runs(Snapshot.id, seen)


def snapshot_is_undated() -> ColumnElement[bool]:
    """Holds for a snapshot from files with no date, which bears the date of their import."""
    return Snapshot.taken_at.in_(select(Run.created_at).where(Run.import_digest.is_not(None)))


def state_is_shown() -> ColumnElement[bool]:
    return _not_only_in_deleted_runs(StoredState.id, select(TrialState.state_id).join(Trial).join(Run))


def _not_only_in_deleted_runs(key: InstrumentedAttribute[Any], used: Select[Any]) -> ColumnElement[bool]:
    used = used.correlate(None)
    # The second half is not evaluated for what no deleted run has used, which is nearly everything.
    return or_(key.not_in(used.where(~NOT_DELETED)), key.in_(used.where(NOT_DELETED)))


def run_imported_with(db: Session, digest: uuid.UUID) -> Run | None:
    """Returns the run that was imported with this digest, if any. It first waits for any such import under way."""
    db.execute(select(func.pg_advisory_xact_lock(digest.int >> 65)))
    return db.scalar(select(Run).where(Run.import_digest == digest, NOT_DELETED))
