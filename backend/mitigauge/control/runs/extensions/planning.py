"""Checks that rounds can be added to a run, and lays out their trials. Stores nothing."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from pydantic import TypeAdapter
from sqlalchemy import func, select
from sqlalchemy.orm import Session

from mitigauge.base.errors import Conflict, UserError
from mitigauge.base.grouping import groups_of
from mitigauge.control.runs.extensions.changes import require_same_machine, require_same_work
from mitigauge.control.runs.extensions.schemas import MoreRounds
from mitigauge.control.runs.planning import MAX_TRIALS, plan_stage
from mitigauge.control.runs.plans import MachinePlan, Plan
from mitigauge.control.runs.schemas import NewRun
from mitigauge.control.settings.resolution import MachineOffer
from mitigauge.control.settings.service import saved_settings
from mitigauge.stats.comparison.compare import compare
from mitigauge.stats.intervals import MOST_EXTENSIONS
from mitigauge.stats.model import MAX_ROUNDS, Stopping
from mitigauge.stats.stages.added_rounds import rounds_of_stage
from mitigauge.stats.stages.precision import widest_reach
from mitigauge.store.machines.upgrades import upgrade_needed
from mitigauge.store.models.results import Series, StoredExecution
from mitigauge.store.models.runs import REPORTED, Job, Run, Trial
from mitigauge.store.results.observations import observations_of
from mitigauge.store.runs.extensions import extensions_of
from mitigauge_core.protocol import TrialMethod, WorkloadRequest

_METHOD = TypeAdapter(TrialMethod)
_LEAST_ROOM_UNTIL = 30


@dataclass(frozen=True)
class ExtensionPlan:
    plan: Plan
    # The rounds to add on each machine. If they go on until the intervals are narrow, the most.
    rounds: int


def why_no_more_rounds(run: Run) -> str | None:
    """Says what about the run itself rules out more rounds. It does not look at the machines."""
    if run.kind != "measured":
        return "This run was imported, so no agent here can add rounds to it."
    if run.stopping == "screening":
        return "A screening chooses its own trials. Start an ordinary run of the settings that it left open."
    if run.state != "finished":
        return f"Rounds can be added only to a run that has finished. This one's state is {run.state}."
    if len(extensions_of(run)) >= MOST_EXTENSIONS:
        return (
            f"Rounds were added to this run {MOST_EXTENSIONS} times, and a further look would raise the chance of a "
            "false verdict. If it is still inconclusive, use longer samples or a quieter machine."
        )
    if room_for_rounds(run) < 1:
        return f"A run has at most {MAX_ROUNDS} rounds and {MAX_TRIALS:,} trials, and this one has no room for more."
    return None


def room_for_rounds(run: Run) -> int:
    """Returns how many rounds can still be added on every machine."""
    machines = _jobs_by_machine(run)
    trials = sum(len(job.trials) for jobs in machines for job in jobs)
    in_a_round = sum(len(jobs[0].order["settings"]) for jobs in machines)
    return min(MAX_ROUNDS - max(map(rounds_reported, machines)), (MAX_TRIALS - trials) // in_a_round)


def measuring_jobs(run: Run, machine_id: int) -> list[Job]:
    return [job for job in run.jobs if job.machine_id == machine_id and job.role == "measured"]


def rounds_reported(jobs: Iterable[Job]) -> int:
    """Counts the rounds that these jobs of one machine have reported, and so not those that a time budget skipped."""
    return len({trial.round for job in jobs for trial in job.trials if trial.status in REPORTED})


def plan_extension(db: Session, run: Run, asked: MoreRounds) -> ExtensionPlan:
    """Plans the first job of the added rounds on each machine, or says why none can be added."""
    if reason := why_no_more_rounds(run):
        raise Conflict(reason)
    room, machines = room_for_rounds(run), _jobs_by_machine(run)
    if asked.rounds is None and asked.until is None:
        raise UserError("Say how many rounds to add, or how narrow the intervals are to become.")
    rounds = asked.rounds or min(max(_LEAST_ROOM_UNTIL, 3 * (run.rounds or 0)), room)
    if rounds > room:
        raise UserError(
            f"A run has at most {MAX_ROUNDS} rounds and {MAX_TRIALS:,} trials, so this one has room for {room} more."
        )
    if asked.until:
        _require_wider(db, [jobs[-1] for jobs in machines], asked.until)
    plans = []
    for jobs in machines:
        first = rounds
        if asked.until:
            first = min(rounds_of_stage(reach_on(db, jobs[-1]), asked.until, rounds_reported(jobs)), rounds)
        if first:
            plans.append(plan_rounds(db, jobs, first))
    return ExtensionPlan(Plan(_request(run, None), run.settings, run.baseline or "", run.seed or 0, plans, []), rounds)


def plan_rounds(db: Session, jobs: list[Job], rounds: int) -> MachinePlan:
    """Plans so many rounds after these measuring jobs of one machine, with their settings, workloads and methods."""
    first, last, run = jobs[0], jobs[-1], jobs[0].run
    for job in filter(None, (last, last.partner)):
        if upgrade := upgrade_needed(job.machine):
            raise UserError(upgrade.message)
        require_same_machine(job)
    # Skipped rounds keep their numbers, so the new ones are numbered after them.
    taken = max(trial.round or 0 for trial in last.trials)
    plan = plan_stage(
        MachineOffer.of(first.machine),
        _request(run, first.order.get("mechanism")),
        saved_settings(db),
        [WorkloadRequest(**each) for each in first.order["workloads"]],
        [each["name"] for each in first.order["settings"]],
        range(taken + 1, taken + rounds + 1),
        f"{run.seed} {taken}",
    )
    require_same_work(db, first, plan)
    return replace(plan, methods=_methods_used(db, jobs))


def reach_on(db: Session, job: Job, stopping: Stopping = "extended") -> float | None:
    """Returns half the width of the widest interval on the job's machine, if more rounds would narrow one."""
    run = job.run
    observations = observations_of(db, run, Series.machine_id == job.machine_id)
    return widest_reach(compare(observations, run.baseline, stopping=stopping).comparisons) if run.baseline else None


