"""Holds what all workloads that a file defines have in common."""

from __future__ import annotations

from abc import abstractmethod
from pathlib import Path

from mitigauge_agent.workloads.base import Workload
from mitigauge_agent.workloads.bench import Bench
from mitigauge_agent.workloads.custom.definition import Definition
from mitigauge_core.errors import WorkloadError
from mitigauge_core.protocol import Params
from mitigauge_core.workloads.parameters import size_in_bytes


class Custom(Workload):
    """A workload that a TOML file defines. Each file gets a subclass of its own, which holds its `definition`."""

    definition: Definition

    @classmethod
    @abstractmethod
    def read(cls) -> None:
        """Reads the part of the definition that belongs to this kind of workload. Raises DefinitionError."""

    @classmethod
    @abstractmethod
    def digest(cls) -> str: ...

    def resolve(self) -> Params:
        return {**super().resolve(), "definition": self.digest()}

    def require_unchanged(self) -> None:
        if self.params["definition"] != self.digest():
            raise WorkloadError(f"{self.name} was edited after the run began, so it would not do the same work.")

    def own_values(self) -> Params:
        """Returns the values of the file's own parameters. A size is in bytes, since no two tools spell units alike."""
        values = [(each, self.params[each.name]) for each in self.definition.parameters]
        return {each.name: size_in_bytes(str(value)) if each.kind == "size" else value for each, value in values}

    def data_name(self, recipe: str) -> str:
        """Names the workload's prepared data. `recipe` is a digest of what the data is made from."""
        return f"{self.name}@{recipe}"

    def remove_outdated_data(self, bench: Bench, recipe: str) -> None:
        for name in bench.workspace.prepared(self.data_name("*")):
            if not name.startswith(self.data_name(recipe)):
                bench.workspace.forget(name)
                bench.remove(name)


def require_readable(bench: Bench, path: Path) -> None:
    if not bench.succeeds(["test", "-r", path]):
        raise WorkloadError(f"The workloads' account cannot read {path}. `mitigauge-agent doctor` names the account.")
