"""Workloads made of the owner's commands, under the real agent."""

import re
import shutil
from pathlib import Path

import psutil
import pytest

from mitigauge_agent.switches.base import Launch
from mitigauge_agent.workloads.bench import NoMonitor
from mitigauge_agent.workloads.custom.daemons import daemon_cautions
from mitigauge_agent.workloads.custom.patterns import Searcher
from mitigauge_core.errors import Cancelled
from tests.support.jobs import job_of, leave_job, workload

BACKTRACKING = f"run = 'echo {'1' * 60}'\n[metrics.m]\npattern = '((?:1+)+) ms'\nunit = 'ms'"


def figures(execution):
    return {each["metric"]: each for each in execution["measurements"]}


def test_parameters_data_patterns_and_every_phase(definitions, work_dir):
    definitions.write(
        "phases.toml",
        r"""
        prepare = 'echo $rows >made; echo prepared'
        before_each = 'echo x >>count'
        run = '''
        echo "made: $(cat $DATA/made), tone: $tone, block: $block, cpus: $CPUS"
        echo "rate: $(wc -l <count),000.50"
        sleep 0.2
        '''
        version = 'echo tool 1.2; echo more'
        clean_up = 'cp count $DATA/cleaned'
        samples = 2
        [parameters]
        rows = 7
        block = "2kB"
        tone = {default = "a b", choices = ["a b", "$(id) 'c"]}
        [metrics.rate]
        pattern = '^rate: (\S+)'
        unit = "1/s"
        [metrics.took]
        wall_time = true
        """,
    )
    first = definitions.tried("phases:tone=$(id) 'c")
    assert f"made: 7, tone: $(id) 'c, block: 2048, cpus: {first['resolved']['CPUS']}\n" in first["output"]
    rate, took = figures(first).values()
    assert (rate["samples"], rate["better"], rate["primary"], rate["resolution"]) == (
        [2000.5, 3000.5],
        "higher",
        True,
        0.01,
    )
    assert (took["better"], took["primary"]) == ("lower", False)
    assert [f"{each:.4f}" for each in took["samples"]] == re.findall(r"That took (\S+) s", first["output"])[1:]
    assert min(took["samples"]) >= 0.2
    assert first["tool_version"] == "tool 1.2"
    assert {each["seccomp"] for each in first["processes"]} <= {"off", "filter"}

    def data():
        return sorted((work_dir / "scratch").glob("phases@*"))

    assert [(each / "cleaned").read_text() for each in data()] == ["x\nx\nx\n"]
    assert not (work_dir / "scratch/custom-trial").exists()
    assert "Preparing" not in definitions.command("try", "phases:samples=1").stderr
    assert "made: 8," in definitions.tried("phases:rows=8,samples=1")["output"]
    assert len(data()) == 2
    definitions.write("phases.toml", "prepare = 'touch other'\nrun = 'true'")
    assert definitions.tried("phases")["status"] == "finished"
    assert [[each.name for each in folder.iterdir()] for folder in data()] == [["other"]]


def test_a_build_gets_the_settings_flags_and_is_held_to_them(definitions):
    definitions.write(
        "call.c", "int f(void) { return 0; }\nint (*volatile p)(void) = f;\nint main(void) { return p(); }"
    )
    recipe = "build = '$CC $CFLAGS -o call $HERE/call.c'\nbinary = 'call'\nrun = './call'\n"
    definitions.write("calls.toml", recipe)
    definitions.write("deaf.toml", recipe.replace("$CFLAGS", ""))
    assert definitions.tried("calls")["thunks"] == []
    assert definitions.tried("calls", "--setting", "retpoline-build")["thunks"]
    deaf = definitions.command("try", "deaf", "--setting", "retpoline-build")
    assert (deaf.returncode, "expects binary.thunks on, but it is off" in deaf.stderr) == (1, True)


