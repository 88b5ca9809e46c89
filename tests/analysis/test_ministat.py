import re
import subprocess
from dataclasses import astuple

import numpy as np
import pytest

from mitigauge.stats.model import Summary
from tests.analysis.synthetic import codes, only, rounds, trial


def test_the_check_value():
    summaries = {"off": Summary(10, 123.9, 14.192721), "on": Summary(10, 356.4, 37.883447)}
    observations = [trial(name, summary=each, unit="ns", better="lower") for name, each in summaries.items()]
    comparison = only(observations, method="ministat")
    assert [f"{each:g}" for each in astuple(comparison.ministat)] == [
        "232.5",
        "26.8779",
        "187.651",
        "29.8653",
        "28.6058",
    ]
    assert comparison.verdict == "slower"
    assert comparison.ci_low < comparison.ratio < comparison.ci_high


@pytest.mark.needs("ministat")
@pytest.mark.parametrize("sizes", [(3, 3), (3, 8), (10, 10), (31, 17), (51, 51), (51, 52), (400, 300)])
@pytest.mark.parametrize("shift", [0.8, 0.99, 1.0, 1.02, 1.5])
def test_agrees_with_the_program(sizes, shift, tmp_path):
    random = np.random.default_rng(sizes)
    sides = {"off": random.normal(500, 10, sizes[0]).tolist(), "on": random.normal(500 * shift, 15, sizes[1]).tolist()}
    for name, samples in sides.items():
        (tmp_path / name).write_text("".join(f"{each!r}\n" for each in samples))
    output = subprocess.check_output(["ministat", "-A", "off", "on"], cwd=tmp_path, text=True)

    comparison = only([trial(name, samples) for name, samples in sides.items()], method="ministat")
    assert (comparison.verdict == "inconclusive") == ("No difference proven" in output)
    if comparison.verdict != "inconclusive":
        ours = comparison.ministat
        assert f"\t{ours.difference:g} +/- {ours.difference_margin:g}\n" in output
        assert f"pooled s = {ours.pooled_s:g})" in output
        percent, margin = re.search(r"(\S+)% \+/- (\S+)%", output).groups()
        assert percent == f"{ours.percent:g}"
        # Older releases, such as Debian's 20150715, leave the baseline's own error out of this one figure.
        assert margin in (f"{ours.percent_margin:g}", f"{100 * ours.difference_margin / np.mean(sides['off']):g}")


def test_has_no_margin_and_no_correction():
    observations = [trial("off", [1000.0, 1000.1, 1000.2]), trial("on", [999.0, 999.1, 999.2])]
    assert only(observations).verdict == "equivalent"
    comparison = only(observations, method="ministat")
    assert (comparison.verdict, comparison.corrected) == ("slower", False)


def test_needs_three_values_a_side():
    comparison = only([trial("off", [10.0, 11.0]), trial("on", [5.0, 5.1, 5.2])], method="ministat")
    assert (comparison.verdict, comparison.ministat, comparison.ci_low) == ("inconclusive", None, None)
    assert codes(comparison) == ["no_replicates"]


def test_pooling_the_samples_of_several_trials_is_warned_about():
    several = [trial(name, [10.0 + k, 11.5 + k], round=k) for name in ("off", "on") for k in range(3)]
    assert codes(only(several, method="ministat")) == ["pooled_trials"]
    assert codes(only(rounds("off", [10, 11, 12]) + rounds("on", [9, 11, 12]), method="ministat")) == []


def test_a_margin_that_reaches_zero_gives_no_interval():
    comparison = only([trial("off", [1.0, 50.0, 100.0]), trial("on", [1.0, 2.0, 90.0])], method="ministat")
    assert comparison.ministat.percent_margin > 100
    assert (comparison.ci_low, comparison.ci_high, comparison.verdict) == (None, None, "inconclusive")
