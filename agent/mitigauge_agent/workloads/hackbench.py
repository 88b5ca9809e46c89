"""Measures the scheduler with hackbench from rt-tests, whose groups of tasks pass small messages."""

from __future__ import annotations

import re
import resource
from collections.abc import Iterator
from contextlib import contextmanager

from mitigauge_agent.host.freezer import can_freeze
from mitigauge_agent.host.tools import Tool
from mitigauge_agent.state.facts import usable_cpus
from mitigauge_agent.workloads.base import Measured, Sliced, cpu_count_parameter
from mitigauge_agent.workloads.bench import Bench
from mitigauge_agent.workloads.reported import measurements_of
from mitigauge_agent.workloads.slices import Pause, Slices
from mitigauge_core.errors import WorkloadError
from mitigauge_core.host.kernel import IS_LINUX
from mitigauge_core.protocol import DurationTerm, Parameter, WorkloadOffer

_HACKBENCH = Tool("hackbench", {**dict.fromkeys(("apt", "zypper", "pacman"), "rt-tests"), "dnf": "realtime-tests"})
# A message lies on a thread's stack, which hackbench makes as small as it can.
_MOST_BYTES = 4096
# For one message on one CPU.
_USUAL_SECONDS, _MOST_SECONDS = 6e-6, 200e-6
_SPARE_FILES = 64


class Hackbench(Sliced):
    name = "hackbench"

    @classmethod
    def offer(cls) -> WorkloadOffer:
        senders_help = "Senders in a group, which has as many receivers (-f)."
        messages = ["groups", "senders", "senders", "loops"]
        return WorkloadOffer(
            name=cls.name,
            description="Many tasks that pass small messages: system calls and context switches, and little else.",
            category="os",
            parameters=[
                Parameter("mode", "choice", "What a task is.", "process", choices=["process", "thread"]),
                Parameter("channel", "choice", "What carries the messages.", "socket", choices=["socket", "pipe"]),
                cpu_count_parameter("groups", "Groups of senders and receivers."),
                Parameter("loops", "integer", "Messages from each sender to each receiver.", 2000, 1, 1e7),
                Parameter("samples", "integer", "Runs in a trial.", 5, 1, 100, identifies=False, shortest=1),
                Parameter("senders", "integer", senders_help, 20, 1, 200, advanced=True),
                Parameter("bytes", "integer", "Length of a message.", 100, 1, _MOST_BYTES, advanced=True),
            ],
            trial_duration=[
                DurationTerm(0.1),
                DurationTerm(_USUAL_SECONDS / usable_cpus() / 10, messages),
                DurationTerm(_USUAL_SECONDS / usable_cpus(), [*messages, "samples"]),
            ],
            unavailable=None if IS_LINUX or _HACKBENCH.find() else "hackbench is packaged only for Linux.",
            needs=[_HACKBENCH.need()],
            sliced_when=[{}] if can_freeze() else [],
        )

    def slices(self, bench: Bench) -> Slices[Measured]:
        from mitigauge_core.formats.tools.hackbench import parse  # only here: the idle agent stays small

        loops, samples = int(self.params["loops"]), int(self.params["samples"])
        measurements_of(parse(self._run(bench, loops // 10 + 1)))  # a warm-up, which must succeed too
        outputs = []
        for _ in range(samples):
            yield Pause.MEET
            outputs.append(self._run(bench, loops))
        return Measured(measurements_of(parse("\n".join(outputs))), _version(bench))

    def _run(self, bench: Bench, loops: int) -> str:
        groups, senders = int(self.params["groups"]), int(self.params["senders"])
        kinds = [
            "-T" if self.params["mode"] == "thread" else "-P",
            *(["-p"] if self.params["channel"] == "pipe" else []),
        ]
        sizes = [f"-g{groups}", f"-f{senders}", f"-l{loops}", f"-s{self.params['bytes']}"]
        limit = 60 + _MOST_SECONDS * senders**2 * loops * max(groups / usable_cpus(), 1)
        # Threads share one table of open files. Processes close a group's before they start the next.
        groups_at_once = groups if self.params["mode"] == "thread" else 1
        with _open_files_allowed(2 * senders * groups_at_once + _SPARE_FILES):
            return bench.measure([_HACKBENCH.require(), *kinds, *sizes], limit).output


def _version(bench: Bench) -> str:
    """Reads the version from hackbench's help. Old versions do not state it, and exit with 1 after their help."""
    version = re.search(r"hackbench V (\S+)", bench.wait(bench.start([_HACKBENCH.require(), "--help"]), 60))
    return f"hackbench {version[1] if version else 'of unknown version'}"


@contextmanager
def _open_files_allowed(count: int) -> Iterator[None]:
    """Raises the soft limit on open files to `count` inside the block.

    Children inherit the agent's limit, which is often 1024: too few for 25 groups of threads.
    """
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if hard != resource.RLIM_INFINITY and hard < count:
        raise WorkloadError(
            f"hackbench needs {count} open files, but the agent's hard limit is {hard}. "
            "Raise that, or use fewer groups or the mode process."
        )
    if soft != resource.RLIM_INFINITY and soft < count:
        resource.setrlimit(resource.RLIMIT_NOFILE, (count, hard))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, (soft, hard))
