"""Finds source code that is on the host already, as a tree or a tarball."""

from __future__ import annotations

import hashlib
from dataclasses import dataclass
from pathlib import Path

from mitigauge_agent.host.definitions import DefinitionError, as_record, definition_files, read_table
from mitigauge_agent.workloads.bench import Bench
from mitigauge_agent.workloads.prepared import prepare_once
from mitigauge_core.errors import WorkloadError

SYSTEM = "system"
SYSTEM_FOLDER = Path("/usr/src")
_KIND = "sources"
# How many times larger a kernel's xz tarball is once unpacked, with some to spare.
_EXPANSION = 12


@dataclass(frozen=True)
class _Definition:
    path: str


def source_names() -> list[str]:
    return list(dict.fromkeys([SYSTEM, *definition_files(_KIND)]))


def _named_source(name: str) -> Path | None:
    """Returns the path that the host's owner has given this name, or None.

    The owner may define `system` too, which then replaces the distribution's source.
    """
    file = definition_files(_KIND).get(name)
    if file is None:
        return None
    try:
        path = Path(as_record(_Definition, read_table(file)).path)
    except DefinitionError as error:
        raise WorkloadError(f"{file} cannot be used: {error}.") from None
    if not path.is_absolute():
        raise WorkloadError(f"{file} cannot be used: its path must be absolute.")
    return path


def any_named() -> bool:
    return bool(definition_files(_KIND))


def digest_of(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:12]


class Source:
    def __init__(self, name: str, system_source: Path | None, landmark: str) -> None:
        """Locates the source. `landmark` is a file that only this project's tree has."""
        path = _named_source(name) or (system_source if name == SYSTEM else None)
        if path is None or not path.exists():
            raise WorkloadError(f"The source {name} is not on this host" + (f": there is no {path}." if path else "."))
        self._path = path
        self._landmark = landmark

    def tree(self, bench: Bench) -> Path:
        return self._path if self._path.is_dir() else bench.workspace.scratch / self._unpacked_name()

    def prepare(self, bench: Bench) -> None:
        def unpack(draft: str) -> None:
            bench.run(["tar", "-x", "-f", self._path, "-C", draft, "--strip-components=1"], 3600)
            self._require_landmark(bench, Path(draft))
            # Otherwise the tree would be written to the disk during the first trial.
            bench.run(["sync"], 3600)

        if not bench.succeeds(["test", "-r", self._path]):
            raise WorkloadError(f"The workloads' account cannot read {self._path}.")
        if not self._path.is_dir():
            prepare_once(bench, self._unpacked_name(), _EXPANSION * self._path.stat().st_size, unpack)
        self._require_landmark(bench, self.tree(bench))

    def _unpacked_name(self) -> str:
        status = self._path.stat()
        return f"source-{digest_of(str(self._path), status.st_size, status.st_mtime_ns)}"

    def _require_landmark(self, bench: Bench, tree: Path) -> None:
        if not bench.succeeds(["test", "-f", tree / self._landmark]):
            raise WorkloadError(f"{self._path} is not this preset's source: it has no {self._landmark}.")
