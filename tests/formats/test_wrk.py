import pytest

from mitigauge_core.formats.tools import wrk
from tests.support.tool_outputs import only_failure, output, result_of, results_of

TWO_RUNS = output("wrk/two-runs.txt")


def synthetic(planned="30s", elapsed="30.01s", latency="1.50ms", extra=""):
    return (
        f"Running {planned} test @ http://192.0.2.1/\n  2 threads and 8 connections\n    Latency {latency} 1.00ms\n"
        f"  1000 requests in {elapsed}, 1.00MB read\n{extra}Requests/sec: 33.32\nTransfer/sec: 2.00KB\n"
    )


def test_appended_runs_are_samples():
    result = result_of(wrk.parse(f"$ ./go\n{TWO_RUNS}$ "), "requests")
    assert (result.samples, result.last_digit, result.line) == ([12603.44, 12392.73], 0.01, 2)
    assert result.params == {"connections": 2, "duration": 1, "path": "/", "threads": 1}


def test_the_host_is_a_parameter_only_where_it_differs():
    file = wrk.parse(TWO_RUNS.replace("127.0.0.1", "user:secret@other", 1))
    assert [each.params["target"] for each in results_of(file, "requests")] == ["other:18473", "127.0.0.1:18473"]


@pytest.mark.parametrize(("printed", "milliseconds"), [("250.00us", 0.25), ("1.50s", 1500), ("1.00m", 60_000)])
def test_latency_is_in_milliseconds(printed, milliseconds):
    assert result_of(wrk.parse(synthetic(latency=printed)), "latency").samples == [milliseconds]


def test_error_responses_fail_a_run_and_a_few_are_a_caution():
    failed = only_failure(wrk.parse(output("wrk/not-found.txt")))
    assert (failed.cause, failed.printed[0].samples) == ("9,787 of 9,787 responses were errors.", [9782.69])
    file = wrk.parse(synthetic(extra="  Non-2xx or 3xx responses: 3\n"))
    assert file.results
    assert [each.code for each in file.cautions] == ["request_errors"]


def test_an_interrupted_run_is_told_from_a_rounded_duration():
    assert only_failure(wrk.parse(synthetic(elapsed="4.20s"))).cause == "The run was stopped after 4.20s of 30s."
    assert not wrk.parse(synthetic(planned="2m", elapsed="1.50m")).failed_runs


def test_failed_runs_leave_the_others():
    file = wrk.parse(output("wrk/refused.txt") + TWO_RUNS[:200] + "\n" + TWO_RUNS)
    assert (len(result_of(file, "requests").samples), [each.line for each in file.failed_runs]) == (2, [1, 2])


def test_latency_is_primary_at_a_fixed_rate():
    extra = "  Latency Distribution (HdrHistogram - Recorded Latency)\n 99.000%    4.00ms\n 99.900%    9.00ms\n"
    file = wrk.parse(synthetic(extra=extra))
    assert (result_of(file, "latency").primary, result_of(file, "latency_p99").samples) == (True, [4.0])
