"""Looks for an outlying trial and for cold first samples. Both tests are strict, so that clean data stays quiet."""

import math
from collections.abc import Iterator

import numpy as np
from scipy import special

from mitigauge.stats.facts import ColdFirstSample, Fact, OutlyingTrial
from mitigauge.stats.inputs.batch import Batch
from mitigauge.stats.inputs.series import trials_of
from mitigauge.stats.moments import Floats, Groups, Moments

# The level of both tests. With it, about one comparison in a hundred gets a warning about normal noise.
_FALSE_ALARM = 0.001
# However quiet the rest is, a smaller departure is not worth anyone's time.
_SMALLEST_DEPARTURE = math.log(1.03)


def outlying_trials(batch: Batch) -> Iterator[tuple[int, Fact]]:
    """Tests the trial furthest from each side's mean against the scatter of the others.

    It yields each outlier with the position of its comparison.
    """
    sides = batch.side_trial_logs
    deviations = batch.trial_logs - sides.mean[batch.by_side.owner]
    furthest = batch.by_side.argmax(np.abs(deviations))
    others = np.maximum(sides.n - 1, 1)
    departure = deviations[furthest] * sides.n / others
    squares = np.maximum(sides.squares - departure * deviations[furthest], 0)
    freedom = others - 1
    both_freedom = np.maximum(_both_sides(freedom), 1)
    # A few trials say little about their scatter, so the other side's helps, but only to raise it.
    variance = np.maximum(squares / np.maximum(freedom, 1), _both_sides(squares) / both_freedom)
    limit = -special.stdtrit(both_freedom, _FALSE_ALARM / sides.n) * np.sqrt(variance * sides.n / others)
    for side in np.flatnonzero((sides.n >= 3) & (np.abs(departure) > np.maximum(limit, _SMALLEST_DEPARTURE))):
        yield int(side) // 2, OutlyingTrial(trials_of([batch.results[furthest[side]]]), float(departure[side]))


def cold_first_samples(batch: Batch, skip_first: int) -> Iterator[tuple[int, Fact]]:
    """Tests whether a side's first samples are worse than those that follow.

    It yields each finding with the position of its comparison.
    """
    eligible = (batch.by_result.sizes >= 3) & np.array([not result.summaries for result in batch.results])
    direction = batch.direction[batch.comparison_of]
    slowness = -direction[batch.by_result.owner] * batch.sample_logs.mean
    first = slowness[batch.by_result.starts]
    follows = eligible[batch.by_result.owner]
    follows[batch.by_result.starts] = False
    rest = Moments.of_each(slowness[follows]).pooled(Groups(batch.by_result.sizes[eligible] - 1))

    def by_side(values: Floats) -> Floats:
        return np.bincount(batch.by_side.owner[eligible], values, len(batch.by_side.sizes)).astype(np.float64)

    trials = np.maximum(by_side(np.ones_like(rest.n)), 1)
    lag = by_side(first[eligible] - rest.mean) / trials
    own_freedom, own_squares = by_side(rest.n - 1), by_side(rest.squares)
    freedom = np.maximum(_both_sides(own_freedom), 1)
    variance = np.maximum(own_squares / np.maximum(own_freedom, 1), _both_sides(own_squares) / freedom)
    limit = -special.stdtrit(freedom, _FALSE_ALARM) * np.sqrt(variance * by_side(1 + 1 / rest.n)) / trials
    # One spike that happens to come first is not a cold start.
    usually_worst = 2 * by_side((first == batch.by_result.max(slowness))[eligible]) > trials
    cold = usually_worst & (lag > np.maximum(limit, _SMALLEST_DEPARTURE))
    for index in np.flatnonzero(cold.reshape(-1, 2).any(axis=1)).tolist():
        pair = batch.pairs[index]
        both = enumerate((pair.baseline, pair.setting), 2 * index)
        lags = {series.setting: float(lag[side]) for side, series in both if cold[side]}
        yield index, ColdFirstSample(lags, 1 if pair.cold_lags else skip_first)


def _both_sides(values: Floats) -> Floats:
    """Replaces each side's value with the sum over both sides of its comparison."""
    return np.repeat(values.reshape(-1, 2).sum(axis=1), 2)
