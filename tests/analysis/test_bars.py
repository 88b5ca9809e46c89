"""Error rates by seeded simulation."""

import math
from statistics import fmean

import pytest

from mitigauge.stats.comparison.power import detectable_cost
from tests.analysis import bars
from tests.analysis.synthetic import simulate

with_and_without_drift = pytest.mark.parametrize("drift", bars.DRIFTS)


def sampling_error(rate: float, count: int) -> float:
    """Three standard errors of a proportion."""
    return 3 * math.sqrt(rate * (1 - rate) / count)


@with_and_without_drift
def test_one_metric_in_twenty_raises_a_false_alarm(drift):
    assert bars.false_alarms(drift) == pytest.approx(0.05, abs=sampling_error(0.05, bars.LONE_METRICS))


@with_and_without_drift
def test_one_family_in_twenty_raises_a_false_alarm(drift):
    assert bars.family_false_alarms(drift) == pytest.approx(0.05, abs=sampling_error(0.05, bars.FAMILIES))


@with_and_without_drift
def test_intervals_hold_the_true_ratio(drift):
    assert 0.93 <= bars.coverage(drift) <= 0.97


@with_and_without_drift
def test_a_cost_of_five_percent_is_found(drift):
    assert bars.power(drift) >= 0.75


def test_ten_rounds_find_that_cost_among_25_metrics():
    assert bars.power_among_25(0.02, rounds=10) >= 0.75


@with_and_without_drift
def test_clean_data_is_seldom_warned_about(drift):
    assert bars.stray_warnings(drift) < 0.02


@with_and_without_drift
def test_noise_is_that_between_trials_without_the_drift(drift):
    variance = fmean(each.noise**2 for each in bars.lone_metrics(0.0, drift))
    assert math.sqrt(variance) == pytest.approx(math.sqrt(0.02**2 + 0.01**2 / 10), rel=0.03)


def test_the_detectable_cost_is_found_four_times_in_five():
    cost = detectable_cost(math.sqrt(0.02**2 + 0.01**2), rounds=4, family_size=1)
    comparisons = simulate(4, 1000, [cost], round_count=4, sample_count=1)
    assert fmean(each.verdict == "slower" for each in comparisons) == pytest.approx(0.8, abs=sampling_error(0.8, 1000))
