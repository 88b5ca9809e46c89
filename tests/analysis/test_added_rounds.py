"""Simulates users who add rounds until a verdict appears. All figures are synthetic."""

import numpy as np
import pytest
from scipy import special

from mitigauge.stats.comparison.compare import compare
from mitigauge.stats.intervals import ALPHA, MOST_EXTENSIONS, alpha_of
from mitigauge.stats.model import Observation
from mitigauge.stats.stages.added_rounds import most_stages, rounds_for_width, rounds_of_stage, rounds_worth_having

USERS = 40_000


def persistent_users(looks, cost=0.0, later_alpha=None):
    """Returns how often a verdict is ever seen, and how often the interval at which the user stops holds the truth.

    `looks` are the rounds in all at each answer, and `cost` is in standard deviations of one round.
    """
    errors = np.random.default_rng(1).normal(size=(USERS, looks[-1]))
    stopped, holds = np.zeros(USERS, bool), np.zeros(USERS, bool)
    for rounds in looks:
        alpha = alpha_of("fixed") if rounds == looks[0] else later_alpha or alpha_of("extended")
        error = errors[:, :rounds].mean(axis=1)
        reach = special.stdtrit(rounds - 1, 1 - alpha / 2) * errors[:, :rounds].std(axis=1, ddof=1) / np.sqrt(rounds)
        holds = np.where(stopped, holds, np.abs(error) <= reach)
        stopped |= np.abs(cost + error) > reach
    return stopped.mean(), holds.mean()


def compared(logs, stopping):
    """Takes the logarithms by machine, round and side."""
    observations = [
        Observation(
            f"m{machine}", "w", {}, "rate", "1/s", "higher", setting=("off", "on")[side], round=number, samples=[value]
        )
        for (machine, number, side), value in np.ndenumerate(1000 * np.exp(logs))
    ]
    return compare(observations, "off", stopping=stopping).comparisons


@pytest.mark.parametrize("looks", [(5, 10, 20, 40), (5, 6, 7, 8), (3, 12, 50, 200), (20, 40, 80, 160)])
def test_a_false_verdict_is_seen_under_6_percent_of_the_time(looks):
    assert len(looks) == 1 + MOST_EXTENSIONS
    seen, holds = persistent_users(looks)
    assert 0.047 < seen < 0.06
    assert holds > 0.94


def test_unchanged_tests_would_treble_the_false_verdicts():
    assert persistent_users((5, 10, 20, 40), later_alpha=ALPHA)[0] > 0.14


@pytest.mark.parametrize("cost", [0.25, 0.5, 1, 2])
def test_the_last_interval_holds_a_real_cost(cost):
    assert persistent_users((5, 10, 20, 40), cost)[1] > 0.94


def test_the_statistics_themselves_keep_the_rate():
    logs = np.random.default_rng(2).normal(0, 0.02, (1000, 40, 2))
    seen = []
    for rounds in (5, 10, 20, 40):
        found = compared(logs[:, :rounds], "extended" if seen else "fixed")
        verdicts = np.array([each.verdict in ("slower", "faster") for each in found])
        seen.append(verdicts.sum())
        logs = logs[~verdicts]
    assert 30 <= seen[0] <= 70
    assert sum(seen[1:]) <= 15  # about 5 are expected, and 100 with unchanged tests


def test_the_suggested_rounds_mostly_settle_a_cost():
    logs = np.random.default_rng(3).normal(0, 0.02, (150, 200, 2)) - [0, 0.03]
    settled = []
    for own, first in zip(logs, compared(logs[:, :5], "fixed"), strict=True):
        if first.verdict == "inconclusive":
            total = rounds_worth_having([first], 5, ALPHA)
            assert total >= rounds_for_width(5, ALPHA, 1) == 11
            settled.append(compared(own[None, :total], "extended")[0].verdict == "slower")
    assert np.mean(settled) > 0.7


def test_an_extended_runs_answer_counts_the_rounds_that_its_stricter_tests_need():
    logs = np.random.default_rng(4).normal(0, 0.02, (1, 12, 2))
    logs[..., 1] += logs[..., 0].mean() - logs[..., 1].mean() - 0.012
    usual, stricter = (compared(logs, stopping)[0].rounds_to_settle for stopping in ("fixed", "extended"))
    assert 1.7 < stricter / usual < 2.2


def test_a_stage_adds_between_a_quarter_and_all_of_the_rounds_again():
    assert [rounds_of_stage(reach, 0.02, 20) for reach in (None, 0.02, 0.0201, 0.5)] == [0, 0, 5, 20]
    assert [most_stages(8, most) for most in (8, 9, 10, 11)] == [0, 1, 1, 2]
