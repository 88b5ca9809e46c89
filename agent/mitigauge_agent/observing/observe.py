"""Observes how often this machine, and each of its services and containers, enters the kernel."""

from __future__ import annotations

import time
from collections.abc import Callable, Sequence
from dataclasses import fields

from mitigauge_agent.observing.cgroups import Hierarchies, find_hierarchies
from mitigauge_agent.observing.groups import Census, room_for_groups, split
from mitigauge_agent.observing.schedule import FIRST_STEP_SECONDS, Schedule, Stretch
from mitigauge_agent.observing.tally import Tally
from mitigauge_agent.observing.totals import Counts, Totals, growth, read_totals
from mitigauge_agent.observing.windows import CannotCount, Means, Window, find_means, refusal
from mitigauge_core.host.kernel import IS_LINUX
from mitigauge_core.rates import GroupRates, RateObservation, Rates

# A look before the start shows which groups are busy.
_FIRST_LOOK_SECONDS = 0.1
# The groups are read this often, or less if they are so many that it would take more than this share of a CPU.
_SURVEY_SECONDS, _SURVEY_SHARE = 4.0, 0.005
_ASKING_SECONDS = 1.0
_NEARLY_ALL = 0.9
_NAMES = [each.name for each in fields(Rates)]


def observe(seconds: float, keep_going: Callable[[], bool] = lambda: True) -> RateObservation:
    """Counts for `seconds`. It asks `keep_going` about once a second, and ends early with what it has."""
    hierarchies, totals = find_hierarchies(), read_totals()
    with room_for_groups(len(totals.busy_by_cpu)) as most_groups:
        return _Observer(seconds, keep_going, hierarchies, most_groups).observe()


