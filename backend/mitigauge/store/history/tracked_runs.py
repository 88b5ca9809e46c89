"""Records which runs history has taken in, and which it still owes work."""

import uuid
from datetime import datetime

from sqlalchemy import Select, delete, func, or_, select, update
from sqlalchemy.dialects.postgresql import insert
from sqlalchemy.orm import Session

from mitigauge.stats.model import ANALYSIS_VERSION
from mitigauge.store.history.holdings import renew_holdings
from mitigauge.store.models.history import Point, StoredShift, TrackedRun
from mitigauge.store.models.machines import Machine
from mitigauge.store.models.runs import Run
from mitigauge.store.visibility import NOT_DELETED


def untracked_runs() -> Select[uuid.UUID]:
    """Selects the runs that have ended, and whose points are missing or out of date."""
    stale = or_(TrackedRun.revision.is_distinct_from(Run.revision), TrackedRun.analysis_version != ANALYSIS_VERSION)
    return select(Run.id).outerjoin(TrackedRun).where(Run.finished_at.is_not(None), NOT_DELETED, stale)


def pending_runs(db: Session) -> int:
    """Counts the runs that still wait for their points, or for a search for shifts."""
    due = untracked_runs().union(select(TrackedRun.run_id).where(TrackedRun.shifts_due))
    return db.scalars(select(func.count()).select_from(due.subquery())).one()


def reconsider_shifts(db: Session, machines: list[str]) -> None:
    """Asks for a new search for shifts on these machines, after their points or aliases have changed.

    The search covers a machine's whole history, so it is enough to mark one run of each.
    """
    newest = (
        select(Run.id).join(TrackedRun).where(Run.machines.contains([name])).order_by(Run.created_at.desc()).limit(1)
        for name in machines
    )
    # In key order, or two of these could deadlock.
    for run_id in sorted({run_id for query in newest for run_id in db.scalars(query)}):
        db.execute(update(TrackedRun).where(TrackedRun.run_id == run_id).values(shifts_due=True))


def forget_run(db: Session, run: Run) -> None:
    """Takes a deleted run out of every view that mixes runs. The caller has locked its machines."""
    db.execute(delete(StoredShift).where(or_(StoredShift.run_id == run.id, StoredShift.earlier_run_id == run.id)))
    db.execute(delete(Point).where(Point.run_id == run.id))
    db.execute(delete(TrackedRun).where(TrackedRun.run_id == run.id))
    note_removal(db, run)


def note_removal(db: Session, run: Run) -> None:
    """Updates holdings and shifts once a run's points are gone. The caller has locked its machines."""
    renew_holdings(db, select(Machine.id).where(Machine.name.in_(run.machines)))
    reconsider_shifts(db, run.machines)


def give_up_on(db: Session, run_id: uuid.UUID, problem: str) -> None:
    """Leaves a run out of history until it or the statistics change. Views then name it instead of waiting for it."""
    revision = db.scalar(select(Run.revision).where(Run.id == run_id, NOT_DELETED).with_for_update(read=True))
    if revision is not None:
        db.execute(delete(Point).where(Point.run_id == run_id))
        record_tracking(db, run_id, revision, problem=problem)


def record_tracking(
    db: Session, run_id: uuid.UUID, revision: int, measured_at: datetime | None = None, **others: object
) -> None:
    record: dict[str, object] = {"revision": revision, "analysis_version": ANALYSIS_VERSION, "measured_at": measured_at}
    record |= {"problem": None, "complete": None, "caveats": [], "shifts_due": True, **others}
    adding = insert(TrackedRun).values(run_id=run_id, **record)
    db.execute(adding.on_conflict_do_update(index_elements=["run_id"], set_=record))


def failed_runs(db: Session) -> list[str]:
    return list(db.scalars(select(Run.name).join(TrackedRun).where(TrackedRun.problem.is_not(None)).order_by(Run.name)))
