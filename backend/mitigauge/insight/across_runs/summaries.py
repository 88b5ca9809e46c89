"""Chooses and averages the costs that the Overview and Cross-CPU set side by side, so that both say the same."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, partial
from typing import NamedTuple

from mitigauge.base.grouping import groups_of
from mitigauge.insight.across_runs import current
from mitigauge.insight.across_runs.fleet import Fleet
from mitigauge.insight.answers.cases import name_params, telling
from mitigauge.insight.answers.marks import Mark, costs_among
from mitigauge.insight.answers.means import cases_in, mean_mark

UNLIKE = "unlike_cases"
GROUPINGS = ["microarchitecture", "vendor", "machine"]


class ClassCost(NamedTuple):
    """What one class of workloads costs on one CPU."""

    workload_class: str
    cpu: str
    mark: Mark


def all_costs(fleet: Fleet, examples: bool) -> list[Mark]:
    """Gives every machine's newest costs of primary metrics, either the team's own or the published examples'."""
    return fleet.once(
        ("costs", examples), lambda: costs_among(current.current_costs(fleet, primary=True, examples=examples))
    )


def of_pair(costs: Sequence[Mark], contrast: str | None) -> list[Mark]:
    """Keeps the costs of these two settings or, with none, of each machine's widest pair."""
    return [each for each in costs if each.contrast == contrast] if contrast else current.widest(costs)


def of_case(costs: Sequence[Mark], case: str | None) -> list[Mark]:
    if case is None:
        return list(costs)
    distinct = one_of_each_case(costs)
    names = telling(distinct)
    wanted = {each.key_in_workload for each in distinct if name_params(each, names) == case}
    return [each for each in costs if each.key_in_workload in wanted]


def one_of_each_case(costs: Sequence[Mark]) -> list[Mark]:
    """Picks one cost for each case of a workload. That is enough to name the cases, however many machines ran them."""
    return list({each.key_in_workload: each for each in costs}.values())


def like_with_like(costs: Sequence[Mark]) -> list[Mark]:
    """Keeps, for each workload, the cases that as many machines as possible share under the same two settings.

    A machine that shares none of them keeps its own, with a caveat that bars them from any ranking.
    """
    kept = []
    for own in groups_of(costs, lambda each: each.workload):
        by_machine = groups_of(own, lambda each: each.machine)
        cases = {marks[0].machine: {(each.contrast, each.key_in_workload) for each in marks} for marks in by_machine}
        reach = Counter(case for held in cases.values() for case in held)
        commonest = min(reach, key=lambda case: (-reach[case], case))
        ranked = {name: held for name, held in cases.items() if commonest in held}
        if len(ranked) == 1 < len(cases):
            ranked = {}
        shared = set.intersection(*ranked.values()) if ranked else set()
        kept += [
            each if each.machine in ranked else each.with_caveat(UNLIKE)
            for each in own
            if each.machine not in ranked or (each.contrast, each.key_in_workload) in shared
        ]
    return kept


def fleet_mean(fleet: Fleet, costs: Sequence[Mark], link: Callable[[], str] | None = None) -> Mark:
    """Averages costs so that each case weighs the same in its workload, and so does each workload and machine."""

    def of_workload(cases: Sequence[Mark]) -> Mark:
        # A page needs this mean several times. It holds its parts, so their ids are not given to other marks.
        return fleet.once(("mean", *map(id, cases)), lambda: mean_mark(cases)) if len(cases) > 1 else cases[0]

    by_machine = (groups_of(own, lambda each: each.workload) for own in groups_of(costs, lambda each: each.machine))
    mean = mean_mark([mean_mark(list(map(of_workload, workloads))) for workloads in by_machine])
    return replace(mean, link=link, parts=mean.parts or [mean])


def class_costs(fleet: Fleet, costs: Sequence[Mark]) -> list[ClassCost]:
    """Averages the costs by class of workload and CPU. A CPU that ran other work than most gets a caveat."""
    found, cpu = [], cache(partial(cpu_of, fleet))
    for in_class in groups_of(costs, fleet.class_of):
        by_cpu = groups_of(in_class, lambda each: (cpu(each.machine), each.contrast))
        means = [fleet_mean(fleet, own) for own in by_cpu]
        works = [
            frozenset((case.workload, case.key_in_workload, case.contrast) for case in cases_in(each)) for each in means
        ]
        usual, sharing = Counter(works).most_common(1)[0]
        found += [
            ClassCost(
                fleet.class_of(own[0]),
                cpu(own[0].machine),
                mean if work == usual and sharing >= min(len(works), 2) else mean.with_caveat(UNLIKE),
            )
            for own, mean, work in zip(by_cpu, means, works, strict=True)
        ]
    return found


def cpu_of(fleet: Fleet, machine: str) -> str:
    name = fleet.processor(machine).name
    return fleet.marked_if_guest(machine, machine if name == "unknown" else name)


def kind_of(fleet: Fleet, grouping: str, machine: str) -> str | None:
    """Gives the machine's vendor or microarchitecture, or None if that is unknown."""
    cpu = fleet.processor(machine)
    kind = cpu.vendor if grouping == "vendor" else cpu.name
    if grouping == "microarchitecture" and cpu.microarchitecture:
        kind = f"{cpu.vendor} {cpu.microarchitecture}"
    return None if kind == "unknown" else kind


def group_of(fleet: Fleet, grouping: str, machine: str) -> str:
    """Names the machine's group. Guests stand apart, since their hosts' mitigations weigh on them too."""
    if grouping == "machine":
        return machine
    return fleet.once(("group", grouping, machine), lambda: _group_of(fleet, grouping, machine))


def _group_of(fleet: Fleet, grouping: str, machine: str) -> str:
    kind = kind_of(fleet, grouping, machine) or f"unknown {grouping}"
    return f"{kind}, guests" if fleet.is_guest(machine) else kind
