"""Stores a surveyed archive as an imported run."""

import uuid
from collections.abc import Iterator
from dataclasses import asdict

import psycopg
from pydantic import TypeAdapter
from sqlalchemy import insert, select
from sqlalchemy.exc import IntegrityError
from sqlalchemy.orm import Session

from mitigauge.ingest.imports.archive import records
from mitigauge.ingest.imports.archive.reading import Archive
from mitigauge.ingest.imports.report import ImportReport
from mitigauge.ingest.imports.study import OnProgress
from mitigauge.stats.model import Summary
from mitigauge.store.machines.service import ensure_machines, show_newest_snapshots, store_state
from mitigauge.store.models.accounts import User
from mitigauge.store.models.machines import Machine, Snapshot
from mitigauge.store.models.results import RawOutput, StoredExecution
from mitigauge.store.models.runs import FrozenSetting, Job, LogEntry, Run, Trial, TrialState
from mitigauge.store.results.classes import declare_classes, declared_classes
from mitigauge.store.runs.lifecycle import analyse_soon
from mitigauge.store.runs.writer import NewResult, series_row, store_results
from mitigauge.store.visibility import NOT_DELETED, run_holding
from mitigauge_core.protocol import Caution, Facts, Measurement, State

_STATE, _FACTS = TypeAdapter(State), TypeAdapter(Facts)
_BATCH_RESULTS, _BATCH_SAMPLES = 1000, 100_000
# These ask a person to act on a machine, which is a matter for the instance that measured.
_WITHOUT_ALARM = {"unrestored": "failed", "lost": "failed"}


def run_from(db: Session, archive: Archive) -> Run | None:
    """The run that it was imported as, or exported from."""
    digest = archive.header.digest
    return run_holding(db, digest) or db.scalar(select(Run).where(Run.id == digest, NOT_DELETED))


def shared_names(db: Session, archive: Archive) -> Iterator[Caution]:
    measured_here = select(Machine.name).where(
        Machine.name.in_(archive.run.machines), Machine.last_seen_at.is_not(None)
    )
    for name in db.scalars(measured_here.order_by(Machine.name)):
        yield Caution(
            "shared_machine_name",
            f"This instance measures a machine called {name} too, and the archive's results join its history.",
            "If they are different machines, undo this import.",
        )


def store_archive(db: Session, archive: Archive, report: ImportReport, user: User, progress: OnProgress) -> Run:
    run = Run(
        **archive.run.model_dump(exclude={"name", "baseline", "state"}),
        id=uuid.uuid4(),
        name=report.name,
        baseline=report.baseline,
        kind="imported",
        state=_WITHOUT_ALARM.get(archive.run.state, archive.run.state),
        import_digest=archive.header.digest,
        created_by=user.id,
    )
    db.add(run)
    db.flush()
    try:
        _Writer(db, archive, run).write(progress)
    except (IntegrityError, psycopg.IntegrityError) as error:
        if not isinstance(getattr(error, "orig", error), psycopg.errors.UniqueViolation):
            raise
        raise archive.damaged("a trial holds the same result or execution twice") from None
    analyse_soon(db, run)
    return run


