"""Notices changes to the files that commands name under $HERE, since those change the work as the definition does."""

from __future__ import annotations

import contextlib
import glob
import hashlib
import os
import re
from pathlib import Path

_NAMED = re.compile(r"""\$(?:HERE|\{HERE\})"?/([^\s"'`;|&<>()$]+)""")
_MOST_READ_BYTES = 16 * 2**20


def stamps_of_files(folder: Path, script: str) -> list[tuple[str, str]]:
    """Lists the files that the script names, each with a stamp that changes when the file does.

    A missing file is left for the command to report.
    """
    stamps = []
    for name in sorted(set(_NAMED.findall(script))):
        for named in map(Path, sorted(glob.glob(f"{glob.escape(str(folder))}/{name}"))):  # noqa: PTH207
            for file in sorted(named.rglob("*")) if os.path.isdir(named) else [named]:  # noqa: PTH112
                with contextlib.suppress(OSError):
                    if file.is_file() and "__pycache__" not in file.parts:
                        stamps.append((str(file), _stamp(file, by_content=file == named)))
    return stamps


def _stamp(file: Path, by_content: bool) -> str:
    """Returns a file's digest, or else its size and time.

    A folder or a large file may hold a data set, which would take too long to read in every trial.
    """
    status = file.stat()
    if by_content and status.st_size <= _MOST_READ_BYTES:
        return hashlib.sha256(file.read_bytes()).hexdigest()
    return f"{status.st_size} {status.st_mtime_ns}"
