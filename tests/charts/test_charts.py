"""The charts, drawn from synthetic comparisons."""

import html
import io
import json
import math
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


def marks(chart: Chart) -> list[dict]:
    return [trace for trace in chart.figure["data"] if "error_y" in trace]


def ticks(chart: Chart) -> list[str]:
    return chart.figure["layout"]["xaxis"]["ticktext"]


def legend(chart: Chart) -> list[str]:
    return [trace["name"] for trace in chart.figure["data"] if trace.get("showlegend", True)]


def test_no_comparisons_give_no_charts():
    assert drawn([]) == []


def test_a_mark_shows_the_ratio_and_interval_that_it_was_given():
    (trace,) = marks(only_chart(SYNTHETIC))
    assert trace["y"] == [0.9]
    assert 0.9 - trace["error_y"]["arrayminus"][0] == pytest.approx(0.88)
    assert 0.9 + trace["error_y"]["array"][0] == pytest.approx(0.93)
    assert html.unescape(trace["hovertext"][0]).split("<br>") == [
        "pti against off on db1",
        "pgbench tps, scale=1",
        "90.0%, 95% interval 88.0% to 93.0%",
        "10% lower (7% to 12%)",
    ]


def test_the_line_at_one_is_drawn():
    line = only_chart(SYNTHETIC).figure["layout"]["shapes"][0]
    assert (line["type"], line["y0"], line["y1"], line["xref"]) == ("line", 1, 1, "paper")


def test_sizes_go_from_small_to_large():
    scales = ["disk", 1000, "buffers", 20, "ram", 100]
    chart = only_chart(*(comparison(params={"scale": scale}, ratio=n + 1) for n, scale in enumerate(scales)))
    assert chart.kind == "oltp"
    assert ticks(chart) == ["scale 20", "scale 100", "scale 1000", "within shared_buffers", "within RAM", "beyond RAM"]
    assert marks(chart)[0]["y"] == [4, 6, 2, 3, 5, 1]


def test_each_mode_has_a_chart_and_other_differences_are_named_on_the_axis():
    charts = drawn(
        [
            comparison(params={"scale": 1, "mode": mode, "clients": clients, "protocol": "simple"})
            for mode in ("read-write", "read-only")
            for clients in (16, 4)
        ]
    )
    assert [chart.subtitle for chart in charts] == [
        "tps · mode=read-only · protocol=simple · against off",
        "tps · mode=read-write · protocol=simple · against off",
    ]
    assert ticks(charts[0]) == ["scale 1<br>clients=4", "scale 1<br>clients=16"]


def test_queries_are_in_numeric_order_with_a_chart_for_each_scale():
    queries = sorted(range(1, 23), key=str)
    charts = drawn(
        [
            comparison(workload="tpch", metric="time", params={"scale": scale, "query": query})
            for scale in (10, 2)
            for query in queries
        ]
    )
    assert [(chart.kind, chart.subtitle) for chart in charts] == [
        ("olap", "time · scale=2 · against off"),
        ("olap", "time · scale=10 · against off"),
    ]
    assert ticks(charts[0]) == [str(query) for query in range(1, 23)]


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


def test_a_setting_keeps_its_colour_and_a_missing_mark_leaves_a_gap():
    oltp, cases = drawn(
        [
            comparison(setting="ibrs"),
            comparison(setting="ibrs", params={"scale": 10}),
            comparison(setting="pti", params={"scale": 10}),
            comparison(setting="pti", workload="syscall"),
        ]
    )
    ibrs, pti = marks(oltp)
    assert ibrs["marker"]["color"] != pti["marker"]["color"] == marks(cases)[0]["marker"]["color"]
    assert [round(place) for place in pti["x"]] == [1]


def test_each_verdict_has_a_shape_of_its_own_which_the_legend_names():
    verdicts = ["slower", "faster", "equivalent", "inconclusive"]
    chart = only_chart(
        *(comparison(params={"scale": n}, verdict=verdict) for n, verdict in enumerate(verdicts)),
        comparison(params={"scale": 9}, verdict="inconclusive", ci_low=None, ci_high=None),
    )
    (trace,) = marks(chart)
    assert len(set(trace["marker"]["symbol"])) == 5
    assert legend(chart) == ["pti", *verdicts, "inconclusive, no interval"]
    assert [each["marker"]["symbol"] for each in chart.figure["data"][2:]] == trace["marker"]["symbol"]
    assert (trace["error_y"]["array"][4], trace["error_y"]["arrayminus"][4]) == ("NaN", "NaN")
    assert "no interval" in trace["hovertext"][4]


