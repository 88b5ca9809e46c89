"""The line that stands for the noise control's comparisons. All figures are synthetic."""

from dataclasses import asdict

import pytest
from rich.console import Console

from mitigauge.cli.printing.tables import print_comparisons
from mitigauge.insight.answers.findings import findings_of
from mitigauge.stats.model import Options
from tests.analysis.synthetic import rounds

STEADY, UNEVEN = [100, 100, 100, 100], [101, 99, 101, 99]


def found(controls, others=(), baseline="as-is", **options):
    """`controls` maps a workload and a metric to the values under as-is-again."""
    observations = []
    for (workload, metric), values in controls.items():
        sides = {"as-is": STEADY, "as-is-again": values, **dict.fromkeys(others, (90, 91, 90, 89))}
        observations += [each for side in sides.items() for each in rounds(*side, workload=workload, metric=metric)]
    return findings_of(observations, baseline, Options(**options))


def lines(findings):
    return [each for each in findings.answer.lines if "noise control" in each]


def printed(findings, control):
    console = Console(width=120)
    with console.capture() as capture:
        print_comparisons(asdict(findings), console, control)
    return capture.get()


def test_a_run_of_only_the_control_gives_each_workloads_precision():
    findings = found({("pgbench", "tps"): [110, 90, 110, 90], **{("tpch", f"q{each}"): UNEVEN for each in range(22)}})
    (line,) = lines(findings)
    assert line.startswith("The noise control behaved: 23 of its 23 intervals hold 1. Noise leaves a precision of")
    assert "for pgbench and ±" in line
    assert "as-is-again" not in printed(findings, control=False)
    assert printed(findings, control=True).count("inconclusive:") == 23


def test_the_precision_is_half_the_intervals_width_rounded_up():
    assert lines(found({("w", "rate"): UNEVEN})) == [
        "The noise control behaved: its interval holds 1. Noise leaves a precision of about ±1.9% for w."
    ]


def test_a_control_that_differs_from_itself_stays_in_view():
    findings = found({("w", "calm"): UNEVEN, ("w", "drifting"): [110, 111, 110, 109]}, others=["retpoline"])
    assert lines(findings)[0].startswith("The noise control did not behave: as-is differed from itself, and 1 of its 2")
    assert "noisy_control" in [each.code for each in findings.answer.caveats]
    assert [(each.metric, each.setting) for each in findings.comparisons if each.folded] == [("calm", "as-is-again")]
    section = printed(findings, control=False).partition("as-is-again against")[2]
    assert ("drifting" in section, "calm" in section) == (True, False)


@pytest.mark.parametrize(("misses", "behaved"), [(1, True), (7, False)])
def test_more_misses_than_chance_explains_are_named(misses, behaved):
    barely = [103.3, 101.3, 103.3, 101.3]
    findings = found({("w", f"m{each}"): barely if each < misses else UNEVEN for each in range(30)}, method="trials")
    assert not any(each.verdict in ("slower", "faster") for each in findings.comparisons)
    assert f"{30 - misses} of its 30 intervals hold 1" in lines(findings)[0]
    assert lines(findings)[0].startswith("The noise control behaved") == behaved
    assert ("noisy_control" not in [each.code for each in findings.answer.caveats]) == behaved


def test_a_useless_precision_gets_no_figure():
    assert lines(found({("w", "rate"): [10, 1000, 10, 1000]}))[0].endswith("about ±100% or worse for w.")


def test_against_another_baseline_it_is_no_control():
    findings = found({("w", "rate"): UNEVEN}, others=["retpoline"], baseline="retpoline")
    assert (lines(findings), [each.folded for each in findings.comparisons]) == ([], [False, False])
