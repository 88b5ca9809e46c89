"""The charts, drawn from synthetic comparisons."""

import html
import io
import json
import re
from dataclasses import asdict, replace

import plotly.graph_objects as go
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rich.console import Console

from mitigauge.base.spelling import spell_ratio
from mitigauge.cli.printing.tables import print_comparisons
from mitigauge.insight.answers.marks import ratio_mark
from mitigauge.insight.answers.model import Finding
from mitigauge.present.charts.arrangement import charts_of
from mitigauge.present.charts.model import Chart
from mitigauge.present.charts.text import escape
from mitigauge.stats.model import Side
from mitigauge_core.protocol import Caution

SYNTHETIC = Finding(
    machine="db1",
    workload="pgbench",
    params={"scale": 1},
    metric="tps",
    unit="1/s",
    better="higher",
    primary=True,
    setting="pti",
    baseline="off",
    ratio=0.9,
    ci_low=0.88,
    ci_high=0.93,
    verdict="slower",
    finding="10% lower (7% to 12%)",
    next_step="",
    folded=False,
    relation="cost",
    baseline_is_protected=False,
    margin=0.01,
    widening=1,
    ministat=None,
    changed_nothing=False,
    by_round={},
    timer_limited=False,
    pooled_noise=False,
    borrowed_noise=False,
    caveats=(),
    cost=0.9,
    cost_low=0.88,
    cost_high=0.93,
    p_value=0.001,
    corrected=True,
    paired=True,
    verified=True,
    noise=0.01,
    rounds_to_settle=None,
    baseline_side=Side(1000, 5, 50),
    setting_side=Side(900, 5, 50),
    warnings=(),
)


def comparison(**fields) -> Finding:
    return replace(SYNTHETIC, **fields)


def drawn(comparisons) -> list[Chart]:
    return charts_of(list(map(ratio_mark, comparisons)))


def only_chart(*comparisons: Finding) -> Chart:
    (chart,) = drawn(comparisons)
    return chart


def bars(chart: Chart) -> dict:
    return chart.figure["data"][0]


def ticks(chart: Chart) -> list[str]:
    return [html.unescape(each) for each in chart.figure["layout"]["yaxis"]["ticktext"]]


def figures(chart: Chart) -> list[str]:
    return [html.unescape(re.sub("</?b>", "", each)).strip() for each in chart.figure["data"][1]["text"]]


def test_no_comparisons_give_no_charts():
    assert drawn([]) == []


def test_a_bar_shows_the_cost_and_its_interval_from_zero():
    chart = only_chart(SYNTHETIC)
    trace = bars(chart)
    assert (trace["x"], chart.figure["layout"]["xaxis"]["range"][0]) == ([pytest.approx(0.1)], 0)
    assert 0.1 - trace["error_x"]["arrayminus"][0] == pytest.approx(0.07)
    assert 0.1 + trace["error_x"]["array"][0] == pytest.approx(0.12)
    assert figures(chart) == ["10% (0.900)"]
    assert html.unescape(trace["hovertext"][0]).replace("<br>", " | ") == (
        "pti against off on db1 | pgbench tps, scale=1 | performance 90.0%, 95% interval 88.0% to 93.0% | "
        "10% lower (7% to 12%)"
    )


def test_the_cost_is_the_same_whichever_side_was_the_baseline():
    sides = {"setting": "off", "baseline": "pti", "baseline_is_protected": True, "verdict": "faster"}
    turned, plain = (
        only_chart(comparison(**sides, ratio=1 / 0.9, ci_low=1 / 0.93, ci_high=1 / 0.88)),
        only_chart(SYNTHETIC),
    )
    assert bars(turned)["x"] == pytest.approx(bars(plain)["x"])
    assert (turned.subtitle, figures(turned)) == (plain.subtitle, figures(plain))
    assert (turned.value_heading, turned.rows[0].value) == ("performance against pti", 1 / 0.9)


def test_a_difference_whose_protected_side_is_unknown_is_not_called_a_cost():
    assert "cost" not in json.dumps(only_chart(comparison(relation="unknown")).figure)


def test_sizes_go_from_small_to_large():
    scales = ["disk", 1000, "buffers", 20, "ram", 100]
    chart = only_chart(*(comparison(params={"scale": scale}, ratio=1 - n / 10) for n, scale in enumerate(scales)))
    assert chart.kind == "oltp"
    assert ticks(chart) == ["scale 20", "scale 100", "scale 1000", "within shared_buffers", "within RAM", "beyond RAM"]
    assert bars(chart)["x"] == pytest.approx([0.3, 0.5, 0.1, 0.2, 0.4, 0])


