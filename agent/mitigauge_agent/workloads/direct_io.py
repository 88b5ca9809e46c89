"""Makes sure that what is reported as direct I/O reached a disk."""

from __future__ import annotations

from contextlib import suppress

from mitigauge_agent.workloads.bench import Bench
from mitigauge_core.errors import WorkloadError
from mitigauge_core.protocol import Caution

_REMEDY = "Measure buffered I/O, or name a folder on another file system in MITIGAUGE_AGENT_WORK_DIR."


def direct_io_refused(bench: Bench, block_size: object) -> str:
    return f"The file system of {bench.workspace.folder} refuses direct I/O in blocks of {block_size}. {_REMEDY}"


def check_direct_io(bench: Bench) -> list[Caution]:
    """Refuses direct I/O on tmpfs, and warns of it on ZFS. Both may accept O_DIRECT and still serve from memory."""
    kind = _file_system(bench)
    if kind == "tmpfs":
        raise WorkloadError(f"{bench.workspace.folder} lies in memory, on tmpfs, so it has no direct I/O. {_REMEDY}")
    if kind == "zfs":
        return [Caution("cached_direct_io", "ZFS may serve direct I/O from its own cache.", _REMEDY)]
    return []


def _file_system(bench: Bench) -> str | None:
    """Returns the type of the scratch folder's file system, or None where df cannot tell, as on macOS."""
    with suppress(WorkloadError, IndexError):
        return bench.run(["df", "-PT", "."], 60, quiet=True).splitlines()[-1].split()[1]
    return None
