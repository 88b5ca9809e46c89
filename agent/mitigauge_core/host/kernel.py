"""Calls Linux's prctl, and reads the kernel's small text files."""

from __future__ import annotations

import ctypes
import os
import sys
from pathlib import Path

IS_LINUX = sys.platform.startswith("linux")

# Loaded here because prctl is also called between fork and exec, where loading a library could deadlock.
_prctl = ctypes.CDLL(None, use_errno=True).prctl if IS_LINUX else None


def prctl(option: int, first: int = 0, second: int = 0) -> int:
    if _prctl is None:
        raise OSError("prctl exists only on Linux")
    result: int = _prctl(option, *(ctypes.c_ulong(argument) for argument in (first, second, 0, 0)))
    if result < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return result


def read_value(path: Path | str) -> str | None:
    """Returns the content of a /proc or /sys file, or None where this kernel has none."""
    try:
        return Path(path).read_text(encoding="utf-8", errors="replace").strip()
    except OSError:
        return None


def read_fields(text: str) -> dict[str, str]:
    """Parses `name: value` lines. A repeated name keeps its first value: in /proc/cpuinfo, the first processor's."""
    fields: dict[str, str] = {}
    for line in text.splitlines():
        name, colon, value = line.partition(":")
        if colon:
            fields.setdefault(name.strip(), value.strip())
    return fields


def boot_id() -> str | None:
    return read_value("/proc/sys/kernel/random/boot_id")
