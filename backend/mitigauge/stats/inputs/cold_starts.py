"""Finds a cold first sample that several series share. It tells nothing about their settings, and only adds noise.

A lag is the logarithm of how much longer a trial's first sample took than its later ones.
"""

import math
from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

from scipy import special

from mitigauge.stats.inputs.series import Result, Series
from mitigauge_core.protocol import Better

_FEWEST_SAMPLES = 3
_SMALLEST_LAG = math.log(1.03)
# Every series must pass a test at this level, so a cold start on one side is taken for a shared one at most so often.
_EACH_IS_COLD = 0.01
# A false alarm of this test would let noise in first samples pass for an effect, so it is stricter.
_LAGS_DIFFER = 0.001
# Single trials do not show how much their first samples scatter. Their lags are alike if they differ by less than this.
_ALIKE_UNTESTED = math.log(1.25)


class _Start(NamedTuple):
    """Sums up how the trials of one series begin."""

    trials: int
    lag: float
    # The sum of squares of the trials' lags around their mean.
    lag_squares: float
    # The lag's variance, as a multiple of one sample's.
    lag_weight: float
    # The sum of squares of the later samples around their trial's mean, and its degrees of freedom.
    squares: float
    freedom: int


def shared_lags(all_series: Sequence[Series], better: Better) -> dict[str, float] | None:
    """Returns each setting's lag if all of the series start cold, and about equally so. Their order does not matter.

    A start that is colder under one setting is a real difference, so it is not shared.
    """
    if not all(starts_worst(each.results, better) for each in all_series):
        return None
    starts = [_start(each.results, better) for each in all_series]
    freedom = sum(each.freedom for each in starts)
    variance, t = sum(each.squares for each in starts) / freedom, -special.stdtrit(freedom, _EACH_IS_COLD)
    if any(each.lag <= max(_SMALLEST_LAG, t * math.sqrt(variance * each.lag_weight)) for each in starts):
        return None
    if not all(_are_alike(*two) for two in combinations(starts, 2)):
        return None
    return {series.setting: start.lag for series, start in zip(all_series, starts, strict=True)}


def starts_worst(results: Sequence[Result], better: Better) -> bool:
    """Says whether every trial has its samples as they were measured, and most begin with their worst."""
    worst, count = min if better == "higher" else max, 0
    for each in results:
        if len(each.samples) < _FEWEST_SAMPLES or each.summaries or each.invalid or each.stalls:
            return False
        count += each.samples[0] == worst(each.samples)
    return 2 * count > len(results)


def _start(results: Sequence[Result], better: Better) -> _Start:
    lags, squares, weight, freedom = [], 0.0, 0.0, 0
    for each in results:
        first, *later = map(math.log, each.samples)
        usual = sum(later) / len(later)
        lags.append(usual - first if better == "higher" else first - usual)
        squares += sum((value - usual) ** 2 for value in later)
        weight += 1 + 1 / len(later)
        freedom += len(later) - 1
    lag = sum(lags) / len(lags)
    return _Start(len(lags), lag, sum((each - lag) ** 2 for each in lags), weight / len(lags) ** 2, squares, freedom)


def _are_alike(one: _Start, other: _Start) -> bool:
    difference, freedom = abs(one.lag - other.lag), one.trials + other.trials - 2
    if difference <= _SMALLEST_LAG:
        return True
    # With so few trials, the test would let almost any difference pass.
    if freedom < 4 and difference > min(one.lag, other.lag, _ALIKE_UNTESTED):
        return False
    if not freedom:
        return True
    variance = (one.lag_squares + other.lag_squares) / freedom * (1 / one.trials + 1 / other.trials)
    return bool(difference <= -special.stdtrit(freedom, _LAGS_DIFFER / 2) * math.sqrt(variance))
