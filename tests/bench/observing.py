"""Measures what counting costs the workload that is counted, and how near the counts come to a paced generator's.

A cost below 1% is less than the noise between two runs. So the workload notes its progress ten times in a millisecond,
and the loss around each window is measured against the time just before it. The plain comparison is printed too.
"""

import contextlib
import os
import random
import time
from functools import partial
from unittest import mock

import numpy as np
from scipy import stats

from mitigauge_agent.observing.observe import observe
from mitigauge_agent.observing.sections import SectionCounter
from mitigauge_agent.observing.windows import Window, find_means
from mitigauge_agent.workloads.bench import NoMonitor
from tests.support.kernel_entries import SERVICE_PREFIX, Pace, build, generating, service

SLOT = 1e-4
WORST_CASES = {
    "null system calls": Pace(calls=16),
    "ping-pong across cgroups": Pace(trips=1),
    "page faults": Pace(faults=8),
}
PACED = {
    "steady": Pace(calls=100, trips=5, faults=20),
    "in bursts": Pace(calls=1000, trips=50, faults=200, active=10),
}
PAIRS, OBSERVED_SECONDS = 5, 2.0


def measure(folder):
    if os.geteuid() != 0:
        print("Counting system calls takes root.")
        return
    program = build(folder)
    with service() as one, service() as other:
        print(f"Observations of {OBSERVED_SECONDS:g} s, {PAIRS} of each. Target: a cost below 1%. 95% intervals.")
        for name, pace in WORST_CASES.items():
            with flat_out(program, pace, [one, other], folder) as progress:
                print(f"  {name}: {cost_of_observing(progress, pace)}")
    print("Timed sections of a run. Target: a cost of about 0.2%.")
    with flat_out(program, WORST_CASES["null system calls"], [], folder) as progress:
        for seconds, repeats in ((0.3, 20), (2, 4)):
            print(f"  null system calls for {seconds:g} s: {cost_in_runs(progress, seconds, repeats)}")
    print("Rates against a paced generator's. The machine's are less what it does when idle. Target: within 10%.")
    idle = observe(2).rates
    for name, pace in PACED.items():
        print(f"  {name}: {errors(program, pace, idle)}")


class Progress:
    """What a workload has done in each slot of time, and when windows were open."""

    def __init__(self, repeats, started):
        self._repeats, self._started = repeats, started
        self.windows = []

    def speed(self, start, end, while_running=False):
        """In repeats a second. `while_running` leaves out the slots in which other programs had its CPU."""
        slots = self._repeats[int((start - self._started) / SLOT) : int((end - self._started) / SLOT)]
        return (slots[slots > 0] if while_running else slots).mean() / SLOT

    def lost_seconds(self, since):
        """Adds up the loss from just before each window opened until just after it closed."""
        lost = 0
        for opened, closed in ((opened - 0.001, closed + 0.002) for opened, closed in self.windows if opened > since):
            lost += (closed - opened) * (1 - self.speed(opened, closed) / self.speed(opened - 0.2, opened))
        return lost

    def open_seconds(self, since):
        return sum(closed - opened for opened, closed in self.windows if opened > since)


@contextlib.contextmanager
def flat_out(program, pace, services, folder):
    repeats = np.memmap(folder / "progress", np.uint32, "w+", shape=int(60 / SLOT))
    close = Window.close

    def close_and_note(window, **how):
        progress.windows.append((window.opened_at, freed_at := close(window, **how)))
        return freed_at

    with generating(program, pace, services, folder / "progress") as generator:
        progress = Progress(repeats, generator.started)
        time.sleep(0.3)
        with mock.patch.object(Window, "close", close_and_note):
            yield progress


def cost_of_observing(progress, pace):
    costs, shares, whole, own, seen = [], [], [], [], []
    for _ in range(PAIRS):
        speeds = {}
        for is_observed in random.sample([True, False], 2):
            started, used = time.monotonic(), time.process_time()
            observation = observe(OBSERVED_SECONDS) if is_observed else time.sleep(OBSERVED_SECONDS)
            used, ended = time.process_time() - used, time.monotonic()
            speeds[is_observed] = np.array([progress.speed(started, ended, each) for each in (False, True)])
            if observation:
                time.sleep(0.01)
                costs.append(progress.lost_seconds(started) / observation.seconds)
                shares.append(progress.open_seconds(started) / observation.seconds)
                own.append(used / observation.seconds)
                calls = pace.calls + 4 * pace.trips + bool(pace.faults)
                seen.append(of_services(observation, "syscalls") / (calls * speeds[True][0]) - 1)
        whole.append(1 - speeds[True] / speeds[False])
    by_the_clock, while_running = np.transpose(whole)
    return (
        f"{interval(costs)}, as {np.sum(costs) / np.sum(shares):.0%} slower for {np.mean(shares):.2%} of the time\n"
        f"    end to end {interval(by_the_clock)}, and while it had the CPU {interval(while_running)}\n"
        f"    the agent took {np.mean(own):.2%} of a CPU; "
        f"the rate of system calls read {np.mean(seen):+.0%}"
    )


def cost_in_runs(progress, seconds, repeats):
    means, costs, own, rates = find_means(), [], [], []
    for _ in range(repeats):
        counter, started, used = SectionCounter(NoMonitor(), means), time.monotonic(), time.process_time()
        with counter.timed():
            while not counter.wait(partial(has_ended, started + seconds), seconds):
                pass
        own.append((time.process_time() - used) / seconds)
        time.sleep(0.1)
        costs.append(progress.lost_seconds(started) / seconds)
        rates.append(counter.rates().syscalls)
    return (
        f"{interval(costs)}; the agent took {np.mean(own):.2%} of a CPU; "
        f"the rates vary by {np.std(rates) / np.mean(rates):.0%}"
    )


def has_ended(end, seconds):
    time.sleep(max(min(seconds, end - time.monotonic()), 0))
    return time.monotonic() >= end


def errors(program, pace, idle):
    with service() as folder, generating(program, pace, [folder]) as generator:
        switches, started = generator.switches(), time.monotonic()
        observation = observe(8)
        switches = (generator.switches() - switches) / (time.monotonic() - started)
    paced = {"syscalls": pace.syscalls, "context_switches": switches, "page_faults": pace.page_faults}
    error = "unknown" if observation.sampling_error is None else f"{observation.sampling_error:.1%}"
    return f"counted for {observation.sampled_share:.0%} of the time, its own error {error}" + "".join(
        f"\n    {rate:,.0f} {name}: its service {of_services(observation, name) / rate - 1:+.1%}, "
        f"the machine {(getattr(observation.rates, name) - getattr(idle, name)) / rate - 1:+.1%}"
        for name, rate in paced.items()
    )


def of_services(observation, name):
    return sum(getattr(each.rates, name) for each in observation.groups if each.name.startswith(SERVICE_PREFIX))


def interval(values):
    low, high = stats.t.interval(0.95, len(values) - 1, np.mean(values), stats.sem(values))
    return f"{np.mean(values):.2%} ({low:.2%} to {high:.2%})"
