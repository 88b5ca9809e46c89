"""Counts the machine's rates over a workload's timed sections, without a measurable effect on its figures."""

from __future__ import annotations

import logging
import os
import random
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress

from mitigauge_agent.observing.tally import Tally
from mitigauge_agent.observing.totals import Counts, Totals, growth, read_totals
from mitigauge_agent.observing.windows import Means, Window
from mitigauge_agent.workloads.bench import Monitor
from mitigauge_core.rates import Rates

logger = logging.getLogger(__name__)

# The share of its time that a workload may lose to windows.
BUDGET = 0.002
# The timed seconds are cut into stretches, and each has one window at a random place.
_FIRST_STRETCH_SECONDS = 0.25
# Before this, a command has hardly started.
_STARTING_SECONDS = 0.05
_SHORTEST_WINDOW_SECONDS, _LONGEST_WINDOW_SECONDS = 0.001, 0.1
# Opening a counter takes time in which system calls are slow already. So a window has only so many CPUs.
_MOST_CPUS = 8


class SectionCounter:
    """A monitor that passes all on to another, and counts while a section is timed.

    The kernel's totals are read at the ends of a section. Windows are opened only in `wait`, so no child inherits one,
    and nothing else of the agent runs in one. Without `means` it opens none.
    """

    def __init__(self, monitor: Monitor, means: Means | None) -> None:
        self._monitor, self._means = monitor, means
        self._counts: Counts | None = None
        # The timed seconds of the sections that have ended, and when the present one began.
        self._seconds = 0.0
        self._began: float | None = None
        self._depth = 0
        self._recent = Totals({}, {})
        # These are in timed seconds. Each window is kept with the start of its stretch.
        self._windows: list[tuple[float, dict[str, Counts]]] = []
        self._stretch = (0.0, _FIRST_STRETCH_SECONDS)
        self._due = random.uniform(_STARTING_SECONDS, _FIRST_STRETCH_SECONDS)
        self._lost_seconds = 0.0

    def doing(self, activity: str) -> None:
        self._monitor.doing(activity)

    def pulse(self) -> float:
        return self._monitor.pulse()

    @contextmanager
    def timed(self) -> Iterator[None]:
        with self._monitor.timed():
            if self._depth == 0:
                self._first = self._recent = read_totals()
                self._began = time.monotonic()
            self._depth += 1
            try:
                yield
            finally:
                self._depth -= 1
                if self._depth == 0:
                    self._end_section()

    def wait(self, has_ended: Callable[[float], bool], seconds: float) -> bool:
        """Waits as `has_ended(seconds)` does, but may return sooner after it has counted for a window."""
        if self._means is None or self._began is None or self._due - self._now() > seconds:
            return has_ended(seconds)
        if has_ended(self._due - self._now()):
            return True
        try:
            self._count_a_window(self._means, has_ended)
        except Exception as error:  # a failure to count must never fail a trial
            logger.warning("System calls are not counted in this execution: %s", error)
            self._means, self._windows = None, []
        return has_ended(0)

    def rates(self) -> Rates | None:
        """Returns the rates over all sections so far, or None if nothing could be counted."""
        if not (self._counts and self._seconds):
            return None
        tally = Tally()
        ends = [*(start for start, _ in self._windows[1:]), self._seconds]
        for (start, rates), end in zip(self._windows, ends):
            tally.add(rates, end - start)
        return Rates(**{name: count / self._seconds for name, count in self._counts.items()}, **tally.rates())

    def _now(self) -> float:
        return self._seconds + (0 if self._began is None else time.monotonic() - self._began)

    def _end_section(self) -> None:
        self._seconds, self._began = self._now(), None
        grown = growth(self._first.counts, read_totals().counts)
        so_far = dict.fromkeys(grown, 0.0) if self._counts is None else self._counts
        self._counts = {name: so_far[name] + grown[name] for name in so_far if name in grown}

    def _count_a_window(self, means: Means, has_ended: Callable[[float], bool]) -> None:
        before, weights = time.thread_time(), self._choose_cpus()
        with _punctually():
            window = Window(means, weights)
            try:
                in_window = _keep_open(window, has_ended)
            finally:
                closed_at = window.close(in_background=True)  # or the wait would hide the section's end
        cpus = len(self._recent.busy_by_cpu)
        self._lost_seconds += window.slowdown() * (closed_at - window.opened_at) + (time.thread_time() - before) / cpus
        self._windows.append((self._stretch[0], window.rates(weights, in_window if cpus == 1 else 0)))
        self._plan_stretch()

    def _choose_cpus(self) -> dict[int, float]:
        before = self._recent.busy_by_cpu
        if len(before) <= _MOST_CPUS:
            return dict.fromkeys(before, 1.0)
        self._recent = read_totals()
        return sample_cpus({cpu: busy - before.get(cpu, busy) for cpu, busy in self._recent.busy_by_cpu.items()})

    def _plan_stretch(self) -> None:
        """Makes the next stretch long enough to pay for all windows so far, and for one more.

        It is no longer than the time so far, though. Where windows are dear, as in an emulator, the first one would
        otherwise have to stand for the whole of a workload.
        """
        start = max(self._stretch[1], self._now())
        paid_at = self._lost_seconds * (1 + 1 / len(self._windows)) / BUDGET
        length = min(max(paid_at - start, _FIRST_STRETCH_SECONDS), max(start, 2 * _FIRST_STRETCH_SECONDS))
        self._stretch = (start, start + length)
        self._due = random.uniform(*self._stretch)


def _keep_open(window: Window, has_ended: Callable[[float], bool]) -> float:
    """Counts for a millisecond, and doubles that for as long as it costs little. Returns the agent's own time in it."""
    before = time.thread_time()
    while True:
        is_over = has_ended(max(window.seconds, _SHORTEST_WINDOW_SECONDS))
        window.read()
        own_seconds, doubled = time.thread_time() - before, 2 * window.seconds
        window.own_calls += 3  # one for the time, and two that ask whether a child has ended
        is_costly = doubled * window.slowdown() > BUDGET * _FIRST_STRETCH_SECONDS
        # On a very slow machine, the agent's own work could fill much of a short window.
        is_telling = own_seconds < window.seconds / 4
        if is_over or (is_costly and is_telling) or doubled > _LONGEST_WINDOW_SECONDS:
            return own_seconds


@contextmanager
def _punctually() -> Iterator[None]:
    """Gives this thread real-time priority, if it may. On busy CPUs a window would otherwise close late."""
    usual = os.sched_getscheduler(0), os.sched_getparam(0)
    with ExitStack() as stack:
        with suppress(OSError):
            os.sched_setscheduler(0, os.SCHED_FIFO, os.sched_param(1))
            stack.callback(os.sched_setscheduler, 0, *usual)
        yield


def sample_cpus(busy: Mapping[int, float], most: int = _MOST_CPUS) -> dict[int, float]:
    """Draws some CPUs, each with a chance in proportion to its busy time. Returns how many each one stands for."""
    sizes = {cpu: seconds for cpu, seconds in busy.items() if seconds > 0} or dict.fromkeys(busy, 1.0)
    spacing = sum(sizes.values()) / most
    weights, ahead = {}, random.uniform(0, spacing)
    for cpu, size in sorted(sizes.items(), key=lambda each: each[1]):
        if size >= ahead:
            weights[cpu] = max(spacing / size, 1)
        ahead = (ahead - size) % spacing
    return weights
