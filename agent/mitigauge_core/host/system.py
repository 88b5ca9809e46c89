"""Gives access to a machine's files and administrative programs."""

from __future__ import annotations

import os
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

from mitigauge_core.errors import AgentError
from mitigauge_core.host.kernel import read_value

_PROGRAM_FOLDERS = ("/usr/local/sbin", "/usr/local/bin", "/usr/sbin", "/usr/bin", "/sbin", "/bin")
# Without these, `systemctl reboot` turns into a kexec if a kernel is loaded, or keeps the running kernel altogether if
# /run/nextroot exists.
FULL_REBOOTS_ONLY = {"SYSTEMCTL_SKIP_AUTO_KEXEC": "1", "SYSTEMCTL_SKIP_AUTO_SOFT_REBOOT": "1"}


@dataclass(frozen=True)
class System:
    """A machine, seen from its root folder. Under any root but /, no file or program of this machine is used."""

    root: Path = Path("/")

    def path(self, absolute: str | Path) -> Path:
        return self.root / Path(absolute).relative_to("/")

    def read(self, absolute: str | Path) -> str | None:
        return read_value(self.path(absolute))

    @property
    def owner(self) -> int:
        """Returns the id of the user who administers the system: root, or the owner of a temporary root."""
        return 0 if self.root == Path("/") else self.root.stat().st_uid

    @property
    def is_freebsd(self) -> bool:
        return self.path("/bin/freebsd-version").exists()

    def which(self, *names: str) -> str | None:
        """Returns the path of the first of these programs that is installed."""
        folders = os.pathsep.join(os.fspath(self.path(folder)) for folder in _PROGRAM_FOLDERS)
        return next(filter(None, (shutil.which(name, path=folders) for name in names)), None)

    def run(self, name: str, *arguments: str | Path, timeout: float = 300) -> str:
        """Runs a program and returns what it prints. It raises AgentError if the program is missing or fails."""
        program, spelt = self.which(name), " ".join(map(str, (name, *arguments)))
        if program is None:
            raise AgentError(f"{name} is not installed.")
        try:
            ended = subprocess.run(
                [program, *arguments],
                stdin=subprocess.DEVNULL,
                capture_output=True,
                encoding="utf-8",
                errors="replace",
                timeout=timeout,
                env={"PATH": os.pathsep.join(_PROGRAM_FOLDERS), "LC_ALL": "C", **FULL_REBOOTS_ONLY},
            )
        except (OSError, subprocess.TimeoutExpired) as error:
            raise AgentError(f"`{spelt}` failed: {error}") from None
        if ended.returncode != 0:
            raise AgentError(f"`{spelt}` failed: {' '.join((ended.stderr or ended.stdout).split())}")
        return ended.stdout

    def ask(self, name: str, *arguments: str | Path) -> str | None:
        """Runs a program and returns what it prints, stripped, or None if it cannot run or fails."""
        try:
            return self.run(name, *arguments, timeout=60).strip()
        except AgentError:
            return None

    def kernel(self) -> str:
        return self.read("/proc/sys/kernel/osrelease") or os.uname().release

    def boot_id(self) -> str | None:
        if self.is_freebsd:
            # Not kern.boottime, which moves whenever the clock is set.
            dump = self.ask("sysctl", "-nx", "kern.boot_id")
            return None if dump is None else dump.rpartition("0x")[2]
        return self.read("/proc/sys/kernel/random/boot_id")


THIS_MACHINE = System()
