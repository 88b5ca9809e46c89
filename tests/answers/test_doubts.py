"""Statistics that would mislead without a caveat, or without a correction."""

from dataclasses import replace
from datetime import UTC, datetime, timedelta

import numpy as np
import pytest

from mitigauge.insight.answers.findings import findings_of
from mitigauge.insight.answers.limit import judge
from mitigauge.insight.answers.marks import ratio_mark
from mitigauge.insight.answers.means import mean_mark
from mitigauge.stats.inputs.occasions import with_occasions
from mitigauge.stats.model import MAX_ROUNDS, Options
from mitigauge_core.protocol import Caution
from tests.analysis.synthetic import only, rounds, trial

CLOSE = [1000, 1001, 999, 1002, 998]
DAY = datetime(2026, 1, 1, tzinfo=UTC)


def caveats(observations):
    return [each.code for each in findings_of(observations, "off").answer.caveats if each.code != "unverified"]


def status(observations, limit=0.05, strict=False, baseline="off"):
    found = findings_of(observations, baseline)
    return judge(found.answer, found.comparisons, limit, strict).status


@pytest.mark.parametrize("aggregate", ["mean", "median", "best"])
def test_zeros_in_every_trial_halve_the_throughput(aggregate):
    observations = [
        trial(setting, [value, value + 1] + [zero_or(value) for _ in range(2)], round=number)
        for setting, zero_or in (("off", lambda value: value), ("default", lambda _: 0))
        for number, value in enumerate(CLOSE)
    ]
    comparison = only(observations, aggregate=aggregate)
    assert (comparison.verdict, comparison.ratio) == ("slower", pytest.approx(0.5, abs=0.001))
    assert (caveats(observations), status(observations)) == (["stalled"], 3)


@pytest.mark.parametrize(
    "stalling",
    [rounds("default", [1000, 0, 1001, 0]), [trial("default", [1000, 0, 1001, 0])]],
    ids=["trials", "samples"],
)
@pytest.mark.parametrize("method", ["trials", "ministat"])
def test_where_no_interval_can_hold_a_stall_there_is_none(stalling, method):
    found = findings_of(rounds("off", CLOSE) + stalling, "off", Options(method=method))
    (comparison,) = found.comparisons
    assert (comparison.verdict, comparison.ci_low, comparison.ratio) == ("inconclusive", None, pytest.approx(0.5, 0.01))
    assert found.answer.headline.startswith("For w, default seems to cost 50%")
    assert judge(found.answer, found.comparisons, 0.05).status == 4


def test_sides_that_stall_alike_are_not_equivalent():
    observations = [
        trial(name, [value, 0], round=number) for name in ("off", "on") for number, value in enumerate(CLOSE)
    ]
    assert (only([replace(each, resolution=0.01) for each in observations]).verdict, status(observations)) == (
        "inconclusive",
        4,
    )


def test_sides_that_were_measured_in_different_rounds_say_so():
    drifting = [1000 * 0.98**number for number in range(1, 11)]
    assert caveats(rounds("off", drifting[:5]) + rounds("default", drifting[3:], first=4)) == ["different_times"]
    taking_turns = [
        trial(("off", "default")[number % 2], [value], round=number) for number, value in enumerate(drifting)
    ]
    assert caveats(taking_turns) == []


@pytest.mark.parametrize(("later", "expected"), [(timedelta(days=90), ["different_times"]), (timedelta(minutes=5), [])])
def test_and_so_do_sides_with_different_dates(later, expected):
    assert (
        caveats(rounds("off", CLOSE, measured_at=DAY) + rounds("on", CLOSE[::-1], measured_at=DAY + later)) == expected
    )


def test_a_duration_that_is_said_to_be_better_higher_has_a_caveat_and_passes_no_gate():
    observations = rounds("off", CLOSE, unit="ms") + rounds("on", [1.3 * each for each in CLOSE[::-1]], unit="ms")
    assert (caveats(observations), status(observations)) == (["contrary_unit"], 4)
    assert "faster" not in findings_of(observations, "off").answer.headline


def test_a_next_step_can_always_be_taken():
    random, seen = np.random.default_rng(3), set()
    for _ in range(100):
        each = only([one for name in ("off", "on") for one in rounds(name, np.exp(random.normal(0, 0.1, 5)).tolist())])
        seen.add(each.rounds_to_settle is None)
        assert (each.rounds_to_settle or 0) <= MAX_ROUNDS
        assert bool(each.next_step) == (each.verdict == "inconclusive")
    assert seen == {True, False}


