"""Assembles a kit in the background on the API's own host, since a worker's cache may be on another."""

import subprocess
import sys
import threading
from typing import IO

from mitigauge.base.errors import UserError
from mitigauge.control.kits.cache import CachedKit
from mitigauge.control.kits.lock import read_lock
from mitigauge.control.kits.registries import brief
from mitigauge_core.host.files import try_lock

_MOST_SECONDS = 1800


class AssemblyFailed(UserError):
    status = 502

    def __init__(self, cause: object) -> None:
        super().__init__(f"The kit could not be assembled. {cause}")


def request_kit(platform: str) -> tuple[CachedKit, bool]:
    """Returns the cached kit and whether it is ready. If it is not, this starts its assembly without waiting."""
    cached = CachedKit(read_lock(platform).kit)
    try:
        if cached.is_ready():
            return cached, True
        if cause := cached.recent_failure():
            raise AssemblyFailed(cause)
        cached.create()
        if turn := try_lock(cached.lock_file):
            cached.report("starting")
            threading.Thread(target=_assemble, args=(platform, cached, turn), daemon=True).start()
    except OSError as error:
        raise AssemblyFailed(f"The service's cache {cached.folder} cannot be used: {error.strerror}.") from None
    return cached, False


def _assemble(platform: str, cached: CachedKit, turn: IO[str]) -> None:
    """Runs the assembly in a process of its own, or rattler's threads and memory would stay in the service."""
    command = [sys.executable, "-P", "-m", "mitigauge.control.kits.assembly", platform]
    with turn:
        try:
            subprocess.run(
                command, capture_output=True, text=True, check=True, timeout=_MOST_SECONDS, pass_fds=[turn.fileno()]
            )
        except subprocess.CalledProcessError as ended:
            cached.record_failure(brief(ended.stderr) or f"It ended with status {ended.returncode}.")
        except subprocess.TimeoutExpired:
            cached.record_failure(f"It took over {_MOST_SECONDS // 60} minutes. Another try goes on from there.")
        except OSError as error:
            cached.record_failure(str(error))