def test_each_mode_has_a_chart_and_other_differences_name_the_bars():
    charts = drawn(
        [
            comparison(params={"scale": 1, "mode": mode, "clients": clients, "protocol": "simple"})
            for mode in ("read-write", "read-only")
            for clients in (16, 4)
        ]
    )
    assert [chart.subtitle for chart in charts] == [
        "tps · mode=read-only · protocol=simple · “PTI on” against “Mitigations off”",
        "tps · mode=read-write · protocol=simple · “PTI on” against “Mitigations off”",
    ]
    assert ticks(charts[0]) == ["scale 1 · clients=4", "scale 1 · clients=16"]


def test_queries_are_sorted_by_cost_with_a_chart_for_each_scale_and_setting_on_one_scale():
    costs = {query: (query * 7 % 23) / 100 for query in range(1, 23)}
    charts = drawn(
        [
            comparison(
                workload="tpch", setting=setting, params={"scale": scale, "query": query}, ratio=1 - cost * times
            )
            for scale in (10, 2)
            for setting, times in (("a", 1), ("b", 2))
            for query, cost in costs.items()
        ]
    )
    assert [(chart.kind, chart.subtitle) for chart in charts] == [
        ("olap", f"tps · scale={scale} · “{setting}” against “Mitigations off” · derived from TPC-H")
        for scale in (2, 10)
        for setting in "ba"
    ]
    assert ticks(charts[0]) == [f"query {query}" for query in sorted(costs, key=costs.get, reverse=True)]
    layouts = [chart.figure["layout"] for chart in charts]
    assert len({json.dumps([each["xaxis"]["range"], each["margin"]]) for each in layouts}) == 1


@pytest.mark.parametrize(
    ("differences", "labels"),
    [
        ([{"params": {"case": "getppid"}}, {"params": {"case": "read"}}], ["getppid", "read"]),
        ([{"params": {"threads": 16}}, {"params": {"threads": 4}}], ["threads=4", "threads=16"]),
        ([{"params": {}, "metric": "real"}, {"params": {}, "metric": "user"}], ["real", "user"]),
        ([{"params": {}}], ["tps"]),
    ],
)
def test_any_other_workload_is_drawn_by_what_differs(differences, labels):
    chart = only_chart(*(comparison(workload="other", **fields) for fields in differences))
    assert (chart.kind, ticks(chart)) == ("cases", labels)


def test_machines_and_secondary_metrics_get_charts_of_their_own():
    charts = drawn(
        [
            comparison(machine=machine, **fields)
            for machine in ("db2", "db1")
            for fields in ({"metric": "latency", "primary": False}, {"workload": "syscall"}, {})
        ]
    )
    kinds = [("oltp", True), ("cases", True), ("oltp", False)]
    assert [(chart.machine, chart.kind, chart.primary) for chart in charts] == [
        (machine, *kind) for machine in ("db2", "db1") for kind in kinds
    ]


def test_a_setting_keeps_its_colour_and_its_bars_carry_its_title():
    oltp, cases = drawn(
        [
            comparison(setting="ibrs"),
            comparison(setting="ibrs", params={"scale": 10}),
            comparison(setting="pti", params={"scale": 10}, ratio=0.89),
            comparison(setting="pti", workload="syscall"),
        ]
    )
    ibrs, pti, _ = bars(oltp)["marker"]["color"]
    assert ibrs != pti == bars(cases)["marker"]["color"][0]
    assert ticks(oltp) == ["scale 1 · IBRS on", "scale 10 · PTI on", "scale 10 · IBRS on"]
    assert oltp.figure["layout"]["showlegend"] is False


@pytest.mark.parametrize(
    ("fields", "figure"),
    [
        ({}, "10%"),
        ({"verdict": "faster", "ratio": 1.2, "ci_low": 1.1, "ci_high": 1.3}, "−20%"),
        ({"verdict": "equivalent", "ratio": 1, "ci_low": 0.995, "ci_high": 1.005}, "under 1%"),
        ({"verdict": "inconclusive", "ci_low": 0.811, "ci_high": 1.05}, "up to 19%"),
        ({"verdict": "inconclusive", "ci_low": 0.001, "ci_high": 900}, "too noisy"),
        ({"verdict": "inconclusive", "ci_low": None, "ci_high": None}, "10%?"),
    ],
)
def test_a_bars_figure_claims_no_more_than_its_verdict(fields, figure):
    assert figures(only_chart(comparison(workload="other", **fields))) == [figure]


