"""Runs a t-test on the trials' logarithms, paired by round where it can be, else Welch's."""

import math
from collections.abc import Sequence

import numpy as np
from scipy import special

from mitigauge.stats.estimators.base import Estimates, Estimator, Inference, Significance, Subject
from mitigauge.stats.estimators.corrections import correct, families_of, holm_limit
from mitigauge.stats.inputs.batch import BASELINES, SETTINGS, Batch, last_digit
from mitigauge.stats.inputs.known_noise import KnownNoise
from mitigauge.stats.intervals import LARGEST_LOG, NO_SCATTER
from mitigauge.stats.moments import Flags, Floats, Groups, Moments


class TrialsEstimator(Estimator):
    counts_trials = True
    has_margin = True
    fewest_values = 2

    def infer(self, batch: Batch, alpha: float) -> Inference:
        return Inference(_estimate(batch, alpha))

    def judge(self, subjects: Sequence[Subject], estimates: Estimates, alpha: float, known: KnownNoise) -> Significance:
        return correct(subjects, estimates, families_of(subjects, estimates), alpha)

    def p_value_limit(self, p_values: Sequence[float], alpha: float) -> float:
        return holm_limit(p_values, alpha)


def _estimate(batch: Batch, alpha: float) -> Estimates:
    sides = batch.side_sample_logs.where(np.repeat(batch.single_trial, 2), batch.side_trial_logs)
    baseline, setting = sides[BASELINES], sides[SETTINGS]
    effect = batch.direction * (setting.mean - baseline.mean)
    testable = np.minimum(baseline.n, setting.n) >= 2

    error, freedom = _welch(baseline, setting)
    round_deviation = np.sqrt(baseline.variance + setting.variance)
    paired = np.flatnonzero(batch.paired)
    by_round, by_comparison = batch.differences_by_round()
    differences = Moments.of_each(by_round).pooled(by_comparison)
    round_deviation[paired] = np.sqrt(differences.variance)
    error[paired] = np.sqrt(differences.variance / differences.n)
    freedom[paired] = differences.n - 1
    mean_square = np.full_like(effect, np.nan)
    mean_square[paired] = differences.mean**2 + differences.squares / differences.n
    for index, pair in enumerate(batch.pairs):
        if pair.pooled_noise:
            mean_square[index] = np.nan
            round_deviation[index] = pair.pooled_noise.deviation * math.sqrt(2)
            error[index] = pair.pooled_noise.deviation * math.sqrt(1 / baseline.n[index] + 1 / setting.n[index])
            freedom[index], testable[index] = max(pair.pooled_noise.freedom, 1), pair.pooled_noise.freedom > 0

    testable &= ~batch.stalls_hide_noise

    # Summaries whose means agree still state a scatter, and the means are known no better than it allows.
    agreeing = (error < NO_SCATTER) & _states_scatter(batch)
    sample_error, _ = _welch(batch.side_sample_logs[BASELINES], batch.side_sample_logs[SETTINGS])
    error = np.where(agreeing, sample_error, error)

    step = _timer_steps(batch, tied=testable & ((error < NO_SCATTER) | _mostly_ties(batch)))
    floor = step / np.exp(np.minimum(baseline.mean, setting.mean))
    limiting_step = np.where(testable & (floor > error), step, 0.0)
    mean_square[~testable | agreeing | (error < np.maximum(floor, NO_SCATTER))] = np.nan
    error = np.maximum(np.maximum(error, floor), NO_SCATTER)

    reach = special.stdtrit(freedom, 1 - alpha / 2) * error
    p_value = 2 * special.stdtr(freedom, -np.abs(effect) / error)
    return Estimates(
        side_values=np.exp(sides.mean),
        effect=effect,
        testable=testable,
        low=np.exp(np.maximum(effect - reach, -LARGEST_LOG)),
        high=np.exp(np.minimum(effect + reach, LARGEST_LOG)),
        p_value=p_value,
        significant_alone=testable & (p_value <= alpha),
        freedom=freedom,
        round_deviation=round_deviation,
        mean_square=mean_square,
        limiting_step=limiting_step,
    )


def _welch(baseline: Moments, setting: Moments) -> tuple[Floats, Floats]:
    """Returns the standard error of the difference, and its degrees of freedom."""
    baseline_part = baseline.variance / baseline.n
    total = baseline_part + setting.variance / setting.n
    share = np.divide(baseline_part, total, out=np.full_like(total, 0.5), where=total > 0)
    freedom = 1 / (share**2 / np.maximum(baseline.n - 1, 1) + (1 - share) ** 2 / np.maximum(setting.n - 1, 1))
    return np.sqrt(total), freedom


def _states_scatter(batch: Batch) -> Flags:
    """Says for each comparison whether either side has a summary with a deviation above 0."""
    stated: Flags = batch.by_side.max(batch.by_result.max(batch.samples.squares)) > 0
    return stated[BASELINES] | stated[SETTINGS]


def _mostly_ties(batch: Batch) -> Flags:
    """Says for each comparison whether most samples tie on both sides, which is the sign of a coarse timer."""
    by_side = Groups(np.add.reduceat(batch.by_result.sizes, batch.by_side.starts))
    values = batch.samples.mean
    # The samples behind a summary with a deviation differ, whatever its mean.
    ties = (values == by_side.median(values)[by_side.owner]) & (batch.samples.squares == 0)
    commonest = by_side.sum(ties.astype(np.float64))
    tied: Flags = (commonest >= 2) & (2 * commonest > by_side.sizes)
    return tied[BASELINES] & tied[SETTINGS]


def _timer_steps(batch: Batch, tied: Flags) -> Floats:
    """Returns each comparison's smallest step: as the tool declared it, or the last digit of tied values, or 0."""
    declared = batch.by_side.max(np.array([result.resolution for result in batch.results]))
    steps: Floats = np.maximum(declared[BASELINES], declared[SETTINGS])
    # Values that tie were rounded, and are known no better than to their last digit.
    for index in np.flatnonzero(tied & (steps == 0)).tolist():
        steps[index] = min(map(last_digit, batch.pairs[index].results))
    return steps
