"""Chooses how long a workload's trials should be, from the noise within them, the noise between them, and their cost.

A trial's variance is `between + within / share`, where `share` is its length as a share of the full one. The time to a
given interval is that variance times the trial's cost, boot included. Kalibera and Jones (Rigorous Benchmarking in
Reasonable Time, 2013) give the length at which this product is least. Here the same product is compared over the
lengths that a workload can have, since it has several metrics and only whole samples.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import special

from mitigauge.base.grouping import groups_of
from mitigauge.stats.moments import Floats

# Two boots of one setting differ by a percent or two. This stands in until the rounds tell better, with the weight of
# so many degrees of freedom.
_USUAL_BOOT_NOISE, _WEIGHT_OF_USUAL = 0.015, 2
# A shorter trial's figure may differ by this much from a full one's, because of how the trial starts.
_TOLERATED_SHIFT = 0.01
_WARM_UP_ALPHA = 0.01
# A longer trial is preferred to the best one if it needs at most so many times the time.
_AS_GOOD = 1.03


@dataclass(frozen=True)
class Trace:
    """Holds how one metric went in one trial."""

    setting: str
    round: int
    # The trial's length, as a share of the full length.
    share: float
    value: float
    # The figures of equal, successive parts of the trial.
    parts: Sequence[float]


@dataclass(frozen=True)
class Scatter:
    """Splits the variance of the logarithm of one metric's value in a trial of the full length."""

    # The part that no length averages out.
    between: float
    within: float
    # The least share of the full length in which the warm-up does not shift the figure.
    least_share: float


@dataclass(frozen=True)
class Length:
    share: float
    # What the workload takes of a trial at this length, with its set-up and warm-up.
    seconds: float
    # That of its noisiest metric. The rounds that the workload needs are in proportion to it.
    variance: float


def scatter_of(traces: Sequence[Trace]) -> Scatter | None:
    """Returns None unless some trial of the full length shows its parts."""
    traces = [each for each in traces if each.value > 0]
    parted = [each for each in traces if len(each.parts) > 1 and sum(each.parts) > 0]
    full = [_relative(each.parts) for each in parted if each.share == 1]
    if not full:
        return None
    variances = [_relative(each.parts).var(ddof=1) / len(each.parts) * each.share for each in parted]
    # Short trials have few and brief parts, which say little of the slow noise in a long one.
    within = float(np.average(variances, weights=[(len(each.parts) - 1) * each.share for each in parted]))
    return Scatter(_between(traces, within), within, _least_share(full))


def variance_at(share: float, scatters: Sequence[Scatter]) -> float:
    """Returns the variance of a workload's noisiest metric in a trial of that share of the full length."""
    return max(each.between + each.within / share for each in scatters)


def best_lengths(workloads: Sequence[Sequence[Length]], boot_seconds: float) -> list[Length]:
    """Picks one of each workload's lengths, so that all their intervals become narrow soonest.

    Each workload first gets the length that is best if it pays an equal share of every boot. But the noisiest ones
    decide how many boots there are, so those are then made longer for as long as that saves time.
    """
    own_best = [_best_alone(lengths, boot_seconds / len(workloads)) for lengths in workloads]
    longer = [
        sorted((each for each in lengths if each.share >= best.share), key=lambda each: each.share)
        for lengths, best in zip(workloads, own_best, strict=True)
    ]
    least = max(own[-1].variance for own in longer)
    plans = [
        [next(each for each in own if each.variance <= limit) for own in longer]
        for limit in sorted({each.variance for own in longer for each in own if each.variance >= least})
    ]
    costs = [
        boot_seconds * max(each.variance for each in plan) + sum(each.variance * each.seconds for each in plan)
        for plan in plans
    ]
    return plans[costs.index(min(costs))]


def _best_alone(lengths: Sequence[Length], boot_seconds: float) -> Length:
    costs = {each: (boot_seconds + each.seconds) * each.variance for each in lengths}
    good = [length for length, cost in costs.items() if cost <= _AS_GOOD * min(costs.values())]
    return max(good, key=lambda length: length.share)


def _relative(parts: Sequence[float]) -> Floats:
    values = np.asarray(parts, dtype=np.float64)
    relative: Floats = values / values.mean() - 1
    return relative


def _between(traces: Sequence[Trace], within: float) -> float:
    """Estimates the variance between trials from the whole rounds, leaving out the drift that a round shares."""
    settings = {each.setting for each in traces}
    rounds = [
        sorted(own, key=lambda each: each.setting)
        for own in groups_of(traces, lambda each: each.round)
        if len(own) == len(settings)
    ]
    freedom = max(len(rounds) - 1, 0) * (len(settings) - 1)
    seen = 0.0
    if freedom:
        logs = np.log([[each.value for each in own] for own in rounds])
        residuals = logs - logs.mean(axis=0) - logs.mean(axis=1, keepdims=True) + logs.mean()
        explained = within * np.mean([1 / each.share for own in rounds for each in own])
        seen = max(float((residuals**2).sum() / freedom - explained), 0.0)
    return (freedom * seen + _WEIGHT_OF_USUAL * _USUAL_BOOT_NOISE**2) / (freedom + _WEIGHT_OF_USUAL)


def _least_share(courses: Sequence[Floats]) -> float:
    """Finds the step that best divides the trials' first parts from the rest, and the length that outlasts it.

    A step counts only if every trial shows it, since a burst of noise in one is no warm-up. A trend or a late step
    asks for the full length.
    """
    count = min(map(len, courses))
    table = np.array([each[:count] - each[:count].mean() for each in courses])
    freedom = table.size - len(table) - 1
    if freedom < 1:
        return 0.0
    cuts = np.arange(1, count)
    weights = cuts * (count - cuts) / count
    steps = table.cumsum(axis=1)[:, :-1] / weights
    explained = len(table) * weights * steps.mean(axis=0) ** 2
    best = int(explained.argmax())
    step, noise = float(steps[:, best].mean()), ((table**2).sum() - explained[best]) / freedom
    is_significant = explained[best] > noise * special.stdtrit(freedom, 1 - _WARM_UP_ALPHA / 2 / len(cuts)) ** 2
    if not is_significant or abs(step) < _TOLERATED_SHIFT or (steps[:, best] / step).min() < 0.5:
        return 0.0
    return min(float(cuts[best] / count) * abs(step) / _TOLERATED_SHIFT, 1.0)
