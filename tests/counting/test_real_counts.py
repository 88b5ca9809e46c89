"""Counts on this machine's real kernel, beside whatever else runs."""

import json
import os
import resource
import signal
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path

import pytest

from mitigauge_agent.observing import observe as observing
from mitigauge_agent.observing import perf, sections, windows
from mitigauge_agent.observing.observe import observe
from mitigauge_agent.observing.sections import SectionCounter
from mitigauge_agent.workloads.bench import NoMonitor
from mitigauge_core.protocol import Setting, TrialMethod
from tests.support.jobs import AS_IS, job_of, workload
from tests.support.kernel_entries import Pace, build, generating, service
from tests.support.waiting import wait_until

COMMAND = [sys.executable, "-m", "mitigauge_agent", "observe"]
pytestmark = pytest.mark.needs("root", "cc")


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    return build(tmp_path_factory.mktemp("generator"))


def observed(*arguments, wrapper=()):
    ended = subprocess.run([*wrapper, *COMMAND, *arguments], capture_output=True, text=True, check=True)
    return json.loads(ended.stdout) if "--json" in arguments else ended.stdout


def group_named(observation, name):
    return next(each for each in observation["groups"] if each["name"] == name)


def perf_descriptors():
    links = (os.path.realpath(path) for path in Path("/proc/self/fd").iterdir())
    return sum("perf_event" in link for link in links)


@pytest.mark.parametrize(
    "pace",
    [Pace(calls=30, trips=1, faults=5), Pace(calls=300, trips=10, faults=50, active=10)],
    ids=["steady", "bursts"],
)
def test_rates_are_within_a_tenth_of_a_paced_generators(program, pace):
    def while_nothing_else_is_frantic():
        """Another test's benchmark leaves no time for windows. Whether to try again depends only on that load."""
        switches, started = generator.switches(), time.monotonic()
        observation = observed("--seconds", "8", "--json", wrapper=["nice", "-n", "-39"])
        switches = (generator.switches() - switches) / (time.monotonic() - started)
        others = group_named(observation, "other")["rates"]
        return others["syscalls"] + 16 * others["context_switches"] < 300_000 and (observation, switches)

    with service() as folder, generating(program, pace, [folder]) as generator:
        observation, switches = wait_until(while_nothing_else_is_frantic, timeout=300)

    paced = {"syscalls": pace.syscalls, "context_switches": switches, "page_faults": pace.page_faults}
    group = group_named(observation, folder.name)
    assert group["kind"] == "service"
    assert {name: group["rates"][name] for name in paced} == pytest.approx(paced, rel=0.1)
    assert all(observation["rates"][name] > 0.9 * rate for name, rate in paced.items())
    assert observation["rates"]["interrupts"] > 0
    assert group["rates"]["interrupts"] is None
    assert "groups.interrupts" in observation["uncounted"]
    assert observation["seconds"] == pytest.approx(8, abs=0.5)


def test_a_loop_of_system_calls_is_counted_only_briefly_and_comes_first(program, tmp_path):
    (tmp_path / "progress").write_bytes(bytes(4 * 600_000))
    with service() as folder, generating(program, Pace(calls=16), [folder], tmp_path / "progress") as generator:
        generator.processes[0].nice(-20)
        observation = observed("--seconds", "1", "--json")
    assert observation["groups"][0]["name"] == folder.name
    assert observation["groups"][0]["rates"]["busy_cpus"] > 0.1
    assert observation["sampled_share"] < 0.25


def test_observing_ends_early_outlives_a_group_and_leaves_nothing_behind():
    mounts, limits = Path("/proc/self/mounts").read_text(), resource.getrlimit(resource.RLIMIT_NOFILE)
    answers = iter([True, False])
    short_lived = service()
    short_lived.__enter__()

    def keep_going():
        if answer := next(answers):
            short_lived.__exit__(None, None, None)
        return answer

    observation = observe(600, keep_going)
    assert 1.9 < observation.seconds < 10
    assert observation.rates.syscalls > 0
    assert perf_descriptors() == 0
    assert Path("/proc/self/mounts").read_text().count("tracefs") == mounts.count("tracefs")
    assert resource.getrlimit(resource.RLIMIT_NOFILE) == limits


def test_tracefs_does_not_spread_to_a_host_whose_mounts_are_shared():
    """Under systemd they are. Here a namespace of the test's own stands in for the host."""
    script = 'mount --make-rshared / && grep -c tracefs /proc/self/mounts; "$@" && grep -c tracefs /proc/self/mounts; :'
    before, *lines, after = observed(
        "--seconds", "0.5", wrapper=["unshare", "-m", "sh", "-c", script, "-"]
    ).splitlines()
    assert before == after
    assert "system calls" in lines[1]
    assert "not counted" not in lines[1]


