import pytest

from mitigauge.insight.answers.findings import findings_of
from mitigauge_core.protocol import Caution
from tests.analysis.synthetic import codes, only, rounds, trial

OFF = [100.0, 101.5, 99.2, 100.7, 98.9]
ON = [95.1, 95.9, 94.0, 96.2, 94.4]


def the_warning(holder, code):
    assert codes(holder) == [code]
    assert holder.warnings[0].advice
    return holder.warnings[0]


def with_first_sample(factor):
    return [
        trial(setting, [value * factor, value, value * 1.002, value * 0.997], round=number, unit="s", better="lower")
        for setting, values in (("off", OFF), ("on", ON))
        for number, value in enumerate(values, 1)
    ]


def test_clean_data_has_none():
    assert codes(only(with_first_sample(1.001))) == []


def test_an_outlying_trial_is_named_and_still_counts():
    comparison = only(rounds("off", OFF) + rounds("on", [*ON[:2], 60.0, *ON[3:]]))
    assert "(on, round 3) lies 37% below" in the_warning(comparison, "outlying_trial").message
    assert comparison.setting_side.trials == 5


def test_a_cold_first_sample_is_found_and_can_be_set_aside():
    counted = only(with_first_sample(1.4), skip_first=0)
    assert "set aside the first 1 sample of" in the_warning(counted, "cold_first_sample").advice
    skipped = only(with_first_sample(1.4), skip_first=1)
    the_warning(skipped, "skipped_samples")
    assert skipped.baseline_side == only(with_first_sample(1), skip_first=1).baseline_side
    assert skipped.baseline_side.samples == 15


def test_a_fast_first_sample_is_not_cold():
    assert codes(only(with_first_sample(0.6))) == []


def test_skipping_leaves_a_trial_its_last_sample():
    comparison = only(rounds("off", OFF) + rounds("on", ON), skip_first=2)
    assert comparison.baseline_side.samples == 5


@pytest.mark.parametrize(("name", "code"), [("tool version", "differing_conditions"), ("query plan", "differing_plan")])
def test_circumstances_that_differ(name, code):
    off = rounds("off", OFF, circumstances={name: "16.1", "governor": "performance"})
    on = rounds("on", ON, circumstances={name: "17.0", "governor": "performance"})
    assert (
        the_warning(only(off + on), code).message == f"The {name} was not the same throughout: 16.1 (off), 17.0 (on)."
    )


def test_the_trials_own_warnings_appear_once():
    busy = Caution("busy", "The machine was busy.", "Stop other work.")
    comparison = only(rounds("off", OFF) + rounds("on", ON[:3]) + rounds("on", ON[3:], first=4, cautions=[busy]))
    assert the_warning(comparison, "busy").message == "The machine was busy (on, rounds 4, 5)."


@pytest.mark.parametrize(
    "difference",
    [{"machine": "other"}, {"workload": "other"}, {"metric": "other"}, {"params": {"a": 2}}, {"params": {"a": True}}],
)
def test_only_like_is_compared_with_like(difference):
    analysis = findings_of(
        rounds("off", OFF, params={"a": 1}) + rounds("on", ON, **{"params": {"a": 1}, **difference}), "off"
    )
    assert (analysis.comparisons, codes(analysis)) == ([], ["no_counterpart"] * 2)


def test_many_results_with_one_fault_make_one_warning():
    analysis = findings_of(
        [trial("on", [1.0], params={"query": number}) for number in range(0, 23)]
        + [trial("off", [1.0], params={"query": 0})],
        "off",
    )
    assert "and 14 more" in the_warning(analysis, "no_counterpart").message


def test_known_units_are_converted():
    seconds = rounds("off", OFF, unit="s", better="lower")
    mixed = only(seconds + rounds("on", [1000 * each for each in ON], unit="ms", better="lower"))
    assert mixed.ratio == pytest.approx(only(seconds + rounds("on", ON, unit="s", better="lower")).ratio)
    assert (mixed.unit, codes(mixed)) == ("s", [])


@pytest.mark.parametrize("difference", [{"unit": "MB/s"}, {"better": "lower"}])
def test_another_unit_or_direction_gives_no_ratio(difference):
    analysis = findings_of(rounds("off", OFF) + rounds("on", ON, **difference), "off")
    assert analysis.comparisons == []
    the_warning(analysis, "differing_unit")
