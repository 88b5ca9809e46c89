"""Works out how many rounds one machine will run, how long they take, and how narrow its intervals become."""

import math
import statistics
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy.orm import Session

from mitigauge.control.runs.durations import Durations, estimate_durations
from mitigauge.control.runs.plans import MachinePlan
from mitigauge.control.runs.schemas import NewRun
from mitigauge.control.runs.sizing import at_shortest, sizes_trials
from mitigauge.control.runs.workloads import cases
from mitigauge.insight.previews.schemas import Detectable, ExpectedInterval
from mitigauge.stats.comparison.forecast import expected_reach, rounds_to_reach
from mitigauge.stats.comparison.power import detectable_cost
from mitigauge.stats.intervals import alpha_of
from mitigauge.stats.model import Noise
from mitigauge.stats.protection.standing import CONTROL
from mitigauge.stats.stages.precision import most_further_stages
from mitigauge_core.protocol import WorkloadRequest


@dataclass(frozen=True)
class Span:
    """Holds the most rounds and time of a stretch of the run. The least are lower where later trials are sized."""

    rounds: int
    seconds: float
    least_rounds: int
    least_seconds: float


@dataclass(frozen=True)
class Outlook:
    # What is run whatever the intervals turn out to be, as far as the time allows.
    first: Span
    # The whole run. It is None where the data decides that, and the noise is not known.
    expected: Span | None
    # The longest that a run may become which goes on until its intervals are narrow.
    most: Span | None
    intervals: list[ExpectedInterval]
    guessed: bool
    # Whether later trials may be shorter, and so noisier, than the intervals assume.
    may_shorten: bool = False


@dataclass(frozen=True)
class _Timing:
    request: NewRun
    plan: MachinePlan
    full: Durations
    # With every trial as short as sizing could make it.
    short: Durations

    def span(self, rounds: Sequence[int]) -> Span:
        """Times a run that has so many rounds of each workload, and cuts it to the time that is allowed."""
        allowed = min(self.request.time_seconds or math.inf, self.request.budget_seconds or math.inf)
        counts = range(1, max(rounds) + 1)

        def fitting(later: Durations) -> int:
            return max(bisect_right(counts, allowed, key=lambda count: self._seconds(rounds, count, later)), 1)

        least, most = fitting(self.full), fitting(self.short)
        longest = min(self._seconds(rounds, most, self.full), allowed)
        return Span(most, longest, least, min(self._seconds(rounds, most, self.short), longest))

    def _seconds(self, rounds: Sequence[int], count: int, later: Durations) -> float:
        """Times the first `count` rounds. Those after the first stage take as long as `later` says."""
        unsized = min(1 if self.plan.first_round_alone else self.plan.rounds, count)
        settled = sum(max(count - own, 0) * seconds for own, seconds in zip(rounds, later.workloads, strict=True))
        stages = int(self.plan.first_round_alone and count > 1)
        if self.request.until and self.plan.most_rounds:
            stages += most_further_stages(count)
        return self.full.of_rounds(unsized) + (count - unsized) * later.round - settled + stages * self.full.way_back


def outlook_of(db: Session, request: NewRun, plan: MachinePlan, full: Durations, noises: list[list[Noise]]) -> Outlook:
    """Foretells the run on one machine. `noises` holds the earlier noise of each workload's primary cases."""
    is_sized = plan.most_rounds and sizes_trials(request, plan)
    timing = _Timing(request, plan, full, estimate_durations(db, at_shortest(plan)) if is_sized else full)
    alpha, size = alpha_of(request.stopping), len(plan.workloads)
    may_shorten = timing.short.round < full.round

    def intervals(rounds: Sequence[int], span: Span) -> list[ExpectedInterval]:
        counts = (min(own, span.least_rounds) for own in rounds)
        return [_interval(*each, alpha) for each in zip(plan.workloads, noises, counts, strict=True)]

    if request.find_costs:
        return Outlook(timing.span([plan.rounds] * size), None, None, [], full.guessed)
    if not (request.until and plan.most_rounds):
        rounds = [plan.most_rounds or plan.rounds] * size
        whole = timing.span(rounds)
        return Outlook(whole, whole, None, intervals(rounds, whole), full.guessed, may_shorten)
    wanted, cap = request.until, plan.most_rounds
    rounds = [
        min(max([plan.rounds, *(rounds_to_reach(noise, wanted, alpha) or cap for noise in own)]), cap) for own in noises
    ]
    first, expected, most = map(timing.span, ([plan.rounds] * size, rounds, [cap] * size))
    known = expected if all(noises) else None
    return Outlook(first, known, most, intervals(rounds, expected), full.guessed, may_shorten)


def _interval(workload: WorkloadRequest, noises: list[Noise], rounds: int, alpha: float) -> ExpectedInterval:
    reaches = [expected_reach(noise, rounds, alpha) for noise in noises if rounds > 1]
    narrowest, widest = min(reaches, default=None), max(reaches, default=None)
    return ExpectedInterval(workload=workload.name, params=workload.params, narrowest=narrowest, widest=widest)


def detectable(plan: MachinePlan, rounds: int, noises: list[list[Noise]]) -> list[Detectable]:
    """Gives the smallest cost that each workload could show in a typical metric."""
    deviations: dict[str, list[float]] = {workload.name: [] for workload in plan.workloads}
    for workload, own in zip(plan.workloads, noises, strict=True):
        deviations[workload.name] += [noise.deviation for noise in own]
    sizes = [len(cases(offer, each.params)) for each, offer in zip(plan.workloads, plan.offers, strict=True)]
    visits = {trial.setting: trial.workloads for trial in plan.trials if trial.setting != CONTROL}
    # The baseline is compared with each of the other settings.
    family = max(sum(sizes[position] for own in visits.values() for position in own) - sum(sizes), sum(sizes))
    return [
        Detectable(workload=name, cost=detectable_cost(statistics.median(seen), rounds, family) if seen else None)
        for name, seen in deviations.items()
    ]
