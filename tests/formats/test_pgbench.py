"""The texts in this file are synthetic, after pgbench's source. Those in outputs/ are from pgbench 15."""

import pytest

from mitigauge_core.formats.base import FormatError
from mitigauge_core.formats.tools.pgbench import PgbenchRun, parse, parse_pgbench, recognises
from tests.support.parsed_views import cases, causes, output, primaries, samples

OLD = """\
starting vacuum...end.
transaction type: SELECT only
scaling factor: 10
query mode: simple
number of clients: 4
number of threads: 2
duration: 60 s
number of transactions actually processed: 60000
tps = 999.500000 (including connections establishing)
tps = 1000.250000 (excluding connections establishing)
"""


def test_repeats_are_pooled_and_other_parameters_are_not():
    parsed = parse(output("pgbench/15-three-runs.txt"))
    common = {"scale": 1, "mode": "read-only", "protocol": "simple"}
    assert cases(parsed) == [
        ({**common, "clients": 2, "threads": 2, "transactions": 200}, [5489.453388, 9420.187462]),
        (
            {**common, "mode": "read-write", "protocol": "prepared", "clients": 1, "threads": 1, "transactions": 100},
            [823.248539],
        ),
    ]
    tps, latency = parsed.results[:2]
    assert (tps.unit, tps.better, tps.line, tps.last_digit, tps.tool_version) == ("1/s", "higher", 3, 1e-6, "15.18")
    assert (latency.unit, latency.better, latency.primary) == ("ms", "lower", False)


def test_old_versions_give_both_rates():
    parsed = parse(OLD)
    assert primaries(parsed) == [("pgbench", "tps", "1/s", [1000.25])]
    assert samples(parsed, "tps_including_connections") == [[999.5]]
    assert parse_pgbench(OLD) == [PgbenchRun(4, 1000.25, 60000)]


@pytest.mark.parametrize(
    ("printed", "name", "value"),
    [
        ("Update only pgbench_accounts", "mode", "read-write"),
        ("TPC-B (sort of)", "mode", "tpcb-like"),
        ("<builtin: TPC-B (sort of)>", "mode", "tpcb-like"),
        ("/srv/pti-on/lookup.sql", "script", "lookup.sql"),
    ],
)
def test_the_script_is_named_alike_in_every_version_and_folder(printed, name, value):
    assert parse(OLD.replace("SELECT only", printed)).results[0].params[name] == value


def test_several_scripts_and_reconnecting_are_parameters():
    mixed = parse(output("pgbench/15-two-scripts.txt"))
    assert mixed.results[0].params["script"] == "read-only@9+read-write@1"
    assert samples(mixed, "latency") == [[0.396]]
    assert parse(output("pgbench/15-reconnect.txt")).results[0].params["reconnect"] is True


def test_under_a_rate_limit_latency_is_judged():
    parsed = parse(output("pgbench/15-rate.txt"))
    assert primaries(parsed) == [("pgbench", "latency", "ms", [0.842])]
    assert [caution.code for caution in parsed.cautions] == ["rate_limited"]


def test_an_aborted_run_spoils_neither_neighbour():
    text = output("pgbench/15-aborted-between-two.txt")
    parsed = parse(text)
    assert samples(parsed, "tps") == [[7562.580352, 4649.648952]]
    (failed,) = parsed.failed_runs
    assert (failed.line, failed.printed[0].samples) == (16, [8146.639511])
    with pytest.raises(FormatError, match="aborted"):
        parse_pgbench(text)


@pytest.mark.parametrize(
    "spoilt",
    [
        OLD.replace("end.\n", "end.\nClient 3 aborted in state 1: FATAL:  terminating connection\n"),
        OLD.replace("end.\n", "end.\nclient 3 aborted in command 1\nRun was aborted; results are incomplete.\n"),
        OLD + "client 3 aborted in command 1 of script 0\n",
        OLD.replace("processed: 60000", "processed: 10/400"),
        OLD[:-40],
        "starting vacuum...end.\nprogress: 1.0 s, 900.0 tps, lat 1.1 ms stddev 0.1\n",
    ],
)
def test_ways_to_fail_in_old_versions(spoilt):
    assert recognises(spoilt)
    parsed = parse(OLD + spoilt.rstrip("\n") + "\n" + OLD)
    assert (samples(parsed, "tps"), len(parsed.failed_runs)) == ([[1000.25, 1000.25]], 1)


@pytest.mark.parametrize(
    ("name", "cause"), [("no-database", "does not exist"), ("serialization-failures", "123 of pgbench's")]
)
def test_failures_name_their_cause(name, cause):
    parsed = parse(output(f"pgbench/15-{name}.txt"))
    assert not parsed.results
    assert cause in causes(parsed)[0]


def test_a_vacuum_that_fails_is_harmless():
    text = OLD.replace("end.\n", '\npgbench: error: ERROR:  relation "pgbench_tellers" does not exist\nend.\n')
    assert (samples(parse(text), "tps"), parse(text).failed_runs) == ([[1000.25]], [])


def test_decimal_commas_timestamps_and_lone_rates():
    stamped = "".join(f"2024-05-01T10:00:00.1234567Z {line}\n" for line in OLD.splitlines())
    for text in (OLD.replace("0.25", "0,25"), stamped, OLD.splitlines()[-1]):
        assert samples(parse(text), "tps") == [[1000.25]]
