"""Computes how many rounds are worth adding to a finished run, whose tests then become stricter."""

import math
from collections.abc import Sequence

from scipy import special

from mitigauge.stats.intervals import EXTENDED_ALPHA
from mitigauge.stats.model import MAX_ROUNDS, ComparisonFigures

_POWER = 0.8


def rounds_for_width(rounds: int, alpha: float, share: float) -> int:
    """Returns the total rounds that leave `share` of the width that an interval has after `rounds`, at `alpha`."""
    wanted = share * _width(max(rounds, 2), alpha)
    enough = (total for total in range(rounds + 1, MAX_ROUNDS) if _width(total, EXTENDED_ALPHA) <= wanted)
    return next(enough, MAX_ROUNDS)


def width_after(rounds: int, alpha: float, total: int) -> float:
    """Returns the width of an interval once `rounds` have grown to `total`, as a share of its width now, at `alpha`."""
    return _width(total, EXTENDED_ALPHA) / _width(rounds, alpha)


def rounds_worth_having(comparisons: Sequence[ComparisonFigures], rounds: int, alpha: float) -> int:
    """Returns the total rounds that would settle the open comparison which allows the largest cost.

    If there is none that a run could settle, it returns those that take a third off the intervals' width.
    """
    counted = [each for each in comparisons if each.primary and each.relation != "control"]
    loosest = min((each for each in counted if each.rounds_to_settle), key=_worst_ratio, default=None)
    if loosest is None or loosest.rounds_to_settle is None:
        return rounds_for_width(rounds, alpha, 2 / 3)
    family = sum(each.machine == loosest.machine for each in counted)
    wanted = _detectable(loosest.rounds_to_settle, alpha / family)
    enough = (total for total in range(rounds + 1, MAX_ROUNDS) if _detectable(total, EXTENDED_ALPHA / family) <= wanted)
    return max(next(enough, MAX_ROUNDS), rounds_for_width(rounds, alpha, 1))


def rounds_of_stage(reach: float | None, wanted: float, rounds: int) -> int:
    """Returns how many rounds the next stage adds so that `reach`, under the stricter tests, shrinks to `wanted`.

    A stage at most doubles the rounds, since the estimate of the noise improves meanwhile.
    """
    if reach is None or reach <= wanted:
        return 0
    needed = rounds_for_width(rounds, EXTENDED_ALPHA, math.log1p(wanted) / math.log1p(reach)) - rounds
    return min(max(needed, _fewest_more(rounds)), rounds)


def most_stages(rounds: int, most_rounds: int) -> int:
    """Returns how many stages it can take to get from `rounds` to `most_rounds`."""
    return 0 if rounds >= most_rounds else 1 + most_stages(rounds + _fewest_more(rounds), most_rounds)


def _fewest_more(rounds: int) -> int:
    return math.ceil(rounds / 4)


def _worst_ratio(each: ComparisonFigures) -> float:
    """Returns the end of the interval that is worst for the more protected side."""
    return 1 / (each.ci_high or math.inf) if each.baseline_is_protected else each.ci_low or 0


def _width(rounds: int, alpha: float) -> float:
    return float(special.stdtrit(rounds - 1, 1 - alpha / 2)) / math.sqrt(rounds)


def _detectable(rounds: int, alpha: float) -> float:
    """Returns about the smallest effect that is found four times in five, in standard deviations of one round."""
    return _width(rounds, alpha) + float(special.stdtrit(rounds - 1, _POWER)) / math.sqrt(rounds)
