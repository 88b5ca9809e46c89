"""What a workload is. The runner calls its phases in the order in which they stand here."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from importlib import resources

from mitigauge_agent.state.facts import usable_cpus
from mitigauge_agent.workloads.bench import Bench
from mitigauge_core.protocol import Caution, CpuUse, Measurement, Parameter, Params, WorkloadOffer


@dataclass(frozen=True)
class Measured:
    measurements: list[Measurement]
    tool_version: str
    cautions: list[Caution] = field(default_factory=list)
    # Where a load generator drove a server.
    cpu_uses: list[CpuUse] = field(default_factory=list)


class Workload(ABC):
    """A new one serves each phase of a job, so it keeps nothing from one trial to the next."""

    name: str

    def __init__(self, params: Params) -> None:
        self.params = params

    @classmethod
    @abstractmethod
    def offer(cls) -> WorkloadOffer:
        """Its parameters and, if it cannot run here, why."""

    def resolve(self) -> Params:
        """Once a job: the numbers for parameters that are sized from the machine. Later phases see those."""
        sized = [each for each in self.offer().parameters if each.kind == "integer"]
        words = [(each, str(self.params.get(each.name))) for each in sized]
        return {each.name: int(each.amounts[word]) for each, word in words if word in each.amounts}

    def prepare(self, bench: Bench) -> None:  # noqa: B027
        """Before the first trial, under no setting: makes the data, unless an earlier job has."""

    def set_up(self, bench: Bench) -> None:  # noqa: B027
        """In each trial: builds programs, and copies data that the workload will change."""

    @abstractmethod
    def measure(self, bench: Bench) -> Measured:
        """In each trial: starts servers, warms up, takes samples, and stops the servers."""

    def clean_up(self, bench: Bench) -> None:  # noqa: B027
        """After preparing and after each trial, however they went, once every process has ended."""


def cpu_count_parameter(name: str, purpose: str, default: int | str = "cpus", maximum: int = 4096) -> Parameter:
    """A number that may follow the machine as it is when the job starts, and then stays so under `nosmt`."""
    cpus = usable_cpus()
    amounts = {"cpus": cpus, "half-cpus": max(cpus // 2, 1), "twice-cpus": 2 * cpus}
    help_text = f"{purpose} A number, or cpus, half-cpus or twice-cpus."
    return Parameter(name, "integer", help_text, default, 1, maximum, list(amounts), dict(amounts))


def bundled(path: str) -> str:
    """A source file of ours, which may be inside the zipapp."""
    return (resources.files("mitigauge_agent.workloads") / path).read_text(encoding="utf-8")
