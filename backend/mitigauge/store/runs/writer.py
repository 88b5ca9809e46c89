"""Stores runs, whatever their source. No other code adds a run, a setting, a trial, an execution or a result.

The sources are the planner, agents' reports, uploads, imported files and archives.
"""

import math
import uuid
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from datetime import datetime
from functools import cached_property
from operator import attrgetter
from typing import Any, Self

from sqlalchemy import insert
from sqlalchemy.orm import Session

from mitigauge.base.digests import content_id
from mitigauge.base.errors import UserError
from mitigauge.store.bulk import add_missing, copy_rows
from mitigauge.store.database import Json
from mitigauge.store.machines.service import show_newest_snapshots
from mitigauge.store.models.accounts import User
from mitigauge.store.models.machines import Snapshot
from mitigauge.store.models.results import RawOutput, Result, Series, StoredExecution
from mitigauge.store.models.runs import FrozenSetting, Run, StateRole, Trial, TrialState
from mitigauge.store.runs.lifecycle import analyse_soon
from mitigauge.store.runs.records import ExecutionRecord, ResultRecord, RunRecord, TrialRecord
from mitigauge_core.formats.parsing.passwords import without_passwords
from mitigauge_core.protocol import Facts, WorkloadRequest

# These bound what a large import holds in memory.
_BATCH_ROWS, _BATCH_SAMPLES = 1000, 100_000
# The most that the column `n` of a result holds.
_LARGEST_COUNT = 2**31 - 1
_MOST_PARTS = 30
_TRIAL_COLUMNS = {
    **{"id": "uuid", "round": "int4", "position": "int4", "status": "text", "snapshot_id": "int8", "job_id": "uuid"},
    **{"estimated_seconds": "float8", "attempt": "int4", "problem": "text", "boot_id": "text"},
    **{"boot_seconds": "float8", "started_at": "timestamptz", "finished_at": "timestamptz"},
    **{"excluded_at": "timestamptz", "exclusion_reason": "text"},
}
_own_columns = attrgetter(*_TRIAL_COLUMNS)
_LINK_COLUMNS = {"trial_id": "uuid", "role": "text", "state_id": "uuid"}
_RESULT_COLUMNS = {
    **{"trial_id": "uuid", "series_id": "uuid", "execution_id": "int8", "measured_at": "timestamptz"},
    **{"is_primary": "bool", "status": "text", "problem": "text", "samples": "float8[]"},
    **{"n": "int4", "mean": "float8", "stddev": "float8"},
    **{"resolution": "float8", "last_digit": "float8", "answer": "text", "plan": "text", "course": "float8[]"},
}


