"""Says what a service manager must do: start the agent at boot, and run a deadline that does not depend on it."""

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
        """Returns the text of each file that it installs, by path."""

    @abstractmethod
    def start(self) -> None:
        """Starts the agent now, and at every boot."""

    @abstractmethod
    def stop(self) -> None:
        """Stops the agent, and returns once it has ended."""

    @abstractmethod
    def starts_agent_at_boot(self) -> bool: ...

    @abstractmethod
    def is_booting(self) -> bool: ...

    @abstractmethod
    def reboot(self) -> None:
        """Reboots through the firmware, into whatever the boot loader chooses."""

    @abstractmethod
    def reboot_script(self) -> str:
        """Returns shell commands for an orderly reboot and, if that hangs, a forced one."""

    @abstractmethod
    def run_in_marked_boots(self, script: Path) -> None:
        """Has the script run in each boot of a one-shot entry, which carries the agent's marker."""

    @abstractmethod
    def forget_marked_boots(self) -> None: ...

    @abstractmethod
    def run_detached(self, script: Path) -> None:
        """Starts the script so that it outlives the agent. Only one runs at a time."""

    @abstractmethod
    def end_detached(self) -> None: ...

    def resume(self) -> None:
        """Starts the agent again after `stop`. That fails, harmlessly, if the machine is going down."""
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
