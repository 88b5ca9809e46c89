"""What a way of booting a setting once must do."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass

from mitigauge_core.host.system import System

# What a loader must know in order to leave its files as it found them. It is kept in the journal.
Memo = dict[str, str]


@dataclass(frozen=True)
class BootEntry:
    kernel: str
    # On Linux the whole command line, without BOOT_IMAGE= and initrd=. On FreeBSD, NAME=VALUE tunables.
    arguments: str


class Loader(ABC):
    """Methods that change something raise AgentError or OSError. None of them touches the default entry."""

    name: str
    description: str

    def __init__(self, system: System) -> None:
        self.system = system

    @abstractmethod
    def is_present(self) -> bool:
        """Whether this machine boots with it, or has it."""

    @abstractmethod
    def why_default_differs(self) -> str | None:
        """Why a plain reboot might not bring back the running kernel and its mitigation arguments, and the remedy.

        In a boot of ours, which differs on purpose, only whether the default can be determined.
        """

    @abstractmethod
    def why_unusable(self) -> str | None:
        """Why a one-shot would not be one-shot here, or its arguments would be ignored, and the remedy."""

    @abstractmethod
    def kernels(self) -> list[str]:
        """The versions that it can boot, the newest last."""

    @abstractmethod
    def fingerprint(self) -> dict[str, str]:
        """A digest of each file of the boot configuration that exists, ours among them while it is armed.

        What a normal boot changes by itself is left out.
        """

    @abstractmethod
    def why_taken(self) -> str | None:
        """That somebody else's one-shot is pending, and the remedy. `why_unusable` includes it."""

    def memo(self) -> Memo:
        """Taken once, before the first `arm`."""
        return {}

    @abstractmethod
    def arm(self, entry: BootEntry) -> None:
        """Makes it the next boot, and that one only. Replaces an earlier one of ours. Durable once it returns."""

    @abstractmethod
    def is_armed(self) -> bool:
        """Whether the next boot would be our entry."""

    @abstractmethod
    def disarm(self, memo: Memo) -> None:
        """Leaves the configuration byte for byte as it was. Safe at any point, repeatedly, and with an empty memo."""

    @abstractmethod
    def disarm_script(self, memo: Memo) -> str:
        """The same in POSIX sh, for the deadline, which has no Python."""

    def reboot(self) -> None:
        """Begins an orderly reboot into what is armed."""
        self.system.run("systemctl", "reboot")
