"""Times a command that is held still while the other trials have their slices, and says when that is right."""

from __future__ import annotations

import resource
import time

from mitigauge_agent.host import cpu_time
from mitigauge_agent.host.children import Child
from mitigauge_agent.host.freezer import Freezer
from mitigauge_agent.state.facts import usable_memory
from mitigauge_agent.workloads.bench import Bench, Timing
from mitigauge_agent.workloads.slices import Pause, Slices
from mitigauge_core.protocol import Usage

# A run that only computes keeps about one CPU busy, and waits only as its shell starts and ends programs.
_FEWEST_CPUS, _MOST_CPUS, _MOST_WAITS = 0.95, 1.1, 50


def can_be_held(run: Timing, usage: Usage, trials: int) -> bool:
    """Says whether a run only computed, and whether `trials` of it fit into memory.

    A wait would pass while the command is held still, and so would not be counted.
    """
    is_busy = _FEWEST_CPUS <= (run.user + run.system) / run.real <= _MOST_CPUS
    largest_child_bytes = 1024 * resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
    return is_busy and usage.voluntary_switches <= _MOST_WAITS and trials * largest_child_bytes < usable_memory() / 2


def time_in_slices(bench: Bench, child: Child, seconds: float) -> Slices[Timing]:
    """Lets a child that has just started take turns until it ends, and counts only the time for which it ran."""
    freezer, seen = Freezer(), {child.popen.pid}
    freezer.freeze(child)
    starting = time.perf_counter() - child.started
    while True:
        yield Pause.SLICE
        before = cpu_time.of_ended_children()
        with freezer.running(child):
            has_ended = child.wait(bench.place.slice_seconds)
        if has_ended:
            break
        if freezer.seconds_run > seconds:
            bench.give_up(child, seconds)
        for pid in set(freezer.frozen) - seen:
            seen.add(pid)
            bench.observe_held(child.name, pid)
    after = cpu_time.of_ended_children()
    output = bench.finish(child, seconds)
    return Timing(starting + freezer.seconds_run, after[0] - before[0], after[1] - before[1], output)
