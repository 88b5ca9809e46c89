"""Runs the agent's own C programs. Each is built afresh in every trial, and each case gets a process of its own."""

from __future__ import annotations

from mitigauge_agent.host.compiler import compiler_need
from mitigauge_agent.workloads.base import Measured, Workload, bundled
from mitigauge_agent.workloads.bench import Bench
from mitigauge_agent.workloads.compiling import build_program
from mitigauge_core.errors import WorkloadError
from mitigauge_core.formats.tools.microbenchmark import parse_samples
from mitigauge_core.protocol import DurationTerm, Measurement, Parameter, WorkloadOffer
from mitigauge_core.workloads.parameters import members


class Microbenchmark(Workload):
    """A workload that is a C program. A subclass names its `cases`, and `c/NAME.c` implements them."""

    description: str
    category: str
    cases: tuple[str, ...]
    default_milliseconds = 30
    link_flags: tuple[str, ...] = ()

    @classmethod
    def offer(cls) -> WorkloadOffer:
        length = cls.default_milliseconds
        return WorkloadOffer(
            name=cls.name,
            description=cls.description,
            category=cls.category,
            parameters=[
                cls._case_parameter(),
                Parameter(
                    "samples", "integer", "Samples of each case in a trial.", 5, 1, 1000, identifies=False, shortest=3
                ),
                Parameter(
                    "milliseconds",
                    "integer",
                    "Length of a sample.",
                    length,
                    1,
                    60_000,
                    identifies=False,
                    advanced=True,
                    shortest=min(length, 50),
                ),
            ],
            compiled=True,
            trial_duration=[
                DurationTerm(0.25),
                DurationTerm(0.001, ["case", "samples", "milliseconds"]),
                DurationTerm(0.002, ["case", "milliseconds"]),
            ],
            cases="case",
            needs=[compiler_need()],
        )

    def set_up(self, bench: Bench) -> None:
        source = bundled("c/harness.c") + bundled(f"c/{self.name}.c")
        self._compiler_version = build_program(bench, self.name, source, *self.link_flags)

    def measure(self, bench: Bench) -> Measured:
        cases = members(self._case_parameter(), self.params)
        return Measured([self._measure_case(bench, case) for case in cases], self._compiler_version)

    def clean_up(self, bench: Bench) -> None:
        bench.remove(self.name)

    def _measure_case(self, bench: Bench, case: str) -> Measurement:
        count, milliseconds = int(self.params["samples"]), int(self.params["milliseconds"])
        # A sample is at least one batch, however short it is asked to be.
        limit = 30 + (count + 2) * (1 + 10 * milliseconds / 1000)
        with bench.monitor.timed():
            output = bench.run([f"./{self.name}", case, count, milliseconds], limit, measured=True)
        samples = parse_samples(output).get(case, [])
        if len(samples) != count:
            raise WorkloadError(f"{self.name} printed {len(samples)} samples of {case}, not {count}.")
        return Measurement("time", "ns", "lower", samples, {"case": case})

    @classmethod
    def _case_parameter(cls) -> Parameter:
        return Parameter("case", "list", "The cases to run; all by default.", choices=list(cls.cases), identifies=False)
