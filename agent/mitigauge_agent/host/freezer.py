"""Holds processes still between their slices, and counts the time for which they were let run."""

from __future__ import annotations

import contextlib
import os
import signal
import time
from collections.abc import Iterator
from pathlib import Path

from mitigauge_agent.host.children import Child

_MOST_FORKING_SECONDS = 0.05


def can_freeze() -> bool:
    """Says whether the kernel lists each process's children, as Linux usually does. A search would take too long."""
    return Path(f"/proc/self/task/{os.getpid()}/children").exists()


def children_of(pid: int) -> list[int]:
    found: list[int] = []
    with contextlib.suppress(FileNotFoundError, ProcessLookupError):
        for thread in os.listdir(f"/proc/{pid}/task"):  # noqa: PTH208
            with open(f"/proc/{pid}/task/{thread}/children", "rb", buffering=0) as listing:  # noqa: PTH123
                found += map(int, listing.read().split())
    return found


class Freezer:
    """Stops and continues a child with its descendants, and the processes that a server starts for it.

    Make it before the child connects. The server itself is never stopped, so it can still end if the agent is killed.
    """

    def __init__(self, server: Child | None = None) -> None:
        self._server = server
        self._background = set(self._of_server())
        self._frozen: list[int] = []
        self.seconds_run = 0.0

    def serving(self) -> list[int]:
        """Lists the processes that the server has started since this was made."""
        return [pid for pid in self._of_server() if pid not in self._background]

    def freeze(self, child: Child | None = None) -> None:
        """Stops the processes. A parent comes first, so that it starts and reaps no more."""
        self._frozen = []
        if child and child.popen.returncode is None:
            self._stop_trees([child.popen.pid])
        self._stop_trees(self.serving())
        # The server may be starting a process that one of those had just asked for.
        deadline = time.perf_counter() + _MOST_FORKING_SECONDS
        while self._server and _is_running(self._server.popen.pid) and time.perf_counter() < deadline:
            time.sleep(0.00005)
        self._stop_trees([pid for pid in self.serving() if pid not in self._frozen])

    def thaw(self) -> None:
        while self._frozen:
            _send(self._frozen.pop(), signal.SIGCONT)

    @contextlib.contextmanager
    def running(self, child: Child | None = None) -> Iterator[None]:
        """Lets the processes run inside the block, and then stops them again, with `child` if there is one."""
        started = time.perf_counter()
        self.thaw()
        yield
        self.freeze(child)
        self.seconds_run += time.perf_counter() - started

    @property
    def frozen(self) -> list[int]:
        return list(self._frozen)

    def _stop_trees(self, pids: list[int]) -> None:
        for pid in pids:
            _send(pid, signal.SIGSTOP)
            pids += children_of(pid)
        self._frozen += pids

    def _of_server(self) -> list[int]:
        is_alive = self._server and self._server.popen.returncode is None
        return children_of(self._server.popen.pid) if self._server and is_alive else []


def _is_running(pid: int) -> bool:
    with contextlib.suppress(FileNotFoundError, ProcessLookupError):
        return Path(f"/proc/{pid}/stat").read_bytes().rpartition(b") ")[2][:1] in (b"R", b"D")
    return False


def _send(pid: int, signal_number: int) -> None:
    with contextlib.suppress(ProcessLookupError):
        os.kill(pid, signal_number)
