"""Every kind of drawing, on synthetic marks."""

import html
import json
import re
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial
from urllib.parse import parse_qs, urlsplit

import plotly.graph_objects as go
import pytest

from mitigauge.insight.answers.addresses import address
from mitigauge.insight.answers.cases import telling
from mitigauge.insight.answers.marks import Mark
from mitigauge.insight.states.changes import Change
from mitigauge.present.charts.assembly import by_setting, chart_of
from mitigauge.present.charts.bars import draw_in_order, draw_ranking
from mitigauge.present.charts.heat_map import draw_heat_map
from mitigauge.present.charts.samples import draw_samples
from mitigauge.present.charts.style import PALETTE, colours_for
from mitigauge.present.charts.timeline import Step, TimelineEvent, draw_timeline

DAY = datetime(2026, 1, 1, tzinfo=UTC)
SOLID = Mark(
    **{"machine": "db1", "workload": "w", "params": {}, "metric": "tps", "unit": "1/s", "better": "higher"},
    **{"primary": True, "setting": "on", "against": "off", "value": 0.9, "low": 0.88, "high": 0.93},
    **{"outcome": "slower", "caveats": (), "measured_at": DAY},
)
DOUBTS = [
    {},
    {"outcome": "inconclusive"},
    {"caveats": ("unverified",)},
    {"caveats": ("single_trial",)},
    {"caveats": ("missing_cases",)},
    {"caveats": ("different_kernels",)},
]
MARKUP = "<a href=x>%{y}$x$&lt;"
TIMELINE = partial(
    draw_timeline, events=[TimelineEvent(DAY, [Change("kernel", MARKUP)])], steps=[Step("on", DAY, 0.9, 0.89)]
)
ABSOLUTE = {"against": None, "outcome": None}


def drawn(draw, *changes):
    placed = [((f"{MARKUP}{place}",), replace(SOLID, **each)) for place, each in enumerate(changes)]
    return chart_of("cases", MARKUP, [MARKUP], by_setting(placed, {}, MARKUP), draw)


def data(chart):
    return [trace for trace in chart.figure["data"] if "customdata" in trace]


@pytest.mark.parametrize(
    ("draw", "kind"),
    [
        *((each, {}) for each in (draw_ranking, draw_in_order, draw_heat_map, TIMELINE)),
        *((each, ABSOLUTE) for each in (draw_ranking, TIMELINE, partial(draw_samples, samples=[[0.8, 1], []]))),
    ],
)
def test_plotly_accepts_it_and_no_name_becomes_markup(draw, kind):
    named = dict.fromkeys(("machine", "workload", "metric", "setting", "unit", "description"), MARKUP)
    chart = drawn(draw, named | kind, {"low": None, "high": None, "value": 0.5} | kind)
    go.Figure(chart.figure)
    if narrow := chart.narrow:
        go.Figure([each | narrow.trace for each in chart.figure["data"]], chart.figure["layout"] | narrow.layout)
    text = json.dumps([chart.figure, narrow and narrow.layout], allow_nan=False)
    assert not re.search(r"<a|%\{y|\$x", text)
    assert MARKUP in html.unescape(text)


@pytest.mark.parametrize("draw", [draw_ranking, TIMELINE])
def test_every_doubt_has_the_same_look_and_the_key_names_them(draw):
    chart = drawn(draw, *DOUBTS)
    (trace,) = data(chart)
    sure, *doubtful = trace["marker"]["color"]
    assert len(set(doubtful)) == 1
    assert sure not in doubtful
    assert "uncertain: too noisy, unverified, single trial, missing cases and different kernels." in chart.key


def test_so_it_has_in_a_heat_map_and_all_heat_maps_have_one_scale():
    sure, doubtful = data(drawn(draw_heat_map, *DOUBTS))
    assert [each is not None for each in doubtful["z"][0]] == [False] + [True] * (len(DOUBTS) - 1)
    (dearer,) = data(drawn(draw_heat_map, {"value": 0.2}))
    assert [dearer[name] for name in ("zmin", "zmax", "colorscale")] == [
        sure[name] for name in ("zmin", "zmax", "colorscale")
    ]


def test_a_cell_leads_to_its_own_row():
    chart = drawn(
        draw_heat_map, {"value": 0.5}, {"setting": "a", "value": 2, "outcome": "inconclusive"}, {"value": 0.7}
    )
    cells = [
        (index, 1 - z)
        for trace in data(chart)
        for indices, logs in zip(trace["customdata"], trace["z"], strict=True)
        for index, z in zip(indices, logs, strict=True)
        if index is not None
    ]
    assert sorted(cells) == [(index, pytest.approx(row.value)) for index, row in enumerate(chart.rows)]


def test_absolute_bars_start_at_zero_and_carry_their_values():
    chart = drawn(draw_ranking, ABSOLUTE, ABSOLUTE | {"value": 500, "high": 600})
    assert (data(chart)[0]["x"], chart.figure["layout"]["xaxis"]["range"][0]) == ([0.9, 500], 0)
    assert [each.strip() for each in chart.figure["data"][1]["text"]] == ["<b>0.9</b>", "<b>500</b>"]


@pytest.mark.parametrize(("settings", "kind"), [(3, "bar"), (4, "heatmap")])
def test_a_heat_map_takes_over_from_too_many_bars(settings, kind):
    placed = [((str(case),), replace(SOLID, setting=f"s{n}")) for case in range(10) for n in range(settings)]
    assert chart_of("cases", "", [], by_setting(placed, {})).figure["data"][0]["type"] == kind


def test_thinned_samples_keep_their_extremes_and_say_so():
    samples = [1 + (n * 7919 % 50_000) / 50_000 for n in range(50_000)]
    chart = drawn(partial(draw_samples, samples=[samples]), ABSOLUTE)
    dots = chart.figure["data"][0]["y"]
    assert (len(dots), min(dots), max(dots)) == (6000, min(samples), max(samples))
    assert "6000 samples are drawn" in chart.key
    assert chart.figure["layout"]["yaxis"]["range"][1] > max(samples)


def test_a_series_keeps_its_colour_unless_another_in_the_chart_has_it():
    assert colours_for({"a": 3, "b": 3, "c": 0}) == {"a": PALETTE[3], "b": PALETTE[1], "c": PALETTE[0]}


def test_a_parameter_that_follows_from_another_does_not_name_a_case():
    cases = [
        {"mode": mode, "seconds": seconds, "scale": scale}
        for mode, seconds in (("ro", 1), ("rw", 2))
        for scale in (1, 2)
    ]
    assert telling([replace(SOLID, params=each) for each in cases]) == ["mode", "scale"]


@pytest.mark.parametrize(
    ("name", "spelled"), [("off", "off"), ("4.10", '"4.10"'), ("true", '"true"'), ("a&b=c", "a&b=c")]
)
def test_an_address_keeps_a_name_from_being_read_as_a_number(name, spelled):
    assert parse_qs(urlsplit(address("/x", baseline=name, skip=None)).query) == {"baseline": [spelled]}
