"""Runs a program that enters the kernel at a known pace, in cgroups that look like services."""

import contextlib
import os
import subprocess
import uuid
from dataclasses import dataclass
from pathlib import Path

import psutil

from mitigauge_agent.observing.cgroups import find_hierarchies
from tests.support.waiting import wait_until

SERVICE_PREFIX = "mitigauge-test-"


@dataclass(frozen=True)
class Pace:
    """What the program does in each of the first `active` milliseconds of every 100."""

    calls: int = 0
    trips: int = 0
    faults: int = 0
    active: int = 100

    @property
    def syscalls(self):
        """In a second. Each millisecond also has a sleep, and a call that frees the pages."""
        return 10 * self.active * (self.calls + 4 * self.trips + bool(self.faults) + 1)

    @property
    def page_faults(self):
        return 10 * self.active * self.faults


@dataclass(frozen=True)
class Generator:
    processes: list[psutil.Process]
    # On the clock of `time.monotonic`.
    started: float

    def switches(self):
        return sum(sum(each.num_ctx_switches()) for each in self.processes)


def build(folder):
    program = folder / "kernel-entries"
    subprocess.run(["cc", "-O2", "-o", program, Path(__file__).with_suffix(".c")], check=True)
    return program


@contextlib.contextmanager
def service():
    """Makes a cgroup in the hierarchy that counters use, and yields its folder. It must be empty again at the end."""
    hierarchies = find_hierarchies()
    folder = (hierarchies.perf_event or hierarchies.unified) / f"{SERVICE_PREFIX}{uuid.uuid4().hex[:8]}.service"
    folder.mkdir()
    try:
        yield folder
    finally:
        wait_until(lambda: not (folder / "cgroup.procs").read_text(), what="an empty cgroup", pause=0.01)
        folder.rmdir()


@contextlib.contextmanager
def generating(program, pace, services=(), progress=None):
    """Runs the program at that pace, or flat out if it has a file for its `progress`.

    The program goes into the first of `services`, and its partner into the last.
    """
    command = [program, "flat" if progress else "paced", pace.calls, pace.trips, pace.faults, progress or pace.active]
    with subprocess.Popen(list(map(str, command)), stdout=subprocess.PIPE, start_new_session=True) as process:
        try:
            partner, started = map(int, process.stdout.readline().split())
            for pid, folders in ((process.pid, services[:1]), (partner, services[-1:])):
                os.sched_setaffinity(pid, {max(os.sched_getaffinity(0))})
                if not progress:
                    keep_punctual(pid)
                for folder in folders:
                    (folder / "cgroup.procs").write_text(str(pid))
            yield Generator([psutil.Process(process.pid), psutil.Process(partner)], started / 1e9)
        finally:
            process.kill()


def keep_punctual(pid=0):
    """Lets a process that mostly sleeps wake on time, whatever else runs."""
    try:
        os.sched_setscheduler(pid, os.SCHED_FIFO, os.sched_param(1))
    except PermissionError:
        os.setpriority(os.PRIO_PROCESS, pid, -20)
