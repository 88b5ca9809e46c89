"""The default method finds more than `trials` on synthetic data, and misleads no more often."""

from dataclasses import replace
from itertools import chain

import numpy as np
import pytest
from scipy import special

from mitigauge.stats.comparison.compare import compare
from mitigauge.stats.estimators.corrections import benjamini_hochberg, weighted_p_values
from mitigauge.stats.estimators.moderation import LEAST_WEIGHT, prior_of, weights_of
from mitigauge.stats.model import Options
from tests.analysis.noise_bars import COST, SCENES, Scene, coverage, false_alarms, found, simulate
from tests.analysis.synthetic import rounds
from tests.analysis.test_bars import sampling_error


def test_five_rounds_find_a_lone_cost_among_25_metrics_with_no_earlier_runs():
    assert found(simulate(Scene(), 400, [COST])) >= 0.55


def test_earlier_runs_help_where_some_metrics_are_noisier():
    without, known = (found(simulate(Scene(noisier=3, earlier=each), 300, [COST])) for each in (None, (1 / 3, 1 / 3)))
    assert known > without + 0.1


@pytest.mark.parametrize(
    "name",
    [
        *("Three metrics 2× as noisy", "Correlation 0.95", "5% of results 10% low", "2 metrics", "2 rounds"),
        *("5 settings of 5 metrics", "The same, but those three were the calmest"),
    ],
)
def test_awkward_noise_misleads_no_more_often(name):
    runs = simulate(SCENES[name], 400)
    assert false_alarms(runs) <= 0.05 + sampling_error(0.05, 400)
    assert coverage(runs, last=3) == pytest.approx(0.95, abs=sampling_error(0.05, 400))


@pytest.mark.parametrize(
    ("metrics", "noisier", "correlation"), [(25, 2, 0), (25, 5, 0), (25, 1, 0.95), (25, 3, 0.6), (3, 1, 0), (5, 3, 0)]
)
def test_one_family_in_twenty_raises_a_false_alarm_however_wrong_the_earlier_noise(metrics, noisier, correlation):
    """This skips the observations, so that it can afford enough families to tell 5% from 6%."""
    count, random = 8000, np.random.default_rng([metrics, noisier])
    logs = np.sqrt(1 - correlation) * random.normal(size=(count, metrics, 5))
    logs += np.sqrt(correlation) * random.normal(size=(count, 1, 5))
    logs[:, -2:] *= noisier
    logs, family = logs.reshape(-1, 5), np.repeat(np.arange(count), metrics)
    p_values = 2 * special.stdtr(4, -np.abs(logs.mean(1)) / np.sqrt(logs.var(1, ddof=1) / 5))
    mean_square, five = (logs**2).mean(1), np.full(len(logs), 5.0)
    prior = prior_of(mean_square, five, random.lognormal(size=len(logs)), family)
    weights = weights_of(mean_square, five, prior, family, 0.05)
    assert weights.min() >= LEAST_WEIGHT
    assert np.bincount(family, weights) == pytest.approx(metrics)
    alarms = benjamini_hochberg(weighted_p_values(p_values, weights, family, 0.05), family)
    assert alarms.reshape(count, -1).any(1).mean() <= 0.05 + sampling_error(0.05, count)


def test_weighted_p_values_follow_their_definition():
    random = np.random.default_rng(5)
    family = random.permutation(np.repeat(np.arange(6), [1, 2, 3, 10, 30, 1]))
    p_values, weights = random.uniform(size=len(family)) ** 6, random.lognormal(size=len(family))
    weights *= (np.bincount(family) / np.bincount(family, weights))[family]
    expected = [
        np.minimum(p_value / weight * weights[family == number], 0.05).mean() if p_value <= 0.05 else p_value
        for p_value, weight, number in zip(p_values, weights, family, strict=True)
    ]
    assert weighted_p_values(p_values, weights, family, 0.05) == pytest.approx(expected, abs=1e-12)
    assert weighted_p_values(p_values, np.ones(len(family)), family, 0.05) == pytest.approx(p_values, abs=1e-12)


def test_the_intervals_are_those_of_trials_and_no_verdict_says_more_than_its_interval():
    scene, costs = Scene(noisier=3, earlier=(1, 1)), [COST] * 4
    moderated, plain = (list(chain(*simulate(scene, 30, costs, method))) for method in ("moderated", "trials"))
    for own, other in zip(moderated, plain, strict=True):
        assert (own.ratio, own.ci_low, own.ci_high, own.p_value) == (
            other.ratio,
            other.ci_low,
            other.ci_high,
            other.p_value,
        )
        assert own.verdict != "slower" or own.ci_high < 1
        assert not other.borrowed_noise
    assert [each.verdict for each in moderated] != [each.verdict for each in plain]


def test_a_machines_verdicts_depend_on_neither_the_portions_nor_the_other_machines(monkeypatch):
    values = np.random.default_rng(2).lognormal(5, 0.02, (8, 25, 2, 5))
    values[:, :3, 1] *= 1 - COST
    observations = [
        observation
        for machine, metric, side in np.ndindex(values.shape[:3])
        for observation in rounds(
            f"s{side}", values[machine, metric, side].tolist(), machine=f"m{machine}", metric=f"q{metric}"
        )
    ]

    def judged(given, **options):
        return [replace(each, may_be_chance=False) for each in compare(given, "s0", Options(**options)).comparisons]

    whole = judged(observations)
    assert whole != judged(observations, method="trials")
    assert whole == [each for start in range(0, 2000, 250) for each in judged(observations[start : start + 250])]
    monkeypatch.setattr("mitigauge.stats.inputs.packed._SAMPLES_AT_ONCE", 7)
    assert judged(observations) == whole


def test_metrics_without_scatter_or_rounds_do_not_disturb_the_others():
    values = np.random.default_rng(4).lognormal(5, 0.01, (6, 2, 5))
    observations = [
        *(each for index, own in enumerate(values) for each in rounds("off", own[0].tolist(), metric=f"q{index}")),
        *(
            each
            for index, own in enumerate(values)
            for each in rounds("on", (0.8 * own[1]).tolist(), metric=f"q{index}")
        ),
        *rounds("off", [3.0] * 5, metric="tied"),
        *rounds("on", [3.0] * 5, metric="tied"),
        *rounds("off", [3.0], metric="once"),
        *rounds("on", [2.0], metric="once"),
    ]
    with np.errstate(all="raise", under="ignore"):
        verdicts = [each.verdict for each in compare(observations, "off").comparisons]
    assert verdicts == ["slower"] * 6 + ["inconclusive"] * 2


def test_a_metric_much_quieter_than_its_like_is_told_the_rounds_that_its_small_weight_needs():
    values = np.random.default_rng(6).lognormal(5, 0.1, (25, 5))
    values[0] = np.exp(5) * np.array([0.99, 1.005, 0.98, 1.0, 0.985])
    observations = [
        each
        for index, own in enumerate(values.tolist())
        for each in rounds("off", [np.exp(5)] * 5, metric=f"q{index}") + rounds("on", own, metric=f"q{index}")
    ]
    moderated, plain = (
        compare(observations, "off", Options(method=method)).comparisons[0] for method in ("moderated", "trials")
    )
    assert moderated.rounds_to_settle > plain.rounds_to_settle
