"""Absolute values, on synthetic observations."""

import numpy as np
import pytest
from scipy import stats

from mitigauge.stats.model import Summary
from mitigauge.stats.summaries.levels import levels_of
from tests.analysis.synthetic import only, rounds, trial


def test_a_level_is_the_geometric_mean_of_its_trials_with_students_interval():
    values = [100, 104, 97, 101]
    (level,) = levels_of(rounds("off", values))
    interval = stats.ttest_1samp(np.log(values), 0).confidence_interval()
    assert (level.value, level.low, level.high) == pytest.approx([stats.gmean(values), *np.exp(interval)])
    assert (level.trials, level.verified) == (4, False)


@pytest.mark.parametrize(
    "observations",
    [
        rounds("off", [100, 104, 97]) + rounds("on", [90, 95, 85]),
        [trial("off", [100, 104, 97]), trial("on", [90, 95, 85])],
        [trial("off", summary=Summary(10, 100, 3)), trial("on", summary=Summary(10, 90, 3))],
    ],
)
def test_two_levels_give_the_ratio_of_their_comparison(observations):
    off, on = levels_of(observations)
    assert on.value / off.value == pytest.approx(only(observations).ratio)
    assert off.low < off.value < off.high


def test_one_value_has_no_interval_and_no_usable_value_no_level():
    (level,) = levels_of([trial("off", [5]), trial("on", [0, -1])])
    assert (level.value, level.low, level.high) == (pytest.approx(5), None, None)


def test_trials_in_another_unit_are_converted():
    times = {"metric": "time", "better": "lower"}
    (level,) = levels_of(
        [trial("off", [2], round=1, unit="s", **times), trial("off", [2000], round=2, unit="ms", **times)]
    )
    assert (level.value, level.latest.unit) == (pytest.approx(2), "s")


def test_values_that_tie_are_known_to_the_timers_step():
    (level,) = levels_of(rounds("off", [10, 10, 10], resolution=1))
    assert level.high == pytest.approx(11)