def _jobs_by_machine(run: Run) -> list[list[Job]]:
    return groups_of((job for job in run.jobs if job.role == "measured"), lambda job: job.machine_id)


def _require_wider(db: Session, jobs: list[Job], until: float) -> None:
    reach = max(filter(None, (reach_on(db, job, job.run.stopping) for job in jobs)), default=None)
    if reach is None:
        raise UserError("This run has no interval that more rounds would narrow. Say how many rounds to add.")
    if reach <= until:
        raise UserError(f"The widest interval is ±{100 * reach:.2g}% already, which is within ±{100 * until:g}%.")


def _request(run: Run, mechanism: str | None) -> NewRun:
    """Makes the little that planning needs of a request. The rest is taken from the run's jobs."""
    return NewRun(mechanism=mechanism, max_parallel=run.max_parallel)


def _methods_used(db: Session, jobs: list[Job]) -> list[TrialMethod]:
    """Returns the method of each workload's latest execution, or else the one that the last job asked for.

    If only some rounds could not take turns in slices, the method of the others goes on.
    """
    executions = db.execute(
        select(StoredExecution.position, StoredExecution.method)
        .join(Trial)
        .where(Trial.job_id.in_([job.id for job in jobs]), StoredExecution.status == "finished")
        .order_by(func.coalesce(StoredExecution.method["sliced"].as_boolean(), False), StoredExecution.id)
    )
    used, order = dict(executions.all()), jobs[-1].order
    asked = order.get("methods") or [{}] * len(order["workloads"])
    return [_METHOD.validate_python(used.get(position) or method) for position, method in enumerate(asked)]
