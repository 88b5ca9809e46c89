from mitigauge_core.formats.tools import ab
from tests.support.tool_outputs import only_failure, output, result_of, results_of

PLAIN = output("ab/plain.txt")


def test_a_run_is_read():
    result = result_of(ab.parse(PLAIN), "requests")
    assert (result.samples, result.params, result.tool_version) == ([1149.91], {"concurrency": 2, "path": "/"}, "2.3")


def test_the_count_that_a_timed_run_reached_is_no_parameter():
    assert result_of(ab.parse(PLAIN + output("ab/timed.txt")), "requests").samples == [1149.91, 1943.96]


def test_runs_without_a_banner_against_two_servers_stay_apart():
    report = PLAIN[PLAIN.index("Server Software") :]
    file = ab.parse(report + report.replace("18473", "80"))
    assert [each.params["target"] for each in results_of(file, "requests")] == ["127.0.0.1:18473", "127.0.0.1:80"]


def test_a_page_of_varying_length_is_no_failure():
    file = ab.parse(output("ab/varying-length.txt"))
    assert result_of(file, "requests").params["keep_alive"] is True
    assert [each.code for each in file.cautions] == ["varying_length"]


def test_failures():
    assert only_failure(ab.parse(output("ab/not-found.txt"))).cause == "50 of 50 responses were errors."
    assert "Connection refused" in only_failure(ab.parse(output("ab/refused.txt"))).cause
    assert "cut off" in only_failure(ab.parse(PLAIN[: PLAIN.index("1149.91") + 3])).cause


def test_progress_that_stops_short_shows_an_interrupted_run():
    interrupted = PLAIN.replace("Finished 200 requests\n", "")
    assert only_failure(ab.parse(interrupted)).cause == "The run was stopped after 200 requests."
