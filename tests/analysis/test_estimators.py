"""Every statistical method keeps the promises of its interface, on synthetic data."""

from typing import get_args

import pytest

from mitigauge.stats.estimators.registry import ESTIMATORS
from mitigauge.stats.model import Method
from tests.analysis.synthetic import codes, only, rounds

VALUES = [100, 100.1, 99.9, 100.05, 99.95, 100.02]
each_method = pytest.mark.parametrize("method", ESTIMATORS)


def test_the_choices_of_the_api_and_the_command_line_are_the_registered_methods():
    assert set(get_args(Method)) == set(ESTIMATORS)


@each_method
def test_a_plain_cost_is_found(method):
    found = only(rounds("off", VALUES) + rounds("on", [0.8 * each for each in reversed(VALUES)]), method=method)
    assert found.verdict == "slower"
    assert found.ci_low < 0.8 < found.ci_high
    assert found.paired == ESTIMATORS[method].counts_trials


@each_method
def test_only_a_method_with_a_margin_calls_two_sides_equivalent(method):
    found = only(rounds("off", VALUES) + rounds("on", VALUES[::-1]), method=method)
    assert found.verdict == ("equivalent" if ESTIMATORS[method].has_margin else "inconclusive")


@each_method
def test_an_interval_needs_just_as_many_values_as_the_method_says(method):
    def compared(count):
        return only(rounds("off", VALUES[:count]) + rounds("on", VALUES[-count:]), method=method)

    fewest = ESTIMATORS[method].fewest_values
    assert compared(fewest).ci_low is not None
    assert compared(fewest - 1).ci_low is None
    assert "no_replicates" in codes(compared(fewest - 1))
