"""Measures a web server that serves one static file, which wrk or ab fetches over loopback."""

from __future__ import annotations

from abc import abstractmethod
from pathlib import Path

from mitigauge_agent.host.tools import Tool
from mitigauge_agent.workloads.base import Measured, Workload, cpu_count_parameter
from mitigauge_agent.workloads.bench import Bench
from mitigauge_agent.workloads.reported import measurements_of
from mitigauge_agent.workloads.servers.daemon import Startup, free_port, require_open_files, running
from mitigauge_agent.workloads.servers.http_generators import AB, WRK, Ab, Traffic, Wrk
from mitigauge_core.protocol import DiskTerm, DurationTerm, Parameter, WorkloadOffer
from mitigauge_core.workloads.parameters import size_in_bytes

SITE = "site"
DOCUMENTS = "documents"
_FILE = "file"
_REQUEST_SECONDS = 10
# A long trial is cut into samples of about this length, so that it shows its warm-up and its noise.
_SAMPLE_SECONDS, _MOST_SAMPLES = 10, 30
# Each probe reaches a worker at random, so it takes several to reach them all.
_PROBES_PER_WORKER = 8


class StaticFiles(Workload):
    """Measures a web server. A subclass configures it, in the folder SITE, to serve SITE/DOCUMENTS."""

    description: str
    server: Tool

    @classmethod
    def offer(cls) -> WorkloadOffer:
        return WorkloadOffer(
            name=cls.name,
            description=cls.description,
            category="web",
            parameters=[
                Parameter("generator", "choice", "What sends the requests.", "wrk", choices=["wrk", "ab"]),
                Parameter("connections", "integer", "Connections at once.", 100, 1, 10_000),
                cpu_count_parameter("threads", "Threads of wrk; ab has one.", "half-cpus", 1024),
                cpu_count_parameter("workers", "The server's worker processes.", "half-cpus", 1024),
                Parameter("file_size", "size", "The file that is fetched.", "4kB", 1024, 64 * 1024**2),
                Parameter("keep_alive", "choice", "off connects anew for each request.", "on", choices=["on", "off"]),
                Parameter(
                    "seconds",
                    "integer",
                    "How long a trial measures.",
                    30,
                    1,
                    86_400,
                    identifies=False,
                    shortest=_SAMPLE_SECONDS,
                ),
                Parameter("warmup", "integer", "Seconds of load first.", 2, 0, 3600, identifies=False, advanced=True),
            ],
            trial_duration=[DurationTerm(0.5), DurationTerm(1, ["seconds"]), DurationTerm(1, ["warmup"])],
            needs=[cls.server.need(), WRK.need(generator="wrk"), AB.need(generator="ab")],
            disk=[DiskTerm(1, ["file_size"])],
        )

    @abstractmethod
    def configure(self, bench: Bench, program: Path, port: int) -> tuple[Startup, str]:
        """Writes the server's configuration, and returns how to start it and its version."""

    def set_up(self, bench: Bench) -> None:
        connections = int(self.params["connections"])
        threads = min(int(self.params["threads"]), connections)
        self._generator = Wrk(threads) if self.params["generator"] == "wrk" else Ab()
        require_open_files(connections + self._generator.threads)
        size = size_in_bytes(str(self.params["file_size"]))
        bench.workspace.require_free(size, "The file to serve")
        bench.remove(SITE)
        bench.run(["mkdir", "-p", f"{SITE}/{DOCUMENTS}"], 60)
        bench.run(["dd", "if=/dev/urandom", f"of={SITE}/{DOCUMENTS}/{_FILE}", "bs=1024", f"count={size // 1024}"], 600)
        keep_alive = self.params["keep_alive"] == "on"
        self._traffic = Traffic(free_port(), f"/{_FILE}", connections, keep_alive, _REQUEST_SECONDS)
        self._startup, server_version = self.configure(bench, self.server.require(), self._traffic.port)
        self._version = f"{server_version}; {self._generator.version(bench)}"

    def measure(self, bench: Bench) -> Measured:
        generator, seconds, warmup = self._generator, int(self.params["seconds"]), int(self.params["warmup"])
        with running(bench, self._startup) as server:
            if warmup:
                generator.read(bench.run(generator.for_seconds(self._traffic, warmup), warmup + 60, measured=True))
            load = server.load(generator.threads)
            reports = [
                generator.read(load.run(generator.for_seconds(self._traffic, length), length + 60))
                for length in sample_lengths(seconds)
            ]
            self._traffic.require_answers(_PROBES_PER_WORKER * int(self.params["workers"]))
        return Measured(measurements_of(*reports), self._version, cpu_uses=load.uses)

    def clean_up(self, bench: Bench) -> None:
        bench.remove(SITE)


def sample_lengths(seconds: int) -> list[int]:
    """Divides a trial's seconds among its samples, as evenly as whole seconds allow."""
    count = min(max(seconds // _SAMPLE_SECONDS, 1), _MOST_SAMPLES)
    return [(seconds + index) // count for index in range(count)]