def test_a_server_in_the_background_is_under_the_setting_and_lasts_one_sample(definitions, work_dir):
    definitions.write(
        "served.toml",
        """
        before_each = 'sleep 1000 & echo $! >>started'
        run = '''
        for pid in $(cat started); do if kill -0 $pid 2>/dev/null; then echo "alive: $pid"; fi; done
        echo "temporary: $(mktemp)"
        mkdir -p cache/module; chmod -R a-w cache
        '''
        """,
    )
    tried = definitions.tried("served")
    alive = re.findall(r"^alive: (\d+)", tried["output"], re.MULTILINE)
    assert len(alive) == len(set(alive)) == 4
    assert {each["name"]: each["count"] for each in tried["processes"]}.items() >= {
        "sleep": 4,
        "before_each": 4,
    }.items()
    assert [each["code"] for each in tried["cautions"]] == ["short_samples"]
    assert not any(Path(path).exists() for path in re.findall(r"^temporary: (/.*)", tried["output"], re.MULTILINE))
    assert not (work_dir / "scratch/custom-trial").exists()


def test_a_few_errors_in_a_known_format_fail_it(definitions):
    definitions.write(
        "report",
        "Running 10s test @ http://127.0.0.1/\n  1 threads and 1 connections\n"
        "  100000 requests in 10.00s, 1.00MB read\n  Non-2xx or 3xx responses: 1\nRequests/sec:  10000.00\n",
    )
    definitions.write("synthetic.toml", "run = 'cat $HERE/report'\nformat = 'wrk'")
    assert "had 1 for 100,000 responses" in definitions.tried("synthetic")["problem"]


def test_a_script_prints_several_metrics_as_plain_json(definitions):
    definitions.write(
        "report",
        '[{"metric": "orders", "unit": "1/s", "samples": [950.5], "date": "22 Jan 2018"},\n'
        ' {"metric": "latency", "unit": "ms", "samples": [1.5, 1.75], "primary": false}]',
    )
    definitions.write("synthetic.toml", "run = 'cat $HERE/report'\nformat = 'plain-json'\nsamples = 2")
    found = figures(definitions.tried("synthetic"))
    assert {name: (each["samples"], each["better"], each["primary"]) for name, each in found.items()} == {
        "orders": ([950.5, 950.5], "higher", True),
        "latency": ([1.5, 1.75, 1.5, 1.75], "lower", False),
    }


@pytest.mark.needs("sysbench")
def test_a_known_format_is_read_with_its_parser(definitions):
    definitions.write(
        "primes.toml", "run = 'sysbench cpu --events=20 run'\nformat = 'sysbench'\ntools = ['sysbench']\nwarmup = 0"
    )
    tried = definitions.tried("primes")
    (primary,) = (each for each in tried["measurements"] if each["primary"])
    assert primary["samples"] == [float(each) for each in re.findall(r"events per second: +(\S+)", tried["output"])]
    assert len(primary["samples"]) == 3
    assert "is better, primary)" in definitions.command("try", "primes:samples=1").stdout


@pytest.mark.parametrize(
    ("recipe", "problem"),
    [
        ("run = 'echo no such table; false; echo fine'", "run exited with 1: no such table"),
        ("run = 'no-such-benchmark | tee log'", "run exited with 127"),
        ("run = 'sleep 100 & sleep 100'\ntimeout = 0.5", "still running after 1 s"),
        (f"timeout = 2\n{BACKTRACKING}", "The pattern of m was still searching after 2 s"),
        ("run = 'echo 0'\n[metrics.m]\npattern = '(.+)'\nunit = 'ms'", "not all positive"),
        ("run = 'echo many'\n[metrics.m]\npattern = '(.+)'\nunit = 'ms'", "matched 'many', which is not a number."),
        ("run = 'echo 1'\n[metrics.m]\npattern = 'tps (.+)'\nunit = 'ms'", "nothing that matches the pattern of m"),
        (
            "run = 'true'\nprepare = 'echo disk error; exit 3'",
            "could not be prepared. prepare exited with 3: disk error",
        ),
        ("run = 'true'\ntools = ['no-such-tool']", "no-such-tool is not installed."),
    ],
)
def test_a_fault_fails_it_with_the_cause(definitions, work_dir, recipe, problem):
    definitions.write("faulty.toml", recipe)
    tried = definitions.command("try", "faulty")
    assert (tried.returncode, problem in tried.stderr) == (1, True), tried.stderr
    assert not list(work_dir.glob("scratch/draft")) + list(work_dir.glob("scratch/custom-trial"))


