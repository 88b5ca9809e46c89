"""Lists the server options that a job may set. No other option of a job reaches PostgreSQL."""

from __future__ import annotations

from dataclasses import replace

from mitigauge_agent.workloads.postgres.installations import Installation
from mitigauge_core.protocol import DiskTerm, Parameter, Params
from mitigauge_core.workloads.parameters import size_in_bytes

_MB, _TB = 1024**2, 1024**4
_ON_OFF = ["on", "off"]
DEFAULT_SHARED_BUFFERS = "128MB"
_OPTIONS = (
    Parameter("shared_buffers", "size", "PostgreSQL's own cache.", DEFAULT_SHARED_BUFFERS, _MB, 4 * _TB),
    Parameter("work_mem", "size", "Memory for each sort or hash.", None, 64 * 1024, _TB),
    Parameter("effective_cache_size", "size", "The cache that the planner assumes.", None, _MB, 8 * _TB),
    Parameter("max_wal_size", "size", "The WAL between checkpoints.", None, 32 * _MB, _TB),
    Parameter("checkpoint_timeout", "integer", "Seconds between checkpoints.", None, 30, 86_400),
    Parameter("max_parallel_workers_per_gather", "integer", "Parallel workers for a query.", None, 0, 1024),
    Parameter("random_page_cost", "number", "The planner's cost of a random read.", None, 0, 1000),
    Parameter("jit", "choice", "Compile costly queries.", choices=_ON_OFF),
    Parameter("synchronous_commit", "choice", "Wait for the disk at each commit.", choices=_ON_OFF),
    Parameter("fsync", "choice", "Flush writes to the disk.", choices=_ON_OFF),
    Parameter("huge_pages", "choice", "Huge pages for shared memory, which soften PTI.", choices=[*_ON_OFF, "try"]),
)


def server_parameters(installations: dict[str, Installation]) -> list[Parameter]:
    default = next((f" By default, {each.version}." for each in installations.values()), "")
    choice = Parameter("postgres", "choice", f"The installation to use.{default}", choices=list(installations))
    return [replace(each, advanced=True) for each in (choice, *_OPTIONS)]


def server_memory() -> list[DiskTerm]:
    """Returns the memory that one more living server takes, apart from the data in the kernel's cache."""
    return [DiskTerm(200 * _MB), DiskTerm(1, ["shared_buffers"])]


def wal_bytes(params: Params) -> int:
    return size_in_bytes(str(params.get("max_wal_size", "1GB")))


def server_options(params: Params) -> Params:
    return {each.name: params[each.name] for each in _OPTIONS if each.name in params}
