"""Changes what people may edit in a stored run: its name, tags, notes, protected side and excluded trials."""

import uuid

from sqlalchemy import update
from sqlalchemy.orm import Session

from mitigauge.base.errors import NotFound, UserError
from mitigauge.store.accounts.audit import audit
from mitigauge.store.database import now
from mitigauge.store.models.accounts import User
from mitigauge.store.models.runs import Run, Trial
from mitigauge.store.runs.lifecycle import analyse_soon, get_run
from mitigauge.store.runs.schemas import RunChange
from mitigauge_core.errors import unknown_name


def change_run(db: Session, run_id: uuid.UUID, change: RunChange, user: User) -> Run:
    run = get_run(db, run_id, lock=True)
    run.name = change.name or run.name
    run.tags = run.tags if change.tags is None else sorted(set(change.tags))
    run.notes = run.notes if change.notes is None else change.notes.strip()
    if change.protected is not None:
        say_protected(db, run, change.protected)
    audit(db, user, "run.change", run=str(run.id), change=change.model_dump_json(exclude_none=True))
    return run


def say_protected(db: Session, run: Run, settings: list[str]) -> None:
    """Records which settings a person says are the protected side."""
    for name in settings:
        if name not in run.settings:
            raise UserError(unknown_name("setting", name, run.settings, " among this run's settings"))
    run.protected = list(dict.fromkeys(settings))
    run.revision += 1
    analyse_soon(db, run)


def set_exclusion(db: Session, run_id: uuid.UUID, trial_id: uuid.UUID, user: User, reason: str | None) -> None:
    """Leaves a trial out of the comparisons or, with no reason, takes it back in."""
    run = get_run(db, run_id, lock=True)
    changed = db.scalar(
        update(Trial)
        .where(Trial.id == trial_id, Trial.run_id == run.id)
        .values(exclusion_reason=reason, excluded_at=now() if reason else None, excluded_by=user.id if reason else None)
        .returning(Trial.id)
    )
    if changed is None:
        raise NotFound(f"This run has no trial {trial_id}.")
    run.revision += 1
    analyse_soon(db, run)
    audit(
        db,
        user,
        "trial.exclude" if reason else "trial.include",
        run=str(run.id),
        trial=str(trial_id),
        reason=reason or "",
    )
