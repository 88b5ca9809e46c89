import pytest

from tests.analysis.study_bars import simulate
from tests.analysis.test_bars import sampling_error

STUDIES = 500


@pytest.mark.parametrize(("rounds", "workloads"), [(2, 1), (5, 1), (5, 3)])
def test_twelve_settings_with_no_effect_seldom_get_a_verdict_or_advice_to_weaken(rounds, workloads):
    found = simulate(STUDIES, rounds, workloads)
    assert max(found.any_verdict, found.advice_to_weaken) <= 0.05 + sampling_error(0.05, STUDIES)


def test_a_real_gain_among_them_is_still_advised():
    assert simulate(100, 10, 3, gain=0.05).advice_to_weaken >= 0.9