def test_the_control_is_judged_in_a_family_of_its_own():
    def control(wobble, *others):
        again = [each * 0.97 * (1 + wobble * sign) for each, sign in zip(CLOSE, (1, -1, 0.5, -0.5, 0), strict=True)]
        return findings_of([*rounds("as-is", CLOSE), *rounds("as-is-again", again), *others], "as-is").comparisons[0]

    def ssbd(values):
        return [
            each
            for number in range(9)
            for name, own in (("as-is", CLOSE), ("ssbd", values))
            for each in rounds(name, own, metric=f"m{number}")
        ]

    # Among nine comparisons with no effect, a p-value of 0.02 would be no discovery.
    noisy = control(0.023, *ssbd([900, 1100, 950, 1050, 1000]))
    assert (noisy.verdict, "noisy_control" in noisy.caveats) == ("slower", True)
    assert 0.01 < noisy.p_value < 0.05


def test_a_mean_inherits_every_caveat_of_its_parts():
    kernels = [rounds(name, CLOSE, metric="b", circumstances={"kernel": name}) for name in ("off", "on")]
    found = findings_of(
        [*rounds("off", CLOSE), *rounds("on", CLOSE[::-1]), *kernels[0], *kernels[1], trial("off", [1], metric="c")],
        "off",
    )
    mean = mean_mark(list(map(ratio_mark, found.comparisons)))
    assert {"different_kernels", "missing_cases", "unverified"} <= set(mean.caveats)


@pytest.mark.parametrize(
    ("observations", "usual", "strict"),
    [
        (rounds("off", CLOSE) + rounds("on", [0.98 * each for each in CLOSE[::-1]]), 0, 0),
        (rounds("off", CLOSE) + rounds("on", [900, 970, 920, 990, 1010]), 0, 4),
        (rounds("off", CLOSE) + rounds("on", [0.8 * each for each in CLOSE[::-1]]), 3, 3),
        (
            [*rounds("off", CLOSE), *rounds("on", [0.8 * each for each in CLOSE[::-1]]), trial("off", [1], metric="b")],
            3,
            3,
        ),
        ([*rounds("off", CLOSE), *rounds("on", CLOSE[::-1]), trial("off", [1], metric="b")], 4, 4),
        ([trial("off", [1000]), trial("on", [1000])], 4, 4),
        ([trial("off", CLOSE), trial("on", CLOSE[::-1])], 4, 4),
        (rounds("off", CLOSE, in_force="same") + rounds("on", CLOSE[::-1], in_force="same"), 4, 4),
    ],
    ids=["within", "undecided", "above", "above and incomplete", "incomplete", "one value", "one trial", "no change"],
)
def test_the_exit_status_of_a_limit(observations, usual, strict):
    assert (status(observations), status(observations, strict=True)) == (usual, strict)


@pytest.mark.parametrize("factor", [0.8, 1, 1.25])
def test_a_limit_cannot_be_judged_while_the_direction_is_unknown(factor):
    assert status(rounds("a", CLOSE) + rounds("b", [factor * each for each in CLOSE[::-1]]), baseline="a") == 4


def timed(setting, values, times, **fields):
    own = rounds(setting, values, **fields)
    return [replace(each, measured_at=DAY + time) for each, time in zip(own, times, strict=False)]


def test_sides_that_overlap_by_the_clock_but_did_not_take_turns_are_in_doubt():
    early, late = ([timedelta(hours=hour) for hour in range(first, first + 5)] for first in (1, 4))
    found = findings_of(timed("off", CLOSE, early) + timed("default", CLOSE[::-1], late), "off")
    assert found.answer.headline == "No cost beyond 1% was found. But the sides were measured at different times."


@pytest.mark.parametrize("count", [2, 3, 5])
def test_sides_that_took_turns_in_the_same_order_are_not(count):
    first, second = ([timedelta(minutes=60 * each + offset) for each in range(count)] for offset in (0, 55))
    assert "different_times" not in caveats(timed("off", CLOSE, first) + timed("default", CLOSE[::-1], second))


def test_trials_that_are_left_out_and_unlike_the_rest_never_pass_a_limit():
    observations = rounds("off", CLOSE[:3]) + rounds("default", [*CLOSE[2::-1], 500, 501, 499])
    assert (caveats(observations), status(observations)) == (["unlike_trials"], 4)


def on_dates(setting, values, days):
    return timed(setting, values, [timedelta(days=day) for day in days])


def test_a_study_of_a_few_days_is_one_study_and_one_of_months_is_not():
    for days, expected in ((range(5), ([], 0)), (range(0, 150, 30), (["several_dates"], 4))):
        observations = with_occasions(on_dates("off", CLOSE, days) + on_dates("default", CLOSE[::-1], days))
        assert (caveats(observations), status(observations)) == expected


@pytest.mark.parametrize("last", [[], [0], [float("nan")]], ids=["absent", "stalled", "empty"])
def test_older_dates_do_not_speak_for_a_newest_one_with_one_side(last):
    observations = with_occasions(on_dates("off", CLOSE, range(5)) + on_dates("default", CLOSE[:4] + last, range(5)))
    headline = findings_of(observations, "off").answer.headline
    assert headline.startswith("Incomplete: w has no usable result under default on 2026-01-05, the newest date.")


