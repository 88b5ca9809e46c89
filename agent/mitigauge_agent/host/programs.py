"""Asks the host's programs short questions, as the account that will run them."""

from __future__ import annotations

import os
import subprocess
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path

from mitigauge_core.host.accounts import Account, demotion, find_account, remove_account, system_account

_WORKLOAD_ACCOUNT = "mitigauge-bench"
_SYSTEM_PATH = "/usr/local/bin:/usr/bin:/bin"


@cache
def workload_account() -> Account | None:
    """Returns the account that workloads run as, or None if the agent is not root.

    It is not the embedded database's account, since a workload must not reach the results.
    """
    return system_account(_WORKLOAD_ACCOUNT, fallback="nobody")


def remove_workload_account() -> None:
    if find_account("mitigauge") is None:  # where the service runs too, its own agent still needs the account
        remove_account(_WORKLOAD_ACCOUNT)


def clean_environment() -> dict[str, str]:
    return {"PATH": _SYSTEM_PATH, "LC_ALL": "C", "TZ": "UTC"}


def stamp_of(*paths: str | Path) -> tuple[int | None, ...]:
    """Returns a value that changes when one of the files does, for use as a cache key."""
    return tuple(Path(path).stat().st_ctime_ns if Path(path).exists() else None for path in paths)


def ask(command: Sequence[str | Path], stdin: str = "", before_exec: Callable[[], None] | None = None) -> str | None:
    """Runs a command and returns what it prints, or None if it cannot run or fails."""
    try:
        answered: subprocess.CompletedProcess[str] = subprocess.run(
            [os.fspath(word) for word in command],
            input=stdin,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            check=True,
            timeout=60,
            cwd="/",
            env=clean_environment(),
            preexec_fn=before_exec,
            **demotion(workload_account()),
        )
    except (OSError, subprocess.SubprocessError):
        return None
    return answered.stdout
