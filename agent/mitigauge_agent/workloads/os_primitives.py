"""Measures basic operations of the kernel, such as creating a process, with `c/os-primitives.c`."""

from __future__ import annotations

from mitigauge_agent.workloads.bench import Bench
from mitigauge_agent.workloads.microbenchmark import Microbenchmark

# Where the program creates its files.
_FILES = "os-primitives-files"


class OsPrimitives(Microbenchmark):
    name = "os-primitives"
    description = "The time to create a file, a thread or a process, launch a program, switch tasks, or map memory."
    category = "os"
    cases = ("create-file", "create-thread", "create-process", "launch-program", "context-switch", "page-fault", "mmap")
    default_milliseconds = 600
    link_flags = ("-pthread",)
    shared_code = ("partner",)

    def set_up(self, bench: Bench) -> None:
        super().set_up(bench)
        bench.remove(_FILES)
        bench.run(["mkdir", _FILES], 60)

    def clean_up(self, bench: Bench) -> None:
        bench.remove(self.name, _FILES)
