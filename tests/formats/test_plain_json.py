"""All figures here are synthetic."""

import json
from datetime import UTC, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mitigauge.ingest.readers.registry import FORMATS
from mitigauge_core.formats.base import FormatError
from mitigauge_core.formats.parsed import ParsedResult, ParsedSummary
from mitigauge_core.formats.plain_json import recognises
from tests.support.parsed_views import causes

(parse,) = (each.parse for each in FORMATS if each.name == "plain-json")
NAMES = {"machine": "db1", "setting": "off", "round": 1, "workload": "pgbench", "metric": "tps", "unit": "1/s"}
ENTRY = {**NAMES, "params": {"scale": "10"}, "samples": [1, 2.5]}


def listed(*entries):
    return "[\n" + ",\n".join(map(json.dumps, entries)) + "\n]"


def test_the_body_of_a_submission():
    entry = {**ENTRY, "primary": False, "resolution": 0.5, "date": "2024-05-01T10:00:00Z", "trial_id": "x"}
    text = (
        f'{{"comparisons": [{{"results": []}}],\n"factors": {{"off": {{"pti": "OFF"}}}}, "results": {listed(entry)}}}'
    )
    assert recognises(text)
    assert parse(text).results == [
        ParsedResult(
            3,
            **NAMES,
            params={"scale": 10},
            better="higher",
            samples=[1, 2.5],
            last_digit=0.5,
            primary=False,
            date=datetime(2024, 5, 1, 10, tzinfo=UTC),
            factors={"pti": "off"},
        )
    ]


def test_samples_are_pooled_and_summaries_are_not():
    summary = {**ENTRY, "samples": [], "n": 5, "mean": 2.0, "stddev": 0.1}
    text = listed(ENTRY, summary, {**ENTRY, "n": 2, "mean": 1.75, "stddev": 1.06, "status": "ok"}, summary)
    assert recognises(text)
    assert [(each.line, each.samples, each.summary) for each in parse(text).results] == [
        (2, [1, 2.5, 1, 2.5], None),
        (3, [], ParsedSummary(5, 2, 0.1)),
        (5, [], ParsedSummary(5, 2, 0.1)),
    ]


def test_a_status_other_than_ok_is_a_failed_run():
    parsed = parse(listed(ENTRY, {**ENTRY, "status": "timed-out", "problem": "Too slow."}))
    assert causes(parsed) == ["3: The status of result 2 is timed-out: Too slow."]
    assert parsed.results[0].samples == parsed.failed_runs[0].printed[0].samples == [1, 2.5]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (listed(ENTRY, {**ENTRY, "samples": ["1,5"]}), "line 3: the samples of result 2 must be a list of finite"),
        (listed({**ENTRY, "samples": [float("nan")]}), "line 2: the samples"),
        (listed({**ENTRY, "better": "faster"}), 'line 2: the better "faster" of result 1 is neither'),
        (listed({**NAMES, "mean": 2, "n": 5}), "line 2: the summary of result 1 needs"),
        (listed(NAMES), "line 2: result 1 has neither samples"),
        (listed(ENTRY)[:-2], "line 2: the JSON is cut short"),
        ("[" * 100_000, "line 1: the JSON is nested too deeply"),
    ],
    ids=range(7),
)
def test_faults_name_their_line(text, message):
    with pytest.raises(FormatError, match=message):
        parse(text)


def test_comparisons_alone_are_no_results():
    assert not recognises(json.dumps({"comparisons": [{**NAMES, "mean": 1}]}))


VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(st.characters(), max_size=5),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=2), inner, max_size=2),
    max_leaves=4,
)
KEYS = [*ENTRY, "n", "mean", "stddev", "date", "status", "problem", "better", "primary", "resolution"]


@settings(derandomize=True, deadline=None, max_examples=100)
@given(st.dictionaries(st.sampled_from(KEYS), VALUES, max_size=2), st.none() | VALUES)
def test_any_values_give_results_or_a_format_error(changes, factors):
    try:
        parsed = parse(json.dumps({"factors": factors, "results": [{**ENTRY, **changes}]}))
    except FormatError:
        return
    assert parsed.results or parsed.failed_runs
