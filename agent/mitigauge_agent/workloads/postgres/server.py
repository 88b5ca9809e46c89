"""Runs a PostgreSQL server of the agent's own, on a Unix socket that only the workloads' account can reach."""

from __future__ import annotations

import signal
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from mitigauge_agent.host.children import Child
from mitigauge_agent.host.cpus import Cpus
from mitigauge_agent.workloads.bench import Bench, Command, describe_failure
from mitigauge_agent.workloads.load import Load
from mitigauge_agent.workloads.postgres.installations import Installation
from mitigauge_core.errors import TimedOut, WorkloadError
from mitigauge_core.host.kernel import IS_LINUX, read_value
from mitigauge_core.host.processes import descendants
from mitigauge_core.protocol import Params

SUPERUSER = "bench"
_START_SECONDS = 300
_STOP_SECONDS = 3600


class Server:
    def __init__(
        self, bench: Bench, installation: Installation, cluster: str, options: Params, cpus: Cpus | None
    ) -> None:
        self._bench = bench
        self.programs = installation.folder
        self.database = "postgres"
        # A socket's path has at most 107 bytes, and these are short wherever the workspace lies.
        scratch = str(bench.workspace.scratch)
        listening, self._host = ("/proc/self/cwd", f"/proc/self/cwd/{cluster}") if IS_LINUX else (scratch, scratch)
        fixed = {"listen_addresses": "", "unix_socket_directories": f'"{listening}"', "port": 5432}
        arguments = [f"--{name}={value}" for name, value in {**options, **fixed}.items()]
        command: Command = [self.programs / "postgres", "-D", cluster, *arguments]
        # SIGQUIT makes it end its backends and free its shared memory; SIGKILL would leave both.
        self.postmaster = bench.start(command, measured=True, stop_signal=signal.SIGQUIT, cpus=cpus)
        # For clients that run in another folder.
        self.socket_folder = f"/proc/{self.postmaster.popen.pid}/cwd" if IS_LINUX else scratch

    def client(self, program: str, *arguments: str | int) -> list[str | int | Path]:
        return [self.programs / program, "-h", self._host, "-p", 5432, "-U", SUPERUSER, *arguments]

    def psql(self, variables: Params | None = None) -> list[str | int | Path]:
        """Returns a psql command that reads statements from standard input, and stops at the first that fails."""
        given = [f"--variable={name}={value}" for name, value in (variables or {}).items()]
        return self.client("psql", "-XAtq", "-v", "ON_ERROR_STOP=1", *given, self.database)

    def verify(self) -> None:
        """Observes the server with a session open, so that there is a backend to observe."""
        session = self._bench.start(self.psql(), measured=True, stdin=None)
        assert session.popen.stdin
        session.popen.stdin.write(b"SELECT 'connected';\n")
        session.popen.stdin.flush()
        for _ in self._attempts(session):
            if "connected" in session.output().split():
                break
        self.observe()
        session.popen.stdin.close()
        self._bench.finish(session, _START_SECONDS)

    def observe(self) -> None:
        for process in descendants(self.postmaster.popen.pid):
            name = "postgres backend" if serves_a_client(process.pid) else "postgres background process"
            self._bench.evidence.observe_process(name, process.pid)

    def load(self, threads: int) -> Load:
        return Load(self._bench, self.postmaster, threads, self.observe)

    def wait_until_ready(self) -> None:
        for _ in self._attempts(self.postmaster):
            if self._bench.succeeds(self.client("pg_isready", "-d", "postgres")):
                return

    def stop(self) -> None:
        # A trial that takes turns has written nothing, and its copy is thrown away, so it needs no checkpoint.
        self.postmaster.popen.send_signal(signal.SIGQUIT if self._bench.place.sliced else signal.SIGINT)
        self._bench.wait(self.postmaster, _STOP_SECONDS)

    def log(self) -> str:
        return self.postmaster.output()

    def _attempts(self, awaited: Child) -> Iterator[None]:
        """Yields every 20 ms for the caller to check something. It raises once `awaited` ends or time runs out."""
        deadline = time.monotonic() + _START_SECONDS
        while not awaited.wait(0.02):
            if time.monotonic() > deadline:
                raise TimedOut(f"PostgreSQL did not answer within {_START_SECONDS} s.")
            self._bench.monitor.pulse()
            yield
        raise WorkloadError(describe_failure(awaited, awaited.output()))


def serves_a_client(pid: int) -> bool:
    return "[local]" in (read_value(f"/proc/{pid}/cmdline") or "")


@contextmanager
def running_server(
    bench: Bench, installation: Installation, cluster: str, options: Params, cpus: Cpus | None = None
) -> Iterator[Server]:
    """Runs a server for the length of the block. After a fault it is left for the runner to end."""
    server = Server(bench, installation, cluster, options, cpus)
    try:
        server.wait_until_ready()
        yield server
        server.stop()
    finally:
        bench.keep(f"The server's log:\n{server.log()}")
