"""The service managers that can start the agent at boot, and keep a deadline that does not depend on it."""

from __future__ import annotations

import contextlib
from abc import ABC, abstractmethod
from pathlib import Path

from mitigauge_core.errors import AgentError
from mitigauge_core.host.files import install_file
from mitigauge_core.host.system import System

PROGRAM = Path("/usr/local/bin/mitigauge-agent")


class Manager(ABC):
    def __init__(self, root: Path = Path("/")) -> None:
        self.root = root
        self.system = System(root)

    @abstractmethod
    def is_present(self) -> bool: ...

    @abstractmethod
    def files(self, program: Path = PROGRAM) -> dict[Path, str]:
        """All that it installs."""

    @abstractmethod
    def start(self) -> None:
        """Now, and at every boot."""

    @abstractmethod
    def stop(self) -> None:
        """Returns once the agent has ended."""

    @abstractmethod
    def starts_agent_at_boot(self) -> bool: ...

    @abstractmethod
    def is_booting(self) -> bool: ...

    @abstractmethod
    def reboot(self) -> None:
        """Through the firmware, into whatever the boot loader chooses."""

    @abstractmethod
    def reboot_script(self) -> str:
        """An orderly reboot and, if that hangs, a forced one."""

    @abstractmethod
    def run_in_marked_boots(self, script: Path) -> None: ...

    @abstractmethod
    def forget_marked_boots(self) -> None: ...

    @abstractmethod
    def run_detached(self, script: Path) -> None:
        """So that it outlives the agent. There is one at a time."""

    @abstractmethod
    def end_detached(self) -> None: ...

    def resume(self) -> None:
        """After `stop`. It fails, harmlessly, if the machine is going down."""
        with contextlib.suppress(AgentError):
            self.start()

    def is_installed(self, program: Path = PROGRAM) -> bool:
        return all(path.exists() for path in self.files(program))

    def install(self, program: Path = PROGRAM) -> None:
        for path, text in self.files(program).items():
            install_file(path, text.encode())

    def remove(self, program: Path = PROGRAM) -> None:
        for path in self.files(program):
            path.unlink(missing_ok=True)
