"""Adds stages to a run that plans from its results so far. Each stage is a job of its own, and so ends restored."""

import logging
from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict, dataclass, replace

from sqlalchemy.orm import Session

from mitigauge.base.errors import UserError, first_line
from mitigauge.base.spelling import list_briefly
from mitigauge.control.runs.durations import estimate_durations, rounds_owed
from mitigauge.control.runs.jobs import add_jobs
from mitigauge.control.runs.later_rounds import (
    about_stalled,
    by_position,
    changes_in,
    skip_rounds,
    still_gaining,
    with_rounds_of,
)
from mitigauge.control.runs.planning import plan_stage
from mitigauge.control.runs.schemas import NewRun
from mitigauge.control.runs.screening import resolve_switches, setting_names, switches_of
from mitigauge.control.runs.sizing import with_later_methods
from mitigauge.control.runs.switching import Switchings
from mitigauge.control.runs.workloads import all_compiled
from mitigauge.control.settings.resolution import MachineOffer
from mitigauge.control.settings.service import saved_settings
from mitigauge.stats.attribution.attribute import attribute
from mitigauge.stats.comparison.compare import compare
from mitigauge.stats.factors.unmeasured import unmeasured_factors
from mitigauge.stats.facts import Fact, IdleFactor
from mitigauge.stats.model import Observation
from mitigauge.stats.stages.precision import FIRST_ROUNDS, rounds_by_workload, widest_reach
from mitigauge.stats.stages.screening import SMALLEST_COST, measured_factors, next_stage, open_factors
from mitigauge.store.models.results import Series
from mitigauge.store.models.runs import AS_NARROW_AS_ASKED, Job
from mitigauge.store.results.observations import observations_of
from mitigauge_core.protocol import WorkloadRequest

logger = logging.getLogger(__name__)
_UNPLANNED = "No further stage could be planned."
_OUT_OF_TIME = "The time budget has no room for another stage."


@dataclass(frozen=True)
class _Decision:
    finding: str
    # The settings of the next stage, or None if the run ends here.
    settings: list[str] | None = None
    rounds: int = 0
    # The rounds of each workload, by its position, where they differ.
    by_workload: Mapping[int, int] | None = None
    # The positions of the workloads that have stopped gaining results.
    stalled: Collection[int] = ()


def continue_run(db: Session, ended: Job) -> None:
    """Adds the next stage, if one is needed, after the job that has `ended`. The run must be locked.

    A failure is noted on the job and not raised, so that the job's proof of restoration is still stored.
    """
    job, run = ended.measuring_job, ended.run
    owed = rounds_owed(job)
    if run.stopping == "fixed" and not owed:
        return
    if any(each.ended_at is None for each in (job, job.partner) if each):
        return
    is_stopped = run.cancelled_at or any(each.state in ("unrestored", "released") for each in run.jobs)
    jobs = len(run.jobs)
    if not is_stopped and all(each.state == "finished" for each in (job, job.partner) if each):
        job.conclusion = _try_next_stage(db, job)
    if owed and len(run.jobs) == jobs:
        skip_rounds(db, job, owed)
        # A job that finishes with skipped trials has met its time budget, and this one has not.
        if job.state == "finished" and not (job.conclusion or "").endswith(_OUT_OF_TIME):
            job.state = "cancelled" if is_stopped else "failed"


def _try_next_stage(db: Session, job: Job) -> str:
    db.flush()
    try:
        with db.begin_nested():
            return _next_stage(db, job)
    except UserError as error:
        job.problem = job.problem or f"{_UNPLANNED} {error}"
    except Exception as error:
        logger.exception("Run %s could not be carried on", job.run_id)
        job.problem = job.problem or f"{_UNPLANNED} {first_line(error)}"
    return _UNPLANNED


def _next_stage(db: Session, job: Job) -> str:
    """Decides whether another stage follows, and adds its jobs. Returns the conclusion for people to read."""
    run, request = job.run, NewRun.model_validate((job.run.brief or {})["request"])
    stages = [each for each in run.jobs if each.machine_id == job.machine_id and each.role == "measured"]
    done = job.trials[-1].round or 0
    is_broken = any(trial.status != "finished" for trial in job.trials)
    # A trial that fails or is lost in a first round alone would not have ended the rounds that the user asked for.
    is_first_alone = done == 1 and run.stopping != "screening"
    if is_broken and not is_first_alone and (job.problem or run.stopping == "until"):
        return "Not every trial of this stage finished, so no other follows."
    offer, saved = MachineOffer.of(job.machine), saved_settings(db)
    workloads = [WorkloadRequest(**each) for each in job.order["workloads"]]
    if run.stopping == "screening":
        decision = _after_screening(db, request, offer, workloads, stages)
    elif is_first_alone:
        total = FIRST_ROUNDS if request.until else _most_rounds(request, job)
        shown = "the warm-up and the noise" if job.order.get("mechanism") or job.partner else "how long a round takes"
        decision = _Decision(f"The first round has shown {shown}.", _settings_of(job), total - 1)
    else:
        decision = _after_rounds(db, request, workloads, stages, done)
    if decision.settings is None:
        return decision.finding

    rounds = range(done + 1, done + decision.rounds + 1)
    plan = plan_stage(offer, request, saved, workloads, decision.settings, rounds, f"{run.seed} {done}")
    _require_as_previewed(plan.switchings, stages[0])
    if decision.by_workload:
        plan = with_rounds_of(plan, decision.by_workload)
    plan = with_later_methods(db, request, stages, plan)
    durations, spent = estimate_durations(db, plan), sum(map(_seconds_spent, stages))
    budget = request.limit_seconds - spent if request.limit_seconds else None
    if budget is not None and budget < durations.least:
        return f"{decision.finding} {_OUT_OF_TIME}"
    if seconds := request.seconds_to_fill:
        last = done + max(durations.rounds_in(seconds - spent), 1)
        plan = replace(plan, trials=[trial for trial in plan.trials if trial.round <= last])
    run.settings = list(dict.fromkeys([*run.settings, *decision.settings]))
    run.rounds = max(run.rounds or 0, plan.trials[-1].round)
    add_jobs(db, run, plan, budget)
    changes = [] if run.stopping == "screening" else changes_in(plan, job, decision.stalled)
    return " ".join([decision.finding, *changes, f"{len(plan.trials)} more trials follow."])


