import json

import pytest

from mitigauge_core.formats.tools import hyperfine
from tests.support.tool_outputs import only_failure, output, result_of

CSV = output("hyperfine/scan.csv")


def test_json_keeps_every_run():
    result = result_of(hyperfine.parse(output("hyperfine/scan.json")), "elapsed", command="sleep 0.02", t=0.02)
    assert (len(result.samples), result.samples[1], result.unit, result.better) == (4, 0.02162449648, "s", "lower")


def test_only_the_runs_that_failed_are_set_aside():
    export = json.loads(output("hyperfine/scan.json"))
    export["results"][0]["exit_codes"] = [0, 1, None, 0]
    file = hyperfine.parse(json.dumps(export))
    assert len(result_of(file, "elapsed", t=0.01).samples) == 2
    causes = ["1 of 4 runs ended with exit code 1.", "1 of 4 runs were ended by a signal."]
    assert [each.cause for each in file.failed_runs] == causes


@pytest.mark.parametrize("text", [CSV, "Title\n\n" + CSV.replace(",", ";").replace(".", ",").replace("mean", "Mean")])
def test_csv_gives_the_mean(text):
    assert result_of(hyperfine.parse(text), "elapsed", t=0.01).samples == [0.01134886923]


def test_the_terminal_gives_a_summary():
    summary = result_of(hyperfine.parse(output("hyperfine/scan.txt")), "elapsed", command="sleep 0.02").summary
    assert (summary.n, summary.mean, summary.stddev) == (4, 0.0225, 0.0013)


@pytest.mark.parametrize("name", ["ignored-failure.json", "ignored-failure.txt"])
def test_an_ignored_exit_code_is_a_failure(name):
    assert only_failure(hyperfine.parse(output(f"hyperfine/{name}"))).printed


def test_a_failed_command_leaves_the_others():
    file = hyperfine.parse(output("hyperfine/one-run-then-failure.txt"))
    assert (result_of(file, "elapsed").samples, [each.line for each in file.failed_runs]) == ([0.0115], [4])
