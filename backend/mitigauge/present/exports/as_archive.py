"""Writes a run as an archive. Each query selects one kind of record, and labels its columns as the record's fields."""

import zipfile
from typing import IO, Any

from sqlalchemy import ColumnElement, Select, SQLColumnExpression, Text, cast, func, select
from sqlalchemy.orm import Session

from mitigauge import __version__
from mitigauge.base.errors import Conflict
from mitigauge.ingest.imports.archive import records
from mitigauge.ingest.imports.archive.recognising import HEADER_MEMBER
from mitigauge.present.exports.rows import streamed
from mitigauge.present.runs.redaction import observed_states, redaction_for
from mitigauge.store.models.machines import Machine, Snapshot, StoredState
from mitigauge.store.models.results import RawOutput, Result, Series, StoredExecution, WorkloadClass
from mitigauge.store.models.runs import LEASED, WAITING, FrozenSetting, Job, LogEntry, Run, StateRole, Trial, TrialState

Query = Select[*tuple[Any, ...]]
_STATE_KEYS = ("state", "host_state", "state_before", "state_after")


def write_archive(db: Session, run: Run, file: IO[bytes]) -> None:
    if run.finished_at is None or any(job.state in (*WAITING, *LEASED) for job in run.jobs):
        raise Conflict(
            f"This run has not ended: it is {run.state}, and an archive holds a run whole. "
            "Wait for it or cancel it, or export its results so far as csv or json."
        )
    queries, redaction, numbers = _queries(run), redaction_for(db, [run.id]), dict[str, str]()
    counts = {kind.member: _count(db, query) for kind, query in queries.items()}
    header = records.Header(
        format="mitigauge-archive",
        version=records.VERSION,
        written_by=f"mitigauge {__version__}",
        digest=run.import_digest or run.id,
        lines={records.Run.member: 1, **counts},
    )
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        # The header comes first, so that even the start of an archive shows what it is.
        archive.writestr(_entry(HEADER_MEMBER, run), header.model_dump_json(indent=2) + "\n")
        description = redaction.document(records.Run.model_validate(run).model_dump())
        archive.writestr(_entry(records.Run.member, run), _line(records.Run.model_validate(description)))
        for kind, query in queries.items():
            with archive.open(_entry(kind.member, run), "w", force_zip64=True) as member:
                for row in streamed(db, query):
                    fields = redaction.document(row._asdict())
                    _number_states(fields, ("key",) if kind is records.State else _STATE_KEYS, numbers)
                    member.write(_line(kind.model_validate(_summarised(fields) if kind is records.Result else fields)))


def _number_states(fields: dict[str, Any], names: tuple[str, ...], numbers: dict[str, str]) -> None:
    """Replaces the ids of states in `fields` with serial numbers.

    An id is a digest of the whole state, so guesses at the hidden parts of its kernel line could be checked against it.
    """
    for name in filter(fields.get, names):
        fields[name] = numbers.setdefault(fields[name], str(len(numbers) + 1))


def _entry(name: str, run: Run) -> zipfile.ZipInfo:
    """Makes a zip entry with the run's date, so that exporting the run twice gives the same bytes."""
    entry = zipfile.ZipInfo(name, max(run.created_at.utctimetuple()[:6], (1980, 1, 1, 0, 0, 0)))
    entry.compress_type, entry.external_attr = zipfile.ZIP_DEFLATED, 0o644 << 16
    return entry


def _line(record: records.Record) -> bytes:
    return record.model_dump_json().encode() + b"\n"


def _count(db: Session, query: Query) -> int:
    return db.scalars(select(func.count()).select_from(query.order_by(None).subquery())).one()


def _summarised(result: dict[str, Any]) -> dict[str, Any]:
    """Moves n, mean and deviation under `summary`, which is kept only for a result that has no samples."""
    summary = {name: result.pop(name) for name in ("n", "mean", "stddev")}
    return {**result, "summary": summary if summary["n"] and not result["samples"] else None}


def _key(column: SQLColumnExpression[Any], name: str = "key") -> ColumnElement[str]:
    """Casts an id to text, which is how an archive's records refer to each other."""
    return cast(column, Text).label(name)


def _queries(run: Run) -> dict[type[records.Record], Query]:
    return {
        records.State: _states(run),
        records.Snapshot: _snapshots(run),
        records.Setting: _settings(run),
        records.Job: _jobs(run),
        records.LogLine: _log(run),
        records.Trial: _trials(run),
        records.Execution: _executions(run),
        records.Result: _results(run),
    }


