"""Computes the geometric mean of several figures, with an interval that allows for what they have in common."""

import math
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from statistics import fmean, geometric_mean
from typing import Protocol

from scipy import special

from mitigauge.base.grouping import groups_of
from mitigauge.stats.intervals import ALPHA, LARGEST_LOG, widened_reach
from mitigauge.stats.model import Options, Verdict


class Estimated(Protocol):
    """Describes a figure that can go into a mean."""

    @property
    def value(self) -> float: ...
    @property
    def low(self) -> float | None: ...
    @property
    def high(self) -> float | None: ...
    @property
    def single_trial(self) -> bool: ...
    @property
    def widening(self) -> float: ...
    @property
    def by_round(self) -> Mapping[int, float]: ...
    @property
    def source(self) -> Hashable:
        """Returns a key that is equal for figures that may come from the same trials."""


@dataclass(frozen=True)
class Mean:
    value: float
    low: float | None
    high: float | None
    by_round: Mapping[int, float] = field(default_factory=dict)
    widening: float = 1.0
    margin: float = Options.margin

    @property
    def verdict(self) -> Verdict:
        """Judges the mean, allowing for the other settings that were measured beside its parts."""
        if self.low is None or self.high is None:
            return "inconclusive"
        if self.low >= 1 - self.margin and self.high <= 1 + self.margin:
            return "equivalent"
        reach = widened_reach(self.low, self.high, self.widening)
        effect = math.log(self.value)
        if effect < -reach:
            return "slower"
        return "faster" if effect > reach else "inconclusive"


def mean_of(parts: Sequence[Estimated], margin: float = Options.margin) -> Mean:
    """Returns the geometric mean. The errors of different machines and runs are independent, and add in squares."""
    middle = fmean(math.log(each.value) for each in parts)
    if not all(each.low and each.high for each in parts):
        return Mean(math.exp(middle), None, None)
    sources = groups_of(parts, lambda each: each.source)
    reach = math.hypot(*(len(own) * _reach(own) for own in sources)) / len(parts)
    low, high = math.exp(max(middle - reach, -LARGEST_LOG)), math.exp(min(middle + reach, LARGEST_LOG))
    by_round = _by_round(parts) if len(sources) == 1 else {}
    return Mean(math.exp(middle), low, high, by_round, max(each.widening for each in parts), margin)


def _reach(parts: Sequence[Estimated]) -> float:
    """Returns half the width, in logarithms, of the interval of a mean of figures from one source.

    The queries of one boot rise and fall together, so their errors do not cancel.
    """
    if logs := [math.log(each) for each in _by_round(parts).values()]:
        middle, rounds = fmean(logs), len(logs)
        error = math.sqrt(sum((each - middle) ** 2 for each in logs) / (rounds - 1) / rounds)
        return float(special.stdtrit(rounds - 1, 1 - ALPHA / 2)) * error
    reaches = [(math.log(each.high or 1) - math.log(each.low or 1)) / 2 for each in parts]
    # A single trial shows only the scatter of its samples, which is each part's own. Otherwise, assume the worst.
    return math.hypot(*reaches) / len(parts) if all(each.single_trial for each in parts) else fmean(reaches)


def _by_round(parts: Sequence[Estimated]) -> dict[int, float]:
    """Returns each round's own mean. It is empty unless all parts were paired in the same rounds."""
    rounds = parts[0].by_round.keys()
    if any(each.by_round.keys() != rounds for each in parts):
        return {}
    return {number: geometric_mean(each.by_round[number] for each in parts) for number in rounds}
