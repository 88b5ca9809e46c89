"""Defines what a workload and the runner tell each other when trials take turns."""

from __future__ import annotations

from collections.abc import Generator
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import TypeVar

from mitigauge_agent.host.cpus import Cpus, lone_cpu, split_cores

T = TypeVar("T")
# A shared machine's speed swings within tens of milliseconds. Below this, refilling the caches begins to count.
SLICE_SECONDS = 0.004


class Pause(Enum):
    """What a workload yields when it lets the other trials run."""

    # It has done a slice, and wants another turn.
    SLICE = auto()
    # It goes on only when all the others have come this far, so that all do the same work at the same time.
    MEET = auto()


Slices = Generator[Pause, None, T]


@dataclass
class Place:
    """A trial's place among those that are alive together. By default it is alone, in one long block."""

    number: int = 0
    trials: int = 1
    sliced: bool = False
    # The cores that it may be pinned to. With none, it must not be.
    cores: list[Cpus] = field(default_factory=list)
    slice_seconds: float = SLICE_SECONDS
    agreed: dict[str, float] = field(default_factory=dict)
    is_pinned: bool = False

    def own(self, name: str) -> str:
        """Turns a name in the scratch folder into one that no other living trial uses."""
        return f"{name}.{self.number}" if self.number else name

    def agree(self, question: str, proposal: float) -> float:
        """Returns what the job's first trial to ask has proposed, so that all are measured alike."""
        return self.agreed.setdefault(question, proposal)

    def pin_alone(self) -> Cpus | None:
        """Returns the CPU for a program with one thread, or None if it is not to be pinned."""
        self.is_pinned = bool(self.cores)
        return lone_cpu(self.cores) if self.cores else None

    def pin_apart(self, generator_threads: int) -> tuple[Cpus | None, Cpus | None]:
        """Returns the CPUs of a load generator and of its server, or None for each if they are not to be pinned."""
        self.is_pinned = bool(self.cores)
        return split_cores(self.cores, generator_threads) if self.cores else (None, None)


def without_pauses(slices: Slices[T]) -> T:
    try:
        while True:
            next(slices)
    except StopIteration as end:
        result: T = end.value
        return result
