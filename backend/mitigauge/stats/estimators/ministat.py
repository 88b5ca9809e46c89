"""Tests as FreeBSD's ministat does: by Student's t-test with a pooled variance, on all samples as they are."""

from collections.abc import Sequence

import numpy as np
from scipy import special

from mitigauge.stats.estimators.base import Estimates, Estimator, Inference, Significance, Subject
from mitigauge.stats.estimators.corrections import uncorrected
from mitigauge.stats.inputs.batch import BASELINES, SETTINGS, Batch
from mitigauge.stats.inputs.known_noise import KnownNoise
from mitigauge.stats.intervals import ALPHA
from mitigauge.stats.model import Ministat
from mitigauge.stats.moments import Floats

_FEWEST_SAMPLES = 3
# ministat looks t up in a table of three decimals, which has the normal value after this many degrees of freedom.
_TABLE_ROWS = 100
_NORMAL_QUANTILE = 1.960


class MinistatEstimator(Estimator):
    """Tests each comparison at 95%, with no allowance for the number of tests, as the program does."""

    counts_trials = False
    has_margin = False
    fewest_values = _FEWEST_SAMPLES

    def infer(self, batch: Batch, alpha: float) -> Inference:
        return run_ministat(batch)

    def judge(self, subjects: Sequence[Subject], estimates: Estimates, alpha: float, known: KnownNoise) -> Significance:
        return uncorrected(estimates.significant_alone)

    def p_value_limit(self, p_values: Sequence[float], alpha: float) -> float:
        return alpha


def run_ministat(batch: Batch) -> Inference:
    sides = batch.samples.pooled(batch.by_result).pooled(batch.by_side)
    baseline, setting = sides[BASELINES], sides[SETTINGS]
    testable = (np.minimum(baseline.n, setting.n) >= _FEWEST_SAMPLES) & ~batch.stalls_hide_noise

    freedom = np.maximum(baseline.n + setting.n - 2, 1)
    t = np.where(freedom > _TABLE_ROWS, _NORMAL_QUANTILE, np.round(special.stdtrit(freedom, 1 - ALPHA / 2), 3))
    size_factor = np.sqrt(1 / baseline.n + 1 / setting.n)
    pooled_s = np.sqrt((baseline.squares + setting.squares) / freedom)
    difference = setting.mean - baseline.mean
    difference_margin = t * pooled_s * size_factor

    quotient = setting.mean / baseline.mean
    quotient_s = np.hypot(np.sqrt(setting.squares), np.sqrt(baseline.squares) * quotient) / np.sqrt(freedom)
    quotient_margin = t * size_factor * quotient_s / baseline.mean
    # A margin that reaches zero bounds no ratio; NaN marks that.
    smallest = np.where(quotient > quotient_margin, quotient - quotient_margin, np.nan)
    largest = quotient + quotient_margin

    columns = (difference, difference_margin, 100 * difference / baseline.mean, 100 * quotient_margin, pooled_s)
    rows = np.column_stack(columns).tolist()
    relative_variance = sides.variance / sides.mean**2
    return Inference(
        estimates=Estimates(
            side_values=sides.mean,
            effect=batch.direction * np.log(quotient),
            testable=testable,
            low=np.where(batch.direction > 0, smallest, 1 / largest),
            high=np.where(batch.direction > 0, largest, 1 / smallest),
            p_value=_p_values(difference, pooled_s * size_factor, freedom),
            significant_alone=testable & (np.abs(difference) > difference_margin),
            freedom=freedom,
            round_deviation=np.sqrt(relative_variance[BASELINES] + relative_variance[SETTINGS]),
            mean_square=np.full_like(quotient, np.nan),
            limiting_step=np.zeros_like(quotient),
        ),
        ministat={index: Ministat(*row) for index, row in enumerate(rows) if testable[index]},
    )


def _p_values(difference: Floats, error: Floats, freedom: Floats) -> Floats:
    without_scatter = np.where(difference == 0, 0.0, np.inf)
    statistic = np.divide(np.abs(difference), error, out=without_scatter, where=error > 0)
    p_values: Floats = 2 * special.stdtr(freedom, -statistic)
    return p_values