def test_a_setting_that_changed_nothing_says_so_in_place_of_a_verdict_and_a_number():
    warnings = (Caution("changed_nothing", ""), Caution("host_unknown", ""))
    idle = comparison(verdict="inconclusive", finding="changed nothing", changed_nothing=True, warnings=warnings)
    chart = only_chart(idle)
    (trace,) = marks(chart)
    assert legend(chart) == ["pti", "changed nothing"]
    assert trace["text"][0].replace("<br>", "").strip() == "changed nothing"
    assert trace["hovertext"][0].endswith("<br>changed nothing, so this ratio is noise")
    go.Figure(chart.figure)


@pytest.mark.parametrize("ratio", [0.00042, 0.9, 12.5, 123.4])
def test_the_terminal_gives_a_ratio_the_digits_that_the_chart_does(ratio):
    drawn, output = comparison(ratio=ratio), io.StringIO()
    print_comparisons({"comparisons": [asdict(drawn)], "warning_groups": []}, Console(file=output, width=80))
    percent = html.unescape(marks(only_chart(drawn))[0]["text"][0]).strip()
    assert float(percent.removesuffix("%")) / 100 == pytest.approx(float(spell_ratio(ratio)), rel=1e-12)
    assert spell_ratio(ratio) in output.getvalue().split()


def test_caveats_are_named():
    (trace,) = marks(only_chart(comparison(caveats=("unverified",), corrected=False)))
    assert trace["hovertext"][0].endswith("<br>unverified, uncorrected")


@given(st.lists(st.floats(1e-150, 1e150), min_size=3, max_size=3).map(sorted))
def test_the_axis_holds_one_and_every_interval(values):
    low, ratio, high = values
    chart = only_chart(comparison(ratio=ratio, ci_low=low, ci_high=high))
    axis = chart.figure["layout"]["yaxis"]
    place = math.log10 if axis["type"] == "log" else float
    assert marks(chart)[0]["y"] == [ratio]
    assert axis["range"][0] < place(min(low, 1)) <= place(max(high, 1)) < axis["range"][1]
    assert ("log scale" in axis["title"]["text"]) == (axis["type"] == "log")
    assert ("axis cut" in axis["title"]["text"]) == (axis["type"] == "linear" and axis["range"][0] > 0)
    assert 1 in axis.get("tickvals", [1])


_PARAMS = st.dictionaries(
    st.sampled_from(["scale", "query", "case", "mode"]), st.sampled_from([1, 2.5, "ram", "x", ""]), max_size=3
)


@given(
    st.lists(
        st.tuples(st.sampled_from(["pgbench", "tpch", "w"]), st.sampled_from("ab"), st.sampled_from("st"), _PARAMS),
        unique_by=lambda each: json.dumps(each, sort_keys=True),
    )
)
def test_every_comparison_has_one_mark_and_a_place_of_its_own(series):
    charts = drawn(
        [
            comparison(workload=workload, metric=metric, setting=setting, params=params, ratio=number + 1)
            for number, (workload, metric, setting, params) in enumerate(series)
        ]
    )
    traces = [trace for chart in charts for trace in marks(chart)]
    assert sorted(ratio for trace in traces for ratio in trace["y"]) == list(range(1, len(series) + 1))
    assert all(len(set(trace["x"])) == len(trace["x"]) for trace in traces)


def test_markup_in_names_reaches_no_label():
    markup = "<a>%{y}$x$&lt;"
    named = dict.fromkeys(("machine", "workload", "metric", "setting", "baseline"), markup)
    chart = only_chart(*(comparison(**named, params={"case": markup, markup: n}) for n in (1, 2)))
    figure = json.dumps(chart.figure).replace("<br>", "").replace('"tickformat": ".4~%"', "")
    assert not set("<>%$") & set(figure)
    assert html.unescape(legend(chart)[0]) == markup
    assert chart.title == markup


@given(st.text())
def test_escaping_loses_nothing(text):
    assert html.unescape(escape(text)) == text


@pytest.mark.parametrize(
    "fields", [{}, {"ci_high": 50.0}, {"ci_low": None, "ci_high": None, "verdict": "inconclusive"}]
)
def test_plotly_accepts_the_figure(fields):
    figure = go.Figure(only_chart(comparison(**fields)).figure)
    assert figure.data[0].y == (0.9,)
