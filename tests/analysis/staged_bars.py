"""Synthetic error rates of runs in stages. Prints them when run as `python -m tests.analysis.staged_bars`."""

import math
from dataclasses import dataclass
from statistics import fmean

import numpy as np

from mitigauge.stats.attribution.attribute import attribute
from mitigauge.stats.attribution.model import Attribution
from mitigauge.stats.comparison.compare import compare
from mitigauge.stats.stages.precision import FIRST_ROUNDS, further_rounds, widest_reach
from mitigauge.stats.stages.screening import first_stage, next_stage, open_factors
from tests.analysis.synthetic import trial

FACTORS = list("abcdefgh")
_DRIFT, _SAMPLE_NOISE = 0.01, 0.01


@dataclass(frozen=True)
class Study:
    guilty: list[str]
    attribution: Attribution
    trials_by_stage: list[int]

    @property
    def boots(self) -> int:
        """With the boot back after each stage."""
        return sum(self.trials_by_stage) + len(self.trials_by_stage)

    @property
    def blamed(self):
        return [each for each in self.attribution.effects if each.verdict in ("slower", "faster")]

    @property
    def found_all(self) -> bool:
        return all(
            any(each.factors == [name] and each.verdict == "slower" for each in self.blamed) for name in self.guilty
        )

    @property
    def blamed_innocent(self) -> bool:
        return any(not set(each.factors) <= set(self.guilty) for each in self.blamed)

    @property
    def interaction(self):
        return next(
            (each for each in self.blamed if each.kind == "interaction" and set(each.factors) == set(self.guilty)), None
        )


def screen(seed, costs=(0.06, 0.03), together=0.0, noise=0.01) -> Study:
    """The costs fall on factors chosen at random. `together` is a further cost where the first two are both on."""
    random = np.random.default_rng(seed)
    guilty = random.permutation(FACTORS)[: len(costs)].tolist()
    observations, done, rounds, stage = [], [], 0, first_stage(FACTORS)
    while stage:
        for _ in range(stage.rounds):
            rounds, drift = rounds + 1, random.normal(0, _DRIFT)
            for off in stage.settings:
                level = sum(math.log1p(-cost) for name, cost in zip(guilty, costs, strict=True) if name not in off)
                level += math.log1p(-together) * set(guilty[:2]).isdisjoint(off)
                logs = level + drift + random.normal(0, noise) + random.normal(0, _SAMPLE_NOISE, 10)
                levels = dict.fromkeys(off, "off")
                observations.append(
                    trial("+".join(off) or "default", np.exp(logs).tolist(), round=rounds, factors=levels)
                )
        done.append(stage.trials)
        found = attribute(observations, "default", stopping="screening").attributions
        stage = next_stage(open_factors(found), done)
    return Study(guilty, found[0], done)


def studies(count, experiment, **truth) -> list[Study]:
    return [screen([experiment, number], **truth) for number in range(count)]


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
    print(f"{'screening of 8 factors':34} found  innocent  interaction  mean boots  most")
    for experiment, (name, truth) in enumerate(
        {
            "6% and 3%, 1% noise": {},
            "the same, 4% more together": {"together": 0.04},
            "6% and 3%, 2% noise": {"noise": 0.02},
            "no cost, 1% noise": {"costs": ()},
            "no cost, 2% noise": {"costs": (), "noise": 0.02},
            "no cost, 4% noise": {"costs": (), "noise": 0.04},
        }.items()
    ):
        made = studies(1000, experiment, **truth)
        shares = [
            fmean(bool(getattr(each, what)) for each in made)
            for what in ("found_all", "blamed_innocent", "interaction")
        ]
        boots = [each.boots for each in made]
        print(f"{name:32}", *(f"{share:9.1%}" for share in shares), f"{fmean(boots):11.1f} {max(boots):5}")
    for wanted in (0.02, 0.03, 0.04, 0.06):
        ended = until(round(100 * wanted), 2000, wanted)
        missed = fmean(not each.ci_low <= 1 <= each.ci_high for each, _ in ended)
        rounds = fmean(done for _, done in ended)
        print(f"until ±{wanted:.0%}, 2% noise: {missed:.1%} of intervals miss, {rounds:.1f} rounds")
