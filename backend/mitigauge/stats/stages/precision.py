"""Computes how many more rounds a run needs until its intervals are narrow enough."""

import math
from collections.abc import Mapping, Sequence

from scipy import special

from mitigauge.stats.intervals import STAGED_ALPHA
from mitigauge.stats.model import ComparisonFigures

# With fewer rounds, the noise is too often underestimated, and the run would stop on that.
FIRST_ROUNDS = 4


def widest_reach(comparisons: Sequence[ComparisonFigures]) -> float | None:
    """Returns half the width of the widest interval that more rounds would narrow, as a fraction, or None."""
    reaches = [
        math.sqrt(each.ci_high / each.ci_low) - 1
        for each in comparisons
        if each.primary and each.ci_low and each.ci_high and not each.changed_nothing and not each.timer_limited
    ]
    return max(reaches, default=None)


def rounds_by_workload(
    workloads: Mapping[int, Sequence[ComparisonFigures]], wanted: float, done: int, most: int
) -> dict[int, int]:
    """Returns how many further rounds each workload gets, in a run that has `done` rounds and may have `most`.

    A settled workload gets none, and is left out. The neediest get at least a quarter of the run's rounds, however few
    trials they have themselves, so that `most_further_stages` holds.
    A workload that lacks an interval is not settled. It goes along with the others, but never adds a round.
    """
    rounds = {key: min(_rounds_needed(own, wanted), most - done) for key, own in workloads.items()}
    needed = max(rounds.values(), default=0)
    longest = min(max(needed, _fewest_more(done)), most - done) if needed else 0
    for key, own in workloads.items():
        primary = [each for each in own if each.primary]
        if rounds[key] == needed or not primary or any(each.ci_low is None or each.single_trial for each in primary):
            rounds[key] = longest
    return {key: count for key, count in rounds.items() if count}


def _rounds_needed(comparisons: Sequence[ComparisonFigures], wanted: float) -> int:
    needs = [0]
    for each in comparisons:
        reach, rounds = widest_reach([each]), min(each.baseline_side.trials, each.setting_side.trials)
        if reach and reach > wanted:
            needs.append(further_rounds(reach, wanted, max(rounds, 2)))
    return max(needs)


def most_further_stages(most_rounds: int) -> int:
    """Returns how many stages can follow the first, at most."""
    rounds, stages = FIRST_ROUNDS, 0
    while rounds < most_rounds:
        rounds, stages = rounds + _fewest_more(rounds), stages + 1
    return stages


def _fewest_more(rounds: int) -> int:
    """Returns the fewest rounds that are worth a further stage, since a stage may cost a boot of its own."""
    return math.ceil(rounds / 4)


def further_rounds(reach: float, wanted: float, rounds: int) -> int:
    """Returns how many rounds to add so that `reach` shrinks to `wanted`.

    It at most doubles the rounds, since the estimate of the noise improves meanwhile.
    """

    def width(count: int) -> float:
        return float(special.stdtrit(count - 1, 1 - STAGED_ALPHA / 2)) / math.sqrt(count)

    enough = width(rounds) * math.log1p(wanted) / math.log1p(reach)
    return next((more for more in range(_fewest_more(rounds), rounds) if width(rounds + more) <= enough), rounds)
