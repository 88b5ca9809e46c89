"""`mitigauge compare`, on published figures and on synthetic ones."""

import json
import re
import subprocess
import sys

import pytest
from typer.testing import CliRunner

from mitigauge.cli.main import app
from mitigauge.ingest.imports.examples import PUBLISHED


def run(*arguments):
    result = CliRunner().invoke(app, ["compare", *map(str, arguments)], catch_exceptions=False, env={"COLUMNS": "80"})
    assert result.exit_code == 0, result.output
    return result.stdout


def comparisons(*arguments):
    return json.loads(run(*arguments, "--json"))["comparisons"]


def test_the_table_shows_ministats_figures():
    output = run(PUBLISHED / "freebsd-2018.csv", "--baseline", "pti-off-pcid-on", "--method", "ministat")
    assert "latency (ns) 232.5 ± 26.8779 187.651% ± 29.8653% 28.6058" in " ".join(output.split())


def test_eurolinuxs_single_values_give_ratios_and_no_verdict():
    found = comparisons(PUBLISHED / "eurolinux-2018.csv", "--baseline", "unpatched")
    select = [each for each in found if each["setting"] == "patched" and each["params"]["case"].startswith("select")]
    assert [(round(each["ratio"], 3), each["ci_low"], each["verdict"]) for each in select] == [
        (ratio, None, "inconclusive") for ratio in (0.965, 0.974, 0.969)
    ]


def test_the_json_document():
    document = json.loads(run(PUBLISHED / "rails-2018.csv", "--baseline", "pre-patch", "--json"))
    first = document["comparisons"][0]
    assert "run_id" not in document
    assert first["ratio"] == pytest.approx(159.8 / 161.8)
    assert [caution["code"] for caution in first["warnings"]] == ["no_replicates"]
    names = {"machine": "aws-m4.2xlarge", "workload": "rails-ruby-bench", "params": {"ruby": "2.3.4"}}
    metric = {"metric": "throughput", "unit": "1/s", "primary": True, "setting": "partial", "baseline": "pre-patch"}
    assert first.items() >= (names | metric).items()


def test_options_reach_the_statistics(tmp_path):
    (tmp_path / "off.csv").write_text("value (ms)\n50\n10.1\n10.0\n10.2\n10.15\n")
    (tmp_path / "on.csv").write_text("value (ms)\n5\n10.6\n10.5\n10.7\n10.55\n")
    (best,) = comparisons(tmp_path, "--skip-first", 1, "--aggregate", "best", "--machine", "db1")
    assert (best["machine"], best["ratio"], best["verdict"]) == ("db1", pytest.approx(10 / 10.5), "slower")
    for margin in ("10%", "0.1"):
        assert comparisons(tmp_path, "--skip-first", 1, "--margin", margin)[0]["finding"] == "equivalent within ±10%"


@pytest.mark.parametrize(
    ("off", "on", "verdict", "step"),
    [
        ("2.00;s", "3.00;s", "slower", "0.01 s"),
        ("2,00;s", "3,00;s", "slower", "0.01 s"),
        ("2.00;s", "3000;ms", "slower", "0.001 s"),
        ("2;s", "3;s", "inconclusive", "1 s"),
        ("0.30000000000000004;s", "0.3;s", "inconclusive", "0.1 s"),
    ],
)
def test_tied_values_are_known_to_the_digit_that_was_written(tmp_path, off, on, verdict, step):
    rows = "".join(f"off;{number};{off}\non;{number};{on}\n" for number in range(4))
    (tmp_path / "a.csv").write_text("setting;round;value;unit\n" + rows)
    (found,) = comparisons(tmp_path, "--baseline", "off")
    assert found["verdict"] == verdict
    assert f"steps of {step}," in found["warnings"][0]["message"]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("\x1b[2J\n.csv", "setting,value\noff,x\n", r"\x1b[2J\n.csv: line 2: the value 'x' is not a number"),
        ("a.csv", "setting,value\noff,-1\non,1\n", "has no usable sample under off"),
    ],
)
def test_a_fault_is_one_line_on_standard_error(tmp_path, name, content, cause):
    (tmp_path / name).write_text(content)
    command = [sys.executable, "-c", "from mitigauge.cli.main import main; main()", "compare", tmp_path / name]
    result = subprocess.run([*command, "--baseline", "off", "--json"], capture_output=True, text=True, check=False)
    assert (result.returncode, result.stdout, len(result.stderr.splitlines())) == (1, "", 1)
    assert cause in result.stderr


def bare_numbers(folder, **numbers):
    for setting, own in numbers.items():
        (folder / f"{setting}.txt").write_text("".join(f"{each}\n" for each in own))
    return sorted(folder.iterdir())


def test_only_the_terminal_names_flags(tmp_path):
    later = [100 + each % 3 for each in range(20)]
    files = bare_numbers(tmp_path, left=[10, 11, *later], right=[12, 10, *later])
    for options, flag in (([], "--protected"), ([], "--better"), (["--skip-first", 1], "give --skip-first 0")):
        assert flag in " ".join(run(*files, "--baseline", "left", *options).split())
    document = run(*files, "--baseline", "left", "--skip-first", 1, "--json")
    assert {"direction_unknown", "assumed_direction", "skipped_samples"} <= set(re.findall(r"\w+", document))
    assert not re.search(r" --\w|run's page", document)


def test_a_guessed_direction_is_said_once(tmp_path):
    caveat = run(*bare_numbers(tmp_path, off=[100, 101], on=[90, 91])).splitlines()[1]
    assert caveat == (
        "  Nothing says whether higher or lower is better, so the ratio may be upside down. "
        "For benchmark value, higher is taken to be better."
    )


def test_an_interval_that_is_missing_is_not_also_too_narrow(tmp_path):
    (tmp_path / "a.csv").write_text("setting,workload,unit,value\noff,lone,s,10\non,lone,s,12\n")
    assert "too few values for an interval" in run(tmp_path, "--baseline", "off")
    assert "too narrow" not in run(tmp_path, "--baseline", "off")
    (tmp_path / "b.csv").write_text(
        "setting,workload,unit,value\n" + "off,two,s,10\non,two,s,12\noff,two,s,9\non,two,s,13\n"
    )
    assert "so an interval may be too narrow. This holds for two." in run(tmp_path, "--baseline", "off")
