"""Inspects what FreeBSD's loader reads: its configuration, the kernels, and the file system that they are on."""

from __future__ import annotations

import re
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from mitigauge_agent.loaders import files
from mitigauge_core.host.system import System


@dataclass(frozen=True)
class BootFilesystem:
    device: str
    kind: str
    read_only: bool


def config_files(system: System) -> list[Path]:
    """Lists the loader's configuration files in the order of reading, so a later one overrides an earlier one."""
    return [
        Path("/boot/defaults/loader.conf"),
        Path("/boot/device.hints"),
        Path("/boot/loader.conf"),
        *files.matching(system, "/boot/loader.conf.d", "*.conf"),
        Path("/boot/loader.conf.local"),
    ]


def assignments(text: str) -> dict[str, str]:
    """Parses the NAME=VALUE lines of loader.conf, or of what kenv prints."""
    found = re.findall(r'(?m)^[ \t]*([\w.-]+)[ \t]*=[ \t]*(?:"([^"\n]*)"|([^\s#]*))', text)
    return {name: quoted or bare for name, quoted, bare in found}


def loader_variables(system: System) -> dict[str, str]:
    return assignments("\n".join(files.read_text(system, path) for path in config_files(system)))


def release_of(system: System, kernel: Path) -> str | None:
    try:
        status = system.path(kernel).stat()
    except OSError:
        return None
    return _release_in(system, kernel, (status.st_ino, status.st_ctime_ns))


@lru_cache(maxsize=16)
def _release_in(system: System, kernel: Path, _identity: tuple[int, int]) -> str | None:
    """Finds the release in a kernel file, as freebsd-version(1) does.

    That reads the whole kernel, so the answer is cached until `_identity` changes.
    """
    found = re.search(r"(?m)^\s*FreeBSD ([-.\w]+) ", system.ask("what", "-qs", system.path(kernel)) or "")
    return found[1] if found else None


def boot_filesystem(system: System) -> BootFilesystem | None:
    boot = files.followed(system, Path("/boot"))
    rows = [row for row in map(str.split, (system.ask("mount", "-p") or "").splitlines()) if len(row) >= 4]
    holding = sorted((row for row in rows if boot.is_relative_to(row[1])), key=lambda row: len(row[1]))
    if not holding:
        return None
    device, _, kind, options, *_ = holding[-1]
    return BootFilesystem(device, kind, "ro" in options.split(","))


def boot_environments(system: System) -> dict[str, str]:
    """Returns each boot environment's flags: N is running now, R starts on reboot, and T on the next reboot only."""
    rows = (line.split("\t") for line in (system.ask("bectl", "list", "-H") or "").splitlines())
    return {row[0]: row[1] for row in rows if len(row) > 1}