class _Writer:
    """Its dictionaries lead from the archive's keys to this database's."""

    def __init__(self, db: Session, archive: Archive, run: Run) -> None:
        self._db, self._archive, self._run = db, archive, run
        self._machines = ensure_machines(db, [*run.machines, *(job.machine for job in archive.each(records.Job))])
        self._states: dict[str | None, uuid.UUID] = {}
        self._snapshots: dict[str | None, int] = {}
        self._settings: dict[str, FrozenSetting] = {}
        self._jobs: dict[str | None, uuid.UUID] = {}
        self._trials: dict[str, tuple[uuid.UUID, FrozenSetting]] = {}
        self._executions: dict[str | None, int] = {}

    def write(self, progress: OnProgress) -> None:
        each = self._archive.each
        for state in each(records.State):
            self._states[state.key] = store_state(self._db, _STATE.validate_python(state.observed.model_dump()))
        for snapshot in each(records.Snapshot):
            self._snapshot(snapshot)
        for position, setting in enumerate(each(records.Setting)):
            self._setting(setting, position)
        self._db.flush()
        for position, job in enumerate(each(records.Job)):
            self._job(job, position)
        for number, line in enumerate(each(records.LogLine)):
            entry = {"job_id": self._jobs[line.job], "line_id": str(number), "at": line.at, "text": line.text}
            self._db.execute(insert(LogEntry), entry)
        for trial in each(records.Trial):
            self._trial(trial)
        classes = {}
        for execution in each(records.Execution):
            self._execution(execution)
            classes[execution.workload] = execution.workload_class
        declare_classes(self._db, classes | declared_classes(self._db))
        self._results(progress)
        show_newest_snapshots(self._db, self._machines.values())

    def _snapshot(self, snapshot: records.Snapshot) -> None:
        row = {
            "machine_id": self._machines[snapshot.machine],
            "taken_at": snapshot.taken_at,
            "facts": asdict(_FACTS.validate_python(snapshot.facts.model_dump())),
            "state_id": self._states.get(snapshot.state),
        }
        self._snapshots[snapshot.key] = self._db.scalars(insert(Snapshot).returning(Snapshot.id), row).one()

    def _setting(self, setting: records.Setting, position: int) -> None:
        """A position of its own on each machine keeps the comparisons' order, whatever ids the machines have here."""
        frozen = self._settings[setting.key] = FrozenSetting(
            **setting.model_dump(exclude={"key", "machine"}),
            id=uuid.uuid4(),
            run_id=self._run.id,
            machine_id=self._machines[setting.machine],
            position=position,
        )
        self._db.add(frozen)

    def _job(self, job: records.Job, position: int) -> None:
        """As one that has ended and has nothing to order, so that it never holds its machine."""
        self._jobs[job.key] = uuid.uuid4()
        row = {
            **job.model_dump(include={"role", "disrupts", "weakens", "problem", "conclusion", "restored", "checks"}),
            "id": self._jobs[job.key],
            "run_id": self._run.id,
            "machine_id": self._machines[job.machine],
            "position": position,
            "state": _WITHOUT_ALARM.get(job.outcome, job.outcome),
            "order": {"settings": [], "mechanism": job.mechanism},
            "offers": [],
            "preparation_seconds": 0,
            "created_at": job.created_at,
            "started_at": job.started_at,
            "ended_at": job.ended_at or self._run.finished_at,
            "state_before_id": self._states.get(job.state_before),
            "state_after_id": self._states.get(job.state_after),
        }
        self._db.execute(insert(Job), row)

    def _trial(self, trial: records.Trial) -> None:
        trial_id, setting = self._trials[trial.key] = (uuid.uuid4(), self._settings[trial.setting])
        row = {
            **trial.model_dump(exclude={"key", "setting", "job", "snapshot", "state", "host_state"}),
            "id": trial_id,
            "run_id": self._run.id,
            "setting_id": setting.id,
            "job_id": self._jobs.get(trial.job),
            "snapshot_id": self._snapshots.get(trial.snapshot),
        }
        self._db.execute(insert(Trial), row)
        for role, key in (("measured", trial.state), ("host", trial.host_state)):
            if key is not None:
                link = {"trial_id": trial_id, "role": role, "state_id": self._states[key]}
                self._db.execute(insert(TrialState), link)

    def _execution(self, execution: records.Execution) -> None:
        row = {
            **execution.model_dump(exclude={"key", "trial", "output", "workload_class"}),
            "trial_id": self._trials[execution.trial][0],
        }
        stored = self._db.scalars(insert(StoredExecution).returning(StoredExecution.id), row).one()
        self._executions[execution.key] = stored
        if execution.output is not None:
            self._db.execute(insert(RawOutput), {"execution_id": stored, "text": execution.output})

    def _results(self, progress: OnProgress) -> None:
        batch, samples = [], 0
        for done, result in enumerate(self._archive.each(records.Result)):
            progress(done, self._archive.count(records.Result))
            batch.append(self._result(result))
            samples += len(result.samples)
            if len(batch) >= _BATCH_RESULTS or samples >= _BATCH_SAMPLES:
                store_results(self._db, batch)
                batch, samples = [], 0
        store_results(self._db, batch)

    def _result(self, result: records.Result) -> NewResult:
        trial_id, setting = self._trials[result.trial]
        elsewhere = {"trial", "execution", "workload", "measured_at", "summary", "last_digit"}
        measurement = Measurement(**result.model_dump(exclude=elsewhere))
        return NewResult(
            trial_id,
            series_row(setting.machine_id, setting.name, result.workload, {}, measurement),
            measurement,
            result.measured_at,
            Summary(**result.summary.model_dump()) if result.summary else None,
            self._executions.get(result.execution),
            result.last_digit,
        )
