"""The texts in this file are synthetic. Those in outputs/ are from psql 15."""

import pytest

from mitigauge_core.formats.tools.psql import parse, parse_timings
from tests.support.parsed_views import cases, causes, output


@pytest.mark.parametrize("name", ["echo-all", "echo-queries", "interactive"])
def test_statements_are_named_alike_however_they_were_echoed(name):
    parsed = parse(output(f"psql/15-{name}.txt"))
    assert [(params["statement"], len(times)) for params, times in cases(parsed)] == [
        ("SELECT count(*) FROM pgbench_accounts", 2),
        ("EXPLAIN ANALYZE SELECT 1", 1),
        ("CREATE TEMP TABLE t (a int)", 1),
    ]
    (cause,) = causes(parsed)
    assert "division by zero" in cause


def test_without_an_echo_a_failed_statement_keeps_its_position():
    text = output("psql/15-no-echo.txt")
    parsed = parse(text)
    assert [params["position"] for params, _ in cases(parsed)] == [1, 3, 4, 5]
    assert [caution.code for caution in parsed.cautions] == ["named_by_position"]
    assert parse_timings(text) == [31.883, 0.305, 0.172, 29.133, 1.195]


def test_a_statement_after_a_change_is_another_case_but_a_second_session_is_a_repeat():
    query = "SELECT * FROM t;\n(0 rows)\nTime: {} ms\n"
    text = (
        "Timing is on.\n" + query.format("9.000") + "CREATE INDEX ON t (a);\nTime: 5.000 ms\n" + query.format("1.000")
    )
    assert cases(parse(text * 2)) == [
        ({"statement": "SELECT * FROM t"}, [9, 9]),
        ({"statement": "CREATE INDEX ON t (a)"}, [5, 5]),
        ({"occurrence": 2, "statement": "SELECT * FROM t"}, [1, 1]),
    ]


def test_sessions_without_an_echo_are_repeats_only_if_their_answers_agree():
    session = "Timing is on.\n count\n-------\n {}\n(1 row)\n\nTime: 2.000 ms\n"
    assert cases(parse(session.format(7) * 2)) == [({"position": 1}, [2, 2])]
    assert len(parse(session.format(7) + session.format(8)).results) == 2


def test_long_statements_that_differ_late_stay_apart():
    text = "".join(f"SELECT {'a, ' * 100}{last};\nTime: 1.000 ms\n" for last in "xy")
    assert len(parse(text).results) == 2


@pytest.mark.parametrize("line", ["Time: 1693,340 ms (00:01,693)", "Zeit: 1693,340 ms", "Durée : 1693,340 ms"])
def test_locales(line):
    assert cases(parse(line)) == [({"position": 1}, [1693.34])]


def test_a_statement_that_never_ended_is_a_failed_run():
    assert causes(parse("Timing is on.\nSELECT pg_sleep(99);\n")) == ["2: The log ends before the statement's time."]


def test_an_untimed_setting_does_not_lend_its_name():
    text = "SET jit = off;\nSELECT 1;\nTime: 2.000 ms\n"
    assert cases(parse(text)) == [({"statement": "SELECT 1"}, [2])]
