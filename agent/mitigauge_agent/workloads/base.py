"""Defines what a workload is, and shows how to add one.

1. Write a module in this folder with a subclass of `Workload`. Only `name`, `offer` and `measure` are required:

    from mitigauge_agent.host.tools import Tool
    from mitigauge_agent.workloads.base import Measured, Workload
    from mitigauge_agent.workloads.bench import Bench
    from mitigauge_core.protocol import DurationTerm, Measurement, Parameter, WorkloadOffer

    DD = Tool("dd", {"apt": "coreutils"})

    class CopyBytes(Workload):
        name = "copy-bytes"

        @classmethod
        def offer(cls) -> WorkloadOffer:
            return WorkloadOffer(
                name=cls.name,
                description="Copies bytes one at a time.",
                category="os",  # one of protocol.CLASSES
                parameters=[Parameter("bytes", "integer", "Bytes to copy.", default=100_000, minimum=1)],
                trial_duration=[DurationTerm(3e-6, ["bytes"])],
                needs=[DD.need()],
            )

        def measure(self, bench: Bench) -> Measured:
            version = bench.run([DD.require(), "--version"], seconds=60).splitlines()[0]
            command = [DD.require(), "if=/dev/zero", "of=/dev/null", "bs=1", f"count={self.params['bytes']}"]
            samples = [bench.measure(command, seconds=600).real for _ in range(3)]
            return Measured([Measurement("time", "s", "lower", samples)], version)

2. Add it to `BUILT_IN` in registry.py: "copy-bytes": "copy_bytes.CopyBytes".
3. Try it with `mitigauge-agent try copy-bytes`, test it in tests/workloads, and describe it in docs/workloads.md.

The service needs no change: its form, its checks and its estimate of the duration all follow from the offer.
hackbench.py is a short example that parses a tool's output, and pgbench.py one that prepares data and runs a server.
A workload whose settings can take turns is a `Sliced`, and microbenchmark.py is the shortest.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from importlib import resources
from typing import ClassVar

from mitigauge_agent.state.facts import usable_cpus
from mitigauge_agent.workloads.bench import Bench
from mitigauge_agent.workloads.slices import Slices, without_pauses
from mitigauge_core.protocol import Caution, CpuUse, Measurement, Parameter, Params, WorkloadOffer


@dataclass(frozen=True)
class Measured:
    """Holds what one workload measured in one trial."""

    measurements: list[Measurement]
    tool_version: str
    cautions: list[Caution] = field(default_factory=list)
    # The CPU time of each side, where a load generator drove a server.
    cpu_uses: list[CpuUse] = field(default_factory=list)


class Workload(ABC):
    """A benchmark with parameters. The runner calls its phases in the order in which they stand here.

    Resolving, preparing and each trial get a new instance, so nothing on `self` lasts from one trial to the next.

    Start every program through `bench`, which runs it unprivileged and with a time limit. The programs under test must
    be started as measured, as `bench.measure` does: only those get the setting, and a trial with none is void. Raise
    WorkloadError to fail this workload alone.
    """

    name: str

    def __init__(self, params: Params) -> None:
        self.params = params

    @classmethod
    @abstractmethod
    def offer(cls) -> WorkloadOffer:
        """Describes the workload for the catalogue: its parameters, duration and needs, and why it cannot run here."""

    def resolve(self) -> Params:
        """Turns parameters that are sized from the machine, such as "cpus", into numbers.

        It runs once in a job, and the later phases find those numbers in `self.params`.
        """
        sized = [each for each in self.offer().parameters if each.kind == "integer"]
        words = [(each, str(self.params.get(each.name))) for each in sized]
        return {each.name: int(each.amounts[word]) for each, word in words if word in each.amounts}

    def prepare(self, bench: Bench) -> None:  # noqa: B027
        """Makes the data, unless an earlier job has. It runs before the first trial, under no setting."""

    def set_up(self, bench: Bench) -> None:  # noqa: B027
        """Builds programs, and copies data that the workload will change. It runs in each trial."""

    @abstractmethod
    def measure(self, bench: Bench) -> Measured:
        """Starts any servers, warms up, takes the samples, and stops the servers. It runs in each trial."""

    def clean_up(self, bench: Bench) -> None:  # noqa: B027
        """Removes what the other phases left in the scratch folder, except for prepared data.

        It runs after preparing and after each trial, even a failed one, once every process has ended.
        """


class Sliced(Workload):
    """A workload whose trials can take turns, so that all settings meet the same noise.

    Its offer says when, in `sliced_when`. The trials of a round are then alive together, so each names its files with
    `bench.place.own`.
    """

    # Set this if pinning separates programs that talk to each other. The runner then checks what that does.
    pinning_moves_switches = False
    # How long the trials of that check measure.
    lengths_of_a_check: ClassVar[Params] = {}

    @abstractmethod
    def slices(self, bench: Bench) -> Slices[Measured]:
        """Starts the programs, measures in slices, and stops the programs. At each `yield`, none of them may be busy.

        If `bench.place.sliced` is false, the trial is alone, and is to be measured as one long block.
        """

    def measure(self, bench: Bench) -> Measured:
        return without_pauses(self.slices(bench))


def cpu_count_parameter(name: str, purpose: str, default: int | str = "cpus", maximum: int = 4096) -> Parameter:
    """Returns a parameter that takes a number, or a word such as "cpus".

    The word is resolved when the job starts, so the number stays the same under `nosmt`.
    """
    cpus = usable_cpus()
    amounts = {"cpus": cpus, "half-cpus": max(cpus // 2, 1), "twice-cpus": 2 * cpus}
    help_text = f"{purpose} A number, or cpus, half-cpus or twice-cpus."
    return Parameter(name, "integer", help_text, default, 1, maximum, list(amounts), dict(amounts))


def bundled(path: str) -> str:
    """Reads a file that ships in this package, even from inside the zipapp."""
    return (resources.files("mitigauge_agent.workloads") / path).read_text(encoding="utf-8")
