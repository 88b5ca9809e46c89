"""Gives the service's own condition as metrics. Every API process gives the same figures."""

from collections.abc import Iterator
from typing import Any, get_args

from sqlalchemy import Select, func, select
from sqlalchemy.orm import Session

from mitigauge import __version__
from mitigauge.store.history.tracked_runs import pending_runs
from mitigauge.store.models.imports import Import, ImportState
from mitigauge.store.models.runs import Run, RunState
from mitigauge.store.visibility import NOT_DELETED
from mitigauge.web.monitoring.gauges import gauge, lone_gauge
from mitigauge.web.monitoring.pulse import read_pulse


def service_metrics(db: Session) -> Iterator[str]:
    yield gauge("build_info", "The release of this process.", ["version"], [([__version__], 1)])
    yield _by_state(db, "runs", select(Run.state).where(NOT_DELETED), get_args(RunState))
    yield _by_state(db, "imports", select(Import.state), get_args(ImportState))
    yield lone_gauge("history_pending_runs", "Runs that the worker has yet to take into history.", pending_runs(db))
    size = db.scalar(select(func.pg_database_size(func.current_database())))
    yield lone_gauge("database_bytes", "The size of the database.", size)
    pulse = read_pulse()
    yield lone_gauge("redis_up", "Whether Redis answers.", pulse is not None)
    if pulse:
        yield lone_gauge("queued_tasks", "Tasks that no worker has taken.", pulse.waiting_tasks)
        yield lone_gauge("last_tick_timestamp_seconds", "When a worker last finished a tick.", pulse.last_tick or 0)


def _by_state(db: Session, name: str, query: Select[Any], states: tuple[str, ...]) -> str:
    counts: dict[str, int] = dict(db.execute(query.add_columns(func.count()).group_by(*query.selected_columns)).all())
    return gauge(name, f"How many {name} are in each state.", ["state"], (([s], counts.get(s, 0)) for s in states))
