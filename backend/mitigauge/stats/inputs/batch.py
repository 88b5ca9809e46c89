"""Lays the samples of all comparisons out as flat arrays, and reduces each trial to one value."""

import math
from collections.abc import Sequence
from decimal import Decimal
from itertools import chain

import numpy as np

from mitigauge.stats.inputs.pairing import Pair
from mitigauge.stats.inputs.series import Result
from mitigauge.stats.model import Aggregate
from mitigauge.stats.moments import Flags, Floats, Groups, Indices, Moments

# In an array with one entry per side, a comparison's baseline is followed by its setting.
BASELINES = slice(0, None, 2)
SETTINGS = slice(1, None, 2)


class Batch:
    """Holds all comparisons as arrays. Samples group into results, results into sides, and two sides into one."""

    def __init__(self, pairs: Sequence[Pair], aggregate: Aggregate) -> None:
        self.pairs = pairs
        self.aggregate = aggregate

        # Per comparison. `direction` turns a difference of logarithms into one of performance.
        self.direction: Floats = np.array([1.0 if pair.reference.better == "higher" else -1.0 for pair in pairs])
        self.paired: Flags = np.array([pair.paired for pair in pairs])
        self.single_trial: Flags = np.array([pair.single_trial for pair in pairs])

        self.stalls_hide_noise: Flags = np.array([pair.stalls_hide_noise for pair in pairs])

        # Per result.
        self.results = [result for pair in pairs for result in pair.results]
        self.by_side = Groups([len(side) for pair in pairs for side in (pair.baseline_results, pair.setting_results)])
        self.comparison_of: Indices = self.by_side.owner // 2

        # Per sample.
        self.samples, self.by_result = read_samples(self.results)
        self.sample_logs = self.samples.logarithms()

        higher_is_better = self.direction[self.comparison_of] > 0
        values = reduce_samples(self.results, self.samples, self.by_result, aggregate, higher_is_better)
        self.trial_logs: Floats = np.log(values)

        # Per side.
        self.side_trial_logs = Moments.of_each(self.trial_logs).pooled(self.by_side)
        self.side_sample_logs = self.sample_logs.pooled(self.by_result).pooled(self.by_side)

    def differences_by_round(self) -> tuple[Floats, Groups]:
        """Returns the setting's logarithm less the baseline's for each round, grouped by paired comparison."""
        in_paired = self.paired[self.comparison_of]
        in_setting = self.by_side.owner % 2 == 1
        differences = self.trial_logs[in_paired & in_setting] - self.trial_logs[in_paired & ~in_setting]
        return differences, Groups(self.by_side.sizes[BASELINES][self.paired])


def reduce_samples(
    results: Sequence[Result], samples: Moments, by_result: Groups, aggregate: Aggregate, higher_is_better: Flags
) -> Floats:
    """Reduces each result's samples to one value: their mean, their median or their best."""
    mean = samples.pooled(by_result).mean
    if aggregate == "mean":
        return mean
    if aggregate == "median":
        reduced = by_result.median(samples.mean)
    else:
        reduced = np.where(higher_is_better, by_result.max(samples.mean), by_result.min(samples.mean))
    # A summary has no median or best to offer.
    return np.where([bool(result.summaries) for result in results], mean, reduced)


def read_samples(results: Sequence[Result]) -> tuple[Moments, Groups]:
    """Returns all samples, and their groups by result. A summary is one entry that weighs as much as its samples."""
    values = list(map(values_of, results))
    by_result = Groups(list(map(len, values)))
    samples = Moments.of_each(np.fromiter(chain.from_iterable(values), float, len(by_result.owner)))
    for index, result in enumerate(results):
        if result.summaries:
            for position, summary in enumerate(result.summaries, by_result.starts[index] + len(result.samples)):
                samples.n[position] = summary.n
                samples.squares[position] = (summary.n - 1) * summary.stddev**2
    return samples, by_result


def values_of(result: Result) -> list[float]:
    """Lists a result's samples, followed by the means of its summaries."""
    return result.samples + [summary.mean for summary in result.summaries] if result.summaries else result.samples


def last_digit(result: Result) -> float:
    """Returns the finest decimal place of a result's values, such as 0.01 for 2.25.

    It prefers the place to which they were written, since a number in memory has lost its trailing zeros.
    """
    if result.last_digit < math.inf:
        return result.last_digit
    return 10.0 ** min(int(Decimal(f"{value:.12g}").as_tuple().exponent) for value in set(values_of(result)))
