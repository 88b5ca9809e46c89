"""Estimates how long a plan will take, and how much of a run is left."""

import math
import statistics
from collections import Counter, defaultdict
from dataclasses import dataclass
from itertools import groupby

from sqlalchemy import ColumnElement, and_, func, literal, select
from sqlalchemy.dialects.postgresql import JSONB
from sqlalchemy.orm import Session

from mitigauge.base.errors import UserError
from mitigauge.base.spelling import spell_duration
from mitigauge.control.runs.plans import MachinePlan
from mitigauge.control.runs.schemas import Progress
from mitigauge.control.runs.switching import Switching
from mitigauge.store.database import Json, now
from mitigauge.store.models.results import StoredExecution
from mitigauge.store.models.runs import LEASED, REPORTED, Job, Run, Trial
from mitigauge.store.runs.extensions import last_started_at
from mitigauge.store.runs.writer import likeness
from mitigauge_core.consent.windows import longest_seconds
from mitigauge_core.protocol import Params, TrialMethod, WorkloadOffer, WorkloadRequest
from mitigauge_core.workloads.needs import seconds_of

# These guesses are used until a machine has been seen to boot. A server's firmware takes minutes.
_GUEST_BOOT_SECONDS, _SERVER_BOOT_SECONDS = 60, 240
_WINDOW_MARGIN_SECONDS = 10
_SHORTEST_ROUND_SECONDS = 0.01
_EXECUTIONS_CONSULTED = 9


@dataclass(frozen=True)
class Durations:
    """The estimated seconds of one machine's plan."""

    # It includes the boots that prove the mechanism.
    preparation: float
    # Each includes its boots.
    trials: list[float]
    round: float
    # What each workload takes of a round.
    workloads: list[float]
    way_back: float
    # Whether the machine has never been timed on one of the workloads.
    guessed: bool

    @property
    def total(self) -> float:
        return self.preparation + sum(self.trials) + self.way_back

    @property
    def least(self) -> float:
        """The shortest useful job: the preparation, one round and the way back."""
        return self.of_rounds(1)

    def of_rounds(self, rounds: int) -> float:
        return self.preparation + rounds * self.round + self.way_back

    def rounds_in(self, seconds: float) -> int:
        """Returns how many whole rounds fit into the time, beside the preparation and the way back."""
        return int((seconds - self.preparation - self.way_back) / max(self.round, _SHORTEST_ROUND_SECONDS))

    def about_first_round(self, plan: MachinePlan) -> str:
        least = spell_duration(self.least)
        if is_wild_guess(plan, self):
            return f"Until a run of one round on {plan.machine.name} has timed it, a round is guessed to take {least}"
        return f"On {plan.machine.name} the first round takes about {least}, with all that it needs"


def is_wild_guess(plan: MachinePlan, durations: Durations) -> bool:
    """Says whether the estimate may rest on a workload of the user's own, of which nothing is known until it runs."""
    return durations.guessed and any(offer.custom for offer in plan.offers)


def estimate_durations(db: Session, plan: MachinePlan) -> Durations:
    """Estimates from this machine's earlier executions of each workload, or else from the workload's own rule."""
    preparation, guessed = 0.0, False
    seconds = []
    for workload, offer, method in zip(plan.workloads, plan.offers, plan.methods, strict=True):
        timed = _timed_seconds(db, plan.machine.id, workload, offer, method)
        seconds.append(_seconds_by_rule(workload, offer, method.lengths) if timed is None else timed)
        if timed is None:
            preparation += seconds_of(offer.preparation_duration, offer, workload.params)
            guessed = True
    boots = [(part.mechanism.proof_boots, _boot_seconds(db, part)) for part in plan.switchings.parts if part.mechanism]
    booting = sum(each for _, each in boots)
    trials = [booting + sum(seconds[position] for position in trial.workloads) for trial in plan.trials]
    preparation += sum(proofs * each for proofs, each in boots)
    visits = Counter(position for trial in plan.trials for position in trial.workloads)
    of_round = [each * visits[position] / plan.rounds for position, each in enumerate(seconds)]
    return Durations(preparation, trials, sum(trials) / plan.rounds, of_round, booting, guessed)


