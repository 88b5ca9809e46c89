import pytest

from tests.support.jobs import job_of, wait_for_descendant, workload
from tests.support.measuring import compared
from tests.support.system_workloads import executions, left_behind, printed, samples_by

pytestmark = pytest.mark.needs("sysbench")
SECOND = {"seconds": 1, "warmup": 0}
FEW_FILES = {"total_size": "2MB", "files": 2}


@pytest.mark.parametrize(
    ("name", "params", "primary"),
    [
        ("sysbench-cpu", SECOND, "events"),
        ("sysbench-memory", {"total_size": "16MB", "warmup": 0}, "throughput"),
        ("sysbench-fileio", SECOND | FEW_FILES, "requests"),
    ],
)
def test_it_yields_a_comparison(service, name, params, primary):
    assert [each["metric"] for each in compared(service, name, **params) if each["primary"]] == [primary]


def test_parameters_reach_sysbench_and_figures_are_those_of_its_timed_run(agent):
    files = {"total_size": "1MB", "files": 3, "block_size": "8kB", "fsync_every": 7, "read_write_ratio": 3} | SECOND
    cpu, memory, fileio = executions(
        agent,
        workload("sysbench-cpu", max_prime=5000, seconds=1, warmup=1),
        workload("sysbench-memory", operation="read", block_size="4kB", total_size="64MB", scope="local", threads=2),
        workload("sysbench-fileio", **files),
    )
    _warm_up, events = printed(r"events per second: +(\S+)", cpu)
    assert samples_by("metric", cpu)["events"] == [events]
    assert "Prime numbers limit: 5000" in cpu["output"]
    assert f"{cpu['tool_version']} (using" in cpu["output"]

    assert samples_by("metric", memory) == {
        "throughput": printed(r"\( *(\S+) MiB/sec", memory)[1:],
        "operations": printed(r"\( *(\S+) per second", memory)[1:],
    }
    for told in ("Total operations: 16384 ", "operation: read", "scope: local", "Number of threads: 2"):
        assert told in memory["output"]

    rates = samples_by("metric", fileio)
    for metric in ("reads", "writes", "fsyncs"):
        assert rates[metric] == printed(rf"{metric}/s: +(\S+)", fileio)
    assert rates["requests"] == [pytest.approx(rates["reads"][0] + rates["writes"][0])]
    for told in ("3 files, 336KiB each", "Block size 8KiB", "each 7 requests", "test: 3.00", "r/w test"):
        assert told in fileio["output"]
    assert left_behind(agent, "sysbench") == []


def test_a_killed_run_and_impossible_sizes_fail_and_leave_nothing(agent):
    faults = {
        "needs about 17,592,186 MB": workload("sysbench-fileio", total_size="16TB"),
        "one block for each file": workload("sysbench-fileio", total_size="1MB"),
        "a power of two": workload("sysbench-memory", block_size="3kB"),
        "one block for each thread": workload("sysbench-memory", block_size="1MB", total_size="1MB", threads=2),
        "more than half of": workload("sysbench-memory", block_size="4GB", scope="local", threads=4096),
        "page cache": workload("sysbench-fileio", io_mode="mmap", flags="direct", **FEW_FILES),
        "signal 9": workload("sysbench-fileio", seconds=600, warmup=0, **FEW_FILES),
    }
    agent.start(job_of(list(faults.values())))
    wait_for_descendant(agent.process.pid, "--time=600").kill()
    (trial,), _ = agent.reports()
    for cause, execution in zip(faults, trial["executions"], strict=True):
        assert cause in execution["problem"]
    assert left_behind(agent, "sysbench") == []