class _Observer:
    def __init__(
        self, seconds: float, keep_going: Callable[[], bool], hierarchies: Hierarchies, most_groups: int
    ) -> None:
        self._keep_going, self._hierarchies, self._most_groups = keep_going, hierarchies, most_groups
        self._schedule, self._tally, self._sampled_seconds = Schedule(seconds), Tally(), 0.0
        self._census = Census(hierarchies)
        self._totals, self._surveyed_at = read_totals(), time.monotonic()
        self._means: Means | None = None
        self._why_no_windows = "The agent counts these only on Linux."
        try:
            self._means = find_means() if IS_LINUX else None
        except CannotCount as reason:
            self._why_no_windows = str(reason)
        time.sleep(max(self._surveyed_at + _FIRST_LOOK_SECONDS - time.monotonic(), 0))
        self._survey()
        self._census.forget_seconds()
        self._asked_at, self._end = self._surveyed_at, self._surveyed_at + seconds

    def observe(self) -> RateObservation:
        first, started = self._totals, self._surveyed_at
        while (left := self._end - time.monotonic()) > 0:
            if self._means:
                self._count_a_stretch(self._means, self._schedule.next_stretch(left))
            else:
                self._wait(left)
        if self._surveyed_at < self._end:
            self._survey()
        return self._result(first, self._surveyed_at - started)

    def _count_a_stretch(self, means: Means, stretch: Stretch) -> None:
        began = time.monotonic()
        if not self._wait(stretch.offset):
            return
        own_seconds = time.thread_time()
        try:
            window = Window(means, self._totals.busy_by_cpu, self._groups)
        except OSError as error:
            self._means, self._why_no_windows = None, refusal("perf_event_open failed", error)
            return
        try:
            self._keep_open(window, stretch)
            window.read(with_groups=True)
            if time.monotonic() >= self._end:  # now, since closing the window is no part of the time
                self._survey()
        finally:
            slowed_seconds = window.close() - window.opened_at
        slowdown = window.slowdown(self._busy_cpus)
        overhead = (time.thread_time() - own_seconds) / len(self._totals.busy_by_cpu)
        overhead += slowdown * max(slowed_seconds - window.seconds, 0)
        self._wait(0 if stretch.is_filled else began + stretch.seconds - time.monotonic())
        seconds = max(min(time.monotonic(), self._end) - began, window.seconds)
        self._schedule.settle(slowdown, window.seconds, overhead, seconds)
        if stretch.is_filled:  # if a burst has cut it short, it says nothing of the time in which it was closing
            seconds = window.seconds
        self._tally.add(window.rates(), seconds, seconds - window.seconds)
        self._sampled_seconds += window.seconds

    def _keep_open(self, window: Window, stretch: Stretch) -> None:
        """Waits until the window's time is up, or it has cost too much."""
        until = window.counting_since + stretch.window
        step: float | None = FIRST_STEP_SECONDS
        lost = seconds = 0.0
        while step and (left := until - time.monotonic()) > 0:
            time.sleep(min(step, left))
            window.read()
            lost_so_far = window.slowdown(self._busy_cpus) * window.seconds
            step = self._schedule.next_step(lost_so_far - lost, window.seconds - seconds)
            lost, seconds = lost_so_far, window.seconds
            if stretch.is_filled and not self._is_wanted():
                return

    def _wait(self, seconds: float) -> bool:
        """Sleeps with no window open. Says whether the observation goes on."""
        until = min(time.monotonic() + seconds, self._end)
        while self._is_wanted():
            if time.monotonic() - self._surveyed_at > self._between_surveys:
                self._survey()
            if (left := until - time.monotonic()) <= 0:
                return True
            time.sleep(min(left, _ASKING_SECONDS))
        return False

    def _is_wanted(self) -> bool:
        now = time.monotonic()
        if now < self._end and now - self._asked_at >= _ASKING_SECONDS:
            self._asked_at = now
            if not self._keep_going():
                self._end = now
        return now < self._end

    def _survey(self) -> None:
        """Learns which CPUs are online and how many are busy, and chooses the groups for the next windows."""
        totals, now = read_totals(), time.monotonic()
        self._busy_cpus = growth(self._totals.counts, totals.counts).get("busy_cpus", 0) / (now - self._surveyed_at)
        self._totals, self._surveyed_at = totals, now
        own_seconds = time.thread_time()
        self._census.update()
        self._groups = self._census.busiest(self._most_groups)
        self._between_surveys = max((time.thread_time() - own_seconds) / _SURVEY_SHARE, _SURVEY_SECONDS)

    def _result(self, first: Totals, seconds: float) -> RateObservation:
        # After a failure, the windows so far would stand for only a part of the time.
        tally = self._tally if self._means else Tally()
        machine = {name: count / seconds for name, count in growth(first.counts, self._totals.counts).items()}
        machine = {
            **{name: rate for name, rate in tally.rates().items() if name in ("syscalls", "vm_exits")},
            **machine,
        }
        groups = split(machine, self._census.cpu_seconds, seconds, tally)
        share = min(self._sampled_seconds / seconds, 1) if IS_LINUX else 1.0
        uncounted = {**self._lacks_of_machine(machine), **self._lacks_of_groups(machine, groups)}
        if "syscalls" not in machine:
            return RateObservation(seconds, Rates(**machine), groups, uncounted)
        # A short first window alone would look exact, if the observation ended before the next.
        error = (tally.error() or (0.0 if share > _NEARLY_ALL else None)) if IS_LINUX else 0.0
        return RateObservation(seconds, Rates(**machine), groups, uncounted, share, error)

    def _lacks_of_machine(self, machine: Counts) -> dict[str, str]:
        reasons = dict.fromkeys(_NAMES, "This kernel does not show its count.")
        why = "The observation ended before they were first counted." if self._means else self._why_no_windows
        reasons.update(syscalls=why if IS_LINUX else reasons["syscalls"], vm_exits=why)
        if self._means and "vm_exits" not in self._means.events:
            reasons["vm_exits"] = "KVM is not loaded, so it has no guests whose exits could be counted."
        return {name: reason for name, reason in reasons.items() if name not in machine}

    def _lacks_of_groups(self, machine: Counts, groups: Sequence[GroupRates]) -> dict[str, str]:
        if not any(self._hierarchies):
            return {"groups": "Services and containers are told apart by Linux's cgroups, and none are mounted."}
        if not self._means:
            why = self._why_no_windows
        elif self._hierarchies.perf_event or not self._hierarchies.unified:
            why = "With cgroups of version 1, only the busiest groups that have the perf_event controller are counted."
        elif self._most_groups:
            why = f"Only the {self._most_groups} busiest groups are counted at a time."
        else:
            why = "The agent may not open enough files to count a group on so many CPUs."
        reasons = dict.fromkeys(_NAMES, why)
        reasons["interrupts"] = "The kernel does not count interrupts by service."
        reasons["kernel_cpus"] = reasons["busy_cpus"] = "The kernel does not keep the CPU time of every group."
        return {
            f"groups.{name}": reason
            for name, reason in reasons.items()
            if name in machine and any(getattr(group.rates, name) is None for group in groups)
        }
