"""Manages the folder where workloads keep their programs and data.

Only `scratch` belongs to the workloads' account. The agent never opens a path inside it, since any could be a link:
what it needs done there, an unprivileged child does.
"""

from __future__ import annotations

import os
import shutil
from pathlib import Path
from typing import IO

from mitigauge_agent.host.programs import workload_account
from mitigauge_core.errors import AgentError, WorkloadError
from mitigauge_core.host.accounts import can_reach
from mitigauge_core.host.files import make_public_folder, remove_if_empty, try_lock, write_durably


class Workspace:
    def __init__(self, folder: Path) -> None:
        self.folder = folder.resolve()
        self.scratch = self.folder / "scratch"
        self.ledger_path = self.folder / "children.json"
        self._marks = self.folder / "prepared"
        self._tools = self.folder / "tools"

    def create(self) -> None:
        make_public_folder(self.folder)
        status, account = self.folder.stat(), workload_account()
        if account and (status.st_uid != 0 or status.st_mode & 0o022):
            raise AgentError(f"The work folder {self.folder} must belong to root, and be writable by nobody else.")
        if not can_reach(account, self.folder):
            raise AgentError(
                f"The workloads' account cannot enter {self.folder}. Name another in MITIGAUGE_AGENT_WORK_DIR."
            )
        make_public_folder(self._tools)
        self._marks.mkdir(exist_ok=True)
        self.scratch.mkdir(mode=0o700, exist_ok=True)
        if account:
            os.chown(self.scratch, account.uid, account.gid, follow_symlinks=False)

    def exists(self) -> bool:
        return self._marks.is_dir()

    def remove(self) -> None:
        """Removes the workspace, whose scratch folder must be empty.

        The folder itself stays if it holds anything else.
        """
        self.scratch.rmdir()
        for folder in (self._tools, self._marks):
            shutil.rmtree(folder)
        for file in (self.ledger_path, self.folder / "lock"):
            file.unlink(missing_ok=True)
        remove_if_empty(self.folder)

    def try_lock(self) -> IO[str] | None:
        return try_lock(self.folder / "lock")

    def is_prepared(self, name: str) -> bool:
        return (self._marks / name).exists() and os.path.lexists(self.scratch / name)

    def prepared(self, pattern: str) -> list[str]:
        return [mark.name for mark in self._marks.glob(pattern)]

    def mark_prepared(self, name: str) -> None:
        write_durably(self._marks / name, "")

    def forget(self, name: str = "*") -> None:
        """Stops counting the data that matches `name` as prepared. It does not delete the data."""
        for mark in self._marks.glob(name):
            mark.unlink()

    def free_bytes(self) -> int:
        return shutil.disk_usage(next(each for each in (self.folder, *self.folder.parents) if each.exists())).free

    def require_free(self, needed_bytes: float, purpose: str) -> None:
        free = self.free_bytes()
        if free < needed_bytes:
            raise WorkloadError(
                f"{purpose} needs about {needed_bytes / 1e6:,.0f} MB, but {self.folder} has {free / 1e6:,.0f} MB free. "
                f"Use a smaller size, free space with `mitigauge-agent clean --work-dir {self.folder}`, "
                "or name another folder in MITIGAUGE_AGENT_WORK_DIR."
            )

    def reachable(self, program: Path) -> Path:
        """Returns a path at which the workloads' account can run the program.

        That is a copy if the program lies in a home folder that the account cannot enter.
        """
        if can_reach(workload_account(), program):
            return program
        copy = self._tools / program.name
        shutil.copyfile(program, copy)
        copy.chmod(0o755)
        return copy