def require_fit(plan: MachinePlan, durations: Durations, budget_seconds: float | None) -> None:
    """Refuses a plan whose first round is longer than the time budget, or than every maintenance window."""
    least, takes = durations.least, durations.about_first_round(plan)
    if budget_seconds and budget_seconds < least:
        raise UserError(f"{takes}, which is more than the time budget. Raise that, or measure less.")
    for offer in (part.offer for part in plan.switchings.parts if plan.switchings.disrupts):
        longest = longest_seconds(offer.policy.windows)
        if longest and longest < least + 2 * _WINDOW_MARGIN_SECONDS:
            raise UserError(f"{takes}, and no maintenance window of {offer.machine.name} is that long. Measure less.")


def window_needed(job: Job) -> float:
    """Returns how many seconds of a maintenance window must be left for the job to be worth starting."""
    pace = job.order.get("pace") or {}
    preparation = 0 if job.started_at else job.preparation_seconds
    return float(preparation + pace.get("round_seconds", 0) + pace.get("boot_seconds", 0) + _WINDOW_MARGIN_SECONDS)


def pace_as_measured(job: Job) -> Json:
    """Returns the job's pace, with the length of a round raised to the longest that was measured.

    Otherwise a job that paused because its rounds are slower than estimated would resume at once, in the same window.
    """
    pace: Json = job.order["pace"]
    rounds: defaultdict[int | None, float] = defaultdict(float)
    for group in _measured_together(job.measuring_job):
        rounds[group[0].round] += _seconds_spent([trial for trial in group if trial.status in REPORTED])
    # A round that no window has room for is begun all the same, and finished in the next.
    longest = longest_seconds((job.machine.policy or {}).get("windows", [])) or math.inf
    measured = min(max(rounds.values()), longest - pace["boot_seconds"] - 2 * _WINDOW_MARGIN_SECONDS)
    return pace | {"round_seconds": max(pace["round_seconds"], measured)}


def in_all(seconds: list[float], max_parallel: int | None) -> float:
    """Estimates the whole run from each machine's `seconds`, with at most `max_parallel` machines at a time."""
    return max(*seconds, sum(seconds) / (max_parallel or len(seconds)))


def rounds_owed(job: Job) -> range:
    """Returns the rounds that the run has to make after this job whatever the data says, if it had only the first."""
    planned = (job.run.brief or {}).get("sized_rounds", {}).get(job.machine.name, 1)
    return range(2, planned + 1) if job.trials[-1].round == 1 else range(0)


def progress_of(run: Run) -> Progress:
    trials = [trial for job in run.jobs for trial in job.trials]
    done = sum(trial.status in REPORTED for trial in trials)
    started_at = last_started_at(run)
    if run.state != "running" or started_at is None:
        fraction = done / len(trials) if trials else 1.0
        return Progress(trials_done=done, trials=len(trials), fraction=fraction, seconds_left=None)
    left = in_all([_seconds_left(job) for job in run.jobs if job.role == "measured"], run.max_parallel)
    elapsed = (now() - started_at).total_seconds()
    return Progress(trials_done=done, trials=len(trials), fraction=elapsed / (elapsed + left), seconds_left=left)


def _executed_by(method: TrialMethod) -> ColumnElement[bool]:
    """Selects the executions that were measured by the method. One that recorded none was a long block."""
    used = StoredExecution.method
    return and_(
        func.coalesce(used["sliced"].as_boolean(), False) == method.sliced,
        func.coalesce(used["lengths"], literal({}, JSONB)) == literal(method.lengths, JSONB),
    )


