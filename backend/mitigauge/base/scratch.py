"""Keeps all of a worker's temporary files in one folder, and removes the folders of workers that have died.

The worker locks its folder, and the kernel lifts that lock however the worker ends. So a folder without a lock is left
over.
"""

import atexit
import contextlib
import fcntl
import os
import shutil
import tempfile
import threading
from functools import cache
from pathlib import Path

_PREFIX = "mitigauge-worker-"
_claiming = threading.Lock()


@cache
def _shared_folder() -> Path:
    return Path(tempfile.gettempdir())


def use_own_folder() -> None:
    """Sends this process's temporary files to its own folder. If the host has cleaned that away, it makes another."""
    with _claiming:
        while not _is_own(Path(tempfile.gettempdir())):
            folder = tempfile.mkdtemp(prefix=_PREFIX, dir=_shared_folder())
            # Until it is locked, another worker may take it for a leftover.
            with contextlib.suppress(FileNotFoundError):
                fcntl.flock(os.open(folder, os.O_RDONLY), fcntl.LOCK_EX)
                atexit.register(shutil.rmtree, folder, ignore_errors=True)
                tempfile.tempdir = folder


def remove_leftovers() -> None:
    """Removes this user's worker folders that no process has locked."""
    try:
        folders = list(_shared_folder().glob(f"{_PREFIX}*"))
    except OSError:
        return  # this host has no folder for temporary files
    for folder in folders:
        with contextlib.suppress(OSError), contextlib.ExitStack() as opened:
            descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
            opened.callback(os.close, descriptor)
            if os.fstat(descriptor).st_uid == os.geteuid():
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
                shutil.rmtree(folder)


def _is_own(folder: Path) -> bool:
    return folder != _shared_folder() and folder.is_dir() and folder.stat().st_uid == os.geteuid()
