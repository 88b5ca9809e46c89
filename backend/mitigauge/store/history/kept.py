"""Stores the documents that read every machine's costs, and tells whether they still hold."""

import json
import uuid
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from datetime import datetime
from typing import Any

from sqlalchemy import ColumnElement, delete, func, select
from sqlalchemy.dialects.postgresql import insert
from sqlalchemy.orm import Session

from mitigauge import __version__
from mitigauge.base.digests import content_id
from mitigauge.stats.model import ANALYSIS_VERSION
from mitigauge.store.database import now
from mitigauge.store.models.accounts import AuditEvent
from mitigauge.store.models.history import KeptView, StoredHolding, TrackedRun
from mitigauge.store.models.machines import Alias, Machine
from mitigauge.store.models.results import WorkloadClass

# With more tracks than this, reading every cost takes too long to keep anyone waiting.
MOST_TRACKS_READ_ON_REQUEST = 20_000
_MOST_KEPT = 1000
_REMOVALS = ("run.delete", "import.undo")
# The first of the two keys of an advisory lock. The second comes from what is being made.
_LOCKS = 4


@dataclass(frozen=True)
class Origin:
    """Says what a document was made from. Read it first, so that whatever changes meanwhile makes that look old."""

    # A digest of the changes that make a document invalid at once: aliases, classes, hosts and deletions.
    basis: uuid.UUID
    # A digest of those that only make it out of date: the runs that the worker has taken in, and machines' facts.
    progress: uuid.UUID
    tracked_runs: int
    made_at: datetime


def present_origin(db: Session) -> Origin:
    runs = _checksum(db, TrackedRun.run_id, TrackedRun.revision, TrackedRun.analysis_version, TrackedRun.shifts_due)
    progress = content_id(runs, _checksum(db, Machine.id, Machine.snapshot_id))
    return Origin(present_basis(db), progress, db.scalars(select(func.count(TrackedRun.run_id))).one(), now())


def present_basis(db: Session) -> uuid.UUID:
    return content_id(
        _checksum(db, Alias.kind, Alias.name, Alias.same_as),
        _checksum(db, WorkloadClass.workload, WorkloadClass.category),
        _checksum(db, Machine.id, Machine.host_id, only=[Machine.host_id.is_not(None)]),
        db.scalar(select(func.count()).where(AuditEvent.action.in_(_REMOVALS))),
    )


def tracks_held(db: Session) -> int:
    return db.scalar(select(func.sum(StoredHolding.tracks))) or 0


def is_too_slow_to_wait_for(tracks: int) -> bool:
    return tracks > MOST_TRACKS_READ_ON_REQUEST


def subject_of(*names: object) -> uuid.UUID:
    """Makes the key of the documents that differ only in their choices."""
    return content_id(*names, __version__, ANALYSIS_VERSION)


def find_kept(db: Session, subject: uuid.UUID, basis: uuid.UUID, asked: Mapping[str, str]) -> KeptView | None:
    """Finds the newest document that answers these choices. They may spell out its defaults, or leave them unsaid."""
    valid = select(KeptView).filter_by(subject=subject, basis=basis).order_by(KeptView.made_at.desc())
    for question, named, chosen in db.execute(
        valid.with_only_columns(KeptView.question, KeptView.asked, KeptView.chosen)
    ):
        if json.loads(named).items() <= asked.items() <= json.loads(chosen).items():
            return db.scalar(valid.filter_by(question=question))
    return None


def keep(
    db: Session, subject: uuid.UUID, origin: Origin, gzipped: bytes, asked: Mapping[str, str], chosen: Mapping[str, str]
) -> None:
    """Stores a document. `asked` has the choices that it was made for, and `chosen` those that it ended up with."""
    entry = {"asked": json.dumps(asked), "chosen": json.dumps({**chosen, **asked}), "gzipped": gzipped}
    entry |= asdict(origin)
    adding = insert(KeptView).values(question=question_of(subject, asked), subject=subject, **entry)
    newer = {column: adding.excluded[column] for column in entry}
    db.execute(adding.on_conflict_do_update(index_elements=["question"], set_=newer))
    surplus = select(KeptView.question).order_by(KeptView.made_at.desc()).offset(_MOST_KEPT)
    unlocked = select(KeptView.question).where(KeptView.question.in_(surplus)).with_for_update(skip_locked=True)
    db.execute(delete(KeptView).where(KeptView.question.in_(unlocked)))


def question_of(subject: uuid.UUID, asked: Mapping[str, str]) -> uuid.UUID:
    return content_id(str(subject), asked)


def wait_for_maker(db: Session, key: uuid.UUID) -> None:
    """Waits until nobody else is making this, and keeps others from it until the transaction ends."""
    db.execute(select(func.pg_advisory_xact_lock(_LOCKS, key.int % 2**31)))


def become_maker(db: Session, key: uuid.UUID) -> bool:
    """Does as `wait_for_maker`, but returns False instead of waiting."""
    return bool(db.scalar(select(func.pg_try_advisory_xact_lock(_LOCKS, key.int % 2**31))))


def _checksum(db: Session, *columns: Any, only: Sequence[ColumnElement[bool]] = ()) -> object:
    return db.scalar(select(func.sum(func.hashtext(func.concat_ws(" ", *columns)))).where(*only))
