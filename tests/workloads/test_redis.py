"""redis-benchmark against the agent's own server."""

import csv
import re
import shutil

import pytest

from tests.support.jobs import job_of, wait_for_descendant, workload
from tests.support.measuring import compared
from tests.support.servers import (
    cpu_seconds,
    listening_hosts,
    observed,
    public_folder,
    started_by,
    survivors,
    write_script,
)

pytestmark = pytest.mark.needs("redis-server")
TINY = {"requests": 2000, "keys": 500, "samples": 1, "warmup": 0}


def test_redis_yields_a_comparison_for_each_command(service):
    comparisons = compared(service, "redis", **TINY)
    assert [(each["params"]["command"], each["metric"]) for each in comparisons if each["primary"]] == [
        ("get", "requests"),
        ("set", "requests"),
    ]


def test_parameters_reach_the_tool_and_its_figures_are_kept(agent):
    sizes = {"clients": 7, "pipeline": 4, "value_size": 300, "keys": 900, "threads": 2, "requests": 20_000}
    (trial,), _ = agent.run(job_of([workload("redis", command="GET", transport="tcp", samples=2, warmup=50, **sizes)]))
    (execution,) = trial["executions"]
    lines = re.findall(r"-h 127.0.0.1 -p \d+ -c 7 -P 4 -d 300 -r 900 --threads 2 -n (\d+)", execution["output"])
    assert lines == ["50", "20000", "20000"]
    _, *rows = csv.reader(line for line in execution["output"].splitlines() if line.startswith('"GET"'))
    columns = {"requests": 1, "latency": 2, "latency_p50": 4, "latency_p95": 5, "latency_p99": 6}
    assert {each["metric"]: each["samples"] for each in execution["measurements"]} == {
        metric: [float(row[column]) for row in rows] for metric, column in columns.items()
    }
    assert "short_samples" in [each["code"] for each in execution["cautions"]]
    assert re.fullmatch(r"(Redis|Valkey) [0-9.]+", execution["tool_version"])
    assert observed(execution)["redis-server"] == 1
    assert list(cpu_seconds(execution)) == [("generator", "redis-benchmark"), ("server", "redis-server")]


def test_every_command_finds_its_data_and_the_kits_valkey_comes_first(agent):
    """The kit is Redis under Valkey's names, with a benchmark that tells afterwards what the server holds."""
    with public_folder() as kit:
        ask, benchmark = f"{shutil.which('redis-cli')} -s redis.sock", shutil.which("redis-benchmark")
        telling = f'echo "left $({ask} llen mylist) $({ask} scard myset) $({ask} info stats | grep keyspace_misses)"'
        write_script(kit / "bin/valkey-benchmark", f'{benchmark} "$@" && {telling}; {ask} config resetstat')
        (kit / "bin/valkey-server").symlink_to(shutil.which("redis-server"))
        agent.environment["MITIGAUGE_AGENT_KIT_DIR"] = str(kit)
        (trial,), _ = agent.run(job_of([workload("redis", command="all", clients=5, **TINY)]))
    (execution,) = trial["executions"]
    commands = [each["params"]["command"] for each in execution["measurements"] if each["primary"]]
    assert len(commands) == 14
    tests = re.findall(r'^"([A-Z]+)', execution["output"], re.MULTILINE)
    assert tests == [command.upper() for command in commands]
    left = dict(zip(commands, re.findall(r"left (\d+) (\d+) keyspace_misses:(\d+)", execution["output"]), strict=True))
    assert left["get"][2] == "2"  # the two questions themselves
    assert (left["lpop"][0], left["rpop"][0], left["spop"][1], left["lrange"][0]) == ("5", "5", "5", "100")
    assert left["lpush"][0] == left["rpush"][0] == "2000"
    assert "valkey-server" in observed(execution)


def test_error_replies_and_a_dead_server_fail_it(agent):
    full = {**TINY, "value_size": 20_000, "maxmemory": "4MB"}
    endless = workload("redis", command="ping", transport="tcp", **{**TINY, "requests": 10**9})
    agent.start(job_of([workload("redis", command="lpush", **full), workload("redis", command="get", **full), endless]))
    wait_for_descendant(agent.process.pid, "ping_mbulk")
    started = started_by(agent.process.pid)
    assert listening_hosts(started) == {"127.0.0.1"}
    wait_for_descendant(agent.process.pid, "redis-server").kill()
    (trial,), _ = agent.reports()
    refused, unloaded, dead = trial["executions"]
    assert "Error from server: OOM" in refused["problem"]
    assert unloaded["problem"].startswith("The data for get could not be loaded: ")
    assert dead["problem"].startswith("redis-server was ended by signal 9")
    assert [each["measurements"] for each in trial["executions"]] == [[], [], []]
    assert survivors(started) == []
    assert not (agent.work_dir / "scratch/redis.sock").exists()
