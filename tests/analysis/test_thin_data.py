"""Few values, ties, and samples that no ratio can be made of."""

import math
from statistics import geometric_mean

import pytest

from mitigauge.base.errors import UserError
from mitigauge.insight.answers.findings import findings_of
from mitigauge.stats.comparison.power import detectable_cost
from mitigauge.stats.model import Options, Summary
from tests.analysis.synthetic import codes, only, rounds, trial

UNUSABLE = [-5.0, math.nan, math.inf, -math.inf, 5e-324, 1e308]


@pytest.mark.parametrize("baseline", [[100.0], [99.0, 100.0, 100 / 0.99]])
def test_one_value_gives_a_ratio_and_nothing_more(baseline):
    comparison = only([trial("off", baseline), trial("on", [50.0])])
    assert comparison.ratio == pytest.approx(0.5)
    assert (comparison.ci_low, comparison.ci_high, comparison.p_value, comparison.noise) == (None,) * 4
    assert comparison.finding == "inconclusive: no bound"
    assert codes(comparison) == ["no_replicates"]


def test_a_single_trial_gives_the_ratio_of_geometric_means():
    off, on = [100.0, 140.0, 120.0], [50.0, 70.0, 55.0]
    comparison = only([trial("off", off), trial("on", on)])
    assert comparison.ratio == pytest.approx(geometric_mean(on) / geometric_mean(off))
    assert (comparison.verdict, codes(comparison)) == ("slower", ["single_trial"])
    assert (comparison.baseline_side.trials, comparison.baseline_side.samples) == (1, 3)


def test_observations_with_no_round_are_one_trial():
    apart = [trial("off", [value]) for value in (10, 11, 12)] + [trial("on", [value]) for value in (8, 9, 7)]
    assert only(apart) == only([trial("off", [10, 11, 12]), trial("on", [8, 9, 7])])


@pytest.mark.parametrize(("aggregate", "ratio"), [("best", 0.824), ("median", 0.943)])
def test_best_of_three_changes_the_ratio_and_not_the_verdict(aggregate, ratio):
    """Tomas Vondra's read-write pgbench figures of February 2018, without and with retpoline."""
    observations = [trial("off", [29145, 24068, 14461]), trial("on", [20765, 22689, 24012])]
    comparison = only(observations, aggregate=aggregate)
    assert comparison.ratio == pytest.approx(ratio, abs=0.0005)
    assert (comparison.verdict, comparison.p_value) == ("inconclusive", only(observations).p_value)


def test_ties_are_no_proof_of_equivalence():
    comparison = only(rounds("off", [0.02] * 5) + rounds("on", [0.02] * 5))
    assert (comparison.ratio, comparison.verdict, codes(comparison)) == (1, "inconclusive", ["coarse_timer"])
    assert comparison.next_step == "Longer samples would settle it."


@pytest.mark.parametrize("on", [[0.03] * 6, [0.03] * 5 + [0.02]])
def test_one_step_of_the_timer_is_no_proof_of_a_cost(on):
    comparison = only([trial("off", [0.02] * 6, better="lower"), trial("on", on, better="lower")])
    assert comparison.verdict == "inconclusive"
    assert "coarse_timer" in codes(comparison)


def test_ties_many_steps_apart_are_a_cost():
    assert only(rounds("off", [1000.0] * 4) + rounds("on", [900.0] * 4)).verdict == "slower"


@pytest.mark.parametrize("numbers", [[None] * 4, [1, 2, 3, 4]])
def test_summaries_with_a_deviation_are_no_ties(numbers):
    def summaries(setting, mean, stddev):
        return [trial(setting, summary=Summary(10, mean, stddev), round=number) for number in numbers]

    plain = only(summaries("off", 3.0, 0.03) + summaries("on", 2.0, 0.02))
    assert (plain.verdict, "coarse_timer" in codes(plain)) == ("slower", False)
    assert (plain.ci_low, plain.ci_high) == pytest.approx((2 / 3, 2 / 3), rel=0.01)
    assert only(summaries("off", 2.0, 0.5) + summaries("on", 2.0, 0.5)).verdict == "inconclusive"
    assert "coarse_timer" in codes(only(summaries("off", 3.0, 0.0) + summaries("on", 2.0, 0.0)))


