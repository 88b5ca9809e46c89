"""Estimates how long a plan will take, and how much of a run is left."""

import math
import statistics
from collections import defaultdict
from dataclasses import dataclass

from sqlalchemy import select
from sqlalchemy.orm import Session

from mitigauge.base.errors import UserError
from mitigauge.control.runs.planning import MachinePlan
from mitigauge.control.runs.schemas import Progress
from mitigauge.control.runs.switching import Switching
from mitigauge.store.database import Json, now
from mitigauge.store.models.results import StoredExecution
from mitigauge.store.models.runs import REPORTED, Job, Run, Trial
from mitigauge.store.runs.writer import likeness
from mitigauge_core.consent.windows import longest_seconds
from mitigauge_core.workloads.needs import seconds_of

# These guesses are used until a machine has been seen to boot. A server's firmware takes minutes.
_GUEST_BOOT_SECONDS, _SERVER_BOOT_SECONDS = 60, 240
_WINDOW_MARGIN_SECONDS = 10


@dataclass(frozen=True)
class Durations:
    """The estimated seconds of one machine's plan."""

    # It includes the boots that prove the mechanism.
    preparation: float
    # Each includes its boots.
    trials: list[float]
    round: float
    way_back: float

    @property
    def total(self) -> float:
        return self.preparation + sum(self.trials) + self.way_back

    @property
    def least(self) -> float:
        """The shortest useful job: the preparation, one round and the way back."""
        return self.preparation + self.round + self.way_back


def estimate_durations(db: Session, plan: MachinePlan) -> Durations:
    """Estimates from this machine's earlier executions of each workload, or else from the workload's own rule."""
    preparation = 0.0
    seconds = []
    for workload, offer in zip(plan.workloads, plan.offers, strict=True):
        earlier = db.scalars(
            select(StoredExecution.seconds)
            .where(
                StoredExecution.likeness == likeness(plan.machine.id, workload), StoredExecution.status == "finished"
            )
            .order_by(StoredExecution.id.desc())
            .limit(9)
        ).all()
        if earlier:
            seconds.append(statistics.median(each or 0.0 for each in earlier))
        else:
            seconds.append(seconds_of(offer.trial_duration, offer, workload.params))
            preparation += seconds_of(offer.preparation_duration, offer, workload.params)
    boots = [(part.mechanism.proof_boots, _boot_seconds(db, part)) for part in plan.switchings.parts if part.mechanism]
    booting = sum(each for _, each in boots)
    trials = [booting + sum(seconds[position] for position in trial.workloads) for trial in plan.trials]
    preparation += sum(proofs * each for proofs, each in boots)
    return Durations(preparation, trials, sum(trials) / plan.rounds, booting)


def require_fit(plan: MachinePlan, durations: Durations, budget_seconds: float | None) -> None:
    """Refuses a plan whose first round is longer than the time budget, or than every maintenance window."""
    least = durations.least
    takes = f"On {plan.machine.name} the first round takes about {math.ceil(least / 60)} min, with all that it needs"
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
    for trial in job.measuring_job.trials:
        rounds[trial.round] += _seconds_spent(trial) if trial.status in REPORTED else 0.0
    # A round that no window has room for is begun all the same, and finished in the next.
    longest = longest_seconds((job.machine.policy or {}).get("windows", [])) or math.inf
    measured = min(max(rounds.values()), longest - pace["boot_seconds"] - 2 * _WINDOW_MARGIN_SECONDS)
    return pace | {"round_seconds": max(pace["round_seconds"], measured)}


def in_all(seconds: list[float], max_parallel: int | None) -> float:
    """Estimates the whole run from each machine's `seconds`, with at most `max_parallel` machines at a time."""
    return max(*seconds, sum(seconds) / (max_parallel or len(seconds)))


def progress_of(run: Run) -> Progress:
    trials = [trial for job in run.jobs for trial in job.trials]
    done = sum(trial.status in REPORTED for trial in trials)
    if run.state != "running" or run.started_at is None:
        fraction = done / len(trials) if trials else 1.0
        return Progress(trials_done=done, trials=len(trials), fraction=fraction, seconds_left=None)
    left = in_all([_seconds_left(job) for job in run.jobs if job.role == "measured"], run.max_parallel)
    elapsed = (now() - run.started_at).total_seconds()
    return Progress(trials_done=done, trials=len(trials), fraction=elapsed / (elapsed + left), seconds_left=left)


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
    timed = [trial for trial in job.trials if trial.status == "finished"]
    expected = sum(trial.estimated_seconds or 0.0 for trial in timed)
    pace = sum(map(_seconds_spent, timed)) / expected if expected else 1.0
    left = sum(
        max((trial.estimated_seconds or 0.0) * pace - _seconds_spent(trial), 0.0)
        for trial in job.trials
        if trial.status in ("planned", "running")
    )
    if all(trial.status == "planned" for trial in job.trials):
        left += max(job.preparation_seconds - (now() - (job.started_at or now())).total_seconds(), 0.0)
    way_back = 0.0 if job.ended_at else float((job.order.get("pace") or {}).get("boot_seconds", 0))
    return max(left + way_back, 1.0)


def _seconds_spent(trial: Trial) -> float:
    measuring = ((trial.finished_at or now()) - trial.started_at).total_seconds() if trial.started_at else 0.0
    return measuring + (trial.boot_seconds or 0.0)
