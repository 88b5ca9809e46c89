"""Measures a web server that serves one static file, which wrk or ab fetches over loopback."""

from __future__ import annotations

from abc import abstractmethod
from dataclasses import replace
from pathlib import Path
from typing import ClassVar

from mitigauge_agent.host.freezer import can_freeze
from mitigauge_agent.host.tools import Tool
from mitigauge_agent.workloads.base import Measured, Sliced, cpu_count_parameter
from mitigauge_agent.workloads.bench import Bench
from mitigauge_agent.workloads.reported import measurements_of
from mitigauge_agent.workloads.servers.daemon import Startup, free_port, require_open_files, running
from mitigauge_agent.workloads.servers.http_generators import AB, WRK, Ab, Traffic, Wrk
from mitigauge_agent.workloads.slices import Pause, Slices
from mitigauge_core.protocol import DiskTerm, DurationTerm, Parameter, Params, WorkloadOffer
from mitigauge_core.workloads.parameters import size_in_bytes

DOCUMENTS = "documents"
_FILE = "file"
_REQUEST_SECONDS = 10
# A long trial is cut into samples of about this length, so that it shows its warm-up and its noise.
_SAMPLE_SECONDS, _MOST_SAMPLES = 10, 30
# Each probe reaches a worker at random, so it takes several to reach them all.
_PROBES_PER_WORKER = 8


class StaticFiles(Sliced):
    """Measures a web server. A subclass configures it, in the folder `site_of`, to serve its DOCUMENTS."""

    description: str
    server: Tool
    pinning_moves_switches = True
    lengths_of_a_check: ClassVar[Params] = {"seconds": 1, "warmup": 0}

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
                    when_sliced=3,
                ),
                Parameter(
                    "warmup",
                    "integer",
                    "Seconds of load first.",
                    2,
                    0,
                    3600,
                    identifies=False,
                    advanced=True,
                    when_sliced=1,
                ),
            ],
            trial_duration=[DurationTerm(0.5), DurationTerm(1, ["seconds"]), DurationTerm(1, ["warmup"])],
            needs=[cls.server.need(), WRK.need(generator="wrk"), AB.need(generator="ab")],
            disk=[DiskTerm(1, ["file_size"])],
            sliced_when=[{}] if can_freeze() else [],
            sliced_memory=[DiskTerm(1, ["file_size"]), DiskTerm(50e6, ["workers"])],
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
        bench.remove(site_of(bench))
        bench.run(["mkdir", "-p", f"{site_of(bench)}/{DOCUMENTS}"], 60)
        bench.run(
            ["dd", "if=/dev/urandom", f"of={site_of(bench)}/{DOCUMENTS}/{_FILE}", "bs=1024", f"count={size // 1024}"],
            600,
        )

    def slices(self, bench: Bench) -> Slices[Measured]:
        generator, seconds, warmup = self._generator, int(self.params["seconds"]), int(self.params["warmup"])
        # The port is chosen only now that the other trials' servers hold theirs.
        connections, keep_alive = int(self.params["connections"]), self.params["keep_alive"] == "on"
        traffic = Traffic(free_port(), f"/{_FILE}", connections, keep_alive, _REQUEST_SECONDS)
        startup, server_version = self.configure(bench, self.server.require(), traffic.port)
        version = f"{server_version}; {generator.version(bench)}"
        cpus, server_cpus = bench.place.pin_apart(generator.threads)
        with running(bench, replace(startup, cpus=server_cpus)) as server:
            if warmup:
                generator.read(bench.run(generator.for_seconds(traffic, warmup), warmup + 60, measured=True, cpus=cpus))
            load, reports = server.load(generator.threads), []
            for length in sample_lengths(seconds, 1 if bench.place.sliced else _SAMPLE_SECONDS):
                yield Pause.MEET
                reports.append(generator.read(load.run(generator.for_seconds(traffic, length), length + 60, cpus)))
            yield Pause.MEET
            traffic.require_answers(_PROBES_PER_WORKER * int(self.params["workers"]))
        return Measured(measurements_of(*reports), version, cpu_uses=load.uses)

    def clean_up(self, bench: Bench) -> None:
        bench.remove(site_of(bench))


def site_of(bench: Bench) -> str:
    return bench.place.own("site")


def sample_lengths(seconds: int, each: int = _SAMPLE_SECONDS) -> list[int]:
    """Divides a trial's seconds among its samples, as evenly as whole seconds allow."""
    count = min(max(seconds // each, 1), _MOST_SAMPLES)
    return [(seconds + index) // count for index in range(count)]
