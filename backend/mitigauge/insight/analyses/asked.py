"""Reads what a run set out to measure, and what became of it."""

from collections.abc import Iterator, Sequence
from typing import Any

from sqlalchemy import Select, func, select
from sqlalchemy.orm import Session

from mitigauge.base.digests import content_id
from mitigauge.base.grouping import groups_of
from mitigauge.insight.analyses.stopping import WARNINGS_OF_STOPPING
from mitigauge.insight.answers.gaps import Asked, Failure, Place
from mitigauge.insight.answers.model import RunCaveat
from mitigauge.stats.inputs.known_noise import read_known_noise
from mitigauge.store.models.machines import Machine
from mitigauge.store.models.results import Result, Series, StoredExecution
from mitigauge.store.models.runs import AS_NARROW_AS_ASKED, NEVER_ARRIVED, REPORTED, FrozenSetting, Job, Run, Trial
from mitigauge.store.runs.repeats import is_no_repeat
from mitigauge_core.protocol import Caution

_COUNTS = (Trial.status == "finished", Trial.excluded_at.is_(None))


def asked_of(db: Session, run: Run) -> Asked:
    trials = db.execute(
        _of_trials(run)
        .add_columns(FrozenSetting.factors, Trial.round, Trial.status, Trial.problem, Trial.exclusion_reason)
        .add_columns(Job.state.label("job_state"), Job.problem.label("job_problem"))
        .outerjoin(Job, Job.id == Trial.job_id)
        .where(is_no_repeat(run))
        .order_by(FrozenSetting.position, Machine.name, Trial.position)
    ).all()
    executions = db.execute(
        _of_trials(run)
        .join(StoredExecution, StoredExecution.trial_id == Trial.id)
        .add_columns(StoredExecution.workload, StoredExecution.params, StoredExecution.status, StoredExecution.problem)
        .add_columns(Trial.attempt.is_not(None).label("by_agent"))
        .where(*_COUNTS)
        .order_by(StoredExecution.id)
    ).all()
    workloads: dict[Place, set[str]] = {}
    for each in executions:
        if each.by_agent:
            workloads.setdefault((each.machine, each.setting), set()).add(each.workload)
    lost = (
        each for each in trials if each.status in REPORTED and each.status != "finished" and not each.exclusion_reason
    )

    return Asked(
        settings={(each.machine, each.setting): each.factors for each in trials},
        stopping=run.stopping,
        known_noise=read_known_noise(run.known_noise),
        failures=[
            *(Failure(each.machine, each.setting, each.problem or "") for each in lost),
            *_failed_workloads(executions),
            *_failed_cases(db, run),
        ],
        workloads=workloads,
        caveats=[*_left_out(run), *_cut_short(run, trials), *_precision_missed(run)],
        warnings=[
            *(Caution(**each) for each in run.cautions),
            *WARNINGS_OF_STOPPING[run.stopping],
            *(_exclusion(each) for each in trials if each.exclusion_reason),
        ],
    )


def _of_trials(run: Run) -> Select[*tuple[Any, ...]]:
    names = select(Machine.name.label("machine"), FrozenSetting.name.label("setting"))
    return names.select_from(Trial).join(Trial.setting).join(FrozenSetting.machine).where(Trial.run_id == run.id)


def _failed_workloads(executions: Sequence[Any]) -> Iterator[Failure]:
    if all(each.status == "finished" for each in executions):
        return
    for own in groups_of(executions, lambda each: content_id(each.machine, each.workload, each.params)):
        failed = [each for each in own if each.status == "failed"]
        for each in failed:
            # A failed run in an imported log may not have printed its parameters.
            never = each.by_agent and len(failed) == len(own)
            yield Failure(
                each.machine, each.setting, each.problem or "", each.workload, each.params, never_finished=never
            )


def _failed_cases(db: Session, run: Run) -> list[Failure]:
    failed = (
        _of_trials(run)
        .join(Result, Result.trial_id == Trial.id)
        .join(Series, Series.id == Result.series_id)
        .add_columns(func.coalesce(Result.problem, "").label("reason"), Series)
        .where(Result.status != "ok", *_COUNTS)
        .order_by(Result.id)
    )
    return [
        Failure(machine, setting, reason, series.workload, series.params, series.case_on(machine))
        for machine, setting, reason, series in db.execute(failed)
    ]


def _left_out(run: Run) -> Iterator[RunCaveat]:
    """Yields a caveat for each machine or setting that the run was asked for, but left out of its plan."""
    for each in run.left_out:
        code, subject = (
            ("unmeasured_setting", each["setting"]) if each["setting"] else ("unmeasured_machine", "A machine")
        )
        yield RunCaveat(code, f"{subject} was not measured", each["machine"], each["setting"], reason=each["reason"])


def _cut_short(run: Run, trials: Sequence[Any]) -> Iterator[RunCaveat]:
    """Yields a caveat if the run is not over, or ended early.

    A run that ends at its time budget ends as was asked, so that alone leaves its answer complete.
    """
    if run.finished_at is None:
        yield RunCaveat("cut_short", "The run is not over")
        return
    statuses = {each.status for each in trials}
    if run.state in ("failed", "lost") and "finished" in statuses and "skipped" not in statuses:
        reason = next((each.job_problem for each in trials if each.job_problem), "")
        yield RunCaveat("cut_short", "The run failed after its last trial", reason=reason)
    for own in groups_of(trials, lambda each: each.machine):
        skipped = [each for each in own if each.status == "skipped"]
        if skipped and all(map(_is_beyond_budget, skipped)):
            # Rounds after the last skipped one were added once the run had ended.
            last = max(each.round or 0 for each in skipped)
            planned = [each for each in own if (each.round or 0) <= last]
            reported = {each.round for each in planned if each.status in REPORTED}
            rounds = f"{len(reported)} of {len({each.round for each in planned})}"
            yield RunCaveat("time_budget", f"The time budget ended the run after {rounds} rounds", own[0].machine)
        elif skipped or (run.cancelled_at and run.stopping != "fixed"):
            text = f"The run {'was cancelled' if run.cancelled_at else 'stopped'} after {len(own) - len(skipped)}"
            reason = next((each.job_problem for each in skipped if each.job_problem), "")
            yield RunCaveat("cut_short", f"{text} of {len(own)} trials", own[0].machine, reason=reason)


def _precision_missed(run: Run) -> Iterator[RunCaveat]:
    """Yields a caveat for each machine on which a finished run aimed at a precision, and ended short of it."""
    if run.state != "finished" or run.stopping not in ("until", "extended"):
        return
    for job in {job.machine_id: job for job in run.jobs if job.role == "measured"}.values():
        if job.conclusion and not job.conclusion.endswith(AS_NARROW_AS_ASKED):
            text = "The precision that was asked for was not reached"
            yield RunCaveat("precision_missed", text, job.machine.name, reason=job.conclusion)


def _is_beyond_budget(skipped: Any) -> bool:
    """Says whether the time budget is why the trial was skipped. The other cause in a finished job is a lost report."""
    return skipped.job_state == "finished" and NEVER_ARRIVED not in (skipped.job_problem or "")


def _exclusion(trial: Any) -> Caution:
    where = f"{trial.setting} on {trial.machine}" + ("" if trial.round is None else f" in round {trial.round}")
    return Caution("excluded_trial", f"The trial of {where} is excluded: {trial.exclusion_reason}")
