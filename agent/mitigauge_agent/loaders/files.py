"""Reads and writes the files of a boot configuration, by their paths on the machine.

A file that cannot be read counts as missing.
"""

from __future__ import annotations

import hashlib
import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from mitigauge_core.host.files import draft_of, flush
from mitigauge_core.host.system import System

_MOST_LINKS = 8


def followed(system: System, path: Path) -> Path:
    """Returns the path that a symbolic link leads to, without leaving the system's root."""
    with suppress(OSError):
        for _ in range(_MOST_LINKS):
            path = Path(os.path.normpath(path.parent / system.path(path).readlink()))
    return path


def is_file(system: System, path: Path) -> bool:
    try:
        return system.path(followed(system, path)).is_file()
    except OSError:
        return False


def matching(system: System, folder: str | Path, pattern: str) -> list[Path]:
    try:
        return sorted("/" / path.relative_to(system.root) for path in system.path(folder).glob(pattern))
    except OSError:
        return []


def read_bytes(system: System, path: Path, limit: int = -1) -> bytes | None:
    try:
        with system.path(followed(system, path)).open("rb") as file:
            return file.read(limit)
    except OSError:
        return None


def read_text(system: System, path: Path) -> str:
    """Returns a file's text, or "" if it is missing. `os.fsencode` gives back its exact bytes."""
    return os.fsdecode(read_bytes(system, path) or b"")


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def digests(system: System, paths: Iterable[Path]) -> dict[str, str]:
    return {str(path): digest(content) for path in paths if (content := read_bytes(system, path)) is not None}


def rewrite(system: System, path: Path, content: bytes) -> None:
    """Replaces a file durably, whole or not at all, and keeps its owner and mode."""
    target, draft = system.path(path), system.path(draft_of(path))
    with open(draft, "wb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        if target.exists():
            before = target.stat()
            os.fchown(file.fileno(), before.st_uid, before.st_gid)
            os.fchmod(file.fileno(), before.st_mode & 0o7777)
        file.write(content)
        file.flush()
        os.fsync(file.fileno())
    draft.replace(target)
    flush(target.parent)


def remove(system: System, path: Path) -> None:
    target = system.path(path)
    # Check first, since a read-only file system refuses to unlink even what is not there.
    if target.exists():
        target.unlink()
        flush(target.parent)
