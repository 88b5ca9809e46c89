"""Holds the worker's tasks for history. Both are safe to repeat and to run side by side."""

import logging
import time
import uuid

from sqlalchemy import func

from mitigauge.base.config import config
from mitigauge.base.errors import first_line
from mitigauge.insight.history.shifts import search_due_machines
from mitigauge.store.database import DATABASE_ERRORS, transaction
from mitigauge.store.history.tracked_runs import give_up_on, untracked_runs

logger = logging.getLogger(__name__)
_RUNS_PER_TICK = 1000


def analyse_run(run_id: str) -> None:
    """Adds a run to history, and then searches for shifts."""
    _track(uuid.UUID(run_id))
    with transaction() as db:
        search_due_machines(db)


def catch_up() -> None:
    """Adds the runs that no message announced, as after an upgrade or a loss of Redis. It ends before the next tick."""
    deadline = time.monotonic() + config().tick_seconds
    with transaction() as db:
        # In random order, so that workers seldom meet.
        due = db.scalars(untracked_runs().order_by(func.random()).limit(_RUNS_PER_TICK)).all()
    for run_id in due:
        if time.monotonic() > deadline:
            break
        _track(run_id)
    more = True
    while more:
        with transaction() as db:
            more = search_due_machines(db) and time.monotonic() < deadline


def _track(run_id: uuid.UUID) -> None:
    from mitigauge.insight.history.tracking import track_run  # keeps numpy out of the scheduler's process

    try:
        with transaction() as db:
            track_run(db, run_id)
    except DATABASE_ERRORS:
        raise  # the next tick tries again
    except Exception as error:
        logger.exception("Run %s could not be added to history", run_id)
        with transaction() as db:
            give_up_on(db, run_id, first_line(error))
