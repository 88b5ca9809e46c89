"""The texts in this file are synthetic, after sysbench's source. Those in outputs/ are from sysbench 1.0.20."""

import pytest

from mitigauge_core.formats.tools.sysbench import parse, recognises
from tests.support.parsed_views import cases, causes, output, primaries, samples

OLD = """\
sysbench 0.4.12:  multi-threaded system evaluation benchmark

Running the test with following options:
Number of threads: 2

{}

Test execution summary:
    total time:                          4.0000s
    total number of events:              1000
    per-request statistics:
         avg:                                  8.00ms
         approx.  95 percentile:               9.50ms
"""
NEW_FILEIO = """\
sysbench 1.1.0 (using bundled LuaJIT 2.1.0-beta3)
Running the test with following options:
Number of threads: 1
Extra file open flags: directio
Block size 16KiB
Doing random r/w test
Throughput:
         read:  IOPS=600.00 9.38 MiB/s (9.83 MB/s)
         write: IOPS=400.00 6.25 MiB/s (6.55 MB/s)
         fsync: IOPS=1280.00
Latency (ms):
         avg:                                  0.44
"""


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("memory", [("sysbench-memory", "throughput", "MiB/s", [2712.73])]),
        ("fileio", [("sysbench-fileio", "requests", "1/s", [462885.1])]),
        ("oltp", [("sysbench-oltp", "tps", "1/s", [455.38])]),
        ("oltp-rate", [("sysbench-oltp", "latency", "ms", [2.45])]),
        ("checkpoint", [("sysbench-cpu", "events", "1/s", [3046.76])]),
        (
            "mutex-and-threads",
            [
                ("sysbench-mutex", "time", "s", [0.0101]),
                ("sysbench-threads", "events", "1/s", [pytest.approx(1065 / 1.0007)]),
            ],
        ),
    ],
)
def test_each_test_has_one_primary_metric(name, expected):
    parsed = parse(output(f"sysbench/1.0-{name}.txt"))
    assert (primaries(parsed), parsed.failed_runs) == (expected, [])
    assert all(result.better and result.tool_version == "1.0.20" for result in parsed.results)


def test_repeats_are_pooled():
    parsed = parse(output("sysbench/1.0-cpu.txt"))
    assert cases(parsed) == [
        ({"max_prime": 10000, "threads": 1}, [2435.22, 2692.03]),
        ({"max_prime": 10000, "threads": 2}, [2065.49]),
    ]
    assert samples(parsed, "latency_p99") == [[15.83]]


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        ("Doing CPU performance benchmark", ("sysbench-cpu", "events", "1/s", [250])),
        ("Doing mutex performance test", ("sysbench-mutex", "time", "s", [4])),
        ("Doing OLTP test.\ntransactions: 1000 (250.00 per sec.)", ("sysbench-oltp", "tps", "1/s", [250])),
        ("Doing random read test\n 250.00 Requests/sec executed", ("sysbench-fileio", "requests", "1/s", [250])),
    ],
)
def test_old_versions_have_the_same_metrics(lines, expected):
    assert primaries(parse(OLD.format(lines))) == [expected]


def test_sizes_and_throughputs_have_one_spelling():
    fileio = "Block size 1024Kb\nRead 2Mb  Written 0b  Total transferred 2Mb  (512Kb/sec)\n 0.50 Requests/sec executed"
    parsed = parse(OLD.format(fileio))
    assert (parsed.results[0].params["block_size"], samples(parsed, "throughput")) == ("1MiB", [[0.5]])


def test_the_file_report_of_version_1_1():
    parsed = parse(NEW_FILEIO)
    assert (samples(parsed, "requests"), samples(parsed, "throughput")) == ([[1000]], [[15.63]])
    assert parsed.results[0].params["flags"] == "directio"


def test_scripts_that_report_alike_are_told_apart_by_their_command_lines():
    report = output("sysbench/1.0-oltp.txt")
    insert, update = (
        f"$ sysbench --tables=2 {script} run\n{report}" for script in ("oltp_insert", "oltp_update_index")
    )
    assert [params["script"] for params, _ in cases(parse(insert + update))] == ["oltp_insert", "oltp_update_index"]
    assert cases(parse(insert)) == cases(parse(report))


@pytest.mark.parametrize(
    ("spoilt", "cause"),
    [
        (output("sysbench/1.0-fileio-unprepared.txt"), "Cannot open file"),
        (output("sysbench/1.0-oltp-fatal.txt"), "does not exist"),
        (output("sysbench/1.0-oltp.txt").partition("SQL statistics")[0], "cut short"),
        (OLD.format("FATAL: The --max-time limit has expired, forcing shutdown..."), "forcing shutdown"),
    ],
)
def test_a_failed_run_spoils_neither_neighbour(spoilt, cause):
    assert recognises(spoilt)
    good = output("sysbench/1.0-oltp.txt")
    parsed = parse(good + spoilt + good)
    assert cases(parsed) == [({"mode": "read-write", "threads": 1}, [455.38, 455.38])]
    (found,) = causes(parsed)
    assert cause in found