def _states(run: Run) -> Query:
    states = select(_key(StoredState.id), StoredState.observed)
    return states.where(StoredState.id.in_(observed_states([run.id]))).order_by(StoredState.id)


def _snapshots(run: Run) -> Query:
    return (
        select(_key(Snapshot.id), Machine.name.label("machine"), Snapshot.taken_at, Snapshot.facts)
        .add_columns(_key(Snapshot.state_id, "state"))
        .join_from(Snapshot, Machine, Machine.id == Snapshot.machine_id)
        .where(Snapshot.id.in_(select(Trial.snapshot_id).where(Trial.run_id == run.id)))
        .order_by(Snapshot.id)
    )


def _settings(run: Run) -> Query:
    """Selects the run's settings, in the order in which the comparisons take them."""
    return (
        select(_key(FrozenSetting.id), Machine.name.label("machine"), FrozenSetting.name)
        .add_columns(FrozenSetting.factors, FrozenSetting.switches, FrozenSetting.expected)
        .join_from(FrozenSetting, Machine)
        .where(FrozenSetting.run_id == run.id)
        .order_by(FrozenSetting.position, FrozenSetting.machine_id)
    )


def _jobs(run: Run) -> Query:
    return (
        select(_key(Job.id), Machine.name.label("machine"), Job.role, Job.state.label("outcome"), Job.problem)
        .add_columns(Job.order["mechanism"].astext.label("mechanism"), Job.disrupts, Job.weakens, Job.conclusion)
        .add_columns(Job.created_at, Job.started_at, Job.ended_at, Job.restored, Job.checks)
        .add_columns(_key(Job.state_before_id, "state_before"), _key(Job.state_after_id, "state_after"))
        .join_from(Job, Machine)
        .where(Job.run_id == run.id)
        .order_by(Job.position)
    )


def _log(run: Run) -> Query:
    lines = select(_key(LogEntry.job_id, "job"), LogEntry.at, LogEntry.text).join_from(LogEntry, Job)
    return lines.where(Job.run_id == run.id).order_by(LogEntry.id)


def _trials(run: Run) -> Query:
    def state(role: StateRole, name: str) -> ColumnElement[str]:
        link = select(TrialState.state_id).where(TrialState.trial_id == Trial.id, TrialState.role == role)
        return _key(link.scalar_subquery(), name)

    return (
        select(_key(Trial.id), _key(Trial.setting_id, "setting"), _key(Trial.job_id, "job"))
        .add_columns(Trial.round, Trial.position, Trial.status, Trial.attempt, Trial.problem)
        .add_columns(Trial.boot_id, Trial.boot_seconds, Trial.started_at, Trial.finished_at)
        .add_columns(Trial.excluded_at, Trial.exclusion_reason, _key(Trial.snapshot_id, "snapshot"))
        .add_columns(state("measured", "state"), state("host", "host_state"))
        .where(Trial.run_id == run.id)
        .order_by(Trial.job_id, Trial.position)
    )


def _executions(run: Run) -> Query:
    each = StoredExecution
    return (
        select(_key(each.id), _key(each.trial_id, "trial"), each.position, each.workload, each.params)
        .add_columns(each.status, each.problem, each.seconds, each.tool_version, each.resolved, each.processes)
        .add_columns(each.thunks, each.usage, each.conditions, each.cautions, RawOutput.text.label("output"))
        .add_columns(each.method, WorkloadClass.category.label("workload_class"))
        .join_from(each, Trial)
        .outerjoin_from(each, RawOutput)
        .outerjoin_from(each, WorkloadClass, WorkloadClass.workload == each.workload)
        .where(Trial.run_id == run.id)
        .order_by(each.id)
    )


def _results(run: Run) -> Query:
    return (
        select(_key(Result.trial_id, "trial"), _key(Result.execution_id, "execution"))
        .add_columns(Series.workload, Series.params, Series.metric, Series.unit, Series.better)
        .add_columns(Result.is_primary.label("primary"), Result.measured_at, Result.status, Result.problem)
        .add_columns(Result.samples, Result.n, Result.mean, Result.stddev)
        .add_columns(Result.resolution, Result.last_digit, Result.answer, Result.plan)
        .join_from(Result, Series)
        .join_from(Result, Trial)
        .where(Trial.run_id == run.id)
        .order_by(Result.id)
    )
