"""Defines the interface of a project, which is one preset of the workload `build`."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from pathlib import Path
from typing import ClassVar

from mitigauge_agent.host.tools import Tool
from mitigauge_agent.state.facts import usable_cpus
from mitigauge_agent.workloads.bench import Bench
from mitigauge_core.protocol import DiskTerm, DurationTerm, Need, Parameter, Params

# FreeBSD's make is part of the system.
MAKE = Tool("make", dict.fromkeys(("apt", "dnf", "zypper", "pacman", "apk"), "make"))
# The one folder that a build writes to.
OBJECTS = "build-objects"


@dataclass(frozen=True)
class Invocation:
    """Says how to call make."""

    arguments: list[str]
    folder: str | Path
    env: dict[str, str] = field(default_factory=dict)


class Project(ABC):
    preset: ClassVar[str]
    # The defaults of this preset's parameters. They are not in the schemas, or every preset's series would carry them.
    defaults: ClassVar[Params]

    def __init__(self, choices: Params) -> None:
        self.choices = choices

    @classmethod
    def parameters(cls) -> list[Parameter]:
        return []

    @classmethod
    def needs(cls) -> list[Need]:
        return []

    @classmethod
    @abstractmethod
    def trial_duration(cls) -> list[DurationTerm]: ...

    @classmethod
    def preparation_duration(cls) -> list[DurationTerm]:
        return []

    @classmethod
    @abstractmethod
    def disk(cls) -> list[DiskTerm]: ...

    @abstractmethod
    def prepare(self, bench: Bench) -> None: ...

    @abstractmethod
    def tree(self, bench: Bench) -> Path:
        """Returns the folder of the prepared source, which no build changes."""

    def inputs(self) -> list[str]:
        """Lists the folders of the tree that the build reads."""
        return ["."]

    @abstractmethod
    def version(self, bench: Bench) -> str: ...

    def make_clean_state(self, bench: Bench) -> None:
        bench.run(["mkdir", OBJECTS], 60)

    @abstractmethod
    def invocation(self, bench: Bench) -> Invocation: ...

    @classmethod
    def factors(cls, **choices: str) -> list[list[str]]:
        """Lists the ways in which a request can make these choices, each as the factors of a duration or disk term.

        A default can also be chosen by leaving the parameter out, which is spelt NAME=None.
        """
        ways = [[f"preset={cls.preset}"]]
        for name, value in choices.items():
            spellings = [value, None] if value == cls.defaults[name] else [value]
            ways = [[*way, f"{name}={spelling}"] for way in ways for spelling in spellings]
        return ways


def build_duration(cpu_seconds: float, factors: list[str]) -> list[DurationTerm]:
    return [DurationTerm(cpu_seconds / usable_cpus(), [*factors, builds]) for builds in ("samples", "warmup")]