class RunWriter:
    """Adds to one run, in the caller's transaction. The caller must have locked a run that exists already."""

    def __init__(self, db: Session, run: Run) -> None:
        self._db, self.run = db, run
        self._settings: dict[tuple[int, str], FrozenSetting] = {}
        self._machines_with_snapshots: set[int] = set()
        self._waiting_trials: list[TrialRecord] = []

    @classmethod
    def for_new_run(cls, db: Session, record: RunRecord, user: User) -> Self:
        run = Run(**vars(record), created_by=user.id)
        db.add(run)
        db.flush()
        return cls(db, run)

    def freeze_setting(
        self,
        machine_id: int,
        name: str,
        factors: Json,
        switches: Sequence[Json] = (),
        expected: Json | None = None,
        position: int | None = None,
    ) -> FrozenSetting:
        """Stores what a setting means on a machine. Asked again, it returns what it stored the first time."""
        if (machine_id, name) not in self._settings:
            frozen = self._settings[machine_id, name] = FrozenSetting(
                id=uuid.uuid4(),
                run_id=self.run.id,
                machine_id=machine_id,
                name=name,
                position=self._positions[name] if position is None else position,
                factors=factors,
                switches=list(switches),
                expected=expected or {},
            )
            self._db.add(frozen)
        return self._settings[machine_id, name]

    def add_snapshot(self, machine_id: int, taken_at: datetime, facts: Facts, state_id: uuid.UUID | None) -> int:
        self._machines_with_snapshots.add(machine_id)
        row = {"machine_id": machine_id, "taken_at": taken_at, "facts": asdict(facts), "state_id": state_id}
        return self._db.scalars(insert(Snapshot).returning(Snapshot.id), row).one()

    def add_trials(self, trials: Iterable[TrialRecord]) -> None:
        for trial in trials:
            self.add_trial_soon(trial)
        self._write_trials()

    def add_trial_soon(self, trial: TrialRecord) -> None:
        """Adds a trial with the next batch: at the latest before an execution or a result, or when an import ends."""
        self._waiting_trials.append(trial)
        if len(self._waiting_trials) >= _BATCH_ROWS:
            self._write_trials()

    def add_state(self, trial: Trial, role: StateRole, state_id: uuid.UUID) -> None:
        """Adds what was observed to a trial that was stored as planned."""
        trial.states.append(TrialState(role=role, state_id=state_id))

    def add_execution(self, record: ExecutionRecord) -> int:
        self._write_trials()
        row = dict(vars(record))
        output = row.pop("output")
        execution_id = self._db.scalars(insert(StoredExecution).returning(StoredExecution.id), row).one()
        if output is not None:
            # Every user can read raw output, and so can the holders of some links.
            text = without_passwords(output)
            self._db.connection().execute(insert(RawOutput), {"execution_id": execution_id, "text": text})
        return execution_id

    def add_results(self, results: Sequence[ResultRecord]) -> None:
        """Writes the results in one batch, after those of their series that are new."""
        if results:
            self._write_trials()
            add_missing(self._db, Series.__tablename__, {each.series["id"]: each.series for each in results})
            copy_rows(self._db, Result.__tablename__, _RESULT_COLUMNS, map(_result_row, results))

    def stream_results(self, results: Iterable[ResultRecord]) -> None:
        """Writes any number of results in small batches. The iterable may add their trials and executions meanwhile."""
        batch, samples = [], 0
        for result in results:
            batch.append(result)
            samples += len(result.measurement.samples)
            if len(batch) >= _BATCH_ROWS or samples >= _BATCH_SAMPLES:
                self.add_results(batch)
                batch, samples = [], 0
        self.add_results(batch)

    def finish_import(self) -> Run:
        """Ends a run that was measured elsewhere: its machines show their newest snapshots, and history takes it in.

        Call it last. If one source locked machines before series and another after them, the two could deadlock.
        """
        self._write_trials()
        if self._machines_with_snapshots:
            show_newest_snapshots(self._db, self._machines_with_snapshots)
        analyse_soon(self._db, self.run)
        return self.run

    def _write_trials(self) -> None:
        trials, self._waiting_trials = self._waiting_trials, []
        if not trials:
            return
        self._db.flush()  # their settings
        rows = ((self.run.id, each.setting.id, *_own_columns(each)) for each in trials)
        copy_rows(self._db, Trial.__tablename__, {"run_id": "uuid", "setting_id": "uuid", **_TRIAL_COLUMNS}, rows)
        links = [
            (each.id, role, state_id)
            for each in trials
            for role, state_id in (("measured", each.state_id), ("host", each.host_state_id))
            if state_id
        ]
        if links:
            copy_rows(self._db, TrialState.__tablename__, _LINK_COLUMNS, links)

    @cached_property
    def _positions(self) -> dict[str, int]:
        return {name: position for position, name in enumerate(self.run.settings)}


def likeness(machine_id: int, workload: WorkloadRequest) -> uuid.UUID:
    """Returns the key that executions of one workload, with the same parameters, share on one machine."""
    return content_id(machine_id, workload.name, workload.params)


def _result_row(result: ResultRecord) -> tuple[Any, ...]:
    each = result.measurement
    return (
        *(result.trial_id, result.series["id"], result.execution_id, result.measured_at),
        *(each.primary, each.status, each.problem, each.samples),
        *_count_mean_and_deviation(result),
        *(each.resolution, result.last_digit, each.answer, each.plan, _in_parts(each.course) if each.course else None),
    )


def _in_parts(course: list[float]) -> list[float]:
    """Reduces a course to the means of a few equal parts. What is left over at its end is dropped."""
    size = math.ceil(len(course) / _MOST_PARTS)
    return [sum(course[at : at + size]) / size for at in range(0, len(course) - size + 1, size)]


def _count_mean_and_deviation(result: ResultRecord) -> tuple[int, float | None, float | None]:
    if result.summary:
        if result.summary.n > _LARGEST_COUNT:
            raise UserError(
                f"The summaries of {result.workload} {result.measurement.metric} under {result.setting.name} count "
                f"{result.summary.n:,} samples in one trial, and at most {_LARGEST_COUNT:,} can be stored. "
                "Check their n, or give them different rounds."
            )
        return result.summary.n, result.summary.mean, result.summary.stddev
    samples = result.measurement.samples
    n = len(samples)
    if n == 0:
        return 0, None, None
    mean = sum([sample / n for sample in samples])
    return n, mean, math.dist(samples, [mean] * n) / math.sqrt(n - 1) if n > 1 else None