def test_the_control_is_noisy_only_against_as_is():
    slower = [0.9 * each for each in CLOSE]
    assert "noisy_control" not in caveats(
        rounds("off", CLOSE) + rounds("as-is", slower) + rounds("as-is-again", slower)
    )


def test_a_secondary_throughput_that_only_one_side_lacks_is_missing():
    primary = rounds("off", CLOSE) + rounds("default", CLOSE[::-1])
    for values, expected in ((CLOSE, 4), ([0] * 5, 0)):
        writes = {"metric": "writes", "primary": False}
        assert status(primary + rounds("off", values, **writes) + rounds("default", [0] * 5, **writes)) == expected


def test_a_machine_with_only_some_of_anothers_settings_lacks_the_rest():
    def on(machine, *settings):
        return [each for name in settings for each in rounds(name, CLOSE, machine=machine)]

    found = findings_of(on("a", "off", "default", "nopti") + on("b", "off", "nopti"), "off")
    assert found.answer.headline == "Incomplete: w has no result under default (on b)."
    assert findings_of(on("intel", "off", "pti") + on("amd", "off", "srso"), "off").answer.complete


@pytest.mark.parametrize(
    ("code", "first", "second"),
    [
        ("different_times", {"measured_at": DAY}, {"measured_at": DAY + timedelta(days=90)}),
        ("outside_setting", {}, {"cautions": [Caution("outside_setting", "The workload calls docker.")]}),
        *(
            (code, {"circumstances": {name: "1"}}, {"circumstances": {name: "2"}})
            for code, name in [
                ("different_kernels", "kernel"),
                ("different_versions", "microcode"),
                ("different_versions", "tool version"),
                ("differing_plan", "query plan"),
            ]
        ),
    ],
)
def test_a_confounded_figure_never_passes_a_limit(code, first, second):
    observations = rounds("off", CLOSE, **first) + rounds("default", CLOSE[::-1], **second)
    assert (caveats(observations), status(observations)) == ([code], 4)


@pytest.mark.parametrize(("factor", "expected"), [(1, 0), (0.8, 3)])
def test_kernels_that_took_turns_are_still_held_to_a_limit(factor, expected):
    older = rounds("kernel=6.1", CLOSE, circumstances={"kernel": "6.1"})
    newer = rounds("kernel=6.12", [factor * each for each in CLOSE[::-1]], circumstances={"kernel": "6.12"})
    assert status(older + newer, baseline="kernel=6.1") == expected


def in_steps(step, wobble=CLOSE):
    """Three settings, of which each keeps this share of the last one's performance."""
    sides = {"off": wobble, "no-pti": wobble[::-1], "default": [*wobble[2:], *wobble[:2]]}
    return [
        each
        for number, (name, values) in enumerate(sides.items())
        for each in rounds(name, [value * step**number for value in values])
    ]


@pytest.mark.parametrize("baseline", ["off", "no-pti", "default"])
@pytest.mark.parametrize(("step", "expected"), [(0.96, 3), (0.98, 0)])
def test_a_limit_holds_for_the_whole_cost_whichever_the_baseline(baseline, step, expected):
    assert status(in_steps(step), baseline=baseline, strict=True) == expected


def test_a_baseline_in_the_middle_gives_the_same_whole_cost_as_one_at_the_end():
    whole = findings_of(in_steps(0.96), "off").answer.headline
    assert whole.startswith("For w, default costs 7.8% (")
    assert f"The baseline splits one cost in two. {whole}" in findings_of(in_steps(0.96), "no-pti").answer.details


def test_two_halves_within_the_margin_do_not_make_a_whole_within_it():
    found = findings_of(in_steps(0.993, [1000.1, 1000.4, 999.9, 1000.2, 999.6]), "no-pti")
    assert {each.verdict for each in found.comparisons} == {"equivalent"}
    assert found.answer.headline == "Too noisy to tell: for w, default may cost up to 1.5% against off."
    assert findings_of(in_steps(1), "no-pti").answer.headline == "No cost beyond 1% was found."


def fleet(seed, costs):
    """Five rounds with 2% noise, on one machine for each cost."""
    random = np.random.default_rng(seed)
    return [
        each
        for number, cost in enumerate(costs)
        for name, level in (("off", 1), ("default", 1 - cost))
        for each in rounds(name, (level * np.exp(random.normal(0, 0.02, 5))).tolist(), machine=f"m{number}")
    ]


def test_a_fleet_with_no_cost_is_seldom_said_to_have_one():
    headlines = [findings_of(fleet(seed, [0] * 40), "off").answer.headline for seed in range(100)]
    assert sum("default costs" in each for each in headlines) <= 5
    assert sum(each.endswith("but among so many machines that may be chance.") for each in headlines) > 40


def test_one_machines_cost_is_not_lost_in_a_fleet():
    assert findings_of(fleet(1, [0.3] + [0] * 39), "off").answer.headline.startswith("For w on m0, default costs ")
    assert all(status(fleet(seed, [0.15] + [0] * 39)) == 3 for seed in range(10))