def _timed_seconds(
    db: Session, machine_id: int, workload: WorkloadRequest, offer: WorkloadOffer, method: TrialMethod
) -> float | None:
    """Returns how long the workload takes by this method, as the machine's latest executions of it show.

    If it has only been measured by other methods, their times are scaled as the workload's own rule says.
    """
    latest = (
        select(StoredExecution.seconds, StoredExecution.method)
        .where(StoredExecution.likeness == likeness(machine_id, workload), StoredExecution.status == "finished")
        .order_by(StoredExecution.id.desc())
        .limit(_EXECUTIONS_CONSULTED)
    )
    earlier = db.execute(latest.where(_executed_by(method))).all() or db.execute(latest).all()
    planned = _seconds_by_rule(workload, offer, method.lengths)

    def scaled(seconds: float, used: Json) -> float:
        then = _seconds_by_rule(workload, offer, used.get("lengths", {}))
        return seconds * planned / then if then else seconds

    return statistics.median(scaled(seconds or 0.0, used or {}) for seconds, used in earlier) if earlier else None


def _seconds_by_rule(workload: WorkloadRequest, offer: WorkloadOffer, lengths: Params) -> float:
    return seconds_of(offer.trial_duration, offer, workload.params | lengths)


def _boot_seconds(db: Session, part: Switching) -> float:
    """Estimates one boot from the machine's latest boots, or guesses if it has none."""
    earlier = db.scalars(
        select(Trial.boot_seconds)
        .join(Job)
        .where(Job.machine_id == part.offer.machine.id, Job.partner_id.is_(None), Trial.boot_seconds.is_not(None))
        .order_by(Trial.finished_at.desc())
        .limit(9)
    ).all()
    if earlier:
        return statistics.median(each or 0.0 for each in earlier)
    return part.offer.policy.settle_seconds + (_GUEST_BOOT_SECONDS if part.offer.facts.guest else _SERVER_BOOT_SECONDS)


def _seconds_left(job: Job) -> float:
    """Estimates the rest of the job, scaled by how its finished trials compared with their estimates."""
    groups = _measured_together(job)
    timed = [group for group in groups if all(trial.status == "finished" for trial in group)]
    expected = sum(map(_seconds_expected, timed))
    pace = sum(map(_seconds_spent, timed)) / expected if expected else 1.0
    left = sum(
        max(_seconds_expected(group) * pace - _seconds_spent(group), 0.0)
        for group in groups
        if any(trial.status in ("planned", "running") for trial in group)
    )
    if all(trial.status == "planned" for trial in job.trials):
        left += max(job.preparation_seconds - (now() - (job.started_at or now())).total_seconds(), 0.0)
    way_back = 0.0 if job.ended_at else float((job.order.get("pace") or {}).get("boot_seconds", 0))
    if not job.ended_at and (owed := rounds_owed(job)):
        # They have no trials yet. Until they are sized, they are taken to be as long as the first.
        left += len(owed) * pace * _seconds_expected(job.trials) + way_back
    return max(min(left + way_back, _budget_left(job)), 1.0)


def _budget_left(job: Job) -> float:
    budget = (job.order.get("pace") or {}).get("budget_seconds") or math.inf
    running = (now() - job.leased_at).total_seconds() if job.leased_at and job.state in LEASED else 0.0
    return float(budget - job.spent_seconds - running)


def _measured_together(job: Job) -> list[list[Trial]]:
    """Groups the trials that share one stretch of time: a round where they take turns, and otherwise each alone."""
    if not any(method["sliced"] for method in job.order.get("methods") or []):
        return [[trial] for trial in job.trials]
    return [list(trials) for _, trials in groupby(job.trials, lambda trial: trial.round)]


def _seconds_expected(group: list[Trial]) -> float:
    return sum(trial.estimated_seconds or 0.0 for trial in group)


def _seconds_spent(group: list[Trial]) -> float:
    """Returns the time from the group's first start to its last end, and that of its boots."""
    spans = [(trial.started_at, trial.finished_at or now()) for trial in group if trial.started_at]
    measuring = (max(end for _, end in spans) - min(start for start, _ in spans)).total_seconds() if spans else 0.0
    return measuring + sum(trial.boot_seconds or 0.0 for trial in group)
