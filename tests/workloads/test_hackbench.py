import resource

import psutil
import pytest

from tests.support.jobs import is_gone, job_of, wait_for_descendant, workload
from tests.support.measuring import compared
from tests.support.system_workloads import printed, samples_by
from tests.support.waiting import wait_until

pytestmark = pytest.mark.needs("hackbench")


def test_it_yields_a_comparison(service):
    comparisons = compared(service, "hackbench", groups=1, loops=100, samples=1)
    assert [(each["metric"], each["primary"]) for each in comparisons] == [("time", True)]


def test_parameters_reach_it_and_threads_get_the_open_files_that_they_need(agent):
    threads = workload("hackbench", mode="thread", channel="pipe", groups=8, senders=10, loops=100, bytes=64, samples=2)
    sized = workload("hackbench", groups="half-cpus", senders=2, loops=2000, samples=1)
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (100, hard))
    try:
        agent.start(job_of([threads, sized]))
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, (soft, hard))
    (trial,), _ = agent.reports()
    threaded, forked = trial["executions"]
    _warm_up, *times = printed(r"Time: (\S+)", threaded)
    assert samples_by("metric", threaded) == {"time": times}
    assert len(times) == 2
    for told in ("threaded mode with 8 groups using 20 file", "100 messages of 64 bytes", " -p "):
        assert told in threaded["output"]
    assert f"process mode with {forked['resolved']['groups']} groups" in forked["output"]
    assert " -p " not in forked["output"]
    assert forked["tool_version"].startswith("hackbench 2.")


def test_an_interrupted_run_fails_though_it_prints_a_time_and_exits_with_0(agent):
    agent.start(job_of([workload("hackbench", groups=1, senders=2, loops=10_000_000)]))
    wait_for_descendant(agent.process.pid, "-l1000001")
    (hackbench,) = psutil.Process(agent.process.pid).children()
    wait_until(lambda: len(tasks := hackbench.children()) == 4 and any(task.cpu_times().system for task in tasks))
    tasks = hackbench.children()
    hackbench.terminate()
    (trial,), _ = agent.reports()
    (execution,) = trial["executions"]
    assert "Signal 15 caught" in execution["problem"]
    assert "Time: " in execution["output"]
    assert all(map(is_gone, tasks))
