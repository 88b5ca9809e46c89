"""Measures a program that works on some memory between its entries into the kernel, with `c/working-set.c`."""

from __future__ import annotations

import zlib

from mitigauge_agent.host.compiler import compiler_need
from mitigauge_agent.workloads.base import Measured, Workload
from mitigauge_agent.workloads.bench import Bench, Command
from mitigauge_agent.workloads.compiling import build_program, required_compiler
from mitigauge_agent.workloads.microbenchmark import PROMPT, program_source, samples_in
from mitigauge_agent.workloads.prepared import prepare_once
from mitigauge_core.protocol import DurationTerm, Measurement, Parameter, WorkloadOffer

_ENTRIES = ["null-call", "file-call", "bulk-read", "launch", "page-fault", "context-switch"]
_PROGRAM_BYTES = 2**20


class WorkingSet(Workload):
    """It is built once and not in each trial, since the suite `calibration` runs it in many sizes."""

    name = "working-set"

    @classmethod
    def offer(cls) -> WorkloadOffer:
        return WorkloadOffer(
            name=cls.name,
            description="Work on some memory, with entries into the kernel between. Estimates are calibrated with it.",
            category="os",
            parameters=[
                Parameter("entry", "choice", "How it enters the kernel.", "null-call", choices=_ENTRIES),
                Parameter("steps", "integer", "Steps of work between two entries, each on one page.", 512, 0, 2**17),
                Parameter("pages", "integer", "The pages of 4 kB that it works on.", 4096, 1, 2**16),
                Parameter("samples", "integer", "Samples in a trial.", 5, 1, 1000, identifies=False),
                Parameter(
                    "milliseconds", "integer", "Length of a sample.", 150, 1, 60_000, identifies=False, advanced=True
                ),
            ],
            trial_duration=[DurationTerm(0.002, ["milliseconds"]), DurationTerm(0.001, ["samples", "milliseconds"])],
            preparation_duration=[DurationTerm(0.1)],
            needs=[compiler_need()],
        )

    def prepare(self, bench: Bench) -> None:
        prepare_once(
            bench, _folder(), _PROGRAM_BYTES, lambda draft: build_program(bench, f"{draft}/{self.name}", _source())
        )

    def measure(self, bench: Bench) -> Measured:
        entry, count, milliseconds = str(self.params["entry"]), int(self.params["samples"]), self.params["milliseconds"]
        sizes = {name.upper(): str(self.params[name]) for name in ("steps", "pages")}
        limit = 60 + count * (1 + 10 * int(milliseconds) / 1000)
        command: Command = [f"./{_folder()}/{self.name}", entry, count, milliseconds, PROMPT]
        child = bench.start(command, measured=True, stdin=None, env=sizes, piped=True)
        # It first maps its pages, and those faults must not count among its rates.
        bench.listen(child, f"{PROMPT}\n".encode(), limit)
        with bench.monitor.timed():
            for _ in range(count):
                child.answer()
            bench.wait(child, limit)
        bench.listen(child, f"{PROMPT}\n".encode(), limit)  # the pipe has held its few lines meanwhile
        output = bench.finish(child, limit)
        time = Measurement("time", "ns", "lower", samples_in(output, entry, count))
        return Measured([time], required_compiler().version)


def _source() -> str:
    return program_source("partner", WorkingSet.name)


def _folder() -> str:
    return f"{WorkingSet.name}-{zlib.crc32((_source() + required_compiler().version).encode()):08x}"
