"""Runs a server that stays in the foreground, and says in its log when it is ready."""

from __future__ import annotations

import re
import resource
import signal
import socket
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field

from mitigauge_agent.host.cpus import Cpus
from mitigauge_agent.workloads.bench import Bench, Command, describe_failure
from mitigauge_agent.workloads.load import Load
from mitigauge_core.errors import TimedOut, WorkloadError
from mitigauge_core.host.processes import Process, descendants, find_process, is_alive

LOOPBACK = "127.0.0.1"
_OTHER_OPEN_FILES = 64
# A dying process drops its connections before it can be seen to have ended.
_DYING_SECONDS = 1


@dataclass(frozen=True)
class Startup:
    name: str
    command: Command
    # A pattern that its log matches `times` times once it listens. A probe of the port could meet a stranger.
    ready: str
    times: int = 1
    # A pattern for a fault after which it would go on trying.
    hopeless: str | None = None
    seconds: float = 60
    env: Mapping[str, str] = field(default_factory=dict)
    folder: str = "."
    cpus: Cpus | None = None


class Daemon:
    def __init__(self, bench: Bench, startup: Startup) -> None:
        self._bench = bench
        self._startup = startup
        self._workers: list[Process] = []
        # SIGTERM makes it end its workers, even if the agent itself has been killed.
        self.child = bench.start(
            startup.command,
            measured=True,
            stop_signal=signal.SIGTERM,
            env=startup.env,
            folder=startup.folder,
            name=startup.name,
            cpus=startup.cpus,
        )

    def wait_until_ready(self) -> None:
        startup, deadline = self._startup, time.monotonic() + self._startup.seconds
        while len(re.findall(startup.ready, log := self.child.output())) < startup.times:
            if startup.hopeless and (fault := re.search(startup.hopeless, log)):
                raise WorkloadError(f"{startup.name} did not start. {fault[0][:300]}")
            if self.child.wait(0.02):
                raise WorkloadError(describe_failure(self.child, self.child.output()))
            if time.monotonic() > deadline:
                raise TimedOut(f"{startup.name} was not ready within {startup.seconds:g} s.")
            self._bench.monitor.pulse()
        if master := find_process(self.child.popen.pid):
            forks = (each for each in descendants(master.pid) if each.name == master.name)
            self._workers = [each for each in forks if each.parent == master.pid]
        self.observe()

    def observe(self) -> None:
        self._bench.evidence.observe_process(self.child.name, self.child.popen.pid)
        for worker in self._workers:
            self._bench.evidence.observe_process(f"{self.child.name} worker", worker.pid)

    def load(self, threads: int) -> Load:
        return Load(self._bench, self.child, threads, self.observe)

    def require_intact(self) -> None:
        """Raises WorkloadError if the server or one of its workers has died.

        That could go unnoticed: a server replaces a dead worker, and a generator may count lost replies as served.
        """
        if self.child.popen.poll() is not None:
            raise WorkloadError(describe_failure(self.child, self.child.output()))
        if not all(map(is_alive, self._workers)):
            raise WorkloadError(f"A worker of {self.child.name} died under load.")


@contextmanager
def running(bench: Bench, startup: Startup) -> Iterator[Daemon]:
    """Runs a server for the length of the block. After a fault it is left for the runner to end."""
    daemon = Daemon(bench, startup)
    try:
        daemon.wait_until_ready()
        try:
            yield daemon
        except WorkloadError:
            daemon.child.wait(_DYING_SECONDS)
            daemon.require_intact()  # a dead server is the better explanation
            raise
        daemon.require_intact()
        daemon.child.end()
    finally:
        bench.keep(f"The log of {startup.name}:\n{daemon.child.output()}")


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind((LOOPBACK, 0))
        return int(probe.getsockname()[1])


def backlog_for(connections: int) -> int:
    """Returns a listen backlog with room for all connections, since generators open them at once."""
    return max(511, 2 * connections)


def require_open_files(count: int) -> None:
    limit, needed = resource.getrlimit(resource.RLIMIT_NOFILE)[0], count + _OTHER_OPEN_FILES
    if limit != resource.RLIM_INFINITY and limit < needed:
        raise WorkloadError(
            f"So many connections need {needed:,} open files, but the agent's limit is {limit:,}. "
            "Use fewer, or raise the limit: `ulimit -n`, or LimitNOFILE under systemd."
        )
