"""Lays out a further stage in which not every workload has every round, and says in words what it changes."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import product

from sqlalchemy import select, tuple_
from sqlalchemy.orm import Session

from mitigauge.base.spelling import list_briefly, spell_params
from mitigauge.control.runs.plans import MachinePlan
from mitigauge.stats.model import Comparison
from mitigauge.store.models.results import Result, Series, StoredExecution
from mitigauge.store.models.runs import Job, Trial
from mitigauge.store.runs.records import TrialRecord
from mitigauge.store.runs.writer import RunWriter
from mitigauge_core.protocol import WorkloadRequest


def by_position(db: Session, stages: Sequence[Job], comparisons: Sequence[Comparison]) -> dict[int, list[Comparison]]:
    """Sorts a machine's comparisons by the position, in its measuring jobs, of the workload that gave each."""
    rows = db.execute(
        select(Series, StoredExecution.position)
        .distinct()
        .join(Result, Result.series_id == Series.id)
        .join(StoredExecution, StoredExecution.id == Result.execution_id)
        .join(Trial, Trial.id == Result.trial_id)
        .where(Trial.job_id.in_([job.id for job in stages]))
    )
    positions = {series.case_on(stages[0].machine.name).case_key: position for series, position in rows}
    found: dict[int, list[Comparison]] = {position: [] for position in range(len(stages[0].order["workloads"]))}
    for each in comparisons:
        found[positions[each.case_key]].append(each)
    return found


def still_gaining(
    db: Session, stages: Sequence[Job], workloads: Mapping[int, list[Comparison]]
) -> dict[int, list[Comparison]]:
    """Keeps the comparisons that gained a result on both sides in their workload's latest stage.

    More rounds would not narrow the others. A workload that gained nothing to compare is left out.
    """
    latest = {position: job.id for job in stages for trial in job.order["trials"] for position in trial["workloads"]}
    rows = db.execute(
        select(Series, StoredExecution.position)
        .distinct()
        .join(Result, Result.series_id == Series.id)
        .join(StoredExecution, StoredExecution.id == Result.execution_id)
        .join(Trial, Trial.id == Result.trial_id)
        .where(tuple_(StoredExecution.position, Trial.job_id).in_(list(latest.items())))
        .where(Result.status == "ok", Result.n > 0)
    ).all()
    sides = {(series.case_on(stages[0].machine.name).case_key, series.setting) for series, _ in rows}
    kept = {}
    for position in sorted({position for _, position in rows}):
        own = workloads[position]
        gaining = [each for each in own if {(each.case_key, each.baseline), (each.case_key, each.setting)} <= sides]
        if gaining or not own:
            kept[position] = gaining
    return kept


def about_stalled(workloads: Sequence[WorkloadRequest], positions: Collection[int]) -> str:
    names = [name for position, name in enumerate(_names(workloads)) if position in positions]
    return f"Not measured further, for want of new results: {list_briefly(names, len(names))}."


def skip_rounds(db: Session, job: Job, rounds: range) -> None:
    """Stores the trials of rounds that were to follow the job and will not, so that the answer tells of them."""
    visits = product(rounds, [trial.setting for trial in job.trials])
    RunWriter(db, job.run).add_trials(
        TrialRecord(setting=setting, round=number, position=position, status="skipped", job_id=job.id)
        for position, (number, setting) in enumerate(visits, len(job.trials))
    )
    db.expire(job, ["trials"])


def with_rounds_of(plan: MachinePlan, rounds: Mapping[int, int]) -> MachinePlan:
    """Keeps each workload, given by its position, in only so many of the plan's first rounds."""
    first = plan.trials[0].round
    trials = (
        replace(trial, workloads=[each for each in trial.workloads if trial.round - first < rounds.get(each, 0)])
        for trial in plan.trials
    )
    return replace(plan, trials=[trial for trial in trials if trial.workloads])


def changes_in(plan: MachinePlan, previous: Job, stalled: Collection[int]) -> Iterator[str]:
    """Yields a sentence for each way in which the plan measures less, or more, than the stage before it.

    `stalled` holds the positions of the workloads that have stopped gaining results.
    """
    names = _names(plan.workloads)
    before = {position for trial in previous.order["trials"] for position in trial["workloads"]}
    now = {position for trial in plan.trials for position in trial.workloads}
    if given_up := (before - now).intersection(stalled):
        yield about_stalled(plan.workloads, given_up)
    if settled := [names[position] for position in sorted(before - now - given_up)]:
        yield f"Narrow enough, and so left out from here on: {list_briefly(settled, len(settled))}."
    if reopened := [names[position] for position in sorted(now - before)]:
        yield f"No longer narrow enough, and so measured again: {list_briefly(reopened, len(reopened))}."
    earlier = previous.order.get("methods") or [{"lengths": {}}] * len(names)
    changes = []
    for position in sorted(now):
        params = plan.workloads[position].params
        old, new = params | earlier[position]["lengths"], params | plan.methods[position].lengths
        if steps := [f"{name} from {old[name]} to {new[name]}" for name in params if old[name] != new[name]]:
            changes.append(f"{names[position]}, {' and '.join(steps)}")
    if changes and plan.switchings.disrupts:
        yield f"Given the noise and the boots, these lengths narrow the intervals soonest: {'; '.join(changes)}."


def _names(workloads: Sequence[WorkloadRequest]) -> list[str]:
    """Names each workload, with the first parameter that tells it from others of its name."""

    def name_of(own: WorkloadRequest) -> str:
        others = [each.params for each in workloads if each.name == own.name and each is not own]
        telling = dict.fromkeys(
            next((name for name in own.params if own.params[name] != other.get(name)), None) for other in others
        )
        shown = spell_params({name: own.params[name] for name in telling if name})
        return f"{own.name} ({', '.join(shown)})" if shown else own.name

    return list(map(name_of, workloads))
