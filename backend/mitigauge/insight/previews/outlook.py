"""Works out how many rounds one machine will run, how long they take, and how narrow its intervals become."""

import statistics
from dataclasses import dataclass

from mitigauge.control.runs.durations import Durations
from mitigauge.control.runs.plans import MachinePlan
from mitigauge.control.runs.schemas import NewRun
from mitigauge.control.runs.workloads import cases
from mitigauge.insight.previews.schemas import Detectable, ExpectedInterval
from mitigauge.stats.comparison.forecast import expected_reach, rounds_to_reach
from mitigauge.stats.comparison.power import detectable_cost
from mitigauge.stats.intervals import alpha_of
from mitigauge.stats.model import Noise
from mitigauge.stats.protection.standing import CONTROL


@dataclass(frozen=True)
class Span:
    rounds: int
    seconds: float


@dataclass(frozen=True)
class Outlook:
    # What is planned now, as far as the time budget allows.
    first: Span
    # The whole run. It is None where the data decides that, and the noise is not known.
    expected: Span | None
    # The longest that a run may become which goes on until its intervals are narrow.
    most: Span | None
    intervals: list[ExpectedInterval]


def outlook_of(request: NewRun, plan: MachinePlan, durations: Durations, noises: list[list[Noise]]) -> Outlook:
    """Foretells the run on one machine. `noises` holds the earlier noise of each workload's primary cases."""
    limit, alpha = request.limit_seconds, alpha_of(request.stopping)

    def span(rounds: int) -> Span:
        rounds = min(rounds, max(durations.rounds_in(limit), 1)) if limit else rounds
        return Span(rounds, durations.of_rounds(rounds))

    def interval(position: int, rounds: int) -> ExpectedInterval:
        workload = plan.workloads[position]
        reaches = [expected_reach(noise, rounds, alpha) for noise in noises[position] if rounds > 1]
        narrowest, widest = min(reaches, default=None), max(reaches, default=None)
        return ExpectedInterval(workload=workload.name, params=workload.params, narrowest=narrowest, widest=widest)

    first, positions = span(plan.rounds), range(len(plan.workloads))
    if request.find_costs:
        return Outlook(first, None, None, [])
    if not (request.until and plan.most_rounds):
        return Outlook(first, first, None, [interval(position, first.rounds) for position in positions])
    most = span(plan.most_rounds)
    needed = [rounds_to_reach(noise, request.until, alpha) or most.rounds for own in noises for noise in own]
    expected = span(min(max([plan.rounds, *needed]), most.rounds))
    intervals = [interval(position, expected.rounds) for position in positions]
    return Outlook(first, expected if all(noises) else None, most, intervals)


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
