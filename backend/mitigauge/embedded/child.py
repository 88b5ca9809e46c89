"""Starts and stops one process of the service, and explains why it failed."""

import os
import re
import signal
import subprocess
import time
from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path

from mitigauge_core.host.accounts import Account, demotion
from mitigauge_core.host.processes import Ledger, end_tree, signal_on_parent_death

_ROTATE_LOG_AT_BYTES = 10 * 1024**2
_LOGGED_ERROR = re.compile(r"(?:FATAL|PANIC|DETAIL|error):\s+(.*)")


@dataclass(frozen=True)
class Command:
    name: str
    arguments: Sequence[str | Path]
    environment: Mapping[str, str]
    log: Path | None = None  # without a log file, it shares the service's own output
    account: Account | None = None
    descriptors: Sequence[int] = ()
    stop_signal: int = signal.SIGTERM
    grace_seconds: float = 10
    stops_first: bool = False


class Child:
    def __init__(self, command: Command, ledger: Ledger) -> None:
        """Starts the process.

        Call this only from the main thread: the kernel sends the parent-death signal when the starting thread ends.
        """
        self.command = command
        self.started_at = time.monotonic()
        self._log_offset = _rotate(command.log) if command.log else 0
        with command.log.open("ab") if command.log else nullcontext() as log:
            self._popen = subprocess.Popen(
                command.arguments,
                env=command.environment,
                cwd="/",
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                pass_fds=command.descriptors,
                start_new_session=True,  # Ctrl-C reaches only the supervisor, which stops things in order
                preexec_fn=lambda: signal_on_parent_death(command.stop_signal),
                **demotion(command.account),
            )
        self._process = ledger.record(self._popen.pid, command.stop_signal)

    def has_ended(self) -> bool:
        return self._popen.poll() is not None

    def succeeds(self) -> bool:
        """Waits for the process to end, and says whether its status was 0."""
        return self._popen.wait() == 0

    def stop(self) -> None:
        if self._process:
            end_tree(self._process, self.command.stop_signal, self.command.grace_seconds)
        self._popen.poll()

    def how_it_ended(self) -> str:
        """Says in one line how the process ended, with the last errors in its log."""
        status = self._popen.returncode
        if status < 0:
            return f"{self.command.name} was killed by signal {-status}"
        ending = f"{self.command.name} exited with status {status}"
        if self.command.log is None:
            return ending
        with self.command.log.open("rb") as log:
            log.seek(max(self._log_offset, os.fstat(log.fileno()).st_size - 4096))
            tail = log.read().decode(errors="replace").strip()
        cause = "; ".join(_LOGGED_ERROR.findall(tail)[-2:]) or tail.rpartition("\n")[2]
        return f"{ending}: {cause.rstrip('.')} (see {self.command.log})"


def _rotate(log: Path) -> int:
    """Sets a large log aside. Returns where new output will begin."""
    size = log.stat().st_size if log.exists() else 0
    if size < _ROTATE_LOG_AT_BYTES:
        return size
    log.replace(log.with_suffix(".old"))
    return 0
