"""Detects containers, whose runtime may have switched mitigations on for a process."""

from __future__ import annotations

import os
from pathlib import Path

from mitigauge_core.host.kernel import IS_LINUX

MARKS = ("/.dockerenv", "/run/.containerenv", "/run/systemd/container")


def is_contained(pid: int) -> bool | None:
    """Says whether a process runs in a container, or returns None if that cannot be seen.

    It does if the agent itself is in one, or if its PID or mount namespace differs from the agent's.
    """
    if not IS_LINUX:
        return None
    if any(Path(mark).exists() for mark in MARKS):
        return True
    try:
        return any(_namespace(pid, kind) != _namespace(os.getpid(), kind) for kind in ("pid", "mnt"))
    except OSError:
        return None


def _namespace(pid: int, kind: str) -> Path:
    return Path(f"/proc/{pid}/ns/{kind}").readlink()
