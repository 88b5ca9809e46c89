"""Counts for a short window what the kernel keeps no total of, and works out what that took from the workload.

While a window is open, every system call on the machine is slower. It cannot stay open between uses, since a counter
that is merely switched off still costs half as much.
"""

from __future__ import annotations

import contextlib
import errno
import os
import threading
import time
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from mitigauge_agent.observing import perf
from mitigauge_agent.observing.totals import Counts
from mitigauge_agent.observing.tracepoints import tracepoint_ids

# Stands for the whole machine, where the path of a group could stand.
MACHINE = ""
# What counting one event was measured to cost, in units of the cost for a system call. Where groups are counted,
# an event passes two counters, and a switch between groups exchanges all counters of its CPU.
_COSTS_WITH_GROUPS = {"syscalls": 1.25, "vm_exits": 1.25, "page_faults": 1.25, "context_switches": 16.0}
# A workload that waits its turn for a CPU loses more of its own time than of the CPU's.
_MOST_CROWDING = 4
_TIMED_CALLS, _TIMINGS = 50, 4


class CannotCount(Exception):
    """Says in a sentence why no window can be opened."""


@dataclass(frozen=True)
class Means:
    """What a window can count on this machine."""

    # By the name of a field of `Rates`.
    events: Mapping[str, perf.Event]
    # What counting adds to one system call here.
    seconds_per_call: float


def find_means() -> Means:
    """Finds the tracepoints, and measures what counting adds to a system call. Raises CannotCount."""
    try:
        events = {name: perf.tracepoint(number) for name, number in tracepoint_ids().items()}
    except OSError as error:
        raise CannotCount(refusal("tracefs could not be read", error)) from None
    if "syscalls" not in events:
        raise CannotCount("This kernel has no tracepoint for system calls, or hides it.")
    free = _seconds_of_a_call()
    try:
        with contextlib.closing(Window(Means({"syscalls": events["syscalls"]}, 0), [perf.current_cpu()])):
            counted = _seconds_of_a_call()
    except OSError as error:
        raise CannotCount(refusal("perf_event_open failed", error)) from None
    # So short a timing is noisy. Too low a figure would let the windows cost too much.
    return Means(events, max(counted - free, free / 2))


def refusal(what: str, error: OSError) -> str:
    """Says in a sentence why the kernel refused, and what would help."""
    if error.errno not in (errno.EPERM, errno.EACCES):
        return f"{what}: {error.strerror or error}."
    if os.geteuid() != 0:
        return "Counting these takes root."
    return f"{what}: {error.strerror}. A container, a security module or the kernel's lockdown may forbid it."


class _Key(NamedTuple):
    scope: str
    name: str
    cpu: int


