"""Verdicts, their words, and the direction of a cost."""

import pytest

from mitigauge.insight.answers.findings import findings_of
from tests.analysis.synthetic import only, rounds

OFF = [1000.0, 1003.0, 998.0, 1001.0, 999.0]
WOBBLE = [1.001, 0.999, 1.0005, 0.9995, 1.0]


def scaled(factor, wobble=1):
    return [value * factor * each**wobble for value, each in zip(OFF, WOBBLE, strict=True)]


@pytest.mark.parametrize(
    ("factor", "wobble", "margin", "verdict"),
    [
        (0.9, 1, 0.01, "slower"),
        (1.1, 1, 0.01, "faster"),
        (1.0, 1, 0.01, "equivalent"),
        (0.995, 1, 0.01, "equivalent"),
        (0.995, 1, 0.0, "slower"),
        (0.99, 1, 0.01, "slower"),
        (0.97, 1, 0.05, "equivalent"),
        (0.99, 40, 0.01, "inconclusive"),
    ],
)
def test_verdict(factor, wobble, margin, verdict):
    comparison = only(rounds("off", OFF) + rounds("on", scaled(factor, wobble)), margin=margin)
    assert comparison.verdict == verdict
    assert {"slower": "lower", "faster": "higher"}.get(verdict, verdict) in comparison.finding
    assert comparison.ratio == pytest.approx(factor, rel=1e-4)


def test_the_rounds_named_would_settle_it():
    on = scaled(0.98, 40)
    comparison = only(rounds("off", OFF) + rounds("on", on))
    count = comparison.rounds_to_settle
    assert comparison.finding == "inconclusive: costs at most 5.8%"
    assert comparison.next_step == f"About {count} rounds would settle it."
    assert 5 < count < 30
    assert only(rounds("off", (OFF * 6)[:count]) + rounds("on", (on * 6)[:count])).verdict == "slower"


def test_no_hopeless_number_of_rounds_is_advised():
    comparison = only(rounds("off", [100, 100, 100]) + rounds("on", [25, 100, 400]))
    assert (comparison.rounds_to_settle, comparison.next_step[15:50]) == (None, "even 200 rounds would not settle it")


def test_a_family_is_one_machines_primary_metrics_under_all_settings():
    marginal = rounds("off", OFF) + rounds("on", scaled(0.97, 25))

    def with_ten_more(setting="on", **fields):
        others = [
            observation
            for number in range(10)
            for name, values in (("off", OFF), (setting, scaled(1, 40)))
            for observation in rounds(name, values, metric=f"m{number}", **fields)
        ]
        return findings_of(marginal + others, "off").comparisons[0].verdict

    assert with_ten_more() == with_ten_more(setting="other") == "inconclusive"
    assert (
        with_ten_more(machine="other")
        == with_ten_more(setting="as-is-again")
        == with_ten_more(primary=False)
        == "slower"
    )


def test_verified_needs_a_state_in_every_trial():
    observed = rounds("off", OFF, vulnerabilities={}) + rounds("on", scaled(1)[:4], vulnerabilities={})
    assert only(observed).verified
    assert not only(observed + rounds("on", [1000.0], first=5)).verified


def test_a_cost_of_at_most_everything_is_no_bound():
    assert only(rounds("off", [100, 100]) + rounds("on", [50, 150])).finding.startswith("inconclusive: no useful bound")
    assert only(rounds("off", [100, 100]) + rounds("on", [80, 120])).finding.startswith(
        "inconclusive: costs at most 93%"
    )


def test_factors_order_the_sides_in_any_letter_case():
    protected = rounds("off", [90, 91, 89], factors={"SMT": "Off"})
    comparison = only(protected + rounds("on", [100, 102, 99], factors={"smt": "ON"}))
    assert comparison.cost == pytest.approx(0.897, abs=0.001)
