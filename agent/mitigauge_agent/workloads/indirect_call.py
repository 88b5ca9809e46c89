"""Measures calls through a function pointer, with `c/indirect-call.c`."""

from mitigauge_agent.workloads.microbenchmark import Microbenchmark


class IndirectCall(Microbenchmark):
    name = "indirect-call"
    description = "The time of a call through a function pointer: the worst case for retpolines."
    category = "cpu"
    # Its turns are whole samples. After each change of turn a plain call is slower for some milliseconds.
    takes_turns = True
    cases = ("one-target", "four-targets")
