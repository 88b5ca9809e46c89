"""Measures small random reads and writes with fio, through the page cache and past it."""

from __future__ import annotations

import re
from collections import Counter
from dataclasses import replace
from typing import TYPE_CHECKING

from mitigauge_agent.host.tools import Tool
from mitigauge_agent.workloads.base import Measured, Workload, cpu_count_parameter
from mitigauge_agent.workloads.bench import Bench, Command, describe_failure
from mitigauge_agent.workloads.direct_io import check_direct_io, direct_io_refused
from mitigauge_agent.workloads.reported import measurements_of
from mitigauge_core.errors import WorkloadError
from mitigauge_core.formats.base import FormatError
from mitigauge_core.protocol import Caution, DiskTerm, DurationTerm, Measurement, Parameter, WorkloadOffer
from mitigauge_core.workloads.parameters import members, size_in_bytes

if TYPE_CHECKING:
    from mitigauge_core.formats.parsed import ParsedFile

_FIO = Tool("fio", dict.fromkeys(("apt", "dnf", "zypper", "pacman", "apk", "brew", "pkg"), "fio"))
_CASES = Parameter(
    "case",
    "list",
    "The cases to run; all by default.",
    choices=["read-buffered", "write-buffered", "read-direct", "write-direct"],
    identifies=False,
)
_FILES = "fio-files"
_LOG = f"{_FILES}/course"
_MB = 1024**2
# In bytes a second. Time limits allow for it.
_SLOWEST_DISK = 2 * _MB
# What fio says when the opening is refused, and when the first request is.
_DIRECT_REFUSALS = ("does not support O_DIRECT", "first direct IO errored")


class Fio(Workload):
    name = "fio"

    @classmethod
    def offer(cls) -> WorkloadOffer:
        engines = ["psync", "libaio", "io_uring", "posixaio"]
        return WorkloadOffer(
            name=cls.name,
            description="Small random reads and writes, through the page cache and past it.",
            category="file-io",
            parameters=[
                _CASES,
                Parameter("bs", "size", "Of one request.", "4kB", 1024, _MB),
                Parameter("size", "size", "Of each job's file.", "256MB", _MB, 16 * _MB**2),
                cpu_count_parameter("numjobs", "Threads, each with a file of its own.", default=1, maximum=1000),
                Parameter(
                    "seconds", "number", "How long each case measures.", 6, 0.1, 86_400, identifies=False, shortest=3
                ),
                Parameter("warmup", "number", "Seconds of it first.", 1, 0, 3600, identifies=False, advanced=True),
                Parameter("ioengine", "choice", "How requests are made.", "psync", choices=engines, advanced=True),
                Parameter("iodepth", "integer", "Requests in flight; psync has one.", 1, 1, 1024, advanced=True),
            ],
            trial_duration=[
                DurationTerm(1, ["case"]),
                DurationTerm(1, ["case", "seconds"]),
                DurationTerm(1, ["case", "warmup"]),
                DurationTerm(1 / (200 * _MB), ["case", "size", "numjobs"]),
            ],
            cases="case",
            needs=[_FIO.need()],
            disk=[DiskTerm(1, ["size", "numjobs"])],
        )

    def set_up(self, bench: Bench) -> None:
        if self.params["ioengine"] == "psync" and self.params["iodepth"] != 1:
            raise WorkloadError("psync makes one request at a time. For an iodepth above 1, choose another ioengine.")
        bench.remove(_FILES)
        bench.workspace.require_free(self._total_bytes, self.name)

    def measure(self, bench: Bench) -> Measured:
        version = bench.run([_FIO.require(), "--version"], 60).strip().replace("fio-", "fio ")
        self._cautions: list[Caution] = []
        measurements = [each for case in members(_CASES, self.params) for each in self._case(bench, case)]
        return Measured(measurements, version, self._cautions)

    def clean_up(self, bench: Bench) -> None:
        bench.remove(_FILES)

    @property
    def _total_bytes(self) -> int:
        return size_in_bytes(str(self.params["size"])) * int(self.params["numjobs"])

    @property
    def _grace_seconds(self) -> float:
        return 60 + self._total_bytes / _SLOWEST_DISK

    def _case(self, bench: Bench, case: str) -> list[Measurement]:
        """Measures one case on fresh files, so that it meets no other case's dirty pages.

        If the run fails, the other cases still go on.
        """
        bench.run(["mkdir", _FILES], 60)
        bench.run(self._command("--rw=read", "--bs=1m", "--create_only=1"), self._grace_seconds, quiet=True)
        try:
            if case.endswith("-direct"):
                self._cautions = check_direct_io(bench)
            measured = measurements_of(self._timed_run(bench, case), case={"case": case})
            measurements = [replace(each, course=_course(bench)) if each.primary else each for each in measured]
        except (WorkloadError, FormatError) as error:
            metric = f"{case.partition('-')[0]}_iops"
            measurements = [Measurement(metric, "1/s", "higher", [], {"case": case}, True, "failed", str(error))]
        bench.remove(_FILES)
        return measurements

    def _timed_run(self, bench: Bench, case: str) -> ParsedFile:
        from mitigauge_core.formats.tools.fio import parse  # only here: the idle agent stays small
        from mitigauge_core.formats.tools.fio_jobs import INTERRUPTED, WAS_INTERRUPTED

        direction, _, route = case.partition("-")
        seconds, warmup = float(self.params["seconds"]), float(self.params["warmup"])
        command = self._command(
            f"--rw=rand{direction}",
            f"--bs={size_in_bytes(str(self.params['bs']))}",
            f"--ioengine={self.params['ioengine']}",
            f"--iodepth={self.params['iodepth']}",
            "--direct=1" if route == "direct" else "--pre_read=1",
            "--norandommap",
            "--time_based",
            f"--runtime={seconds * 1000:.0f}ms",
            f"--ramp_time={warmup * 1000:.0f}ms",
            "--group_reporting",
            "--output-format=json",
            *(f"--write_iops_log={_LOG}", "--log_avg_msec=1000", "--per_job_logs=0"),
        )
        with bench.monitor.timed():
            fio = bench.start(command, measured=True)
            output = bench.wait(fio, seconds + warmup + self._grace_seconds)
        bench.keep(output)
        if any(words in output for words in _DIRECT_REFUSALS):
            raise WorkloadError(direct_io_refused(bench, self.params["bs"]))
        # An interrupted fio reports the part that it ran, as if that were all.
        if INTERRUPTED in output:
            raise WorkloadError(WAS_INTERRUPTED)
        if fio.popen.returncode != 0:
            raise WorkloadError(describe_failure(fio, output.partition("{\n")[0]))
        return parse(output)

    def _command(self, *options: str) -> Command:
        size = size_in_bytes(str(self.params["size"]))
        files = ["--name=data", f"--directory={_FILES}", f"--size={size}", f"--numjobs={self.params['numjobs']}"]
        # With threads, the process that is verified is the one that does the work.
        return [_FIO.require(), *files, "--thread", "--disk_util=0", *options]


def _course(bench: Bench) -> list[float]:
    """Returns the requests of all threads in each whole second of the timed run, from fio's log."""
    log = bench.run(["/bin/sh", "-c", 'cat "$0" 2>/dev/null || :', f"{_LOG}_iops.log"], 60, quiet=True)
    requests: Counter[int] = Counter()
    for milliseconds, count in re.findall(r"^([0-9]+), ([0-9]+),", log, re.MULTILINE):
        requests[round(int(milliseconds) / 1000)] += int(count)
    # The last entry may cover only a part of its second.
    return [requests[second] for second in range(1, max(requests, default=0))]
