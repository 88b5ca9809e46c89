"""Error rates of runs that look at their data, by seeded simulation."""

from statistics import fmean, median

import pytest

from tests.analysis.screening_bars import studies
from tests.analysis.staged_bars import until
from tests.analysis.test_bars import sampling_error


def test_a_screening_finds_both_costs_in_few_boots_and_blames_no_other():
    made = studies(200, 0)
    assert fmean(each.found_all for each in made) >= 0.9
    assert fmean(each.boots for each in made) <= 20
    assert max(each.boots for each in made) <= 32
    assert fmean(each.blamed_innocent for each in made) <= 0.05


def test_a_screening_of_a_noisy_machine_finds_both_costs_seven_times_in_ten():
    made = studies(200, 2, noise=0.02)
    assert fmean(each.found_all for each in made) >= 0.7
    assert max(each.boots for each in made) <= 32
    assert fmean(each.blamed_innocent for each in made) <= 0.05
    assert fmean(each.coverage for each in made) >= 0.95


def test_a_planted_interaction_is_recovered():
    made = studies(40, 1, together=0.06)
    found = [each.interaction for each in made if each.interaction]
    assert len(found) >= 36
    assert median(each.ratio for each in found) == pytest.approx(0.94, abs=0.005)
    assert max(each.boots for each in made) <= 32


@pytest.mark.parametrize(("factors", "looks"), [(4, 3), (8, 2)])
def test_looking_again_raises_no_more_false_alarms(factors, looks):
    made = studies(120, 2, costs=(), noise=0.04, factors=factors)
    assert fmean(len(each.trials_by_stage) for each in made) > looks - 0.1
    assert fmean(each.blamed_innocent for each in made) <= 0.05 + sampling_error(0.05, len(made)) / 2


def test_stopping_at_a_narrow_interval_keeps_its_coverage():
    ended = until(3, 600, wanted=0.03)
    assert len({rounds for _, rounds in ended}) > 5
    assert all(each.ci_high / each.ratio <= 1.03 or rounds == 30 for each, rounds in ended)
    assert fmean(each.ci_low <= 1 <= each.ci_high for each, _ in ended) >= 0.95 - sampling_error(0.05, 600) / 3
