"""Reads synthetic /proc files and cgroups, of machines that this one is not."""

import resource
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mitigauge_agent.commands.observe import describe
from mitigauge_agent.observing.cgroups import Group, find_hierarchies, group_at
from mitigauge_agent.observing.groups import MOST_GROUPS, Census, room_for_groups, split
from mitigauge_agent.observing.tally import Tally
from mitigauge_agent.observing.totals import growth, numbers_by_name, read_totals
from mitigauge_core.host.system import System
from mitigauge_core.rates import GroupRates, RateObservation, Rates

ID = "0123456789ab" + 52 * "c"
POD = "pod12345678_1234_1234_1234_123456789abc"


def system_of(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    return System(root)


def test_linux_totals_leave_out_offline_cpus_idle_and_stolen_time(tmp_path):
    stat = "cpu  300 100 50 9000 70 20 30 999 200 0\ncpu0 100 0 50 1 1 0 0 0\ncpu2 200 100 0 1 1 20 30 0\n"
    files = {"proc/stat": f"{stat}intr 77 1 2 3\nctxt 88\n", "proc/vmstat": "pgmajfault 1\npgfault 99\n"}
    totals = read_totals(system_of(tmp_path, files))
    counts = {"context_switches": 88, "interrupts": 77, "page_faults": 99, "kernel_cpus": 1, "busy_cpus": 5}
    assert (totals.counts, totals.busy_by_cpu) == (counts, {0: 1.5, 2: 3.5})


def test_a_sandbox_that_shows_zeros_has_counted_nothing(tmp_path):
    assert read_totals(system_of(tmp_path, {"proc/stat": "cpu 0 0 0 0 0 0 0 0\nintr 0\nctxt 0\n"})).counts == {}


def test_freebsd_keeps_its_own_count_of_system_calls(tmp_path):
    lines = (
        "vm.stats.sys.v_syscall: 11\nvm.stats.sys.v_swtch: 22\nvm.stats.sys.v_intr: 33\nvm.stats.vm.v_vm_faults: 44\n"
        "kern.cp_time: 254 0 127 127 9999\nkern.clockrate: { hz = 1000, tick = 1000, profhz = 8128, stathz = 127 }"
    )
    system = system_of(tmp_path, {"bin/freebsd-version": "", "sbin/sysctl": f"#!/bin/sh\necho '{lines}'\n"})
    (tmp_path / "sbin/sysctl").chmod(0o755)
    events = {"syscalls": 11, "context_switches": 22, "interrupts": 33, "page_faults": 44}
    assert read_totals(system).counts == {**events, "kernel_cpus": 2, "busy_cpus": 4}


def test_a_count_that_went_back_or_vanished_is_not_a_rate():
    assert growth({"a": 1, "b": 5, "c": 1}, {"a": 3, "b": 4, "d": 9}) == {"a": 2}


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.text(st.one_of(st.sampled_from(" \n019²-"), st.characters())))
def test_any_text_gives_only_whole_numbers_and_printable_names(text):
    assert all(0 < len(row) <= 8 and min(row) >= 0 for row in numbers_by_name(text).values())
    group = group_at(f"/system.slice/x{text.replace('/', '')}\udcff.service")
    assert group.name.isprintable()
    assert group.name.encode()


@pytest.mark.parametrize(
    ("path", "name", "kind"),
    [
        ("/system.slice/nginx.service", "nginx.service", "service"),
        (r"/system.slice/system-pg.slice/pg@15\x2dmain.service", "pg@15-main.service", "service"),
        ("/user.slice/user-7.slice/user@7.service/app.slice/a.service", "a.service of user 7", "service"),
        (f"/system.slice/docker-{ID}.scope", "docker 0123456789ab", "container"),
        (f"/docker/{ID}", "docker 0123456789ab", "container"),
        (f"/machine.slice/libpod-{ID}.scope", "podman 0123456789ab", "container"),
        (f"/default/{ID}", "containerd 0123456789ab", "container"),
        (f"/kubepods/burstable/{POD}/{ID}", "kubernetes 0123456789ab", "container"),
        (f"/kubepods.slice/kubepods-{POD}.slice/cri-containerd-{ID}.scope", "kubernetes 0123456789ab", "container"),
        (f"/kubepods.slice/kubepods-{POD}.slice/crio-{ID}.scope", "kubernetes 0123456789ab", "container"),
        (f"/system.slice/kubepods-{POD}.slice:cri-containerd:{ID}", "kubernetes 0123456789ab", "container"),
        ("/lxc.payload.web", "lxc web", "container"),
        (r"/machine.slice/machine-qemu\x2d1\x2ddb.scope", "machine qemu-1-db", "container"),
        ("/user.slice/user-7.slice/user@7.service", None, None),
        ("/user.slice/user-7.slice/session-3.scope", None, None),
        (f"/machine.slice/libpod-conmon-{ID}.scope", None, None),
    ],
)
def test_a_path_names_a_service_or_a_container(path, name, kind):
    assert group_at(path) == (name and Group(path, name, kind))


def cpu_stat(seconds):
    return f"usage_usec {seconds * 10**6}\nuser_usec 0\nsystem_usec {seconds * 10**6 // 2}\n"


