"""Worked cases of synthetic data, against scipy's own tests."""

import math

import numpy as np
import pytest
from scipy import optimize, stats

from mitigauge.stats.comparison.compare import compare
from mitigauge.stats.comparison.power import detectable_cost
from mitigauge.stats.estimators.corrections import benjamini_hochberg
from mitigauge.stats.model import Options, Summary
from tests.analysis.synthetic import only, rounds, trial

OFF = [1012.4, 987.1, 1003.9, 1021.7, 995.2]
ON = [961.3, 948.8, 940.2, 979.5, 957.6]


def assert_agrees(comparison, test):
    interval = np.exp(test.confidence_interval())
    assert (comparison.ci_low, comparison.ci_high) == pytest.approx(tuple(interval), rel=1e-10)
    assert comparison.ratio == pytest.approx(math.sqrt(interval.prod()), rel=1e-10)
    assert comparison.p_value == pytest.approx(test.pvalue, rel=1e-8)


def welch(setting, baseline):
    return stats.ttest_ind(np.log(setting), np.log(baseline), equal_var=False)


def test_shared_rounds_are_paired_whatever_their_order():
    comparison = only(rounds("off", OFF) + rounds("on", ON)[::-1])
    assert comparison.paired
    assert_agrees(comparison, stats.ttest_rel(np.log(ON), np.log(OFF)))


def test_a_duration_is_baseline_over_setting():
    comparison = only(rounds("off", OFF, unit="s", better="lower") + rounds("on", ON, unit="s", better="lower"))
    assert comparison.verdict == "faster"
    assert_agrees(comparison, stats.ttest_rel(np.log(OFF), np.log(ON)))


def test_other_rounds_take_welchs_test():
    comparison = only(rounds("off", OFF) + rounds("on", ON[:3], first=11))
    assert not comparison.paired
    assert_agrees(comparison, welch(ON[:3], OFF))


def test_a_round_that_one_side_lacks_is_left_out():
    assert_agrees(only(rounds("off", OFF) + rounds("on", ON[:4])), stats.ttest_rel(np.log(ON[:4]), np.log(OFF[:4])))


def test_samples_stand_in_on_both_sides_if_one_has_a_single_trial():
    assert_agrees(only([trial("off", OFF), trial("on", ON[:2], round=1), trial("on", ON[2:], round=2)]), welch(ON, OFF))


def test_a_summary_counts_as_its_logarithm_and_relative_deviation():
    comparison = only([trial("off", summary=Summary(10, 120.0, 14.0)), trial("on", summary=Summary(6, 100.0, 3.0))])
    expected = stats.ttest_ind_from_stats(math.log(100), 3 / 100, 6, math.log(120), 14 / 120, 10, equal_var=False)
    assert comparison.ratio == pytest.approx(100 / 120)
    assert comparison.p_value == pytest.approx(expected.pvalue)


@pytest.mark.parametrize(
    ("aggregate", "better", "reduce"),
    [
        ("mean", "higher", np.mean),
        ("median", "higher", np.median),
        ("best", "higher", np.max),
        ("best", "lower", np.min),
    ],
)
def test_each_trial_is_reduced_to_one_value(aggregate, better, reduce):
    samples = np.random.default_rng(1).lognormal(5, 0.1, (2, 5, 4))
    observations = [
        trial(setting, list(each), round=number, better=better)
        for setting, side in zip(("off", "on"), samples, strict=True)
        for number, each in enumerate(side)
    ]
    off, on = np.log(reduce(samples, axis=2))
    assert_agrees(
        only(observations, aggregate=aggregate), stats.ttest_rel(*((on, off) if better == "higher" else (off, on)))
    )


def test_benjamini_hochberg_within_each_family():
    random = np.random.default_rng(2)
    family = random.permutation(np.repeat(np.arange(40), random.integers(1, 30, 40)))
    # Rounded, so that some tie.
    p_values = (random.uniform(size=len(family)) ** 4).round(3) + 1e-5
    found = benjamini_hochberg(p_values, family)
    assert 0 < found.sum() < (p_values < 0.05).sum()
    for number in range(40):
        members = family == number
        assert list(found[members]) == list(stats.false_discovery_control(p_values[members]) <= 0.05)


def test_verdicts_correct_the_primary_metrics_only():
    values = np.random.default_rng(3).lognormal(5, 0.03, (40, 2, 5))
    values[:, 1] *= np.tile(np.linspace(0.88, 1, 20), 2)[:, None]
    observations = [
        observation
        for index, (off, on) in enumerate(values)
        for setting, side in (("off", off), ("on", on))
        for observation in rounds(setting, side, metric=f"m{index}", primary=index < 20)
    ]
    p_values = stats.ttest_rel(np.log(values[:, 1]), np.log(values[:, 0]), axis=1).pvalue
    expected = np.concatenate([stats.false_discovery_control(p_values[:20]), p_values[20:]]) <= 0.05
    comparisons = compare(observations, "off", Options(method="trials")).comparisons
    assert list(expected) != list(p_values <= 0.05)
    assert [each.verdict in ("slower", "faster") for each in comparisons] == list(expected)
    assert [each.corrected for each in comparisons] == [True] * 20 + [False] * 20


@pytest.mark.parametrize(("count", "family_size"), [(3, 1), (5, 1), (5, 25), (10, 25), (50, 5)])
def test_detectable_cost_follows_the_noncentral_t(count, family_size):
    critical = stats.t.isf(0.025 / family_size, count - 1)
    errors = optimize.brentq(lambda shift: stats.nct.sf(critical, count - 1, shift) - 0.8, 1, 30)
    expected = -math.expm1(-errors * 0.02 * math.sqrt(2 / count))
    assert detectable_cost(0.02, count, family_size) == pytest.approx(expected, rel=0.03)
