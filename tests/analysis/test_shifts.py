"""The shift detector, on synthetic histories."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mitigauge.stats.summaries.shifts import find_shifts
from tests.analysis.shift_bars import flat, share_alarmed, share_found


def noisy(*stretches, seed=0):
    levels = np.concatenate([np.full(length, level) for level, length in stretches])
    return (levels * (1 + 0.01 * np.random.default_rng(seed).standard_normal(len(levels)))).tolist()


def test_a_lasting_three_percent_is_found_nine_times_in_ten_within_five_runs_at_its_cause():
    assert share_found(400) >= 0.9


@pytest.mark.parametrize("spikes", [0, 0.05])
def test_few_histories_without_a_shift_raise_one(spikes):
    assert share_alarmed(400, spikes) <= 0.055


def test_a_small_shift_is_tentative_at_first_and_clear_later():
    values = [(100 if n < 30 else 97.4) + 1.2 * (n % 3 - 1) for n in range(60)]
    assert [[each.is_clear for each in find_shifts(values[:end])] for end in (35, 60)] == [[False], [True]]


def test_a_shift_and_its_return_are_two():
    down, up = find_shifts(noisy((100, 30), (90, 12), (100, 30)))
    assert (down.index, up.index) == (30, 42)
    assert (down.before, down.after, up.after) == pytest.approx((100, 90, 100), rel=0.01)


@pytest.mark.parametrize("length", [1, 2, 3])
def test_a_short_dip_is_no_shift(length):
    assert find_shifts(noisy((100, 30), (70, length), (100, 30))) == []


def test_a_change_within_the_margin_is_no_shift_however_quiet_the_machine():
    assert find_shifts([100.0] * 20 + [100.5] * 20) == []
    assert [each.index for each in find_shifts([100.0] * 20 + [102.0] * 20)] == [20]


def test_a_change_nearby_does_not_get_the_blame_for_a_clear_shift():
    assert [each.index for each in find_shifts(noisy((100, 30), (90, 20)), changes={28})] == [30]


def test_the_unit_does_not_matter():
    values = flat(np.random.default_rng(3))
    values[50:] *= 0.95
    assert [each.index for each in find_shifts((values * 1e9).tolist())] == [50]


@settings(derandomize=True)
@given(st.lists(st.sampled_from([1e-100, 1, 1.02, 2, 1e100]), max_size=60), st.sets(st.integers(0, 60)))
def test_any_history_gives_shifts_in_order_that_join_up(values, changes):
    shifts = find_shifts(values, changes)
    indices = [each.index for each in shifts]
    assert indices == sorted(set(indices))
    assert all(0 < index < len(values) for index in indices)
    assert [each.after for each in shifts[:-1]] == [each.before for each in shifts[1:]]
