"""FreeBSD's ministat: Student's t-test with a pooled variance, on all samples as they are."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from mitigauge.stats.batch import BASELINES, SETTINGS, Batch
from mitigauge.stats.estimate import ALPHA, Estimates
from mitigauge.stats.model import Ministat
from mitigauge.stats.moments import Flags, Floats

FEWEST_SAMPLES = 3
# ministat looks t up in a table of three decimals, which has the normal value after this many degrees of freedom.
_TABLE_ROWS = 100
_NORMAL_QUANTILE = 1.960


@dataclass(frozen=True)
class MinistatTests:
    estimates: Estimates
    significant: Flags
    figures: list[Ministat | None]


def run_ministat(batch: Batch) -> MinistatTests:
    sides = batch.samples.pooled(batch.by_result).pooled(batch.by_side)
    baseline, setting = sides[BASELINES], sides[SETTINGS]
    testable = (np.minimum(baseline.n, setting.n) >= FEWEST_SAMPLES) & ~batch.stalls_hide_noise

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
    return MinistatTests(
        estimates=Estimates(
            side_values=sides.mean,
            effect=batch.direction * np.log(quotient),
            testable=testable,
            low=np.where(batch.direction > 0, smallest, 1 / largest),
            high=np.where(batch.direction > 0, largest, 1 / smallest),
            p_value=_p_values(difference, pooled_s * size_factor, freedom),
            freedom=freedom,
            round_deviation=np.sqrt(relative_variance[BASELINES] + relative_variance[SETTINGS]),
            limiting_step=np.zeros_like(quotient),
        ),
        significant=testable & (np.abs(difference) > difference_margin),
        figures=[Ministat(*row) if enough else None for row, enough in zip(rows, testable, strict=True)],
    )


def _p_values(difference: Floats, error: Floats, freedom: Floats) -> Floats:
    without_scatter = np.where(difference == 0, 0.0, np.inf)
    statistic = np.divide(np.abs(difference), error, out=without_scatter, where=error > 0)
    p_values: Floats = 2 * special.stdtr(freedom, -statistic)
    return p_values
