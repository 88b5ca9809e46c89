"""Installs programs from conda-forge into the shared cache, once."""

import asyncio
import fcntl
import hashlib
import os
import shutil
import signal
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from mitigauge.base.errors import UserError
from mitigauge.base.locations import cache_dir
from mitigauge.control.kits.registries import brief, conda_client, conda_forge
from mitigauge_core.host.files import make_public_folder
from mitigauge_core.host.processes import signal_on_parent_death

# A prefix cannot be renamed into place, since its path is written into its programs. So this file is
# written last, to mark the prefix as whole.
_COMPLETE = ".complete"


def prefix_for(specs: Sequence[str]) -> Path:
    digest = hashlib.sha256("\n".join(specs).encode()).hexdigest()[:8]
    return cache_dir() / f"{specs[0].split()[0]}-{digest}"


def is_installed(specs: Sequence[str]) -> bool:
    return (prefix_for(specs) / _COMPLETE).exists()


def install(specs: Sequence[str]) -> Path:
    """Installs the packages unless they are cached, and returns the folder of their programs."""
    prefix = prefix_for(specs)
    if not is_installed(specs):
        # It runs in its own process, or rattler's threads and memory would stay for the life of the service.
        installer = subprocess.run(
            [sys.executable, "-P", "-m", __name__, prefix, *specs],
            capture_output=True,
            text=True,
            umask=0o022,
            preexec_fn=lambda: signal_on_parent_death(signal.SIGKILL),
            check=False,
        )
        if not is_installed(specs):
            cause = brief(installer.stderr) or f"status {installer.returncode}"
            raise UserError(f"Could not install {' and '.join(specs)} from conda-forge into {prefix.parent}: {cause}")
    return prefix / "bin"


def _install_under_lock(prefix: Path, specs: Sequence[str]) -> None:
    make_public_folder(prefix.parent)
    with (prefix.parent / "install.lock").open("a") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (prefix / _COMPLETE).exists():
            shutil.rmtree(prefix, ignore_errors=True)
            asyncio.run(_solve_and_link(prefix, specs))
            (prefix / _COMPLETE).touch()


async def _solve_and_link(prefix: Path, specs: Sequence[str]) -> None:
    import rattler

    client = conda_client()
    records = await rattler.solve(
        [conda_forge()],
        specs,
        virtual_packages=rattler.VirtualPackage.detect(),
        gateway=rattler.Gateway(cache_dir=prefix.parent / "repodata", client=client),
    )
    await rattler.install(records, prefix, cache_dir=prefix.parent / "packages", client=client, show_progress=False)


if __name__ == "__main__":
    try:
        _install_under_lock(Path(sys.argv[1]), sys.argv[2:])
    except Exception as error:  # rattler's exceptions share no base class
        print(error, file=sys.stderr, flush=True)
        os._exit(1)  # rattler's threads may still be downloading
