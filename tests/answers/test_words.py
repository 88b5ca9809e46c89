"""Ratios in the words that people use."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mitigauge.insight.answers import phrases
from mitigauge.insight.answers.findings import findings_of
from tests.analysis.synthetic import only, rounds

TIME, RATE = ("s", "lower"), ("1/s", "higher")
STEADY = (0.99, 1.01, 1.0, 0.98, 1.02)


@pytest.mark.parametrize(
    ("ratio", "scale", "words"),
    [
        ((0.89, 0.8889, 0.9011), RATE, "11% lower (9.8% to 12%)"),
        ((1.035, 1.0299, 1.04), RATE, "3.5% higher (2.9% to 4%)"),
        ((9, 8.76, 9.21), RATE, "9 times as high (8.7 to 9.3)"),
        ((0.1, 0.001, 0.8), RATE, "90% lower (at least 20%)"),
        ((1 / 1.12, 1 / 1.131, 1 / 1.109), TIME, "takes 12% longer (10% to 14%)"),
        ((0.51 / 1.33, 0.28, 0.51), TIME, "takes 2.6 times as long (1.9 to 3.6)"),
        ((1.25, 1.2, 1.3), TIME, "takes 20% less time (16% to 24%)"),
        ((0.8, 0.79, 0.81), ("cycles", "lower"), "25% higher (23% to 27%)"),
    ],
)
def test_a_change_is_of_the_metrics_own_values_with_bounds_rounded_outwards(ratio, scale, words):
    value, low, high = ratio
    assert phrases.change(phrases.BareRatio(value, *scale, low, high)) == words


def test_a_command_that_takes_longer_says_so_and_its_cost_is_a_percentage():
    time = {"unit": "s", "better": "lower"}
    observations = rounds("off", [0.51] * 5, resolution=1e-4, **time) + rounds(
        "on", [1.33 * each for each in STEADY], **time
    )
    headline = findings_of(observations, "off").answer.headline
    assert headline == "For w, on costs 62% (60% to 63%) against off. It takes 2.6 times as long (2.5 to 2.7)."
    assert only(observations).ratio == pytest.approx(0.51 / 1.33, rel=1e-3)


@settings(derandomize=True, max_examples=300)
@given(st.floats(0.02, 0.999), st.floats(1.0001, 1.5))
def test_the_words_of_a_cost_hold_its_interval(high, width):
    low = high / width
    words = phrases.cost(phrases.BareRatio((low * high) ** 0.5, *RATE, low, high))
    value, least, most = (float(each) / 100 for each in re.findall(r"([0-9.]+)%", words))
    assert least - 1e-9 <= 1 - high <= 1 - low <= most + 1e-9
    assert least <= value <= most


def test_a_gain_of_the_protected_side_is_said_as_one():
    observations = rounds("off", [100] * 5, resolution=0.01) + rounds("default", [110 * each for each in STEADY])
    headline = findings_of(observations, "off").answer.headline
    assert headline == "For w, default is 10% faster than off (7.8% to 13%), though it is the more protected."


def test_a_worse_secondary_metric_is_not_hidden_by_an_equivalent_primary_one():
    p99 = {"metric": "p99", "unit": "ms", "better": "lower", "primary": False}
    close = [100, 100.1, 99.9, 100.05, 99.95]
    observations = rounds("off", close) + rounds("on", close[::-1])
    observations += rounds("off", close, **p99) + rounds("on", [3 * each for each in close[::-1]], **p99)
    answer = findings_of(observations, "off").answer
    assert answer.headline == "No cost beyond 1% was found in the primary metrics, but a secondary one is worse."
    assert answer.details[0].startswith("Under on, w p99 takes 3 times as long")
