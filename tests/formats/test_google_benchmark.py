import pytest

from mitigauge_core.formats.tools import google_benchmark as benchmark
from tests.support.tool_outputs import output, result_of, results_of

NAMES = ["BM_getppid", "BM_fill<int, char>/64", "BM_fill<int, char>/4096", "BM_sleep/real_time"]
HEADER = "name,iterations,real_time,cpu_time,time_unit\n"


@pytest.mark.parametrize("name", ["repetitions.json", "repetitions.csv", "repetitions-tabular.txt"])
def test_only_repetitions_are_samples(name):
    file = benchmark.parse(output(f"google_benchmark/{name}"))
    results = results_of(file, "real_time")
    assert [(each.params["benchmark"], len(each.samples)) for each in results] == [(each, 3) for each in NAMES]
    assert results[-1].samples[0] == pytest.approx(1.6e6, rel=0.05)
    assert [each.cause for each in file.failed_runs] == ["BM_broken did not run: no device."] * 3


@pytest.mark.parametrize("name", ["aggregates.json", "aggregates.txt"])
def test_aggregates_alone_are_a_summary(name):
    summary = result_of(benchmark.parse(output(f"google_benchmark/{name}")), "real_time").summary
    assert (summary.n, summary.mean, summary.stddev) == pytest.approx((3, 238, 1.72), rel=0.005)


def test_the_console_counts_bytes_in_1024s():
    result = result_of(benchmark.parse(output("google_benchmark/console.txt")), "bytes_per_second", benchmark=NAMES[1])
    assert result.samples == [pytest.approx(17.961 * 2**30)]


def test_a_benchmark_may_be_named_like_a_statistic():
    file = benchmark.parse(f"{HEADER}column_mean,900,5.5,5.5,ns\n")
    assert result_of(file, "real_time").params == {"benchmark": "column_mean"}


def test_an_old_console_names_the_unit_in_its_header():
    synthetic = "Benchmark   Time(ns)    CPU(ns) Iterations\n---\nBM_copy/8   120   118   5000000\n"
    assert result_of(benchmark.parse(synthetic), "real_time").samples == [120]


def test_a_spreadsheets_copy():
    text = "Results;;;;\n" + HEADER.title().replace(",", ";") + ";;;;\nBM_a;900;1,234;1,5;us\n"
    assert result_of(benchmark.parse(text), "real_time").samples == [1234]


def test_a_crash_loses_only_the_last_benchmark():
    text = output("google_benchmark/repetitions.json")
    file = benchmark.parse(text[: text.index("BM_sleep")])
    assert (len(results_of(file, "real_time")), len(file.failed_runs)) == (3, 1)
