"""Stores measurements made elsewhere as a run."""

import uuid
from dataclasses import asdict
from datetime import UTC, datetime

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from mitigauge.base.digests import content_id
from mitigauge.base.errors import UserError
from mitigauge.base.grouping import groups_of
from mitigauge.ingest.submissions.schemas import MAX_SAMPLES, Stored, Submission
from mitigauge.store.accounts.audit import audit
from mitigauge.store.database import now
from mitigauge.store.machines.service import ensure_machines, show_newest_snapshots, store_state
from mitigauge.store.models.accounts import User
from mitigauge.store.models.machines import Snapshot
from mitigauge.store.models.results import Result
from mitigauge.store.models.runs import FrozenSetting, Run, Trial, TrialState
from mitigauge.store.runs.lifecycle import analyse_soon, get_run
from mitigauge.store.runs.writer import NewResult, series_row, store_results
from mitigauge_core.errors import unknown_name
from mitigauge_core.protocol import Measurement

# By machine, setting and visit.
Trials = dict[tuple[str, str, object], Trial]


def store_submission(db: Session, submission: Submission, user: User, key: str | None = None) -> Stored:
    run = _new_run(submission, user)
    if key:
        # With the content, so that a key that is used again by mistake loses nothing.
        run.id = content_id(user.id, key, repr(submission))
        if earlier := _stored_before(db, run.id):
            return earlier
    db.add(run)
    machine_ids = ensure_machines(db, run.machines)
    frozen: dict[tuple[str, str], FrozenSetting] = {}
    trials: Trials = {}
    results: dict[tuple[uuid.UUID, uuid.UUID], NewResult] = {}
    positions = {name: position for position, name in enumerate(run.settings)}
    for number, each in enumerate(submission.results):
        date = each.date.replace(tzinfo=each.date.tzinfo or UTC) if each.date else run.created_at
        # These may be somebody's history, in which no two days are one visit.
        day = date.astimezone(UTC).date()
        setting_key, trial_key = (each.machine, each.setting), (each.machine, each.setting, (each.round, day))
        if setting_key not in frozen:
            frozen[setting_key] = FrozenSetting(
                run=run,
                machine_id=machine_ids[each.machine],
                name=each.setting,
                position=positions[each.setting],
                factors=submission.factors.get(each.setting, {}),
            )
        if trial_key not in trials:
            trials[trial_key] = Trial(
                id=uuid.uuid4(),
                run_id=run.id,
                setting=frozen[setting_key],
                round=each.round,
                position=len(trials),
                status="finished",
            )
        assert each.better is not None
        measurement = Measurement(
            each.metric, each.unit, each.better, [], each.params, each.primary, resolution=each.resolution
        )
        series = series_row(machine_ids[each.machine], each.setting, each.workload, {}, measurement)
        result = NewResult(trials[trial_key].id, series, measurement, date)
        # Entries for one series in one trial are one result.
        samples = results.setdefault((result.trial_id, series["id"]), result).measurement.samples
        samples.extend(each.samples)
        if len(samples) > MAX_SAMPLES:
            raise UserError(
                f"results.{number}: A result may have {MAX_SAMPLES:,} samples, and the entries for one metric in one "
                "round are one result."
            )
    db.add_all(trials.values())
    _attach_states(db, submission, trials, machine_ids, max(each.measured_at for each in results.values()))
    store_results(db, list(results.values()))
    audit(db, user, "results.upload", run=str(run.id))
    analyse_soon(db, run)
    return Stored(run_id=run.id, stored=len(results))


def _stored_before(db: Session, run_id: uuid.UUID) -> Stored | None:
    db.execute(select(func.pg_advisory_xact_lock(run_id.int >> 66)))  # the first attempt may still be under way
    if db.get(Run, run_id) is None:
        return None
    get_run(db, run_id)  # which says so if it was deleted
    stored = db.scalars(select(func.count()).select_from(Result).join(Trial).where(Trial.run_id == run_id)).one()
    return Stored(run_id=run_id, stored=stored)


def _attach_states(
    db: Session, submission: Submission, trials: Trials, machine_ids: dict[str, int], measured_at: datetime
) -> None:
    by_setting = {group[0][:2]: [trials[key] for key in group] for group in groups_of(trials, lambda key: key[:2])}
    # In key order, or two uploads of the same new states could deadlock.
    for each in sorted(submission.states, key=lambda each: content_id(asdict(each.state))):
        if (each.machine, each.setting) not in by_setting:
            raise UserError(f"states: {each.setting} on {each.machine} has no result, or is given twice.")
        state_id = store_state(db, each.state)
        snapshot = None
        if each.facts:
            snapshot = Snapshot(
                machine_id=machine_ids[each.machine], taken_at=measured_at, facts=asdict(each.facts), state_id=state_id
            )
        for trial in by_setting.pop((each.machine, each.setting)):
            trial.states, trial.snapshot = [TrialState(role="measured", state_id=state_id)], snapshot
    db.flush()
    if any(each.facts for each in submission.states):
        show_newest_snapshots(db, machine_ids.values())


def _new_run(submission: Submission, user: User) -> Run:
    settings = list(dict.fromkeys(each.setting for each in submission.results))
    named = (*submission.factors, *submission.protected)
    for kind, name in [("baseline", submission.baseline), *(("setting", name) for name in named)]:
        if name is not None and name not in settings:
            raise UserError(unknown_name(kind, name, settings, " among the settings of these results"))
    return Run(
        id=uuid.uuid4(),
        name=submission.name,
        kind="imported",
        state="finished",
        baseline=submission.baseline,
        protected=list(dict.fromkeys(submission.protected)),
        rounds=len({each.round for each in submission.results} - {None}) or None,
        machines=list(dict.fromkeys(each.machine for each in submission.results)),
        settings=settings,
        workloads=list(dict.fromkeys(each.workload for each in submission.results)),
        created_by=user.id,
        created_at=now(),
        finished_at=now(),
    )
