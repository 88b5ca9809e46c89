"""Lists every workload: the built-in ones, and those that the host's owner defines in TOML files.

To add a built-in workload, write its module as base.py shows, and add one line to `BUILT_IN`. No workload is imported
until it is asked for, which keeps the idle agent small.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from mitigauge_agent.host.definitions import definition_files
from mitigauge_agent.host.folders import config_folder
from mitigauge_core.protocol import WorkloadOffer
from mitigauge_core.workloads.needs import why_lacking

if TYPE_CHECKING:
    from mitigauge_agent.workloads.base import Workload

_CUSTOM = "workloads"
# Maps each workload's `name` to its MODULE.CLASS in this folder. They are offered in this order.
BUILT_IN = {
    "pgbench": "pgbench.Pgbench",
    "tpch": "tpch.Tpch",
    "nginx": "nginx.Nginx",
    "apache": "apache.Apache",
    "rails": "rails.Rails",
    "redis": "redis.Redis",
    "build": "build.Build",
    "file-tree": "file_tree.FileTree",
    "fio": "fio.Fio",
    "sysbench-fileio": "sysbench.SysbenchFileio",
    "syscall": "syscall.Syscall",
    "os-primitives": "os_primitives.OsPrimitives",
    "working-set": "working_set.WorkingSet",
    "hackbench": "hackbench.Hackbench",
    "indirect-call": "indirect_call.IndirectCall",
    "sysbench-cpu": "sysbench.SysbenchCpu",
    "sysbench-memory": "sysbench.SysbenchMemory",
    "gimp": "gimp.Gimp",
    "pts": "pts.Pts",
}


class _Workloads(Mapping[str, "type[Workload]"]):
    """Maps a workload's name to its class, which is loaded when it is looked up."""

    def __getitem__(self, name: str) -> type[Workload]:
        if name not in BUILT_IN:
            return _custom(_custom_files()[name])
        module, _, workload = BUILT_IN[name].rpartition(".")
        found: type[Workload] = getattr(import_module(f"mitigauge_agent.workloads.{module}"), workload)
        return found

    def __iter__(self) -> Iterator[str]:
        return iter({**BUILT_IN, **_custom_files()})

    def __contains__(self, name: object) -> bool:
        return name in list(self)

    def __len__(self) -> int:
        return len(list(iter(self)))


WORKLOADS = _Workloads()


def custom_folder() -> Path:
    return config_folder() / _CUSTOM


def workload_of_job(name: str) -> type[Workload]:
    """Returns a workload's class. If its file was deleted during the job, it returns one that fails and says so."""
    if name in WORKLOADS:
        return WORKLOADS[name]
    from mitigauge_agent.workloads.custom.loading import unusable

    return unusable(name, f"{name} is no longer defined on this host.")


def offer_of(name: str) -> WorkloadOffer:
    try:
        workload = WORKLOADS[name]
        offer = workload.offer()
        if offer.custom and hasattr(workload, "digest"):  # a faulty definition has none
            offer = replace(offer, definition=workload.digest())
    except Exception as error:  # what one of them finds on this host must not keep the others from being offered
        return WorkloadOffer(name, "", "other", [], unavailable=f"The agent met an error of its own: {error!r}")
    return replace(offer, unavailable=offer.unavailable or why_lacking([need for need in offer.needs if not need.when]))


def offered_workloads() -> list[WorkloadOffer]:
    taken = "has the name of a built-in workload. Rename it."
    shadowed = [
        WorkloadOffer(path.name, "", "other", [], unavailable=f"{path} {taken}", custom=True)
        for name, path in _custom_files().items()
        if name in BUILT_IN
    ]
    return [*map(offer_of, WORKLOADS), *shadowed]


def custom_digests() -> dict[str, str | None]:
    """Returns a value that changes whenever one of the user's own workloads is added, edited or removed."""
    return {name: offer_of(name).definition for name in _custom_files()}


def _custom_files() -> dict[str, Path]:
    return definition_files(_CUSTOM)


def _custom(path: Path) -> type[Workload]:
    from mitigauge_agent.workloads.custom.loading import workload_in

    return workload_in(path)
