"""Defines the interface of a loader, which is one way of booting a setting once.

Such a boot is a "one-shot". To "arm" is to make it the next boot, and to "disarm" is to take that back. Each method
named `why_…` returns None if all is well, and otherwise a message with the problem and its remedy.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass

from mitigauge_core.host.system import System

# What a loader must know in order to leave its files as it found them. It is kept in the journal.
Memo = dict[str, str]


@dataclass(frozen=True)
class BootEntry:
    """The kernel and the arguments that a one-shot boots."""

    kernel: str
    # On Linux the whole command line, without BOOT_IMAGE= and initrd=. On FreeBSD, NAME=VALUE tunables.
    arguments: str


class Loader(ABC):
    """Boots an entry once, and never touches the default entry.

    Methods that change something raise AgentError or OSError.
    """

    name: str
    description: str

    def __init__(self, system: System) -> None:
        self.system = system

    @abstractmethod
    def is_present(self) -> bool:
        """Says whether this machine has this way of booting."""

    @abstractmethod
    def why_default_differs(self) -> str | None:
        """Says why a plain reboot might not bring back the running kernel and its mitigation arguments.

        A one-shot of ours differs on purpose, so during one this only checks that the default can be determined.
        """

    @abstractmethod
    def why_unusable(self) -> str | None:
        """Says why an entry could not be booted exactly once here, or why its arguments would be ignored."""

    @abstractmethod
    def kernels(self) -> list[str]:
        """Lists the kernel versions that it can boot, the newest last."""

    @abstractmethod
    def fingerprint(self) -> dict[str, str]:
        """Returns a digest of each existing file of the boot configuration, including ours while it is armed.

        What a normal boot changes by itself is left out.
        """

    @abstractmethod
    def why_taken(self) -> str | None:
        """Reports a pending one-shot that somebody else asked for. `why_unusable` includes this check."""

    def memo(self) -> Memo:
        """Notes what `disarm` must know of the original configuration. It is called once, before the first `arm`."""
        return {}

    @abstractmethod
    def arm(self, entry: BootEntry) -> None:
        """Makes `entry` the next boot, and that one only.

        It replaces an earlier entry of ours. The change is on the disk once this returns.
        """

    @abstractmethod
    def is_armed(self) -> bool:
        """Says whether the next boot would be our entry."""

    @abstractmethod
    def disarm(self, memo: Memo) -> None:
        """Removes our entry, and leaves the configuration byte for byte as it was.

        It is safe to call at any point, repeatedly, and with an empty memo.
        """

    @abstractmethod
    def disarm_script(self, memo: Memo) -> str:
        """Returns a POSIX shell script that does what `disarm` does. The deadline runs it, without Python."""

    def reboot(self) -> None:
        """Begins an orderly reboot into what is armed."""
        self.system.run("systemctl", "reboot")
