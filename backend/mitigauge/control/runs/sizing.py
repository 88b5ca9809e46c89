"""Decides from a machine's stages so far how each workload is measured in the next, and when that is worth a stage."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from statistics import fmean

from pydantic import TypeAdapter
from sqlalchemy import select
from sqlalchemy.orm import Session

from mitigauge.control.runs.durations import estimate_durations, is_wild_guess
from mitigauge.control.runs.lengths import Adjustable, Shown, choose_lengths
from mitigauge.control.runs.methods import later_method
from mitigauge.control.runs.plans import MachinePlan
from mitigauge.control.runs.schemas import NewRun
from mitigauge.stats.case import CaseKey
from mitigauge.stats.model import MAX_ROUNDS
from mitigauge.stats.stages.lengths import Trace
from mitigauge.store.models.results import Result, Series, StoredExecution
from mitigauge.store.models.runs import Job, Trial
from mitigauge_core.protocol import Params, TrialMethod

_METHOD = TypeAdapter(TrialMethod)
# A stage costs a boot, and needs the service in the middle of the run. It must be able to save several times that.
_LEAST_SAVING_IN_BOOTS, _LEAST_SAVING_SECONDS = 4, 600


@dataclass
class _Record:
    """Holds what one workload's finished executions showed."""

    methods: list[TrialMethod] = field(default_factory=list)
    timings: list[tuple[Params, float]] = field(default_factory=list)


def sizes_trials(request: NewRun, plan: MachinePlan) -> bool:
    """Says whether later trials may be shorter than the first.

    Only a boot makes length cheap to trade for rounds. A screening pools the noise of all its trials, so they must
    be alike.
    """
    boots = any(part.mechanism for part in plan.switchings.parts)
    return boots and len(plan.settings) > 1 and request.stopping != "screening"


def at_shortest(plan: MachinePlan) -> MachinePlan:
    """Returns the plan with every trial as short as sizing could make it."""
    return replace(plan, methods=[TrialMethod(lengths=each.shortest()) for each in _adjustables(plan)])


def with_first_round_alone(db: Session, request: NewRun, plan: MachinePlan, room: int) -> MachinePlan:
    """Makes the first round a stage of its own, if sizing the others from it can save enough time.

    Where the user gave a time to spend, the saving goes into more rounds, up to `room`. The first round is then also
    alone if it has to show how long a new workload of the user's own takes.
    """
    if request.seconds_to_fill and is_wild_guess(plan, estimate_durations(db, plan)):
        return replace(plan, first_round_alone=True, most_rounds=min(room, MAX_ROUNDS))
    if not sizes_trials(request, plan):
        return plan
    full, short = estimate_durations(db, plan), estimate_durations(db, at_shortest(plan))
    saving = (plan.rounds - 1) * (full.round - short.round)
    if saving < max(_LEAST_SAVING_IN_BOOTS * full.way_back, _LEAST_SAVING_SECONDS):
        return plan
    most = plan.most_rounds or plan.rounds
    if seconds := request.seconds_to_fill:
        most = min(max(1 + short.rounds_in(seconds - full.round - full.way_back), most), room, MAX_ROUNDS)
    return replace(plan, first_round_alone=True, most_rounds=most)


def with_later_methods(db: Session, request: NewRun, stages: Sequence[Job], plan: MachinePlan) -> MachinePlan:
    """Gives the plan of a further stage its methods. `stages` are the machine's measuring jobs so far."""
    first, records = stages[0], _records(db, stages)
    asked = map(_METHOD.validate_python, first.order.get("methods") or [{}] * len(plan.workloads))
    methods = [
        later_method(method, records[position].methods, plan.methods[position].sliced)
        for position, method in enumerate(asked)
    ]
    # A run of an earlier release did not note which lengths were the user's, so it keeps them all.
    names = (first.run.brief or {}).get("adjustable", {}).get(plan.machine.name) or [[] for _ in methods]
    plan = replace(plan, methods=methods, adjustable=names)
    if not sizes_trials(request, plan):
        return plan
    workloads = _adjustables(plan)
    traces = _traces(db, stages, workloads)
    measured = sorted({position for trial in plan.trials for position in trial.workloads})
    shown = {position: Shown(traces[position], records[position].timings) for position in measured}
    lengths = choose_lengths(workloads, shown, estimate_durations(db, plan).way_back)
    return replace(plan, methods=[TrialMethod(lengths=each) for each in lengths])


def _adjustables(plan: MachinePlan) -> list[Adjustable]:
    parts = zip(plan.offers, plan.workloads, plan.adjustable, strict=True)
    return [Adjustable(offer, workload.params, names) for offer, workload, names in parts]


def _records(db: Session, stages: Sequence[Job]) -> defaultdict[int, _Record]:
    rows = db.execute(
        select(StoredExecution.position, StoredExecution.method, StoredExecution.seconds)
        .join(Trial)
        .where(Trial.job_id.in_([job.id for job in stages]), StoredExecution.status == "finished")
        .order_by(StoredExecution.id)
    )
    records: defaultdict[int, _Record] = defaultdict(_Record)
    for position, stored, seconds in rows:
        method = _METHOD.validate_python(stored or {})
        records[position].methods.append(method)
        records[position].timings.append((method.lengths, seconds or 0.0))
    return records


def _traces(db: Session, stages: Sequence[Job], workloads: Sequence[Adjustable]) -> list[list[list[Trace]]]:
    """Returns for each workload, and each of its primary metrics, how that went in every trial that counts."""
    rows = db.execute(
        select(StoredExecution.position, StoredExecution.method, Series, Trial.round, Result.samples, Result.course)
        .select_from(Result)
        .join(Series)
        .join(StoredExecution, StoredExecution.id == Result.execution_id)
        .join(Trial, Trial.id == Result.trial_id)
        .where(Trial.job_id.in_([job.id for job in stages]), Trial.status == "finished", Trial.excluded_at.is_(None))
        .where(Result.is_primary, Result.status == "ok", Result.n > 0)
    )
    traces: list[defaultdict[CaseKey, list[Trace]]] = [defaultdict(list) for _ in workloads]
    for position, method, series, number, samples, course in rows:
        share = workloads[position].share_of((method or {}).get("lengths", {}))
        trace = Trace(series.setting, number or 0, share, fmean(samples), course or samples)
        traces[position][series.case_on("").case_key].append(trace)
    return [list(each.values()) for each in traces]
