"""Tells the user how to install what a workload needs, with this system's package manager."""

from __future__ import annotations

import shutil
from collections.abc import Mapping

# Maps each package manager to the packages to ask it for.
Packages = Mapping[str, str]

_COMMANDS = {
    "apt": "apt-get install",
    "dnf": "dnf install",
    "zypper": "zypper install",
    "pacman": "pacman -S",
    "apk": "apk add",
    "brew": "brew install",
    "pkg": "pkg install",
}


def install_command(packages: Packages) -> str | None:
    """Returns the command that installs the packages, or None if none are listed for this system's manager."""
    manager = next((name for name, command in _COMMANDS.items() if shutil.which(command.split()[0])), "apt")
    return f"{_COMMANDS[manager]} {packages[manager]}" if manager in packages else None


def install_advice(packages: Packages) -> str:
    command = install_command(packages)
    return f"Install it with `{command}`." if command else "Install it from this system's packages, or from its makers."