def test_a_declared_resolution_floors_the_standard_error():
    off, on = [100.01, 100.02, 99.99], [98.0, 98.02, 98.01]
    assert only(rounds("off", off) + rounds("on", on)).verdict == "slower"
    comparison = only(rounds("off", off, resolution=1.0) + rounds("on", on, resolution=1.0))
    assert math.log(comparison.ci_high / comparison.ratio) == pytest.approx(4.303 / 98.01, rel=1e-3)
    assert (comparison.verdict, codes(comparison)) == ("inconclusive", ["coarse_timer"])


@pytest.mark.parametrize("method", ["trials", "ministat"])
@pytest.mark.parametrize("bad", UNUSABLE)
def test_an_unusable_sample_is_set_aside_visibly(bad, method):
    clean = only([trial("off", [10, 11, 12]), trial("on", [8, 9, 7])], method=method)
    comparison = only([trial("off", [10, bad, 11, 12]), trial("on", [8, 9, 7, bad])], method=method)
    assert (comparison.ratio, comparison.ci_low, comparison.ci_high) == (clean.ratio, clean.ci_low, clean.ci_high)
    assert "invalid_samples" in codes(comparison)


@pytest.mark.parametrize(("spoilt", "sound"), [("off", "on"), ("on", "off")])
@pytest.mark.parametrize("bad", UNUSABLE)
def test_a_side_with_no_usable_sample_gives_no_ratio(bad, spoilt, sound):
    for observation in (trial(spoilt, [bad, bad]), trial(spoilt, summary=Summary(5, bad, 1.0))):
        analysis = findings_of([observation, trial(sound, [1.0, 2.0])], "off")
        assert (analysis.comparisons, codes(analysis)) == ([], ["invalid_samples"])


@pytest.mark.parametrize("zero", [0.0, -0.0])
def test_a_duration_of_zero_is_set_aside_as_too_short_to_measure(zero):
    time = {"unit": "s", "better": "lower"}
    comparison = only([trial("off", [10, zero, 11, 12], **time), trial("on", [8, 9, 7], **time)])
    assert comparison.ratio == only([trial("off", [10, 11, 12], **time), trial("on", [8, 9, 7], **time)]).ratio
    assert "invalid_samples" in codes(comparison)


def test_a_spoilt_trial_takes_its_partner_with_it():
    comparison = only(rounds("off", [100, -1, 102, 99]) + rounds("on", [90, 50, 93, 88]))
    assert comparison.ratio == only(rounds("off", [100, 102, 99]) + rounds("on", [90, 93, 88])).ratio
    assert codes(comparison) == ["invalid_samples", "unlike_trials"]
    alike = only(rounds("off", [100, -1, 102, 99]) + rounds("on", [90, 91, 93, 88]))
    assert codes(alike) == ["invalid_samples", "unpaired_trials"]


def test_ministat_refuses_a_margin():
    with pytest.raises(UserError, match="ministat has no margin"):
        findings_of([], "off", Options(method="ministat", margin=0.05))


def test_no_observations():
    found = findings_of([], "off")
    assert (found.comparisons, found.warnings) == ([], [])
    assert (found.answer.headline, found.answer.complete) == ("Incomplete: Nothing was measured.", False)


@pytest.mark.parametrize(
    "options", [Options(margin=-0.1), Options(margin=1), Options(margin=math.nan), Options(skip_first=-1)]
)
def test_senseless_options_are_refused(options):
    with pytest.raises(UserError, match=r"margin|skip"):
        findings_of([], "off", options)


@pytest.mark.parametrize(("noise", "count"), [(0.02, 1), (math.nan, 5), (math.inf, 5), (-0.01, 5)])
def test_no_detectable_cost_without_rounds_and_noise(noise, count):
    assert detectable_cost(noise, count, 1) is None
