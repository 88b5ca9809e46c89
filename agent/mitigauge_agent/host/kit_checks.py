"""Checks whether this host can install a kit and run it."""

from __future__ import annotations

import contextlib
import os
import re
import shutil
import subprocess
from pathlib import Path

from mitigauge_agent.host.kit import HOME_NAME
from mitigauge_agent.host.programs import clean_environment, workload_account
from mitigauge_core.errors import AgentError
from mitigauge_core.host.accounts import demotion
from mitigauge_core.host.kit_format import PLATFORMS, Program

# For the file system's rounding, and so that the disk is not left full.
_SPARE_BYTES = 50e6


def this_platform() -> str:
    system = os.uname()
    if system.sysname != "Linux" or system.machine not in PLATFORMS:
        raise AgentError(
            f"Kits are for Linux on {' or '.join(PLATFORMS)}, and this is {system.sysname} on {system.machine}. "
            "`mitigauge-agent doctor` names this system's own packages."
        )
    return PLATFORMS[system.machine]


def require_fit(platform: str, glibc: str) -> None:
    if platform != this_platform():
        raise AgentError(f"This kit is for {platform}, and this host is {this_platform()}.")
    own = _own_glibc()
    if own is None or _numbers(own) < _numbers(glibc):
        raise AgentError(f"This kit needs glibc {glibc} or later, and this host has {own or 'another C library'}.")


def require_room(folder: Path, size: int) -> None:
    needed, free = size + _SPARE_BYTES, shutil.disk_usage(folder).free
    if free < needed:
        raise AgentError(
            f"Installing the kit needs {needed / 1e6:,.0f} MB, but {folder} has {free / 1e6:,.0f} MB free. "
            "Free some, or name another folder in MITIGAUGE_AGENT_KIT_DIR."
        )


def why_not_running(home: Path, programs: list[Program]) -> str | None:
    account = workload_account()
    for program in programs:
        if failure := _failure_of(home / "bin" / program.name, program):
            return f"The kit's {program.name} does not run as {account.name if account else 'you'}: {failure}."
    return None


def require_unused(folder: Path) -> None:
    """Raises AgentError if a program of the kit is running.

    It looks at the processes, so it sees any agent's job, whichever folders that agent was started with.
    """
    real = folder.resolve()
    for process in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):  # it has ended, or is another user's
            program = (process / "exe").readlink()
            if any(home.parent == real and HOME_NAME.fullmatch(home.name) for home in program.parents):
                raise AgentError(f"The kit's {program.name} is running, as process {process.name}.")


def _failure_of(path: Path, program: Program) -> str | None:
    try:
        ended = subprocess.run(
            [path, program.version_flag],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            check=False,
            timeout=60,
            cwd="/",
            env=clean_environment(),
            start_new_session=True,
            **demotion(workload_account()),
        )
    except PermissionError:
        return f"it may not enter {path.parent}, or that is mounted noexec"
    except OSError as error:
        return error.strerror
    except subprocess.TimeoutExpired:
        return "it hangs"
    if ended.returncode == program.exit_status:
        return None
    return " ".join(ended.stderr.split())[:300].rstrip(".") or f"status {ended.returncode}"


def _own_glibc() -> str | None:
    try:
        return (os.confstr("CS_GNU_LIBC_VERSION") or "").partition(" ")[2] or None
    except (ValueError, OSError):
        return None


def _numbers(version: str) -> list[int]:
    return [int(number) for number in re.findall(r"[0-9]+", version)]
