"""A cold first sample is set aside by default only where both sides share it. All data here is synthetic."""

from statistics import fmean

import numpy as np
import pytest

from mitigauge.stats.attribution.attribute import attribute
from mitigauge.stats.comparison.compare import compare
from mitigauge.stats.facts import ColdFirstSample, SharedColdSample
from mitigauge.stats.model import Options
from mitigauge.stats.summaries.levels import levels_of
from tests.analysis.synthetic import codes, only, trial

SECONDS = {"unit": "s", "better": "lower"}


def simulated(first, *, rounds=5, machines=1, cost=1.0, cold_noise=0.0, seed=1):
    """`first` gives how many times longer each setting's first sample takes, and `cold_noise` how much that varies."""
    random, shape = np.random.default_rng(seed), (machines, rounds, len(first))
    logs = random.normal(0, 0.02, (*shape, 5)) + random.normal(0, 0.02 if rounds > 1 else 0, (*shape, 1))
    logs[..., 0] += np.log(first) + random.normal(0, cold_noise, shape)
    logs[:, :, 1] += np.log(cost)
    samples = np.exp(logs).tolist()
    return [
        trial(("off", "on", "third")[side], samples[each][number][side], machine=f"m{each}", round=number, **SECONDS)
        for each, number, side in np.ndindex(shape)
    ]


def share_with(kind, comparisons):
    return fmean(any(isinstance(fact, kind) for fact in each.facts) for each in comparisons)


def coverage(comparisons, ratio):
    return fmean(each.ci_low <= ratio <= each.ci_high for each in comparisons)


def test_a_shared_cold_sample_is_set_aside_with_a_warning():
    cold = simulated((3, 3), rounds=1, cost=1.1)
    by_default, skipping, counting = only(cold), only(cold, skip_first=1), only(cold, skip_first=0)
    assert (by_default.verdict, counting.verdict) == ("slower", "inconclusive")
    assert (by_default.ci_low, by_default.ci_high) == (skipping.ci_low, skipping.ci_high)
    assert codes(by_default) == ["single_trial", "shared_cold_sample"]
    assert "cold on both sides" in by_default.warnings[1].message
    assert (codes(counting), counting.baseline_side.samples) == (["single_trial", "cold_first_sample"], 5)


def test_a_throughput_starts_cold_by_starting_low():
    rates = [trial(each.setting, [1 / value for value in each.samples], round=each.round) for each in simulated((3, 3))]
    assert codes(only(rates)) == ["shared_cold_sample"]
    assert codes(only(simulated((0.3, 0.3)))) == []


def test_ministat_and_absolute_values_count_every_sample():
    cold = simulated((3, 3), rounds=1)
    assert only(cold, method="ministat") == only(cold, method="ministat", skip_first=0)
    assert levels_of(cold) == levels_of(cold, 0) != levels_of(cold, 1)


@pytest.mark.parametrize("rounds", [1, 5])
@pytest.mark.parametrize(("first", "least", "most"), [(1, 0, 0.002), (1.05, 0.02, 0.95), (3, 0.9, 1)])
def test_intervals_hold_whether_or_not_the_rule_applies(rounds, first, least, most):
    observations = simulated((first, first), rounds=rounds, machines=600, cold_noise=(first - 1) / 25)
    found = compare(observations, "off").comparisons
    assert least <= share_with(SharedColdSample, found) <= most
    # A slightly cold sample that still counts widens a single trial's interval, as it does when all samples count.
    assert 0.93 <= coverage(found, 1) <= (0.98 if (rounds, first) == (1, 1.05) else 0.97)


@pytest.mark.parametrize("rounds", [1, 5])
@pytest.mark.parametrize("first", [(1, 1.3), (1.3, 1), (2, 3)])
def test_a_start_that_is_colder_on_one_side_counts_and_is_flagged(rounds, first):
    found = compare(simulated(first, rounds=rounds, machines=200), "off").comparisons
    assert share_with(SharedColdSample, found) <= 0.01
    assert share_with(ColdFirstSample, found) >= 0.95


def test_a_small_cost_in_the_first_sample_alone_counts_where_rounds_can_show_it():
    found = compare(simulated((2, 2.4), machines=200), "off").comparisons
    assert share_with(SharedColdSample, found) <= 0.01


def test_the_rule_does_not_care_which_side_is_the_baseline():
    observations = simulated((1.08, 1.1), rounds=1, machines=200)
    one_way, other_way = (compare(observations, name).comparisons for name in ("off", "on"))
    assert 0.1 < share_with(SharedColdSample, one_way) < 0.9
    assert [each.ratio for each in one_way] == pytest.approx([1 / each.ratio for each in other_way])


def test_a_setting_that_starts_warm_does_not_keep_the_others_cold():
    on, third = compare(simulated((3, 3, 1)), "off").comparisons
    assert (on.baseline_side.samples, third.baseline_side.samples) == (20, 25)


@pytest.mark.parametrize(("first", "skipped"), [((3, 3), 1), ((1, 3), 0)])
def test_an_attribution_counts_the_same_samples(first, skipped):
    observations = [
        trial(each.setting, each.samples, round=each.round, factors={"pti": each.setting}, **SECONDS)
        for each in simulated(first, cost=1.1)
    ]
    (by_default,), (asked,) = (
        attribute(observations, "off", Options(skip_first=n)).attributions for n in (None, skipped)
    )
    assert by_default.effects == asked.effects