def _require_as_previewed(switchings: Switchings, first: Job) -> None:
    """Refuses a stage that would do more to the machines than the first, which is all that the user agreed to."""
    agreed = {(each.machine_id, each.order.get("mechanism")) for each in (first, first.partner) if each}
    if {(part.offer.machine.id, part.mechanism_name) for part in switchings.parts} != agreed:
        raise UserError("Its host, or the way to boot it, is no longer that of the first stage.")
    if switchings.disrupts and not any(each.disrupts for each in (first, first.partner) if each):
        raise UserError("It would change the machine, which the first stage did not.")


def _after_screening(
    db: Session, request: NewRun, offer: MachineOffer, workloads: list[WorkloadRequest], stages: Sequence[Job]
) -> _Decision:
    """Decides which factors are still open and need another stage."""
    run, smallest = stages[0].run, request.until or SMALLEST_COST
    observations = _observations_on(db, stages[0])
    attributed = attribute(observations, run.baseline, stopping=run.stopping)
    found, unmeasured = attributed.attributions, _unmeasured(stages, observations, attributed.facts)
    if not found:
        return _Decision("The trials that finished tell nothing of any factor.")
    screened = (run.brief or {})["screened"][offer.machine.name]
    names = [each["name"] for each in screened]
    switches = resolve_switches(offer, names, saved_settings(db), all_compiled(offer, workloads))
    if [asdict(each)["switches"] for each in switches] != [each["switches"] for each in screened]:
        raise UserError("A setting no longer means what it meant when the run began.")
    factors = open_factors(found, smallest)
    if not factors and unmeasured:
        finding = f"{list_briefly(unmeasured)} could not be measured."
        return _Decision(f"{finding} More trials would tell nothing further of the other factors.")
    if not factors:
        return _Decision(
            f"Settled: each factor has a verdict, or costs under {100 * smallest:g}% or under a third of the largest."
        )
    doubtful, spare = (switches_of(own, switches) for own in (factors, measured_factors(found)))
    finding = f"Still open: {', '.join(factors)}."
    stage = next_stage(doubtful, [len(each.trials) for each in stages], spare)
    if stage is None:
        return _Decision(f"{finding} The search ends here; an ordinary run of just those can take more rounds.")
    return _Decision(finding, setting_names(stage, switches, run.baseline or ""), stage.rounds)


def _observations_on(db: Session, job: Job) -> Sequence[Observation]:
    """Loads the results of every stage so far on the job's machine. Each machine is judged by itself."""
    return observations_of(db, job.run, Series.machine_id == job.machine_id)


def _unmeasured(stages: Sequence[Job], observations: Sequence[Observation], facts: Sequence[Fact]) -> list[str]:
    """Names the factors that gave no result, or that were observed to be the same under every setting."""
    levels = {trial.setting.name: trial.setting.factors for job in stages for trial in job.trials}
    missing = unmeasured_factors(levels, {each.setting for each in observations})
    return [*missing, *(fact.factor for fact in facts if isinstance(fact, IdleFactor))]


def _after_rounds(
    db: Session, request: NewRun, workloads: list[WorkloadRequest], stages: Sequence[Job], done: int
) -> _Decision:
    """Decides how many more rounds each workload needs to make its intervals as narrow as was asked."""
    job, run = stages[-1], stages[-1].run
    comparisons = (
        compare(_observations_on(db, job), run.baseline, stopping=run.stopping).comparisons if run.baseline else ()
    )
    reach = widest_reach(comparisons)
    if reach is None or request.until is None:
        return _Decision("There is no interval that more rounds would narrow.")
    finding = f"After {done} rounds the widest interval is ±{float(f'{100 * reach:.2g}'):g}%"
    if reach <= request.until:
        return _Decision(f"{finding}, {AS_NARROW_AS_ASKED}")
    if (most := _most_rounds(request, job)) <= done:
        return _Decision(f"{finding}, not ±{100 * request.until:g}%, and no more rounds were allowed.")
    compared = by_position(db, stages, comparisons)
    gaining = still_gaining(db, stages, compared)
    stalled = [position for position, own in compared.items() if gaining.get(position) != own]
    rounds = rounds_by_workload(gaining, request.until, done, most)
    if not rounds:
        return _Decision(f"{finding}, not ±{100 * request.until:g}%. {about_stalled(workloads, stalled)}")
    return _Decision(f"{finding}.", _settings_of(job), max(rounds.values()), rounds, stalled)


def _most_rounds(request: NewRun, job: Job) -> int:
    return request.rounds or int((job.run.brief or {})["most_rounds"][job.machine.name])


def _settings_of(job: Job) -> list[str]:
    return [each["name"] for each in job.order["settings"]]


def _seconds_spent(job: Job) -> float:
    last = (job.ended_at - job.leased_at).total_seconds() if job.ended_at and job.leased_at else 0.0
    return job.spent_seconds + last