def test_groups_come_go_and_restart_and_nothing_is_counted_twice(tmp_path):
    old, restarted, new = (f"cg/system.slice/{name}.service/cpu.stat" for name in ("old", "restarted", "new"))
    inner = "cg/system.slice/old.service/inner.service/cpu.stat"
    files = {"proc/self/mounts": "cgroup2 /cg cgroup2 rw 0 0\n", old: cpu_stat(100), restarted: cpu_stat(100)}
    census = Census(find_hierarchies(system_of(tmp_path, {**files, inner: cpu_stat(1)})))
    system_of(tmp_path, {old: cpu_stat(102), restarted: cpu_stat(4), new: cpu_stat(6), inner: cpu_stat(3)})
    census.update()
    assert list(census.busiest(2)) == ["/system.slice/new.service", "/system.slice/restarted.service"]
    (tmp_path / new).unlink()
    (tmp_path / new).parent.rmdir()
    census.update()
    busy = {group.name: used["busy_cpus"] for group, used in census.cpu_seconds.items()}
    assert busy == {"old.service": 2, "restarted.service": 4, "new.service": 6}


def test_in_version_1_only_groups_with_the_controller_get_counters(tmp_path):
    files = {
        "proc/self/mounts": "cgroup /cpu cgroup rw,cpu,cpuacct 0 0\ncgroup /perf cgroup rw,perf_event 0 0\n",
        "cpu/system.slice/a.service/cpuacct.stat": "user 300\nsystem 100\n",
        f"perf/docker/{ID}/tasks": "",
    }
    hierarchies = find_hierarchies(system_of(tmp_path, files))
    container, service = hierarchies.groups()
    assert [hierarchies.cpu_seconds(each) for each in (service, container)] == [{"busy_cpus": 4, "kernel_cpus": 1}, {}]
    assert hierarchies.folder_for_counters(service) is None
    assert hierarchies.folder_for_counters(container) == tmp_path / "perf/docker" / ID


def test_hundreds_of_groups_give_a_bounded_list_that_adds_up_to_the_machine():
    groups = [Group(f"/{n}", f"{n}.service", "service") for n in range(300)]
    tally = Tally()
    tally.add({group.path: {"syscalls": 10.0 * n} for n, group in enumerate(groups[:100])}, 2)
    machine = {"syscalls": 60_000, "interrupts": 5, "busy_cpus": 200}
    listed = split(machine, {group: {"busy_cpus": 1} for group in groups}, 2, tally)
    assert [each.name for each in listed] == [*(f"{99 - n}.service" for n in range(MOST_GROUPS)), "other"]
    assert sum(each.rates.syscalls for each in listed) == 60_000
    assert listed[-1].rates == Rates(syscalls=listed[-1].rates.syscalls, busy_cpus=200 - MOST_GROUPS / 2)


@pytest.mark.parametrize(
    ("cpus", "limit", "groups"), [(2, 524_288, 32), (256, 524_288, 7), (64, 1024, 2), (512, 1024, 0)]
)
def test_large_machines_and_low_limits_count_fewer_groups(monkeypatch, cpus, limit, groups):
    limits = [(1024, limit)]
    monkeypatch.setattr(resource, "getrlimit", lambda kind: limits[-1])
    monkeypatch.setattr(resource, "setrlimit", lambda kind, new: limits.append(new))
    with room_for_groups(cpus) as most:
        assert most == groups
        assert 4 * cpus * (most + 1) < limits[-1][0] or not most
    assert limits[-1] == (1024, limit)


def test_the_text_tells_a_zero_from_what_was_not_counted():
    groups = [GroupRates("db.service", "service", Rates(syscalls=12_345, busy_cpus=0.5))]
    groups.append(GroupRates("other", "other", Rates(busy_cpus=0.004)))
    uncounted = {"vm_exits": "No KVM.", "groups.interrupts": "Never."}
    text = describe(RateObservation(10, Rates(23_456.7, 0, 0.04, 3, None, 0.25, 1), groups, uncounted, 0.0123))
    lines = [" ".join(line.split()) for line in text.splitlines()]
    assert lines[1:4] == ["system calls 23,500", "context switches 0", "page faults 0.04"]
    assert {"VM exits not counted", "db.service 12,300 0.50", "other - 0.00", "VM exits: No KVM."} <= set(lines)
    assert "counted for 1.2% of the time" in text
    assert "Observe for longer" in text


@pytest.mark.parametrize("seconds", ["0", "-1", "nan", "inf", "soon", "1,5"])
def test_a_bad_length_is_refused(seconds):
    command = [sys.executable, "-m", "mitigauge_agent", "observe", f"--seconds={seconds}"]
    ended = subprocess.run(command, capture_output=True, text=True)
    assert (ended.returncode, ended.stdout) == (1, "")
    assert seconds in ended.stderr
    assert "Traceback" not in ended.stderr


def test_the_idle_agent_loads_none_of_the_counting():
    code = "import sys, mitigauge_agent.cli, mitigauge_agent.commands.run; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert "mitigauge_agent.runner.loop" in loaded
    assert "mitigauge_agent.observing" not in loaded
