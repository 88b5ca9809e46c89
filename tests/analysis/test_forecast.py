"""The foretold width of an interval, against simulated runs."""

import math

import numpy as np
import pytest
from scipy import stats

from mitigauge.stats.comparison.forecast import expected_reach, rounds_to_reach
from mitigauge.stats.model import Noise


@pytest.mark.parametrize(("earlier", "later"), [(2, 20), (5, 5), (20, 5), (10, 100)])
def test_a_later_interval_is_as_narrow_as_foretold_four_times_in_five(earlier, later):
    random = np.random.default_rng(1)
    before, after = (random.normal(0, 0.02, (3000, 2, rounds)) for rounds in (earlier, later))
    noises = (before[:, 0] - before[:, 1]).std(axis=1, ddof=1) / math.sqrt(2)
    reaches = np.expm1(stats.t.ppf(0.975, later - 1) * stats.sem(after[:, 0] - after[:, 1], axis=1))
    foretold = [expected_reach(Noise(noise, earlier - 1), later, 0.05) for noise in noises]
    assert np.mean(reaches <= foretold) == pytest.approx(0.8, abs=0.025)


def test_the_rounds_to_a_precision_are_the_fewest_that_reach_it():
    noise = Noise(0.02, 9)
    rounds = rounds_to_reach(noise, 0.02, 0.05)
    assert expected_reach(noise, rounds, 0.05) <= 0.02 < expected_reach(noise, rounds - 1, 0.05)
    assert rounds_to_reach(noise, 0.001, 0.05) is None
