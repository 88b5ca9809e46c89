"""The arithmetic of machine time. It uses none of the product's statistics, since it judges them."""

import math
from dataclasses import dataclass

import numpy as np
from scipy import stats

_NORMAL_95 = stats.norm.ppf(0.975)
# A bootstrap of fewer rounds says nothing.
LEAST_ROUNDS_TO_RESAMPLE = 4


@dataclass(frozen=True)
class Errors:
    """Holds repeated comparisons of a thing with itself. The truth is 0, so each log ratio is an error."""

    # One row for each round, and one column for each metric.
    logs: np.ndarray
    seconds_per_round: float

    @property
    def per_round(self):
        """Each metric's root mean square. It is taken about 0, so that a bias counts too."""
        return np.sqrt(np.mean(self.logs**2, axis=0))

    def seconds_to(self, reach):
        """Each metric's machine time until its 95% interval is ±`reach`."""
        return (_NORMAL_95 * self.per_round / reach) ** 2 * self.seconds_per_round


@dataclass(frozen=True)
class Gain:
    """Says how many times as long the yardstick needs for the same interval."""

    median: float
    worst: float
    # The 95% bootstrap interval of the median, or None with too few rounds.
    interval: tuple[float, float] | None


def gain(yardstick, own, resamples=4000):
    ratios = yardstick.seconds_to(1) / own.seconds_to(1)
    interval = None
    if min(len(yardstick.logs), len(own.logs)) >= LEAST_ROUNDS_TO_RESAMPLE:
        chance = np.random.default_rng(1)
        resampled = _resampled_costs(yardstick, resamples, chance) / _resampled_costs(own, resamples, chance)
        interval = tuple(np.quantile(np.median(resampled, axis=1), [0.025, 0.975]))
    return Gain(float(np.median(ratios)), float(ratios.min()), interval)


def _resampled_costs(errors, resamples, chance):
    """Draws whole rounds, since the metrics of one round move together."""
    rounds = len(errors.logs)
    drawn = chance.integers(rounds, size=(resamples, rounds))
    return np.mean(errors.logs[drawn] ** 2, axis=1) * errors.seconds_per_round


@dataclass(frozen=True)
class Estimate:
    """Holds the logarithm of a ratio, and the half-width of its interval."""

    log: float
    reach: float

    @classmethod
    def of(cls, comparison):
        """Reads a comparison that the API gave."""
        return cls(math.log(comparison["ratio"]), math.log(comparison["ci_high"] / comparison["ci_low"]) / 2)

    def holds(self, ratio):
        return abs(self.log - math.log(ratio)) <= self.reach

    def over(self, other):
        """Returns the ratio of two independent estimates."""
        return Estimate(self.log - other.log, math.hypot(self.reach, other.reach))

    def __str__(self):
        ratio, low, high = (math.exp(self.log + step) for step in (0, -self.reach, self.reach))
        return f"{ratio:.4f} ({low:.4f}–{high:.4f})"


def pooled(estimates):
    """Returns the mean of independent estimates of one thing."""
    count = len(estimates)
    return Estimate(
        sum(each.log for each in estimates) / count, math.hypot(*(each.reach for each in estimates)) / count
    )


def share(outcomes):
    """Words how many of the outcomes are true, with the exact binomial 95% interval."""
    count, total = sum(outcomes), len(outcomes)
    low, high = stats.binomtest(count, total).proportion_ci()
    return f"{count} of {total}, {count / total:.0%} ({low:.0%}–{high:.0%})"
