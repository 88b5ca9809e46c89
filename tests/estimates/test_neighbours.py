from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mitigauge.insight.estimates.words import spell_amounts, spell_shares
from mitigauge.stats.estimates.load import Load, load_of
from mitigauge.stats.estimates.neighbours import Calibrated, Span, estimate_extras
from mitigauge_core.rates import Rates

RATES = np.geomspace(2000, 400_000, 24)


def load(entries, **shares):
    return replace(Load(entries, switches=0.02, faults=0.1, exits=0, kernel_share=0.3), **shares)


def calibration(prices, noise=0.0):
    extras = RATES * prices
    return [
        Calibrated(load(r), extra, Span(extra - noise, extra + noise)) for r, extra in zip(RATES, extras, strict=True)
    ]


def test_the_range_runs_from_the_lowest_price_to_the_highest():
    (span,) = estimate_extras(calibration(np.resize([0.5e-6, 1.5e-6], 24)), [load(50_000)])
    assert (span.low, span.high) == pytest.approx((0.025, 0.075))


def test_prices_at_far_rates_do_not_count():
    (span,) = estimate_extras(calibration(np.where(RATES < 4000, 9e-6, 1e-6)), [load(300_000)])
    assert (span.low, span.high) == pytest.approx((0.3, 0.3))


def test_a_price_that_falls_with_the_rate_is_followed():
    (span,) = estimate_extras(calibration(1e-3 / RATES**0.5), [load(40_000)])
    assert (span.low, span.high) == pytest.approx((0.2, 0.2))


def test_noise_that_all_workloads_share_widens_the_range():
    (span,) = estimate_extras(calibration(0.0, noise=0.02), [load(RATES[12])])
    assert (span.low, span.high) == pytest.approx((0, 0.02))


def test_it_holds_eight_of_ten_prices_that_are_drawn_as_the_calibrated_ones_were():
    random, held = np.random.default_rng(1), []
    for _ in range(1500):
        *prices, price = 0.5e-6 * random.lognormal(0, 0.4, 25)
        entries = random.uniform(5000, 100_000)
        (span,) = estimate_extras(calibration(np.array(prices)), [load(entries)])
        held.append(span.low <= entries * price <= span.high)
    assert 0.77 < np.mean(held) < 0.83


@pytest.mark.parametrize(
    ("asked", "outside"),
    [
        (load(600_000), "too-often"),
        (load(1000), "too-seldom"),
        (load(50_000, switches=0.5), "context-switches"),
        (load(50_000, faults=0.9), "page-faults"),
        (load(50_000, exits=0.3), "vm-exits"),
    ],
)
def test_a_load_outside_the_calibration_is_declined(asked, outside):
    assert estimate_extras(calibration(1e-6), [load(50_000), asked])[1] == outside


@settings(max_examples=60, derandomize=True)
@given(st.lists(st.floats(-1e-7, 2e-6), min_size=24, max_size=24), st.floats(2000, 400_000), st.floats(0, 0.05))
def test_a_range_is_ordered_and_never_beyond_what_was_measured(prices, entries, noise):
    known = calibration(np.array(prices), noise)
    (span,) = estimate_extras(known, [load(entries)])
    assert 0 <= span.low <= span.high <= max(0, *(each.interval.high for each in known))


def test_a_load_does_not_depend_on_how_busy_the_machine_is():
    assert load_of(Rates(800, 100, 100, 100, None, 0.25, 1)) == load_of(Rates(8000, 1000, 1000, 1000, 0, 2.5, 10))
    assert load_of(Rates(800, 100, 100, 100, None, 0.25, 1)) == Load(1000, 0.1, 0.1, 0, 0.25)
    assert load_of(Rates(None, 100, 100, 100, None, 0.25, 1)) is None


def test_ranges_are_rounded_outwards():
    assert spell_shares(Span(0.1199, 0.2301)) == "11% to 24%"
    assert spell_shares(Span(0.00004, 0.0002)) == "0% to 0.1%"
    assert spell_amounts(Span(1299, 1301)) == "1,200 to 1,400"
    assert spell_amounts(Span(0, 0.456)) == "0 to 0.46"
    assert spell_amounts(Span(5.3e-5, 5.3e-5)) == "0.000053"
