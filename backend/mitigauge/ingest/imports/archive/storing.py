"""Translates a surveyed archive into records for the writer of runs."""

import uuid
from collections.abc import Iterator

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
from mitigauge.store.machines.service import ensure_machines, store_state
from mitigauge.store.models.accounts import User
from mitigauge.store.models.machines import Machine
from mitigauge.store.models.runs import FrozenSetting, Job, LogEntry, Run
from mitigauge.store.results.classes import declare_classes, declared_classes
from mitigauge.store.runs.records import ExecutionRecord, ResultRecord, RunRecord, TrialRecord
from mitigauge.store.runs.writer import RunWriter
from mitigauge.store.visibility import NOT_DELETED, run_imported_with
from mitigauge_core.protocol import Caution, Facts, Measurement, State

_STATE, _FACTS = TypeAdapter(State), TypeAdapter(Facts)


def run_of_archive(db: Session, archive: Archive) -> Run | None:
    """Returns the run that the archive was imported as, or exported from, if this instance has it."""
    digest = archive.header.digest
    return run_imported_with(db, digest) or db.scalar(select(Run).where(Run.id == digest, NOT_DELETED))


def shared_names(db: Session, archive: Archive) -> Iterator[Caution]:
    """Warns of each machine in the archive that has the name of one with an agent here."""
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
    """Stores the run. If it was lost, or a job left its machine unrestored, that is stored as failed.

    Those two states ask a person to act on a machine, which is a matter for the instance that measured.
    """
    record = RunRecord(
        **archive.run.model_dump(exclude={"name", "baseline", "state"}),
        name=report.name,
        baseline=report.baseline,
        kind="imported",
        state="failed" if archive.run.state == "lost" else archive.run.state,
        import_digest=archive.header.digest,
    )
    writer = RunWriter.for_new_run(db, record, user)
    try:
        return _Translation(db, writer, archive).store(progress)
    except (IntegrityError, psycopg.IntegrityError) as error:
        if not isinstance(getattr(error, "orig", error), psycopg.errors.UniqueViolation):
            raise
        raise archive.damaged("a trial holds the same result or execution twice") from None


class _Translation:
    """Stores the archive member by member. Its dictionaries lead from the archive's keys to this database's."""

    def __init__(self, db: Session, writer: RunWriter, archive: Archive) -> None:
        self._db, self._writer, self._archive = db, writer, archive
        with_jobs = [job.machine for job in archive.each(records.Job)]
        self._machines = ensure_machines(db, [*archive.run.machines, *with_jobs])
        self._states: dict[str | None, uuid.UUID] = {}
        self._snapshots: dict[str | None, int] = {}
        self._settings: dict[str, FrozenSetting] = {}
        self._jobs: dict[str | None, uuid.UUID] = {}
        self._trials: dict[str, tuple[uuid.UUID, FrozenSetting]] = {}
        self._executions: dict[str | None, int] = {}

    def store(self, progress: OnProgress) -> Run:
        each, writer = self._archive.each, self._writer
        for state in each(records.State):
            self._states[state.key] = store_state(self._db, _STATE.validate_python(state.observed.model_dump()))
        for snapshot in each(records.Snapshot):
            facts = _FACTS.validate_python(snapshot.facts.model_dump())
            self._snapshots[snapshot.key] = writer.add_snapshot(
                self._machines[snapshot.machine], snapshot.taken_at, facts, self._states.get(snapshot.state)
            )
        # A position of its own on each machine keeps the comparisons' order, whatever ids the machines have here.
        for position, setting in enumerate(each(records.Setting)):
            self._settings[setting.key] = writer.freeze_setting(
                self._machines[setting.machine], **setting.model_dump(exclude={"key", "machine"}), position=position
            )
        for position, job in enumerate(each(records.Job)):
            self._job(job, position)
        for number, line in enumerate(each(records.LogLine)):
            entry = {"job_id": self._jobs[line.job], "line_id": str(number), "at": line.at, "text": line.text}
            self._db.execute(insert(LogEntry), entry)
        writer.add_trials(map(self._trial, each(records.Trial)))
        classes = {}
        for execution in each(records.Execution):
            fields = execution.model_dump(exclude={"key", "trial", "workload_class"})
            trial_id, _ = self._trials[execution.trial]
            self._executions[execution.key] = writer.add_execution(ExecutionRecord(trial_id=trial_id, **fields))
            classes[execution.workload] = execution.workload_class
        declare_classes(self._db, classes | declared_classes(self._db))
        writer.stream_results(self._results(progress))
        return writer.finish_import()

    def _job(self, job: records.Job, position: int) -> None:
        """Stores a job as ended and with an empty order, so that it never holds its machine."""
        self._jobs[job.key] = uuid.uuid4()
        row = {
            **job.model_dump(include={"role", "disrupts", "weakens", "problem", "conclusion", "restored", "checks"}),
            "id": self._jobs[job.key],
            "run_id": self._writer.run.id,
            "machine_id": self._machines[job.machine],
            "position": position,
            "state": "failed" if job.outcome == "unrestored" else job.outcome,
            "order": {"settings": [], "mechanism": job.mechanism},
            "offers": [],
            "preparation_seconds": 0,
            "created_at": job.created_at,
            "started_at": job.started_at,
            "ended_at": job.ended_at or self._archive.run.finished_at,
            "state_before_id": self._states.get(job.state_before),
            "state_after_id": self._states.get(job.state_after),
        }
        self._db.execute(insert(Job), row)

    def _trial(self, trial: records.Trial) -> TrialRecord:
        record = TrialRecord(
            **trial.model_dump(exclude={"key", "setting", "job", "snapshot", "state", "host_state"}),
            setting=self._settings[trial.setting],
            job_id=self._jobs.get(trial.job),
            snapshot_id=self._snapshots.get(trial.snapshot),
            state_id=self._states.get(trial.state),
            host_state_id=self._states.get(trial.host_state),
        )
        self._trials[trial.key] = (record.id, record.setting)
        return record

    def _results(self, progress: OnProgress) -> Iterator[ResultRecord]:
        not_in_measurement = {"trial", "execution", "workload", "measured_at", "summary", "last_digit"}
        for done, result in enumerate(self._archive.each(records.Result)):
            progress(done, self._archive.count(records.Result))
            yield ResultRecord(
                *self._trials[result.trial],
                result.workload,
                Measurement(**result.model_dump(exclude=not_in_measurement)),
                result.measured_at,
                Summary(**result.summary.model_dump()) if result.summary else None,
                self._executions.get(result.execution),
                result.last_digit,
            )