def test_a_setting_that_changed_nothing_says_so_in_place_of_a_verdict_and_a_number():
    warnings = (Caution("changed_nothing", ""), Caution("host_unknown", ""))
    idle = comparison(verdict="inconclusive", finding="changed nothing", changed_nothing=True, warnings=warnings)
    chart = only_chart(idle)
    trace = bars(chart)
    assert (trace["x"], trace["error_x"]["array"], figures(chart)) == ([0], ["NaN"], ["changed nothing"])
    assert trace["hovertext"][0].endswith("<br>changed nothing, so this ratio is noise")
    go.Figure(chart.figure)


@pytest.mark.parametrize("ratio", [0.00042, 0.9, 12.5, 123.4])
def test_the_terminal_gives_a_ratio_the_digits_that_the_chart_does(ratio):
    drawn, output = comparison(ratio=ratio), io.StringIO()
    print_comparisons({"comparisons": [asdict(drawn)], "warning_groups": []}, Console(file=output, width=80))
    percent = only_chart(drawn).rows[0].shown
    assert float(percent.removesuffix("%")) / 100 == pytest.approx(float(spell_ratio(ratio)), rel=1e-12)
    assert spell_ratio(ratio) in output.getvalue().split()


def test_caveats_are_named():
    trace = bars(only_chart(comparison(caveats=("unverified",), corrected=False)))
    assert trace["hovertext"][0].endswith("<br>unverified, uncorrected")


@given(st.lists(st.floats(1e-150, 1e150), min_size=3, max_size=3).map(sorted))
def test_the_axis_holds_zero_and_every_settled_interval(values):
    low, ratio, high = values
    chart = only_chart(comparison(ratio=ratio, ci_low=low, ci_high=high))
    start, end = chart.figure["layout"]["xaxis"]["range"]
    assert bars(chart)["x"] == [1 - ratio]
    assert start <= min(1 - high, 0) <= max(1 - low, 0) < end


def test_only_the_gain_of_a_noisy_interval_is_cut_and_the_key_says_so():
    chart = only_chart(comparison(verdict="inconclusive", ci_low=0.3, ci_high=3))
    start, end = chart.figure["layout"]["xaxis"]["range"]
    assert -0.2 < start < 0 < 0.7 < end
    assert "past the left edge" in chart.key


_PARAMS = st.dictionaries(
    st.sampled_from(["scale", "query", "case", "mode"]), st.sampled_from([1, 2.5, "ram", "x", ""]), max_size=3
)


@given(
    st.lists(
        st.tuples(st.sampled_from(["pgbench", "tpch", "w"]), st.sampled_from("ab"), st.sampled_from("st"), _PARAMS),
        unique_by=lambda each: json.dumps(each, sort_keys=True),
    )
)
def test_every_comparison_has_one_bar_and_a_place_of_its_own(series):
    charts = drawn(
        [
            comparison(workload=workload, metric=metric, setting=setting, params=params, ratio=number + 1)
            for number, (workload, metric, setting, params) in enumerate(series)
        ]
    )
    traces = list(map(bars, charts))
    assert sorted(1 - cost for trace in traces for cost in trace["x"]) == list(range(1, len(series) + 1))
    assert all(len(set(trace["y"])) == len(trace["y"]) for trace in traces)


def test_markup_in_names_reaches_no_label():
    markup = "<a>%{y}$x$&lt;"
    named = dict.fromkeys(("machine", "workload", "metric", "setting", "baseline"), markup)
    chart = only_chart(*(comparison(**named, params={"case": markup, markup: n}) for n in (1, 2)))
    figure = re.sub("<br>|</?b>", "", json.dumps([chart.figure, chart.narrow.layout])).replace(
        '"tickformat": ".4~%"', ""
    )
    assert not set("<>%$") & set(figure)
    assert ticks(chart)[0].startswith(markup)
    assert chart.title == markup


@given(st.text())
def test_escaping_loses_nothing(text):
    assert html.unescape(escape(text)) == text


@pytest.mark.parametrize(
    "fields", [{}, {"ci_high": 50.0}, {"ci_low": None, "ci_high": None, "verdict": "inconclusive"}]
)
def test_plotly_accepts_the_figure(fields):
    figure = go.Figure(only_chart(comparison(**fields)).figure)
    assert figure.data[0].x == (1 - 0.9,)
