import pytest

from mitigauge_core.formats.base import FormatError
from mitigauge_core.formats.tools import perf_stat
from tests.support.tool_outputs import only_failure, output, result_of


def read(name):
    return perf_stat.parse(output(f"perf_stat/{name}"))


def synthetic(count, elapsed, runs=""):
    return f" Performance counter stats for './a'{runs}:\n\n  {count}\n\n  {elapsed}\n"


def test_only_the_elapsed_time_is_primary():
    (primary,) = [each for each in read("plain.txt").results if each.primary]
    assert (primary.metric, primary.samples, primary.params) == ("elapsed", [0.052002468], {"command": "sleep 0.05"})


def test_the_deviation_is_recovered_from_the_standard_error():
    summary = result_of(read("repeat.txt"), "elapsed").summary
    assert (summary.n, summary.mean, summary.stddev) == (4, 0.021827, 0.000302)
    old = synthetic("2.500000 task-clock (msec)", "2.000000000 seconds time elapsed ( +- 1.00% )", " (9 runs)")
    assert result_of(perf_stat.parse(old), "elapsed").summary.stddev == pytest.approx(0.06)


def test_a_table_of_runs_gives_samples():
    assert result_of(read("table.txt"), "elapsed").samples == [0.0219872, 0.0220915, 0.0219159, 0.0220042]


@pytest.mark.parametrize(
    ("count", "elapsed", "value"),
    [
        ("66,134", "1.5", 66134),
        ("66,134", "1,5", 66.134),
        ("66.134", "1,5", 66134),
        ("1\u202f066\u202f134", "1,5", 1066134),
    ],
)
def test_the_elapsed_time_shows_the_decimal_mark(count, elapsed, value):
    file = perf_stat.parse(synthetic(f"{count} cycles # 1 GHz", f"{elapsed} seconds time elapsed"))
    assert result_of(file, "cycles").samples == [value]


@pytest.mark.parametrize(("name", "switches"), [("per-cpu.txt", 25), ("per-core.csv", 22)])
def test_cpus_add_up(name, switches):
    assert result_of(read(name), "cs").samples == [switches]


def test_separated_runs():
    file = perf_stat.parse(output("perf_stat/separated.csv") + output("perf_stat/separated.csv").partition("\n")[2])
    assert result_of(file, "elapsed").samples == [0.021609437] * 2
    assert result_of(read("separated-repeat.csv"), "task-clock").samples == [1.68]
    assert result_of(read("lines.json"), "elapsed").samples == [0.012287884]


@pytest.mark.parametrize(("name", "switches"), [("interval.txt", [13, 6, 6]), ("interval.csv", [11, 9, 5])])
def test_intervals_are_samples_without_the_short_last_one(name, switches):
    assert result_of(read(name), "cs", interval_ms=100).samples == switches


def test_a_decimal_comma_between_commas_is_refused():
    with pytest.raises(FormatError, match="line 1: the comma is both"):
        perf_stat.parse("1,14,msec,task-clock,1144979,100,00,0,CPUs utilized\n")


def test_failures():
    assert "Segmentation fault" in only_failure(read("crashed.txt")).cause
    assert "cut off" in only_failure(perf_stat.parse(synthetic("5 cycles", ""))).cause
