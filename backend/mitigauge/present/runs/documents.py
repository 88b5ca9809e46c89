"""Builds what the API shows of a run: its jobs, trials, proofs of restoration and log."""

import uuid
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from pydantic import TypeAdapter
from sqlalchemy import select, true
from sqlalchemy.orm import Session, joinedload, selectinload

from mitigauge.base.grouping import groups_of
from mitigauge.control.runs.again import request_to_repeat
from mitigauge.control.runs.dispatch import why_waiting
from mitigauge.control.runs.durations import progress_of
from mitigauge.control.runs.extensions.planning import why_no_more_rounds
from mitigauge.control.runs.schemas import LeftOut
from mitigauge.control.runs.workloads import not_applicable
from mitigauge.control.suites.built_in import BUILT_IN
from mitigauge.insight.states.differences import Observed, against_expected, controls_of, side_by_side, summary_of
from mitigauge.present.runs.methods import method_line
from mitigauge.present.runs.schemas import (
    ExecutionView,
    JobView,
    LogView,
    Problem,
    Restoration,
    RunDetail,
    SettingView,
    TrialView,
)
from mitigauge.store.history.tracked_runs import untracked_runs
from mitigauge.store.models.accounts import User
from mitigauge.store.models.machines import Machine
from mitigauge.store.models.results import Result, Series, StoredExecution
from mitigauge.store.models.runs import WAITING, FrozenSetting, Job, LogEntry, Run, Trial
from mitigauge.store.runs.repeats import is_no_repeat
from mitigauge.store.runs.schemas import OFFERS, RunSummary
from mitigauge_core.protocol import Check, Setting, State, Switch

_SETTINGS = TypeAdapter(list[Setting])
_STATE: TypeAdapter[State | None] = TypeAdapter(State | None)


def run_detail(db: Session, run: Run) -> RunDetail:
    frozen = db.scalars(
        select(FrozenSetting)
        .options(joinedload(FrozenSetting.machine))
        .where(FrozenSetting.run_id == run.id)
        .order_by(FrozenSetting.machine_id, FrozenSetting.position)
    )
    notice = None
    if run.suite in BUILT_IN and not any(job.disrupts for job in run.jobs):
        notice = BUILT_IN[run.suite].notice
    first_stages = [stages[0] for stages in groups_of(run.jobs, lambda each: (each.machine_id, each.role))]
    return RunDetail(
        **RunSummary.model_validate(run).model_dump(),
        author=db.scalar(select(User.name).where(User.id == run.created_by)),
        seed=run.seed,
        notice=notice,
        method=method_line(db, run),
        progress=progress_of(run),
        jobs=[_job_view(db, job) for job in run.jobs],
        frozen_settings=[
            SettingView(
                machine=each.machine.name,
                name=each.name,
                factors=each.factors,
                switches=[Switch(**switch) for switch in each.switches],
                expected=each.expected,
            )
            for each in frozen
        ],
        not_applicable=[
            pair
            for job in first_stages
            for pair in not_applicable(
                job.machine.name, _SETTINGS.validate_python(job.order["settings"]), OFFERS.validate_python(job.offers)
            )
        ],
        left_out=[LeftOut(**each) for each in run.left_out],
        max_parallel=run.max_parallel,
        problems=_problems(db, run),
        analysing=db.scalar(untracked_runs().where(Run.id == run.id)) is not None,
        again=request_to_repeat(db, run),
        cancelled_at=run.cancelled_at,
        extendable=why_no_more_rounds(run) is None,
    )


