"""Works out how a change of setting changes a fleet's load."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass

from mitigauge.insight.advice.performance import Performance

ASSUMPTIONS = [
    "The CPU is what limits these machines at their peak, and the work to be done stays the same.",
    "The benchmarks stand for your workloads, and the CPU time of each grows as its measured performance falls.",
    "Every machine is like the measured one, and the load spreads evenly over them.",
    "A range puts every workload at the same end of its interval, so it errs on the wide side.",
    "Latency is not modelled: it rises faster than utilisation does.",
]
WITH_PINNING = (
    "A ratio that was measured on fixed CPUs holds for the whole machine. The throughput on those CPUs is not used."
)
WITH_SMT = (
    "SMT differs between the two. Utilisation with SMT on understates the load, since a second thread is no whole core."
)


@dataclass(frozen=True)
class Range:
    value: float
    # None if a workload has no interval.
    low: float | None
    high: float | None

    def mapped(self, convert: Callable[[float], float]) -> "Range":
        low, high = (None if bound is None else convert(bound) for bound in (self.low, self.high))
        return Range(convert(self.value), low, high)


@dataclass(frozen=True)
class MachinesNeeded:
    # The CPU time for the same work, as a multiple of what it was before the change.
    demand: Range
    utilisation: Range
    # How many machines it takes to keep the same utilisation as before.
    machines: Range


def utilisation_without_smt(before: float, demand: float) -> float:
    """Gives the peak utilisation once SMT is off, where `before` counts both threads of each core.

    Schedulers give each core one thread before any gets two. So at 50% every core is busy already, and only the rest of
    the scale is worth what SMT adds.
    """
    return 2 * before if before <= 0.5 else 1 + (2 * before - 1) * (demand - 1)


def need_after(
    mix: Mapping[str, float], performance: Mapping[str, Performance], machines: int, utilisation: float
) -> MachinesNeeded:
    """Works out the CPU time, utilisation and number of machines that the same work takes after the change.

    `mix` has each workload's share of the CPU time at the peak, in any unit.
    """
    parts = [(share / sum(mix.values()), performance[name]) for name, share in mix.items() if share]
    demand = Range(sum(share / each.ratio for share, each in parts), None, None)
    if all(each.ci_low and each.ci_high for _, each in parts):
        low = sum(share / (each.ci_high or 1) for share, each in parts)
        high = sum(share / (each.ci_low or 1) for share, each in parts)
        # The ratio of the best or the median samples may lie outside the interval of all.
        demand = Range(demand.value, min(low, demand.value), max(high, demand.value))
    return MachinesNeeded(
        demand,
        demand.mapped(lambda each: each * utilisation),
        demand.mapped(lambda each: max(math.ceil(round(each * machines, 9)), 1)),
    )
