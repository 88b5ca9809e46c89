"""Chooses the CPUs that a workload's programs are pinned to."""

from __future__ import annotations

import os
from collections.abc import Sequence

from mitigauge_core.host.kernel import read_value

Cpus = frozenset[int]


def usable_cores() -> list[Cpus]:
    """Lists the CPUs that the agent may use, grouped by the core that they share."""
    cores: dict[str, set[int]] = {}
    for cpu in sorted(os.sched_getaffinity(0)):
        siblings = read_value(f"/sys/devices/system/cpu/cpu{cpu}/topology/thread_siblings_list")
        cores.setdefault(siblings or str(cpu), set()).add(cpu)
    return [frozenset(each) for each in cores.values()]


def lone_cpu(cores: Sequence[Cpus]) -> Cpus:
    """Picks the CPU for a program with one thread. It avoids the first core, which takes the most interrupts."""
    return frozenset({min(cores[min(1, len(cores) - 1)])})


def split_cores(cores: Sequence[Cpus], generator_threads: int) -> tuple[Cpus, Cpus]:
    """Returns the CPUs of a load generator, and those of its server.

    They share no core, unless there is only one. The generator gets at most half.
    """
    count = max(min(generator_threads, len(cores) // 2), 1)
    return frozenset().union(*cores[:count]), frozenset().union(*(cores[count:] or cores))
