"""Drives wrk and ab against a port of the loopback interface."""

from __future__ import annotations

import re
import socket
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import TYPE_CHECKING

from mitigauge_agent.host.tools import Tool
from mitigauge_agent.workloads.bench import Bench, Command
from mitigauge_agent.workloads.reported import require_success
from mitigauge_agent.workloads.servers.daemon import LOOPBACK
from mitigauge_core.errors import WorkloadError

if TYPE_CHECKING:
    from mitigauge_core.formats.parsed import ParsedFile

WRK = Tool("wrk", dict.fromkeys(("apt", "zypper", "apk", "brew", "pkg"), "wrk"))
AB = Tool(
    "ab",
    {
        **dict.fromkeys(("apt", "zypper", "apk"), "apache2-utils"),
        **{"dnf": "httpd-tools", "pacman": "apache", "brew": "httpd", "pkg": "apache24"},
    },
)
# ab sets memory aside for every request that it may make, and stops at 50,000 unless it is told more.
_AB_MOST_PER_SECOND, AB_MOST_REQUESTS = 400_000, 50_000_000
_ERROR_COUNTS = re.compile(r"^\s*((?:Non-2xx|Socket errors|Write errors|Failed requests: +[1-9]).*)", re.MULTILINE)


@dataclass(frozen=True)
class Traffic:
    port: int
    path: str
    connections: int
    keep_alive: bool
    # Seconds after which a request counts as failed.
    timeout: int

    @property
    def url(self) -> str:
        return f"http://{LOOPBACK}:{self.port}{self.path}"

    def require_answers(self, attempts: int) -> None:
        """Checks that the server still answers after the load.

        wrk counts a timeout only when the late reply comes, and so counts none if the server hangs until the end.
        """
        for _ in range(attempts):
            try:
                with socket.create_connection((LOOPBACK, self.port), self.timeout) as connection:
                    connection.sendall(f"HEAD {self.path} HTTP/1.0\r\n\r\n".encode())
                    connection.recv(1)
            except OSError:
                raise WorkloadError(f"After the load, the server did not answer within {self.timeout} s.") from None


class Generator(ABC):
    threads = 1

    @abstractmethod
    def version(self, bench: Bench) -> str: ...

    @abstractmethod
    def for_seconds(self, traffic: Traffic, seconds: int) -> Command: ...

    @abstractmethod
    def _parse(self, output: str) -> ParsedFile: ...

    def read(self, output: str) -> ParsedFile:
        """Parses the generator's output.

        If even one request failed, it raises WorkloadError with the kinds of error.
        """
        if counts := [" ".join(line.split()) for line in _ERROR_COUNTS.findall(output)]:
            raise WorkloadError(f"Not every request succeeded. {'. '.join(counts)}.")
        return require_success(self._parse(output))


class Wrk(Generator):
    def __init__(self, threads: int) -> None:
        self.threads = threads
        self._program = WRK.require()

    def version(self, bench: Bench) -> str:
        asked = bench.start([self._program, "--version"])  # it exits with 1
        return " ".join(bench.wait(asked, 60).split()[:2])

    def for_seconds(self, traffic: Traffic, seconds: int) -> Command:
        closing = [] if traffic.keep_alive else ["-H", "Connection: close"]
        sizes = ["-t", str(self.threads), "-c", str(traffic.connections), "-d", f"{seconds}s"]
        return [self._program, *sizes, "--latency", "--timeout", f"{traffic.timeout}s", *closing, traffic.url]

    def _parse(self, output: str) -> ParsedFile:
        from mitigauge_core.formats.tools import wrk  # only here: the idle agent stays small

        return wrk.parse(output)


class Ab(Generator):
    def __init__(self) -> None:
        self._program = AB.require()

    def version(self, bench: Bench) -> str:
        return bench.run([self._program, "-V"], 60, quiet=True).partition("\n")[0].replace("This is ", "")

    def for_seconds(self, traffic: Traffic, seconds: int) -> Command:
        # In this order, since -t resets the count.
        return self._command(traffic, "-t", seconds, "-n", min(seconds * _AB_MOST_PER_SECOND, AB_MOST_REQUESTS))

    def for_requests(self, traffic: Traffic, requests: int) -> Command:
        """Returns the command for a fixed number of requests, to pages whose length may vary."""
        return self._command(traffic, "-l", "-n", requests)

    def _command(self, traffic: Traffic, *length: str | int) -> Command:
        keeping = ["-k"] if traffic.keep_alive else []
        return [self._program, "-q", "-c", traffic.connections, "-s", traffic.timeout, *keeping, *length, traffic.url]

    def _parse(self, output: str) -> ParsedFile:
        from mitigauge_core.formats.tools import ab

        return ab.parse(output)