def test_without_privileges_it_names_what_it_cannot_count():
    observation = observed("--seconds", "0.5", "--json", wrapper=["unshare", "--user"])
    assert observation["rates"]["syscalls"] is None
    assert observation["sampled_share"] is None
    assert observation["uncounted"]["syscalls"] == "Counting these takes root."
    assert observation["rates"]["context_switches"] > 0
    assert all(rate is not None or name in observation["uncounted"] for name, rate in observation["rates"].items())


def test_a_machine_without_kvm_is_said_to_have_no_guests(monkeypatch):
    calls = windows.tracepoint_ids()["syscalls"]
    monkeypatch.setattr(windows, "tracepoint_ids", lambda: {"syscalls": calls})
    observation = observe(0.2)
    assert observation.rates.vm_exits is None
    assert observation.rates.syscalls is not None
    assert observation.uncounted["vm_exits"].startswith("KVM is not loaded")


def test_a_failure_to_open_a_window_is_named_and_the_totals_remain(monkeypatch):
    monkeypatch.setattr(observing, "find_means", lambda: windows.Means({"syscalls": perf.tracepoint(2**31)}, 1e-7))
    observation = observe(0.2)
    assert observation.rates.syscalls is None
    assert observation.rates.context_switches > 0
    assert observation.uncounted["syscalls"].startswith("perf_event_open failed")
    assert perf_descriptors() == 0


def test_ctrl_c_prints_what_was_counted_so_far():
    with subprocess.Popen([*COMMAND, "--seconds", "600", "--json"], stdout=subprocess.PIPE) as process:
        status = Path(f"/proc/{process.pid}/status")
        wait_until(lambda: int(status.read_text().partition("SigCgt:")[2].split()[0], 16) >> signal.SIGTERM - 1 & 1)
        process.send_signal(signal.SIGINT)
        assert json.loads(process.communicate(timeout=30)[0])["seconds"] < 30
    assert process.returncode == 0


def test_a_run_records_the_rates_of_each_execution(agent):
    (trial,), _ = agent.run(job_of([workload("syscall", case="getppid", samples=10, milliseconds=40)]))
    rates = trial["executions"][0]["usage"]["rates"]
    assert rates["syscalls"] is not None
    assert rates["busy_cpus"] >= rates["kernel_cpus"] > 0
    assert min(rates["context_switches"], rates["page_faults"], rates["interrupts"]) > 0


def test_settings_that_take_turns_get_no_window_and_share_their_rates(agent):
    job = job_of([workload("syscall", case="getppid", milliseconds=20)], [AS_IS, Setting("as-is-again")])
    trials, _ = agent.run(replace(job, methods=[TrialMethod(sliced=True, pinned=True)]))
    first, second = (trial["executions"][0]["usage"]["rates"] for trial in trials)
    assert first == second
    assert first["syscalls"] is None
    assert first["context_switches"] > 0


def count_sections(counter, *lengths):
    for seconds in lengths:
        with counter.timed(), counter.timed():
            end = time.monotonic() + seconds
            while (left := end - time.monotonic()) > 0:
                counter.wait(lambda wanted: bool(time.sleep(max(wanted, 0))), left)
    return counter.rates()


@pytest.mark.parametrize("most_cpus", [8, 0], ids=["on every CPU", "on a sample of the CPUs"])
def test_sections_too_short_for_a_window_share_one(program, monkeypatch, most_cpus):
    monkeypatch.setattr(sections, "_MOST_CPUS", most_cpus)
    policy, pace = os.sched_getscheduler(0), Pace(calls=300)
    with generating(program, pace):
        rates = count_sections(SectionCounter(NoMonitor(), windows.find_means()), *12 * [0.04])
    assert rates.syscalls > pace.syscalls / 10
    assert os.sched_getscheduler(0) == policy
    wait_until(lambda: perf_descriptors() == 0, timeout=10)


def test_a_failure_to_count_in_a_section_loses_only_the_system_calls():
    counter = SectionCounter(NoMonitor(), windows.Means({"syscalls": perf.tracepoint(2**31)}, 1e-7))
    assert counter.rates() is None
    rates = count_sections(counter, 0.3)
    assert rates.syscalls is None
    assert rates.context_switches > 0
