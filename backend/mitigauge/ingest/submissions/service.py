"""Translates uploaded results into records for the writer of runs."""

import uuid
from dataclasses import asdict
from datetime import UTC, date, datetime

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from mitigauge.base.digests import content_id
from mitigauge.base.errors import UserError
from mitigauge.base.grouping import groups_of
from mitigauge.ingest.submissions.schemas import MAX_SAMPLES, Stored, Submission
from mitigauge.store.accounts.audit import audit
from mitigauge.store.database import now
from mitigauge.store.machines.service import ensure_machines, store_state
from mitigauge.store.models.accounts import User
from mitigauge.store.models.results import Result
from mitigauge.store.models.runs import Run, Trial
from mitigauge.store.runs.lifecycle import get_run
from mitigauge.store.runs.records import ResultRecord, RunRecord, TrialRecord
from mitigauge.store.runs.writer import RunWriter
from mitigauge_core.errors import unknown_name
from mitigauge_core.protocol import Measurement

# By machine, setting, round and day. An upload may be somebody's history, in which no two days are one trial.
Trials = dict[tuple[str, str, int | None, date], TrialRecord]


def store_submission(db: Session, submission: Submission, user: User, key: str | None = None) -> Stored:
    """Stores the upload as a run. Sent again with the same idempotency key, it stores nothing more."""
    record = _run_record(submission)
    if key:
        # The id depends on the content too, so that a key that is used again by mistake loses nothing.
        record.id = content_id(user.id, key, repr(submission))
        if earlier := _stored_before(db, record.id):
            return earlier
    writer = RunWriter.for_new_run(db, record, user)
    machine_ids = ensure_machines(db, record.machines)
    trials: Trials = {}
    results: dict[tuple[uuid.UUID, uuid.UUID], ResultRecord] = {}
    for number, each in enumerate(submission.results):
        measured_at = each.date.replace(tzinfo=each.date.tzinfo or UTC) if each.date else writer.run.created_at
        trial_key = (each.machine, each.setting, each.round, measured_at.astimezone(UTC).date())
        if trial_key not in trials:
            factors = submission.factors.get(each.setting, {})
            setting = writer.freeze_setting(machine_ids[each.machine], each.setting, factors)
            trials[trial_key] = TrialRecord(setting=setting, round=each.round, position=len(trials))
        trial = trials[trial_key]
        assert each.better is not None
        measurement = Measurement(
            each.metric, each.unit, each.better, [], each.params, each.primary, resolution=each.resolution
        )
        result = ResultRecord(trial.id, trial.setting, each.workload, measurement, measured_at)
        # Entries for one series in one trial are one result.
        samples = results.setdefault((trial.id, result.series["id"]), result).measurement.samples
        samples.extend(each.samples)
        if len(samples) > MAX_SAMPLES:
            raise UserError(
                f"results.{number}: A result may have {MAX_SAMPLES:,} samples, and the entries for one metric in one "
                "round are one result."
            )
    _attach_states(db, writer, submission, trials, max(each.measured_at for each in results.values()))
    writer.add_trials(trials.values())
    writer.add_results(list(results.values()))
    writer.finish_import()
    audit(db, user, "results.upload", run=str(record.id))
    return Stored(run_id=record.id, stored=len(results))


def _stored_before(db: Session, run_id: uuid.UUID) -> Stored | None:
    """Returns the receipt of an earlier attempt, if there was one. It waits for one that is still under way."""
    db.execute(select(func.pg_advisory_xact_lock(run_id.int >> 66)))
    if db.get(Run, run_id) is None:
        return None
    get_run(db, run_id)  # this raises if the run was deleted
    stored = db.scalars(select(func.count()).select_from(Result).join(Trial).where(Trial.run_id == run_id)).one()
    return Stored(run_id=run_id, stored=stored)


def _attach_states(db: Session, writer: RunWriter, submission: Submission, trials: Trials, taken_at: datetime) -> None:
    by_setting = {group[0][:2]: [trials[key] for key in group] for group in groups_of(trials, lambda key: key[:2])}
    # In key order, or two uploads of the same new states could deadlock.
    for each in sorted(submission.states, key=lambda each: content_id(asdict(each.state))):
        if (each.machine, each.setting) not in by_setting:
            raise UserError(f"states: {each.setting} on {each.machine} has no result, or is given twice.")
        of_setting = by_setting.pop((each.machine, each.setting))
        machine_id, state_id = of_setting[0].setting.machine_id, store_state(db, each.state)
        snapshot_id = writer.add_snapshot(machine_id, taken_at, each.facts, state_id) if each.facts else None
        for trial in of_setting:
            trial.state_id, trial.snapshot_id = state_id, snapshot_id


def _run_record(submission: Submission) -> RunRecord:
    settings = list(dict.fromkeys(each.setting for each in submission.results))
    where = " among the settings of these results"
    if submission.baseline is not None and submission.baseline not in settings:
        raise UserError(unknown_name("baseline", submission.baseline, settings, where))
    if unknown := [name for name in (*submission.factors, *submission.protected) if name not in settings]:
        raise UserError(unknown_name("setting", unknown[0], settings, where))
    return RunRecord(
        name=submission.name,
        kind="imported",
        state="finished",
        baseline=submission.baseline,
        protected=list(dict.fromkeys(submission.protected)),
        rounds=len({each.round for each in submission.results} - {None}) or None,
        machines=list(dict.fromkeys(each.machine for each in submission.results)),
        settings=settings,
        workloads=list(dict.fromkeys(each.workload for each in submission.results)),
        created_at=now(),
        finished_at=now(),
    )
