"""Writes files that survive a crash, and takes locks that do not."""

from __future__ import annotations

import contextlib
import fcntl
import os
from pathlib import Path
from typing import IO


def write_durably(path: Path, text: str) -> None:
    """Replaces `path` whole or not at all, readable by its owner only."""
    _replace(path, text.encode(), 0o600)


def remove_with_draft(path: Path) -> None:
    for each in (path, draft_of(path)):
        each.unlink(missing_ok=True)


def draft_of(path: Path) -> Path:
    """Returns the path where a file is prepared before it replaces `path`. A crash may leave it behind."""
    return path.with_name(f".{path.name}.draft")


def _replace(path: Path, content: bytes, mode: int) -> None:
    draft = draft_of(path)
    with open(draft, "wb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        os.fchmod(file.fileno(), mode)
        file.write(content)
        file.flush()
        os.fsync(file.fileno())
    draft.replace(path)
    flush(path.parent)


def flush(path: Path) -> None:
    """Writes a file, or a folder's list of names, to the disk."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def remove_if_empty(folder: Path) -> None:
    with contextlib.suppress(OSError):
        folder.rmdir()


def make_public_folder(path: Path) -> None:
    """Creates what is missing of `path` so that other users can enter, whatever the umask. Loosens nothing."""
    for folder in (*reversed(path.parents), path):
        if not folder.exists():
            folder.mkdir(exist_ok=True)
            folder.chmod(0o755)


def install_file(path: Path, content: bytes) -> None:
    """Writes a file durably, readable by all, and executable if it is a script."""
    make_public_folder(path.parent)
    _replace(path, content, 0o755 if content.startswith(b"#!") else 0o644)


def try_lock(path: Path) -> IO[str] | None:
    """Takes a lock that lasts until the file is closed or this process dies. It returns None if another has it."""
    file = open(path, "a+", encoding="utf-8", opener=lambda name, flags: os.open(name, flags, 0o600))  # noqa: SIM115
    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        file.close()
        return None
    return file
