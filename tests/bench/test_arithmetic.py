"""The arithmetic by which `make bench` judges machine time. All figures are synthetic."""

import math

import numpy as np
import pytest

from tests.bench.real.arithmetic import Errors, Estimate, gain, pooled, share


def steady(deviations, seconds, rounds=8):
    """Errors of just these sizes, with alternating signs."""
    return Errors(np.outer((-1) ** np.arange(rounds), deviations), seconds)


def test_the_time_to_an_interval_is_that_of_the_rounds_it_takes():
    # 1.96 × 5% ÷ √96 is 1%.
    assert steady([0.05], seconds=10).seconds_to(0.01) == pytest.approx([960], rel=0.001)


def test_a_bias_counts_as_error():
    assert Errors(np.full((5, 1), 0.03), 1).per_round == pytest.approx([0.03])


def test_the_gain_is_taken_metric_by_metric():
    found = gain(steady([0.1, 0.02, 0.04], seconds=6), steady([0.01, 0.02, 0.02], seconds=2))
    assert (found.median, found.worst, *found.interval) == pytest.approx((12, 3, 12, 12))


def test_a_few_rounds_give_no_interval():
    assert gain(steady([0.1], 1, rounds=3), steady([0.1], 1)).interval is None


@pytest.mark.parametrize(("rounds", "least", "most"), [(7, 0.87, 0.93), (60, 0.91, 0.97)])
def test_the_bootstrap_holds_the_true_gain_as_often_as_the_manual_says(rounds, least, most):
    chance = np.random.default_rng(7)

    def holds():
        slow, quick = (chance.normal(0, deviation, (rounds, 1)) for deviation in (0.06, 0.02))
        low, high = gain(Errors(slow, 4), Errors(quick, 2), resamples=400).interval
        return low <= 18 <= high

    assert least <= np.mean([holds() for _ in range(500)]) <= most


def test_estimates_are_pooled_and_compared_as_independent():
    together = pooled([Estimate(0.01, 0.02), Estimate(0.03, 0.02)] * 2)
    assert (together.log, together.reach) == pytest.approx((0.02, 0.01))
    assert Estimate(0.049, 0.03).over(Estimate(0, 0.04)).holds(1)
    assert not Estimate(0.051, 0.03).over(Estimate(0, 0.04)).holds(1)
    assert together.holds(math.exp(0.025))


def test_a_share_has_its_exact_interval():
    assert share([True] * 38 + [False] * 2) == "38 of 40, 95% (83%–99%)"