def trial_views(db: Session, run: Run, baseline: str | None = None, repeats: bool = True) -> list[TrialView]:
    executions: dict[uuid.UUID, list[StoredExecution]] = defaultdict(list)
    for each in db.scalars(
        select(StoredExecution).join(Trial).where(Trial.run_id == run.id).order_by(StoredExecution.position)
    ):
        executions[each.trial_id].append(each)
    trials = db.scalars(
        select(Trial)
        .options(joinedload(Trial.setting).joinedload(FrozenSetting.machine), selectinload(Trial.states))
        .where(Trial.run_id == run.id, true() if repeats else is_no_repeat(run))
        .outerjoin(Trial.job)
        .order_by(Job.position, Trial.position)
    ).all()
    observed = {trial.id: observed_in(trial, executions[trial.id]) for trial in trials}
    baseline = baseline or run.baseline
    counted = (each for each in reversed(trials) if each.status == "finished" and each.excluded_at is None)
    # The trials are taken from last to first, so each machine's first trial of the baseline is the one that stays.
    first_baselines = {each.setting.machine_id: observed[each.id] for each in counted if each.setting.name == baseline}

    def differences(trial: Trial) -> list[str]:
        """Says how a trial differed from the baseline's first. One of the baseline also names all its controls."""
        reference = first_baselines.get(trial.setting.machine_id)
        if reference and trial.setting.name == baseline:
            reference = replace(reference, controls={})
        return summary_of(observed[trial.id], reference)

    return [
        TrialView(
            id=trial.id,
            machine=trial.setting.machine.name,
            setting=trial.setting.name,
            round=trial.round,
            status=trial.status,
            attempt=trial.attempt,
            problem=trial.problem,
            boot_id=trial.boot_id,
            started_at=trial.started_at,
            finished_at=trial.finished_at,
            exclusion_reason=trial.exclusion_reason,
            boot_seconds=trial.boot_seconds,
            state=observed[trial.id].state,
            host_state=observed[trial.id].host,
            executions=list(map(ExecutionView.model_validate, executions[trial.id])),
            differences=differences(trial),
            expected=against_expected(trial.setting.expected, observed[trial.id]) if trial.status == "void" else [],
        )
        for trial in trials
    ]


def observed_in(trial: Trial, executions: Sequence[StoredExecution]) -> Observed:
    state, host = _STATE.validate_python(trial.observed()), _STATE.validate_python(trial.observed("host"))
    return Observed(state, host, controls_of(executions))


def restorations(run: Run) -> list[Restoration]:
    """Puts the states before and after each job side by side, where both were observed."""
    found = []
    for job in run.jobs:
        before = _STATE.validate_python(job.state_before.observed) if job.state_before else None
        after = _STATE.validate_python(job.state_after.observed) if job.state_after else None
        if before and after:
            rows = side_by_side([Observed(before), Observed(after)])
            found.append(Restoration(machine=job.machine.name, before=before, after=after, rows=rows))
    return found


def log_tail(db: Session, run: Run, limit: int) -> list[LogView]:
    newest = db.execute(
        select(LogEntry.id, Machine.name.label("machine"), LogEntry.at, LogEntry.text)
        .join(Job, Job.id == LogEntry.job_id)
        .join(Machine)
        .where(Job.run_id == run.id)
        .order_by(LogEntry.id.desc())
        .limit(limit)
    ).all()
    return [LogView.model_validate(row, from_attributes=True) for row in reversed(newest)]


def _job_view(db: Session, job: Job) -> JobView:
    activity = job.activity
    if job.state in WAITING:
        activity = why_waiting(db, job) or "Waiting for its turn"
    elif job.state in ("overdue", "lost"):
        activity = "The agent is silent; the run resumes if it returns"
    return JobView(
        machine=job.machine.name,
        machine_id=job.machine_id,
        state=job.state,
        role=job.role,
        mechanism=job.order.get("mechanism"),
        activity=activity,
        instruction=job.instruction,
        weakened=job.weakened,
        checks=[Check(**check) for check in job.checks],
        problem=job.problem,
        conclusion=job.conclusion,
        restored=job.restored,
        state_unchanged=job.state_before_id == job.state_after_id if job.state_after_id else None,
    )


def _problems(db: Session, run: Run) -> list[Problem]:
    """Lists what went wrong in a run: in jobs first, then in trials, workloads and single results."""
    problems = [Problem(machine=job.machine.name, message=job.problem) for job in run.jobs if job.problem]
    trials = (
        select(Machine.name.label("machine"), FrozenSetting.name.label("setting"), Trial.round)
        .select_from(Trial)
        .join(FrozenSetting)
        .join(Machine)
        .where(Trial.run_id == run.id)
        .order_by(Trial.position)
    )
    for query in (
        trials.add_columns(Trial.problem.label("message")).where(Trial.problem.is_not(None)),
        trials.join(StoredExecution, StoredExecution.trial_id == Trial.id)
        .add_columns(
            StoredExecution.workload,
            StoredExecution.params,
            StoredExecution.problem.label("message"),
            StoredExecution.id.label("execution_id"),
        )
        .where(StoredExecution.problem.is_not(None)),
        trials.join(Result, Result.trial_id == Trial.id)
        .join(Series, Series.id == Result.series_id)
        .add_columns(Series.workload, Series.params, Result.problem.label("message"), Result.execution_id)
        .where(Result.problem.is_not(None)),
    ):
        problems += [Problem(**row) for row in db.execute(query).mappings()]
    return problems
