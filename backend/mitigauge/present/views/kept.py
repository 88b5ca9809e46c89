"""Keeps the views that read every machine, since they take seconds on a large fleet.

Once more runs have come, a kept view is still shown, as pending, while the worker makes it again. It is never shown
after a deletion or a declaration has changed what it would say.
"""

import json
import uuid
from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import timedelta
from typing import Any

from pydantic import TypeAdapter
from sqlalchemy import ColumnElement, delete, func, select
from sqlalchemy.dialects.postgresql import insert
from sqlalchemy.orm import Session

from mitigauge import __version__
from mitigauge.base.digests import content_id
from mitigauge.present.views.model import View
from mitigauge.present.views.registry import ViewName, view_of
from mitigauge.stats.model import ANALYSIS_VERSION
from mitigauge.store.database import now
from mitigauge.store.history.tracked_runs import pending_runs
from mitigauge.store.models.accounts import AuditEvent
from mitigauge.store.models.history import KeptView, StoredHolding, TrackedRun
from mitigauge.store.models.machines import Alias, Machine
from mitigauge.store.models.results import WorkloadClass
from mitigauge.store.queue import RENEW_VIEW, enqueue

_VIEW = TypeAdapter(View)
_OF_THE_FLEET = ("overview", "cross-cpu")
# With no more tracks than this, a view is quick enough to make for every request.
MOST_TRACKS_UNKEPT = 2500
_MOST_KEPT = 200
# On a busy fleet a view is always behind, and an open page would keep the worker from all else.
_LEAST_RENEWAL_GAP = timedelta(seconds=10)
_REMOVALS = ("run.delete", "import.undo")
# The first of the two keys of an advisory lock; the second is the question.
_LOCKS = 4


def view_json(db: Session, name: ViewName, choices: Mapping[str, str]) -> str:
    if name not in _OF_THE_FLEET or (db.scalar(select(func.sum(StoredHolding.tracks))) or 0) <= MOST_TRACKS_UNKEPT:
        return _spelled(view_of(db, name, choices))
    pending, basis, progress = pending_runs(db), _basis(db), _progress(db)
    question = _question(name, choices)
    current = select(KeptView).filter_by(question=question, basis=basis)
    if (kept := db.scalar(current)) is None:
        db.execute(select(func.pg_advisory_xact_lock(_LOCKS, question.int % 2**31)))  # another may be making it
        if (kept := db.scalar(current)) is None:
            return _with_pending(_make(db, name, choices), pending)
    if kept.progress != progress:
        if now() - kept.made_at > _LEAST_RENEWAL_GAP:
            enqueue(db, RENEW_VIEW, name, json.dumps(choices))
        pending = max(pending + _tracked_runs(db) - kept.tracked_runs, 1)
    return _with_pending(kept.document, pending)


def renew_view(db: Session, name: ViewName, choices: Mapping[str, str]) -> None:
    """Makes a kept view again, unless it is up to date or another worker is making it."""
    question = _question(name, choices)
    is_free = db.scalar(select(func.pg_try_advisory_xact_lock(_LOCKS, question.int % 2**31)))
    if is_free and db.scalar(select(KeptView.progress).filter_by(question=question)) != _progress(db):
        _make(db, name, choices)


def _make(db: Session, name: ViewName, choices: Mapping[str, str]) -> str:
    # Read first: whatever changes meanwhile then makes it look out of date.
    entry = {"basis": _basis(db), "progress": _progress(db), "tracked_runs": _tracked_runs(db), "made_at": now()}
    document = _spelled(replace(view_of(db, name, choices), pending=0))
    adding = insert(KeptView).values(question=_question(name, choices), document=document, **entry)
    newer = {column: adding.excluded[column] for column in ("document", *entry)}
    db.execute(adding.on_conflict_do_update(index_elements=["question"], set_=newer))
    surplus = select(KeptView.question).order_by(KeptView.made_at.desc()).offset(_MOST_KEPT)
    unlocked = select(KeptView.question).where(KeptView.question.in_(surplus)).with_for_update(skip_locked=True)
    db.execute(delete(KeptView).where(KeptView.question.in_(unlocked)))
    return document


def _spelled(view: View) -> str:
    return _VIEW.dump_json(view).decode()


def _with_pending(document: str, pending: int) -> str:
    return _spelled(replace(_VIEW.validate_json(document), pending=pending)) if pending else document


def _question(name: ViewName, choices: Mapping[str, str]) -> uuid.UUID:
    return content_id(name, choices, __version__, ANALYSIS_VERSION)


def _basis(db: Session) -> uuid.UUID:
    """Digests the changes that make a kept view invalid at once: aliases, classes, hosts and deletions."""
    return content_id(
        _checksum(db, Alias.kind, Alias.name, Alias.same_as),
        _checksum(db, WorkloadClass.workload, WorkloadClass.category),
        _checksum(db, Machine.id, Machine.host_id, only=[Machine.host_id.is_not(None)]),
        db.scalar(select(func.count()).where(AuditEvent.action.in_(_REMOVALS))),
    )


def _progress(db: Session) -> uuid.UUID:
    """Digests the changes that only make it out of date: the runs that the worker has taken in, and machines' facts."""
    runs = _checksum(db, TrackedRun.run_id, TrackedRun.revision, TrackedRun.analysis_version, TrackedRun.shifts_due)
    return content_id(runs, _checksum(db, Machine.id, Machine.snapshot_id))


def _tracked_runs(db: Session) -> int:
    return db.scalars(select(func.count(TrackedRun.run_id))).one()


def _checksum(db: Session, *columns: Any, only: Sequence[ColumnElement[bool]] = ()) -> object:
    return db.scalar(select(func.sum(func.hashtext(func.concat_ws(" ", *columns)))).where(*only))