class Window:
    """Counts from its creation until it is closed, on some CPUs, for the machine and for some groups."""

    def __init__(self, means: Means, cpus: Iterable[int], groups: Mapping[str, Path] | None = None) -> None:
        """Opens the counters, or raises OSError. `groups` gives each group's folder."""
        costs = _COSTS_WITH_GROUPS if groups else dict.fromkeys(means.events, 1.0)
        crowding = min(max(os.getloadavg()[0] / (os.cpu_count() or 1), 1), _MOST_CROWDING)
        self._costs = {name: crowding * cost * means.seconds_per_call for name, cost in costs.items()}
        self._descriptors: dict[_Key, int] = {}
        # When the first counter began to slow the machine.
        self.opened_at = 0.0
        try:
            self._open(means, list(cpus), groups or {})
            self._of_machine = [key for key in self._descriptors if key.scope == MACHINE]
            self.counting_since = time.monotonic()
            self._first = {key: perf.read_counter(each) for key, each in self._descriptors.items()}
        except BaseException:
            self.close()
            raise
        self._last = dict(self._first)
        # The agent's own system calls since the first reading.
        self.own_calls = 0

    def read(self, with_groups: bool = False) -> None:
        keys = self._descriptors if with_groups else self._of_machine
        self._last.update((key, perf.read_counter(self._descriptors[key])) for key in keys)
        self.own_calls += len(keys) + 1  # and the one in which the agent slept

    @property
    def seconds(self) -> float:
        """Returns the time between the first and the last reading, by the kernel's own clock."""
        return max(1e-6, *(self._last[key][1] - self._first[key][1] for key in self._of_machine))

    def rates(self, weights: Mapping[int, float] | None = None, own_seconds: float = 0) -> dict[str, Counts]:
        """Returns the events in a second by scope.

        A CPU's weight is the number of CPUs that it stands for. `own_seconds` is the time in which only the agent ran.
        """
        counts: dict[str, Counts] = defaultdict(lambda: defaultdict(float))
        for key in self._first:
            counts[key.scope][key.name] += self._count(key) * (weights[key.cpu] if weights else 1)
        counts[MACHINE]["syscalls"] = max(counts[MACHINE]["syscalls"] - self.own_calls, 0)
        seconds = max(self.seconds - own_seconds, self.seconds / 4)
        return {scope: {name: count / seconds for name, count in each.items()} for scope, each in counts.items()}

    def slowdown(self, busy_cpus: float = 1) -> float:
        """Estimates the share of its time that the work which was hit hardest has lost so far.

        That is the work on one CPU, unless it moves between CPUs. Then all the busy ones share the loss.
        """
        lost: dict[int, float] = defaultdict(float)
        for key in self._of_machine:
            lost[key.cpu] += self._count(key) * self._costs[key.name]
        return min(max(*lost.values(), sum(lost.values()) / max(busy_cpus, 1)) / self.seconds, 1)

    def close(self, in_background: bool = False) -> float:
        """Closes the counters. Returns when the machine got its speed back, which is long before the last is closed.

        The last counter of a tracepoint takes some 50 ms to close, so all the others go first.
        """
        last = {key.name: key for key in self._descriptors}
        slow = [self._descriptors.pop(last[name]) for name in ("syscalls", "vm_exits") if name in last]
        _close_all(self._descriptors.values())
        self._descriptors.clear()
        freed_at = time.monotonic()
        if in_background:
            with contextlib.suppress(RuntimeError):  # no thread is to be had
                threading.Thread(target=_close_all, args=[slow], daemon=True).start()
                return freed_at
        _close_all(slow)
        return freed_at

    def _count(self, key: _Key) -> int:
        return self._last[key][0] - self._first[key][0]

    def _open(self, means: Means, cpus: list[int], groups: Mapping[str, Path]) -> None:
        events = dict(means.events)
        with contextlib.ExitStack() as stack:
            folders: dict[str, int | None] = {}
            for path, folder in groups.items():
                with contextlib.suppress(FileNotFoundError):
                    folders[path] = descriptor = os.open(folder, os.O_RDONLY)
                    stack.callback(os.close, descriptor)
            if folders:
                events.update(context_switches=perf.CONTEXT_SWITCHES, page_faults=perf.PAGE_FAULTS)
            # The first counter of a group also waits for the kernel, so it comes before any that slows the machine.
            for name in sorted(events, key=lambda each: each == "syscalls"):
                for scope, cgroup in {**folders, MACHINE: None}.items():
                    for cpu in cpus:
                        if (counter := perf.open_counter(events[name], cpu, cgroup)) is not None:
                            self._descriptors[_Key(scope, name, cpu)] = counter
                            self.opened_at = self.opened_at or time.monotonic()
        if not any(key[:2] == (MACHINE, "syscalls") for key in self._descriptors):
            raise OSError(errno.ENODEV, "None of the CPUs is online")


def _close_all(descriptors: Iterable[int]) -> None:
    for descriptor in descriptors:
        os.close(descriptor)


def _seconds_of_a_call() -> float:
    timings = []
    for _ in range(_TIMINGS):
        started = time.perf_counter()
        for _ in range(_TIMED_CALLS):
            os.getppid()
        timings.append(time.perf_counter() - started)
    return min(timings) / _TIMED_CALLS
