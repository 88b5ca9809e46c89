"""Synthetic comparisons, as a terminal shows them."""

import io
import json
from dataclasses import asdict

import numpy as np
import pytest
from rich.console import Console

from mitigauge.cli.printing.tables import print_comparisons
from mitigauge.insight.answers.findings import findings_of
from tests.analysis.synthetic import rounds, trial

OFF, ON = [100.0, 101.5, 99.2, 100.7], [90.1, 91.9, 89.0, 90.2]


def show(observations, width=80):
    output = io.StringIO()
    print_comparisons(
        json.loads(json.dumps(asdict(findings_of(observations, "off")))), Console(file=output, width=width)
    )
    return output.getvalue()


def words(text):
    return " ".join(text.split())


def both(**fields):
    return rounds("off", OFF, **fields) + rounds("on", ON, **fields)


@pytest.mark.parametrize("baseline_factors", [{}, {"pti": "on"}])
def test_22_queries_take_one_line_each_in_80_columns(baseline_factors):
    random = np.random.default_rng(1)
    queries = [
        observation
        for query in range(1, 23)
        for setting, factors in (("off", baseline_factors), ("on", {}))
        for observation in rounds(
            setting, random.normal(100, 2, 5), workload="tpch", params={"query": query, "scale": 1}, factors=factors
        )
    ]
    lines = show(queries + both(workload="pgbench", metric="transactions", params={"scale": 1})).splitlines()
    start = lines.index("tpch scale=1: rate (1/s)") + 1
    assert [line.split()[0] for line in lines[start : start + 23]] == [*(f"query={n}" for n in range(1, 23)), "pgbench"]
    assert all("inconclusive: " in line and "%" in line for line in lines[start : start + 22])
    assert max(map(len, lines)) <= 80


def test_a_row_has_ratio_interval_and_verdict_and_values_where_they_fit():
    assert "rate (1/s) 0.900 0.893–0.907 10% lower (9.3% to 11%)" in words(show(both()))
    assert "rate (1/s) 100.3 90.29 0.900" in words(show(both(), width=120))


def test_secondary_and_unverified_metrics_are_marked():
    verified = both(vulnerabilities={})
    assert "unverified" not in show(verified)
    assert "on against off on m (unverified)" in show(both())
    mixed = words(show(verified + both(metric="b", primary=False, vulnerabilities={}) + both(metric="c")))
    for expected in ("rate (1/s) 0", "b (1/s)* 0", "c (1/s)? 0", "* secondary", "? unverified"):
        assert expected in mixed


def test_each_warning_and_its_advice_appear_once():
    thin = [trial(name, values, metric=metric) for metric in "ab" for name, values in (("off", OFF), ("on", ON))]
    output = words(show([*thin, *both(), trial("on", [1.0], metric="alone")]))
    assert output.count("[1] A setting has a single trial") == output.count("Measure each setting in 5") == 1
    assert output.count("(1/s) [1]") == 2
    assert "has no result under off" in output


def test_names_stay_text():
    name = "[bold]x[/] :smile: \x1b[2J\u202e"
    output = show([*both(machine=name, workload=name, metric=name), trial("on", [1.0], workload=name)], width=200)
    assert output.count(r"[bold]x[/] :smile: \x1b[2J\u202e") == 4
    assert "\x1b" not in output


def test_a_long_name_is_not_cut():
    assert "a-metric-with-a-very-long-name-that-needs-its-own-line" in show(
        both(metric="a-metric-with-a-very-long-name-that-needs-its-own-line")
    )


def test_no_comparisons():
    assert show([]) == "No comparisons.\n"
