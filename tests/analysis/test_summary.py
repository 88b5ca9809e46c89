"""The geometric mean of ratios, by seeded simulation."""

from dataclasses import replace

import numpy as np
import pytest

from mitigauge.base.grouping import groups_of
from mitigauge.insight.answers.findings import findings_of
from mitigauge.insight.answers.marks import as_cost, ratio_mark
from mitigauge.insight.answers.means import mean_mark
from mitigauge.stats.model import Observation
from tests.analysis.synthetic import only, rounds

MACHINES, QUERIES, ROUNDS, COST = 400, 6, 4, 0.9


def means(shared_noise, paired=True, single_trial=False):
    """One for each machine. `shared_noise` moves all the queries of a trial together."""
    random = np.random.default_rng(5)
    logs = random.normal(0, shared_noise, (MACHINES, 1, 2, ROUNDS)) + random.normal(
        0, 0.01, (MACHINES, QUERIES, 2, ROUNDS)
    )
    logs[:, :, 1] += np.log(COST)
    observations = [
        Observation(
            *(f"m{machine}", "w", {"query": query}, "rate", "1/s", "higher"),
            setting=("off", "on")[side],
            round=None if single_trial else number + (0 if paired else side * ROUNDS),
            samples=[float(np.exp(logs[machine, query, side, number]))],
        )
        for machine, query, side, number in np.ndindex(logs.shape)
    ]
    marks = map(ratio_mark, findings_of(observations, "off").comparisons)
    return [mean_mark(own) for own in groups_of(marks, lambda each: each.machine)]


def coverage(marks):
    return np.mean([each.low <= COST <= each.high for each in marks])


@pytest.mark.parametrize("shared_noise", [0, 0.03])
def test_with_shared_rounds_the_interval_is_right_whether_or_not_the_queries_move_together(shared_noise):
    marks = means(shared_noise)
    assert 0.92 <= coverage(marks) <= 0.98
    assert coverage([mean_mark(marks[start : start + 4]) for start in range(0, MACHINES, 4)]) >= 0.95


@pytest.mark.parametrize(
    "options", [{"shared_noise": 0.03, "paired": False}, {"shared_noise": 0, "single_trial": True}]
)
def test_without_them_it_errs_on_the_wide_side(options):
    assert coverage(means(**options)) >= 0.94


def test_the_mean_of_a_ratio_with_itself_is_that_ratio_and_turns_with_it():
    mark = ratio_mark(only(rounds("off", [100, 104, 97]) + rounds("on", [90, 95, 85])))
    for each in (mark, as_cost(replace(mark, against_protected=True))):
        mean = mean_mark([each, each])
        assert (mean.value, mean.low, mean.high) == pytest.approx((each.value, each.low, each.high))
        assert mean.outcome == each.outcome


def test_a_mean_is_as_doubtful_as_its_most_doubtful_part():
    solid = replace(ratio_mark(only(rounds("off", [100, 104, 97]) + rounds("on", [90, 95, 85]))), caveats=())
    mean = mean_mark([solid, ratio_mark(only(rounds("off", [100]) + rounds("on", [50])))])
    assert (mean.low, mean.outcome, mean.verified, mean.single_trial) == (None, "inconclusive", False, True)
