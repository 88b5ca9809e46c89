import math
from itertools import combinations

import numpy as np
import pytest

from mitigauge.stats.comparison.compare import compare
from mitigauge.stats.stages.screening import MOST_FACTORS, first_stage, most_further_trials, next_stage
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


def test_later_stages_take_only_what_is_open_and_what_fits():
    assert next_stage([], [16]) is None
    assert (next_stage(["a"], [16]).settings, next_stage(["a"], [16]).rounds) == ([[], ["a"]], 4)
    assert next_stage(list("abcdef"), [16]).settings[-1] == list("abcd")
    assert next_stage(list("abcdef"), [16, 8]).settings[-1] == list("ab")
    assert next_stage(["a"], [8, 8, 8]) is None
    assert most_further_trials(list("abcdefgh")) == 12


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
