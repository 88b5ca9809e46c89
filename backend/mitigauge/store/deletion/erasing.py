"""Erases a run for good, with the series, snapshots and machines that only it had brought."""

from collections.abc import Sequence

from sqlalchemy import delete, exists, or_, select
from sqlalchemy.orm import Session, aliased

from mitigauge.base.errors import Conflict
from mitigauge.store.accounts.audit import audit
from mitigauge.store.history.tracked_runs import note_removal
from mitigauge.store.machines.service import show_newest_snapshots
from mitigauge.store.models.accounts import Token, User
from mitigauge.store.models.machines import Machine, Snapshot
from mitigauge.store.models.results import Result, Series
from mitigauge.store.models.runs import FrozenSetting, Job, Run, Trial


def undo_import(db: Session, run: Run, user: User) -> None:
    if run.kind != "imported":
        raise Conflict("This run was measured here, so it is not an import to undo.")
    audit(db, user, "import.undo", run=str(run.id), name=run.name)
    erase_run(db, run)


def lock_machines(db: Session, run: Run) -> Sequence[int]:
    """Locks the run's machines, and returns their ids. Call it before locking the run.

    It waits for any upload or import to them, since the rows which that is about to refer to still look unused.
    """
    named = select(Machine.id).where(Machine.name.in_(run.machines)).order_by(Machine.name)
    return db.scalars(named.with_for_update()).all()


def erase_run(db: Session, run: Run) -> None:
    machines = lock_machines(db, run)
    brought = select(Trial.snapshot_id).distinct().where(Trial.run_id == run.id)
    # What an agent has reported is its machine's own history, and stays.
    snapshots = db.scalars(brought).all() if run.kind == "imported" else []
    db.execute(delete(Run).where(Run.id == run.id))
    note_removal(db, run)
    db.execute(delete(Series).where(Series.machine_id.in_(machines), ~exists().where(Result.series_id == Series.id)))
    db.execute(delete(Snapshot).where(Snapshot.id.in_(snapshots), ~exists().where(Trial.snapshot_id == Snapshot.id)))
    show_newest_snapshots(db, machines)
    erase_unused_machines(db, machines)


def erase_unused_machines(db: Session, machines: Sequence[int]) -> None:
    """Erases those of these machines that no run, agent, state file or guest refers to."""
    guest = aliased(Machine)
    in_use = or_(
        *(
            exists().where(column == Machine.id)
            for column in (FrozenSetting.machine_id, Job.machine_id, Token.machine_id)
        ),
        exists().where(guest.host_id == Machine.id),
        Machine.last_seen_at.is_not(None),
        Machine.state_file_at.is_not(None),
    )
    db.execute(delete(Machine).where(Machine.id.in_(machines), ~in_use))