def test_a_file_that_is_edited_or_deleted_during_a_run_fails_alone(definitions, agent):
    for name in ("edited", "deleted", "kept"):
        definitions.write(f"{name}.toml", "run = 'true'")
    leave_job(agent.data_dir, job_of([workload(name) for name in ("edited", "deleted", "kept")]))
    definitions.write("edited.toml", "run = 'true; true'")
    definitions.write("kept.toml", "description = 'Only its words have changed.'\nrun = 'true'")
    (definitions.folder / "deleted.toml").unlink()
    agent.environment |= definitions.environment
    agent.start()
    (trial,), _ = agent.reports()
    edited, deleted, kept = (each["problem"] for each in trial["executions"])
    assert ("was edited after the run began" in edited, "is no longer defined" in deleted, kept) == (True, True, None)


@pytest.mark.needs("user namespaces")
def test_a_process_under_seccomp_in_a_container_of_its_own_is_recorded_so(definitions):
    shutil.copy(Path(__file__).with_name("confined.c"), definitions.folder)
    definitions.write(
        "boxed.toml",
        "build = '$CC -o confined $HERE/confined.c'\nbinary = 'confined'\nrun = './confined; true'\nwarmup = 0",
    )
    (confined,) = {
        (each["seccomp"], each["container"])
        for each in definitions.tried("boxed:samples=1")["processes"]
        if each["name"] == "confined"
    }
    assert confined == ("filter", True)


def test_a_pattern_that_backtracks_stops_neither_heartbeats_nor_cancel():
    class Cancelling(NoMonitor):
        pulses = 0

        def pulse(self):
            self.pulses += 1
            if self.pulses == 3:
                raise Cancelled
            return 0.05

    before = psutil.Process().children()
    with pytest.raises(Cancelled):
        Searcher(Cancelling(), 3600).matches("m", "((?:1+)+) ms", "1" * 60)
    assert psutil.Process().children() == before


def test_an_edit_of_a_file_that_prepare_names_makes_the_data_again(definitions):
    recipe = "prepare = 'cp -R ${HERE}/in/. .'\nrun = 'cat $DATA/n'\n[metrics.m]\npattern = '(.+)'\nunit = 'ms'"
    definitions.write("copied.toml", recipe)
    for number in (1, 2):
        definitions.write("in/n", str(number))
        assert figures(definitions.tried("copied:samples=1"))["m"]["samples"] == [number]


def test_an_edit_of_a_script_beside_it_fails_the_rest_of_the_run(definitions, agent):
    for name in ("edited", "kept"):
        definitions.write(f"{name}.toml", f"run = 'sh \"$HERE\"/{name}.sh'")
        definitions.write(f"{name}.sh", "true")
    # The first workload edits the second one's script.
    (definitions.folder / "edited.sh").chmod(0o666)
    definitions.write("kept.sh", "echo true >>$HERE/edited.sh")
    leave_job(agent.data_dir, job_of([workload("kept"), workload("edited")]))
    agent.environment |= definitions.environment
    agent.start()
    (trial,), _ = agent.reports()
    kept, edited = (each["problem"] for each in trial["executions"])
    assert (kept, edited) == (None, "A file that edited names under $HERE has changed since the run began.")


@pytest.mark.parametrize(
    ("script", "codes"),
    [
        ("cd x\ntime /usr/bin/docker run app", ["outside_setting"]),
        ("systemctl --user restart app", ["outside_setting"]),
        ("./app --no-docker x  # as in docker run", []),
    ],
)
def test_work_that_a_daemon_does_is_outside_a_per_process_setting(script, codes):
    assert [each.code for each in daemon_cautions(Launch(before_exec=[list]), None, script)] == codes
    assert daemon_cautions(Launch(), script) == []
