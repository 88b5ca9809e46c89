import pytest

from mitigauge_core.formats.base import FormatError
from mitigauge_core.formats.tools import redis_benchmark as redis
from tests.support.tool_outputs import only_failure, output, result_of, results_of

CSV = output("redis_benchmark/header.csv")
QUIET = output("redis_benchmark/quiet.txt")


def test_the_full_report():
    file = redis.parse(output("redis_benchmark/text.txt"))
    result = result_of(file, "requests", test="SET", clients=2, payload=3)
    assert (result.workload, result.samples) == ("redis", [35714.29])
    assert result_of(file, "latency_p99", test="SET").samples == [0.135]


def test_quiet_lines_and_commands_of_ones_own():
    assert result_of(redis.parse(QUIET), "requests", test="SET").samples == [40816.33]
    assert result_of(redis.parse(output("redis_benchmark/custom.txt")), "requests", test="eval return 1 0")


def test_options_are_parameters_only_where_they_differ():
    once = f"$ valkey-benchmark -q -c 2\n{QUIET}"
    assert result_of(redis.parse(once + once), "requests", test="SET").params == {"test": "SET"}
    file = redis.parse(f"{once}$ valkey-benchmark -q -c 2 -P 16\n{QUIET}")
    assert [each.params["pipeline"] for each in results_of(file, "requests", test="SET")] == [1, 16]


@pytest.mark.parametrize(
    "text",
    [
        CSV,
        CSV.partition("\n")[2],
        "My runs;;\n;;\n" + CSV.upper().replace('"', "").replace(",", ";").replace(".", ","),
        '"SET","36363.64"\n',
        "SET;36363,64\n",
    ],
)
def test_csv(text):
    assert redis.recognises(text)
    assert result_of(redis.parse(text), "requests", test="SET").samples == [36363.64]


def test_a_decimal_comma_that_splits_a_cell_is_refused():
    with pytest.raises(FormatError, match="line 2: has 15 cells"):
        redis.parse(CSV.replace('"', "").replace(".", ","))


@pytest.mark.parametrize("name", ["interrupted", "refused", "server-error"])
def test_failures(name):
    assert only_failure(redis.parse(output(f"redis_benchmark/{name}.txt")))


def test_a_cut_off_row_and_an_infinite_rate_are_no_samples():
    file = redis.parse('"SET","100.00"\n"SET","inf"\n"SET","10')
    assert (result_of(file, "requests").samples, len(file.failed_runs)) == ([100.0], 2)
