"""Runs the agent's own C programs. Each is built afresh in every trial, and each case gets a process of its own."""

from __future__ import annotations

import math

from mitigauge_agent.host.compiler import compiler_need
from mitigauge_agent.host.freezer import can_freeze
from mitigauge_agent.workloads.base import Measured, Sliced, bundled
from mitigauge_agent.workloads.bench import Bench, Command
from mitigauge_agent.workloads.compiling import build_program
from mitigauge_agent.workloads.slices import Pause, Slices
from mitigauge_core.errors import WorkloadError
from mitigauge_core.formats.tools.microbenchmark import parse_samples
from mitigauge_core.protocol import DurationTerm, Measurement, Parameter, WorkloadOffer
from mitigauge_core.workloads.parameters import members

PROMPT = "next?"
# A short turn needs no more, since these programs keep next to nothing in the caches.
_SHARE_OF_A_SLICE = 1 / 8


def program_source(*names: str) -> str:
    """Joins the harness with these files of `c/`."""
    return "".join(bundled(f"c/{name}.c") for name in ("harness", *names))


def samples_in(output: str, case: str, count: int) -> list[float]:
    samples = parse_samples(output).get(case, [])
    if len(samples) != count:
        raise WorkloadError(f"The program printed {len(samples)} samples of {case}, not {count}.")
    return samples


class Microbenchmark(Sliced):
    """A workload that is a C program. A subclass names its `cases`, and `c/NAME.c` implements them."""

    description: str
    category: str
    cases: tuple[str, ...]
    default_milliseconds = 30
    # Set this only if every case has one thread, and leaves no work for the kernel to do later.
    takes_turns = False
    # Whether a turn is a small part of a sample. If not, it is a whole sample of the full length.
    has_short_turns = False
    link_flags: tuple[str, ...] = ()
    # The files in `c/` that the program needs besides the harness and its own.
    shared_code: tuple[str, ...] = ()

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
                    when_sliced=10 if cls.has_short_turns else None,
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
            sliced_when=[{}] if cls.takes_turns and can_freeze() else [],
        )

    def set_up(self, bench: Bench) -> None:
        source = program_source(*self.shared_code, self.name)
        self._compiler_version = build_program(bench, bench.place.own(self.name), source, *self.link_flags)

    def slices(self, bench: Bench) -> Slices[Measured]:
        measurements = []
        for case in members(self._case_parameter(), self.params):
            samples = (yield from self._in_slices(bench, case)) if bench.place.sliced else self._in_a_block(bench, case)
            measurements.append(Measurement("time", "ns", "lower", samples, {"case": case}))
        return Measured(measurements, self._compiler_version)

    def clean_up(self, bench: Bench) -> None:
        bench.remove(bench.place.own(self.name))

    def _in_a_block(self, bench: Bench, case: str) -> list[float]:
        count, milliseconds = int(self.params["samples"]), int(self.params["milliseconds"])
        with bench.monitor.timed():
            output = bench.run([f"./{self.name}", case, count, milliseconds], self._time_limit, measured=True)
        return samples_in(output, case, count)

    def _in_slices(self, bench: Bench, case: str) -> Slices[list[float]]:
        """Makes each sample the mean of its slices. One more sample comes first, as the warm-up."""
        milliseconds = int(self.params["milliseconds"])
        turn = 1000 * _SHARE_OF_A_SLICE * bench.place.slice_seconds if self.has_short_turns else milliseconds
        pieces = math.ceil(milliseconds / turn)
        count = pieces * (int(self.params["samples"]) + 1)
        command: Command = [f"./{bench.place.own(self.name)}", case, count, milliseconds / pieces, PROMPT]
        child = bench.start(
            command, measured=True, stdin=None, name=self.name, cpus=bench.place.pin_alone(), piped=True
        )
        for _ in range(count):
            bench.listen(child, f"{PROMPT}\n".encode(), self._time_limit)
            yield Pause.SLICE
            child.answer()
        bench.listen(child, f"{PROMPT}\n".encode(), self._time_limit)
        yield Pause.MEET
        times = samples_in(bench.finish(child, self._time_limit, quiet=True), case, count)
        samples = [sum(times[start : start + pieces]) / pieces for start in range(pieces, count, pieces)]
        bench.keep(f"Nanoseconds for an operation, each the mean of {pieces} slices: {samples}")
        return samples

    @property
    def _time_limit(self) -> float:
        # A sample is at least one batch, however short it is asked to be.
        return 30 + (int(self.params["samples"]) + 2) * (1 + 10 * int(self.params["milliseconds"]) / 1000)

    @classmethod
    def _case_parameter(cls) -> Parameter:
        return Parameter("case", "list", "The cases to run; all by default.", choices=list(cls.cases), identifies=False)
