"""Simulates screenings of a synthetic machine. `make bench ARGS=screening` also runs this on the release's code."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

_DRIFT, _SAMPLE_NOISE = 0.01, 0.01


@dataclass(frozen=True)
class Study:
    guilty: list[str]
    # Each factor's true ratio, averaged over the other factors.
    truth: dict[str, float]
    attribution: Any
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

    @property
    def coverage(self) -> float:
        """The share of the factors whose interval holds the truth."""
        own = [each for each in self.attribution.effects if each.kind == "factor"]
        return sum(each.ci_low <= self.truth[each.factors[0]] <= each.ci_high for each in own) / len(self.truth)


class Code(NamedTuple):
    """Holds the parts of one version of mitigauge that a screening calls."""

    observation: Callable
    attribute: Callable
    first_stage: Callable
    # It takes the attributions, and the number of trials in each stage so far.
    next_stage: Callable


def todays_code() -> Code:
    from mitigauge.stats.attribution.attribute import attribute
    from mitigauge.stats.model import Observation
    from mitigauge.stats.stages.screening import first_stage, measured_factors, next_stage, open_factors

    def plan(found, done):
        return next_stage(open_factors(found), done, measured_factors(found))

    return Code(Observation, attribute, first_stage, plan)


def screen(seed, code, costs=(0.06, 0.03), together=0.0, noise=0.01, factors=8) -> Study:
    """The costs fall on factors chosen at random. `together` is a further cost where the first two are both on."""
    random, names = np.random.default_rng(seed), list("abcdefghijklmnop"[:factors])
    guilty = random.permutation(names)[: len(costs)].tolist()
    observations, done, rounds, stage = [], [], 0, code.first_stage(names)
    while stage:
        for _ in range(stage.rounds):
            rounds, drift = rounds + 1, random.normal(0, _DRIFT)
            for off in stage.settings:
                level = sum(math.log1p(-cost) for name, cost in zip(guilty, costs, strict=True) if name not in off)
                level += math.log1p(-together) * set(guilty[:2]).isdisjoint(off)
                logs = level + drift + random.normal(0, noise) + random.normal(0, _SAMPLE_NOISE, 10)
                observations.append(_trial(code, off, rounds, np.exp(logs).tolist()))
        done.append(stage.trials)
        found = code.attribute(observations, "default", stopping="screening").attributions
        stage = code.next_stage(found, done)
    truth = dict.fromkeys(names, 1.0) | {name: 1 - cost for name, cost in zip(guilty, costs, strict=True)}
    truth |= {name: truth[name] * math.sqrt(1 - together) for name in guilty[:2]}
    return Study(guilty, truth, found[0], done)


def studies(count, experiment, code=None, **truth) -> list[Study]:
    code = code or todays_code()
    return [screen([experiment, number], code, **truth) for number in range(count)]


def _trial(code, off, number, samples):
    case = {"machine": "m", "workload": "w", "params": {}, "metric": "rate", "unit": "1/s", "better": "higher"}
    levels = dict.fromkeys(off, "off")
    return code.observation(**case, setting="+".join(off) or "default", round=number, samples=samples, factors=levels)
