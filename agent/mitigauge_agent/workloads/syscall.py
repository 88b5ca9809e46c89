"""Measures system calls that do almost nothing, with `c/syscall.c`."""

from mitigauge_agent.workloads.microbenchmark import Microbenchmark


class Syscall(Microbenchmark):
    name = "syscall"
    description = "The time of a near-empty system call: the worst case for mitigations at the kernel's door."
    category = "os"
    takes_turns = True
    has_short_turns = True
    cases = ("getppid", "read", "write", "open-close")
