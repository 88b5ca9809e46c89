"""Synthetic error rates of runs that go on until a precision. Run it as `python -m tests.analysis.staged_bars`."""

import math
from statistics import fmean

import numpy as np

from mitigauge.stats.comparison.compare import compare
from mitigauge.stats.stages.precision import FIRST_ROUNDS, further_rounds, widest_reach
from tests.analysis.synthetic import trial


def until(seed, count, wanted, noise=0.02, most=30):
    """The last comparison of each of so many machines on which nothing differs, and its rounds."""
    logs = np.random.default_rng(seed).normal(0, noise, (count, most, 2))
    rounds, ended = dict.fromkeys(range(count), FIRST_ROUNDS), []
    while rounds:
        observations = [
            trial(setting, [math.exp(logs[machine, number, side])], round=number, machine=str(machine))
            for machine, done in rounds.items()
            for number in range(done)
            for side, setting in enumerate(("off", "on"))
        ]
        for each in compare(observations, "off", stopping="until").comparisons:
            done, reach = rounds.pop(int(each.machine)), widest_reach([each])
            if reach <= wanted or done == most:
                ended.append((each, done))
            else:
                rounds[int(each.machine)] = min(done + further_rounds(reach, wanted, done), most)
    return ended


if __name__ == "__main__":
    for wanted in (0.02, 0.03, 0.04, 0.06):
        ended = until(round(100 * wanted), 2000, wanted)
        missed = fmean(not each.ci_low <= 1 <= each.ci_high for each, _ in ended)
        rounds = fmean(done for _, done in ended)
        print(f"until ±{wanted:.0%}, 2% noise: {missed:.1%} of intervals miss, {rounds:.1f} rounds")
