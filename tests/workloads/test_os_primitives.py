import re
import subprocess

import psutil

from mitigauge_agent.workloads.base import bundled
from mitigauge_core.formats.tools.microbenchmark import parse_samples
from tests.support.jobs import job_of, wait_for_descendant, workload
from tests.support.measuring import compared
from tests.support.system_workloads import executions, left_behind, samples_by
from tests.support.waiting import wait_until

BATCHES = {
    "create-file": 1000,
    "create-thread": 100,
    "create-process": 100,
    "launch-program": 100,
    "context-switch": 2,
    "page-fault": 256,
    "mmap": 1,
}
SLEEPING_CASES = """
static void repeat_sleep(long long operations) { nanosleep(&(struct timespec){0, operations * 50000000}, NULL); }
const struct benchmark_case cases[] = {{"sleep", repeat_sleep, WALL_TIME, 1}, {0}};
"""


def test_it_yields_a_comparison(service):
    assert len(compared(service, "os-primitives", case="create-thread+mmap", samples=1, milliseconds=1)) == 2


def test_every_case_does_whole_batches_of_real_work(agent):
    every, faults, switches = executions(
        agent,
        workload("os-primitives", samples=2, milliseconds=2),
        workload("os-primitives", case="page-fault", samples=1, milliseconds=20),
        workload("os-primitives", case="context-switch", samples=1, milliseconds=20),
    )
    assert list(samples_by("case", every)) == list(BATCHES)
    assert samples_by("case", every) == parse_samples(every["output"])
    for case, operations in re.findall(r"sample (\S+) (\d+)", every["output"]):
        assert int(operations) % BATCHES[case] == 0
    done = [int(re.search(r"sample \S+ (\d+)", each["output"])[1]) for each in (faults, switches)]
    assert faults["usage"]["minor_faults"] >= done[0]
    assert switches["usage"]["voluntary_switches"] + switches["usage"]["involuntary_switches"] >= done[1]
    assert left_behind(agent, "os-primitives") == []


def test_both_sides_of_the_context_switch_share_one_cpu_and_neither_may_die(agent):
    agent.start(job_of([workload("os-primitives", case="context-switch", milliseconds=60_000)]))
    wait_for_descendant(agent.process.pid, "./os-primitives context-switch")
    (first,) = psutil.Process(agent.process.pid).children()
    (second,) = wait_until(first.children)
    assert first.cpu_affinity() == second.cpu_affinity() == psutil.Process().cpu_affinity()[:1]
    second.kill()
    (trial,), _ = agent.reports()
    assert "the other process of the context switch has ended" in trial["executions"][0]["problem"]
    assert left_behind(agent, "os-primitives") == []


def test_wall_time_includes_blocking(tmp_path):
    source = bundled("c/harness.c") + SLEEPING_CASES
    subprocess.run(["cc", "-o", tmp_path / "sleeper", "-x", "c", "-"], input=source, text=True, check=True)
    output = subprocess.check_output([tmp_path / "sleeper", "sleep", "1", "1"], text=True, timeout=60)
    # A sleep is never shorter than it was asked to be, however loaded the machine.
    assert parse_samples(output)["sleep"][0] >= 50e6
