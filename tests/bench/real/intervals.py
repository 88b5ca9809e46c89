"""Measures the machine time to the same interval, with the release and today's code taking turns."""

import math
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from tests.bench.real import runs
from tests.bench.real.arithmetic import gain
from tests.bench.real.runs import RELEASE, workload
from tests.support.service import Service

TARGET = 10
# These make the data of the default sizes, and measure next to nothing.
_PREPARING = [workload("pgbench", seconds=1, warmup=0), workload("tpch", query="6", samples=1), workload("syscall")]


@dataclass
class Contender:
    title: str
    service: Service
    workload: dict
    # It makes as many rounds as fit in its seconds, but no fewer than its least.
    seconds: float
    least_rounds: int
    made: list[runs.Run] = field(default_factory=list)

    def take_turn(self, turns_left):
        rounds = math.ceil((self.least_rounds - sum(each.rounds for each in self.made)) / turns_left)
        if self.made:
            seconds_left = self.seconds - sum(each.seconds for each in self.made)
            rounds = max(rounds, runs.rounds_within(seconds_left / turns_left, self.made))
        run = runs.run(self.service, [self.workload], max(rounds, 1))
        self.made.append(run)
        print(f"  {self.title:22}{run.rounds:3} rounds in {run.seconds:5.1f} s, error {_error([run]):6.2%}")


def measure(shared):
    print(f"Time to the same interval, for the release ({RELEASE}) and today. This takes about 15 minutes.")
    with runs.serving(shared, RELEASE) as release, runs.serving(shared) as today:
        with ThreadPoolExecutor() as threads:
            list(threads.map(lambda service: runs.run(service, _PREPARING, 1), (release, today)))
        syscall, tpch, pgbench = map(workload, ("syscall", "tpch", "pgbench"))
        contests = [
            (3, Contender("today", today, syscall, 22, 9), Contender("release", release, syscall, 22, 9)),
            (2, Contender("today", today, tpch, 90, 6), Contender("release", release, tpch, 70, 6)),
            (
                4,
                Contender("today", today, pgbench, 60, 8),
                Contender("release", release, pgbench, 440, 7),
                Contender("release, seconds=2", release, workload("pgbench", seconds=2), 55, 8),
            ),
        ]
        runs.do_each(partial(contest, *each) for each in contests)


def contest(turns, own, *yardsticks):
    print(own.workload["name"])
    order = [own, *yardsticks]
    for turns_left in range(turns, 0, -1):
        for each in order:
            each.take_turn(turns_left)
        order.reverse()
    print(f"  {'in all':22}rounds  error of a round  seconds a round  seconds to ±1%")
    for each in (own, *yardsticks):
        errors = runs.errors_of(each.made)
        figures = f"{len(errors.logs):6}{_error(each.made):18.2%}{errors.seconds_per_round:17.2f}"
        method = f"   {runs.methods_of(each.made)}" if each is own else ""
        print(f"  {each.title:22}{figures}{np.median(errors.seconds_to(0.01)):16,.0f}{method}")
    for each in yardsticks:
        print(f"  Against the {each.title}: {spell_gain(runs.errors_of(each.made), runs.errors_of(own.made), TARGET)}")


def spell_gain(yardstick, own, target):
    found, metrics = gain(yardstick, own), own.logs.shape[1]
    interval = "{:.2f}–{:.2f}".format(*found.interval) if found.interval else "too few rounds for an interval"
    several = f", the median of {metrics} metrics, of which the worst is {found.worst:.2f} ×" if metrics > 1 else ""
    return f"{found.median:.2f} × less time ({interval}){several}; target {target} ×"


def _error(made):
    return np.median(runs.errors_of(made).per_round)
