"""All texts here are synthetic."""

from datetime import UTC, datetime

import pytest

from mitigauge_core.formats.tools.tpch_log import parse, recognises
from tests.support.parsed_views import cases, causes

LOG = """\
1600000000.5 : QUERY 1 RUN 1 TIME 8.50000 : SUCCESS
1600000010.5 : QUERY 1 RUN 2 TIME 2.25000 : SUCCESS
1600000020.5 : QUERY 2 RUN 1 TIME 300.00000 : TIMEOUT
1600000030.5 : QUERY 2 RUN 2 TIME 1.12500 : SUCCESS
1600000040.5 : QUERY 3 RUN 1 TIME 4.1"""


def test_samples_are_milliseconds_in_run_order_and_failures_are_set_apart():
    parsed = parse(LOG)
    assert cases(parsed) == [({"query": 1}, [8500, 2250]), ({"query": 2}, [1125])]
    first = parsed.results[0]
    assert (first.workload, first.metric, first.unit, first.last_digit) == ("tpch", "time", "ms", 0.01)
    assert first.date == datetime.fromtimestamp(1600000000, UTC)
    assert causes(parsed) == [
        "3: Query 2 did not finish: its status is TIMEOUT.",
        "5: Query 3 did not finish: its line is cut short.",
    ]


def test_labels_become_settings_where_they_differ():
    row = "tpch {} 10 4 6 1 cached " + "0" * 32 + " 12.500000\n"
    (alone,) = parse(row.format("jit-on") * 2).results
    assert (alone.setting, alone.params) == ("", {"cache": "cached", "query": 6, "scale": 10, "workers": 4})
    assert [each.setting for each in parse(row.format("jit-on") + row.format("jit-off")).results] == [
        "jit-on",
        "jit-off",
    ]


@pytest.mark.parametrize("line", ["Q22: 1.5 s", "Query 22 iteration 0 took 1500.0 ms and returned 7 rows"])
def test_other_harnesses(line):
    assert recognises(line)
    assert cases(parse(line)) == [({"query": 22}, [1500])]


def test_queries_timed_by_gnu_time():
    text = "1 = 2.50\nCommand exited with non-zero status 2\n2 = 300.01\n3 = 0.75\n"
    assert recognises(text)
    assert cases(parse(text)) == [({"query": 1}, [2500]), ({"query": 3}, [750])]


@pytest.mark.parametrize("text", ["Q1: 1.5 s\nQ2: 2.5 s\n", "Q22: 1.5 s\nQ99: 2.5 s\n", "x = 1\n1 = 2.50\n"])
def test_other_suites_are_not_taken_for_it(text):
    assert not recognises(text)
