import math
from itertools import combinations

import numpy as np
import pytest

from mitigauge.stats.attribution.attribute import attribute
from mitigauge.stats.comparison.compare import compare
from mitigauge.stats.factors.regression import Coefficient
from mitigauge.stats.stages.screening import MOST_FACTORS, first_stage, most_further, next_stage
from tests.analysis.synthetic import trial


@pytest.mark.parametrize("count", range(1, MOST_FACTORS + 1))
def test_no_factor_can_pass_for_another_or_for_an_interaction(count):
    names = [f"f{number}" for number in range(count)]
    stage = first_stage(names)
    assert (stage.settings[0], stage.settings[-1]) == ([], names)
    assert 8 <= stage.trials <= 8 * math.ceil(count / 4)
    signs = np.array([[1 if name in setting else -1 for name in names] for setting in stage.settings])
    assert (signs.T @ signs == len(signs) * np.eye(count)).all()
    assert not any((signs.T @ (first * second)).any() for first, second in combinations(signs.T, 2))


def test_later_stages_take_what_is_open_and_what_fits():
    names = list("abcdefgh")

    def planned(doubtful, done, spare=names):
        stage = next_stage(list(doubtful), done, list(spare))
        return stage and ("".join(stage.settings[-1]), len(stage.settings), stage.rounds)

    assert planned("", [16]) is None
    assert planned("h", [16]) == ("hab", 8, 1)
    assert planned("h", [16], spare="") == ("h", 2, 4)
    assert planned("hgf", [16]) == ("hgfa", 14, 1)
    assert planned("abcdefgh", [16]) == ("abcdefg", 14, 1)
    assert planned("abcdef", [16, 8]) == ("ab", 4, 1)
    assert planned("a", [16, 14]) is None
    assert planned("a", [8, 8, 8]) is None
    assert most_further(names) == (14, 15)


@pytest.mark.parametrize("count", range(1, MOST_FACTORS + 1))
def test_later_stages_keep_to_the_boots_and_mirror_every_setting(count):
    names = [f"f{number}" for number in range(count)]
    first = first_stage(names).trials
    assert first + 1 + most_further(names)[1] <= max(32, 2 * first)
    stage = next_stage(names, [first], names)
    settings = set(map(frozenset, stage.settings))
    assert stage.settings[0] == []
    assert len(settings) == len(stage.settings)
    assert settings == {frozenset(stage.settings[-1]) - each for each in settings}


@pytest.mark.parametrize("share", [0.5, 0.8])
def test_a_leaning_test_errs_as_often_as_an_even_one(share):
    values = np.random.default_rng(6).standard_t(7, 20_000)
    alarms = np.array([Coefficient(value, 1.0, 7).leaning_p_value(share) <= 0.05 for value in values])
    assert alarms.mean() == pytest.approx(0.05, abs=0.004)
    assert (values[alarms] < 0).mean() == pytest.approx(share, abs=0.04)


def screened(names, level_of, rounds, noise):
    random = np.random.default_rng(7)
    observations = [
        trial(
            "+".join(off) or "default",
            [math.exp(level_of(off) + random.normal(0, noise))],
            round=number,
            factors=dict.fromkeys(off, "off"),
        )
        for number in range(rounds)
        for off in first_stage(names).settings
    ]
    return attribute(observations, "default", stopping="screening").attributions[0].effects


def test_a_cost_that_needs_both_factors_is_found_and_other_pairs_are_not_tested():
    effects = screened(list("abc"), lambda off: -0.2 * {"a", "b"}.isdisjoint(off), rounds=2, noise=0.002)
    (interaction,) = (each for each in effects if each.kind == "interaction")
    assert (sorted(interaction.factors), interaction.verdict) == (["a", "b"], "slower")


def test_a_leaning_test_gives_a_verdict_exactly_where_a_lone_factors_interval_leaves_out_1():
    costs = np.linspace(0, 0.06, 121)
    effects = [screened(["a"], lambda off, cost=cost: cost * len(off), rounds=4, noise=0.02)[0] for cost in costs]
    assert {each.verdict for each in effects} == {"inconclusive", "slower"}
    assert all((each.verdict == "slower") == (each.ci_high < 1) for each in effects)


def test_a_screenings_comparisons_take_their_noise_from_its_trials_not_its_samples():
    random = np.random.default_rng(5)
    observations = [
        trial(
            "+".join(off) or "default",
            np.exp(random.normal(0, 0.02) + random.normal(0, 0.001, 10)).tolist(),
            round=1,
            factors=dict.fromkeys(off, "off"),
        )
        for off in first_stage(list("abcdefgh")).settings
    ]
    assert sum(each.verdict != "inconclusive" for each in compare(observations, "default").comparisons) > 10
    for each in compare(observations, "default", stopping="screening").comparisons:
        assert (each.verdict, each.single_trial, each.facts) == ("inconclusive", False, ())
        assert 0.01 < each.noise < 0.04
