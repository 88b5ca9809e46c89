"""What holds for any data."""

import json
import warnings
from dataclasses import asdict, replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mitigauge.insight.answers.findings import findings_of
from mitigauge.stats.comparison.compare import compare
from mitigauge.stats.model import Options, Summary
from tests.analysis.synthetic import only, trial

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=60)
aggregates = st.sampled_from(["mean", "median", "best"])
options = st.builds(Options, aggregates, st.integers(0, 2), st.sampled_from(["trials", "ministat"]))
any_number = st.floats() | st.floats(0.5, 2) | st.sampled_from([1.0, 1e-100, 1e100])


def side(setting):
    trials = st.lists(st.lists(st.floats(50, 200), min_size=1, max_size=4), min_size=1, max_size=5)
    return trials.map(lambda each: [trial(setting, samples, round=number) for number, samples in enumerate(each)])


studies = st.tuples(side("off"), side("on")).map(lambda sides: sides[0] + sides[1])
any_observation = st.builds(
    trial,
    st.sampled_from(["off", "on"]),
    st.lists(any_number, max_size=4),
    round=st.none() | st.integers(1, 3),
    summary=st.none() | st.builds(Summary, st.integers(-1, 20), any_number, any_number),
    resolution=st.none() | any_number,
    last_digit=st.none() | any_number,
)


@settings(seeded, max_examples=250)
@given(st.lists(any_observation, min_size=3, max_size=10), st.sampled_from(["higher", "lower"]), options)
def test_any_numbers_give_finite_figures(observations, better, options):
    with warnings.catch_warnings(action="error"):
        analysis = findings_of([replace(each, better=better) for each in observations], "off", options)
    json.dumps(asdict(analysis), allow_nan=False)
    for each in analysis.comparisons:
        assert each.ratio > 0
        assert each.ci_low is None or 0 < each.ci_low <= each.ci_high
        assert all(caution.advice for caution in each.warnings)


@seeded
@given(studies)
def test_the_interval_holds_the_ratio_and_bears_out_the_verdict(observations):
    each = only(observations)
    assert each.ci_low is None or each.ci_low <= each.ratio <= each.ci_high
    assert each.verdict != "slower" or each.ci_high < 1
    assert each.verdict != "faster" or each.ci_low > 1


@seeded
@given(studies, aggregates)
def test_swapping_the_baseline_inverts_the_ratio(observations, aggregate):
    forward = only(observations, aggregate=aggregate)
    (backward,) = compare(observations, "on", Options(aggregate)).comparisons
    assert forward.ratio * backward.ratio == pytest.approx(1)
    assert forward.p_value == pytest.approx(backward.p_value)


@seeded
@given(studies, st.sampled_from([1e-6, 1e-3, 1e3]), aggregates)
def test_the_ratio_does_not_depend_on_the_unit(observations, factor, aggregate):
    rescaled = [replace(each, samples=[factor * sample for sample in each.samples]) for each in observations]
    assert only(rescaled, aggregate=aggregate).ratio == pytest.approx(only(observations, aggregate=aggregate).ratio)


@seeded
@given(studies, studies, options)
def test_other_machines_and_the_order_of_trials_change_nothing(observations, others, options):
    together = [replace(each, machine="other") for each in others] + observations[::-1]
    assert compare(together, "off", options).comparisons[1:] == compare(observations, "off", options).comparisons
