"""Stores an agent's report of one trial, exactly once."""

import uuid
from dataclasses import asdict, replace
from datetime import datetime, timedelta

from sqlalchemy import Text, cast, select
from sqlalchemy.orm import Session

from mitigauge.base.digests import content_id
from mitigauge.base.errors import NotFound, UserError
from mitigauge.base.plain_text import controls_spelled_out
from mitigauge.ingest.agent_reports.hosts import UNCONFIRMED, idle_host_state, store_host_report
from mitigauge.ingest.submissions.schemas import MAX_SAMPLES
from mitigauge.store.database import moment_of, now
from mitigauge.store.machines.service import snapshot_of, store_state
from mitigauge.store.models.results import Result, Series
from mitigauge.store.models.runs import REPORTED, Job, Trial
from mitigauge.store.runs.lifecycle import settle
from mitigauge.store.runs.records import ExecutionRecord, ResultRecord
from mitigauge.store.runs.schemas import OFFERS
from mitigauge.store.runs.writer import RunWriter, likeness
from mitigauge_core.protocol import Execution, Measurement, Params, TrialReport, WorkloadRequest
from mitigauge_core.workloads.parameters import identifying

# Four times what the agent keeps.
MAX_OUTPUT_CHARACTERS = 2**20
_CLOCKS_AGREE = timedelta(minutes=5)


def store_report(db: Session, job: Job, report: TrialReport) -> None:
    """Stores the report however late it comes, and ignores a repeat. The job's run must be locked."""
    trial = db.scalar(
        select(Trial).where(cast(Trial.id, Text) == report.trial_id, Trial.job_id == job.measuring_job.id)
    )
    if trial is None:
        raise NotFound(f"This job has no trial {report.trial_id}.")
    if job.role == "host":
        store_host_report(db, job, trial, report)
    elif trial.status not in REPORTED:
        _store_measured(db, job, trial, report)
    else:
        return
    job.run.revision += 1
    settle(db, job.run)


def _store_measured(db: Session, job: Job, trial: Trial, report: TrialReport) -> None:
    positions = [execution.position for execution in report.executions]
    planned = job.order["trials"][trial.position]["workloads"]
    if len(set(positions)) < len(positions) or not set(positions) <= set(planned):
        raise UserError(f"The report covers workloads {positions}, but the trial has {planned}.")
    for execution in report.executions:
        _require_within_limits(execution)

    trial.status = report.status
    trial.attempt = report.attempt
    trial.problem = report.problem
    trial.boot_id, trial.boot_seconds, trial.host_visit = report.boot_id, report.boot_seconds, report.host_visit
    started_at, finished_at = _by_our_clock(job, report)
    trial.started_at, trial.finished_at = started_at, finished_at
    trial.snapshot = snapshot_of(db, job.machine, report.facts, report.state)
    writer = RunWriter(db, job.run)
    writer.add_state(trial, "measured", store_state(db, report.state))
    if job.partner is None:
        if host_state_id := idle_host_state(db, job.machine, trial):
            writer.add_state(trial, "host", host_state_id)
    elif report.status == "finished":
        trial.status, trial.problem = "unconfirmed", UNCONFIRMED

    offers, answers = OFFERS.validate_python(job.offers), _earlier_answers(db, job)
    results = []
    for execution in report.executions:
        workload = WorkloadRequest(**job.order["workloads"][execution.position])
        execution_id = writer.add_execution(_execution_record(job, trial, workload, execution))
        if report.status != "finished" or execution.status != "finished":
            continue
        shared = identifying(offers[execution.position], workload.params)
        for each in map(_with_plain_names, execution.measurements):
            whole = replace(each, params=shared | each.params)
            result = ResultRecord(trial.id, trial.setting, workload.name, whole, finished_at, execution_id=execution_id)
            results.append(_with_answer_checked(result, each.params, answers))
    writer.add_results(results)


def _require_within_limits(execution: Execution) -> None:
    if len(execution.output) > MAX_OUTPUT_CHARACTERS:
        raise UserError(f"A workload's raw output may have {MAX_OUTPUT_CHARACTERS:,} characters.")
    if any(len(each.samples) > MAX_SAMPLES for each in execution.measurements):
        raise UserError(f"A result may have {MAX_SAMPLES:,} samples.")


def _with_plain_names(each: Measurement) -> Measurement:
    """Spells out control characters in names. Refusing them would lose the trial, as an agent cannot fix a report."""
    plain = controls_spelled_out
    params = {plain(name): plain(value) if isinstance(value, str) else value for name, value in each.params.items()}
    return replace(each, metric=plain(each.metric), unit=plain(each.unit), params=params)


def _by_our_clock(job: Job, report: TrialReport) -> tuple[datetime, datetime]:
    """Returns the trial's start and end. If the agent's times are impossible, it is moved so that it ends now.

    A trial that is dated next year would hide every newer result.
    """
    started, finished = moment_of(report.started), moment_of(report.finished)
    earliest, latest = job.started_at or job.created_at, now()
    if earliest - _CLOCKS_AGREE <= started <= finished <= latest + _CLOCKS_AGREE:
        return started, finished
    duration = min(max(finished - started, timedelta(0)), latest - earliest)
    return latest - duration, latest


def _execution_record(job: Job, trial: Trial, workload: WorkloadRequest, execution: Execution) -> ExecutionRecord:
    fields = asdict(execution)
    del fields["measurements"]
    alike = likeness(job.machine_id, workload)
    return ExecutionRecord(trial_id=trial.id, workload=workload.name, params=workload.params, likeness=alike, **fields)


def _earlier_answers(db: Session, job: Job) -> dict[uuid.UUID, str | None]:
    """Returns what was computed earlier in the run on this machine, by a digest of workload and parameters."""
    earlier = db.execute(
        select(Series.workload, Series.params, Result.answer)
        .distinct()
        .select_from(Result)
        .join(Series)
        .join(Trial)
        .where(Trial.run_id == job.run_id, Series.machine_id == job.machine_id)
        .where(Result.status == "ok", Result.answer.is_not(None))
    )
    return {content_id(row.workload, row.params): row.answer for row in earlier}


def _with_answer_checked(
    result: ResultRecord, own_params: Params, answers: dict[uuid.UUID, str | None]
) -> ResultRecord:
    """Marks the result as failed if it computed something else than an earlier trial did."""
    each, expected = result.measurement, answers.get(content_id(result.workload, result.series["params"]))
    if each.status != "ok" or expected in (None, each.answer):
        return result
    case = ", ".join(f"{name} {value}" for name, value in own_params.items()) or "the workload"
    problem = f"The answer to {case} differs from the one in an earlier trial, so its time is not used."
    return replace(result, measurement=replace(each, status="failed", problem=problem))
