"""All texts here are synthetic, after the tool's source."""

from mitigauge_core.formats.tools.syscall_timing import parse, recognises
from tests.support.parsed_views import cases, causes

HEADER = "Clock resolution: 0.000000001\ntest\tloop\ttime\titerations\tperiteration\n"
ROWS = """\
getuid\t0\t1.000000000\t10000000\t0.000000100
getuid\t1\t1.000000000\t9900990\t0.000000101
fork\t0\t1.500000000\t1\t0.1500000000
"""


def test_each_test_is_a_case_in_nanoseconds():
    parsed = parse(HEADER + ROWS)
    assert cases(parsed) == [({"case": "getuid"}, [100, 101]), ({"case": "fork"}, [1.5e9])]
    assert (parsed.results[0].unit, parsed.results[0].last_digit, parsed.results[0].line) == ("ns", 1, 3)


def test_runs_that_did_not_end():
    assert recognises(HEADER)
    parsed = parse(HEADER + HEADER + ROWS + "syscall_timing: fork: Resource unavailable\n" + ROWS[:38])
    assert len(parsed.results[0].samples) == 2
    assert causes(parsed) == [
        "2: syscall_timing started, but finished no loop.",
        "8: syscall_timing failed: syscall_timing: fork: Resource unavailable.",
        "9: A loop of getuid is cut short.",
    ]
