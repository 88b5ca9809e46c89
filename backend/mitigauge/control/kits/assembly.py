"""Assembles a kit into the cache. Run as a program, it does so for an API process, which holds the lock."""

import fcntl
import os
import shutil
import signal
import sys
from collections.abc import Callable
from pathlib import Path

from mitigauge.base.errors import UserError
from mitigauge.control.kits.cache import CachedKit, sha256_of
from mitigauge.control.kits.downloads import download_packages
from mitigauge.control.kits.lock import Lock, read_lock
from mitigauge.control.kits.packing import pack
from mitigauge_core.host.processes import signal_on_parent_death

OnProgress = Callable[[str], None]


def assembled(lock: Lock, report: OnProgress) -> Path:
    """Returns the kit's archive, and assembles it first if it is not in the cache. Only that needs the network."""
    cached = CachedKit(lock.kit)
    cached.create()
    with cached.lock_file.open("a") as turn:
        fcntl.flock(turn, fcntl.LOCK_EX)
        _assemble(lock, cached, report)
    return cached.archive


def build(lock: Lock, work: Path, report: OnProgress) -> Path:
    """Downloads the lock's packages into `work`, packs them, and returns the archive."""
    downloads, scratch, archive = work / "downloads", work / "unpacked", work / "kit.tar"
    download_packages(lock, downloads, report)
    report("packing")
    shutil.rmtree(scratch, ignore_errors=True)
    try:
        pack(lock, downloads, scratch, archive)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
    return archive


def _assemble(lock: Lock, cached: CachedKit, report: OnProgress) -> None:
    if cached.is_ready():
        return
    archive = build(lock, cached.work, report)
    if sha256_of(archive) != lock.kit.sha256:
        archive.unlink()
        raise UserError(
            "The packages no longer make the kit that the lock describes. "
            f"Run `mitigauge pin-kit --platform {lock.kit.platform} --same-packages`."
        )
    for older in cached.folder.glob("*.tar"):
        older.unlink()
    archive.replace(cached.archive)
    shutil.rmtree(cached.work)


def _main(platform: str) -> None:
    signal_on_parent_death(signal.SIGKILL)
    lock = read_lock(platform)
    cached = CachedKit(lock.kit)
    _assemble(lock, cached, cached.report)


if __name__ == "__main__":
    try:
        _main(sys.argv[1])
    except Exception as error:  # rattler's exceptions share no base class
        print(error, file=sys.stderr, flush=True)
        os._exit(1)  # rattler's threads may still be downloading
    os._exit(0)
