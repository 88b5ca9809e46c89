"""Measures OLTP with pgbench, against a PostgreSQL server of the agent's own."""

from __future__ import annotations

import math
import signal
import time
from dataclasses import replace
from typing import ClassVar

from mitigauge_agent.host.cpus import Cpus
from mitigauge_agent.host.freezer import Freezer, can_freeze
from mitigauge_agent.state.facts import usable_memory
from mitigauge_agent.workloads.base import Measured, Sliced
from mitigauge_agent.workloads.bench import Bench, Command
from mitigauge_agent.workloads.load import Load, Turns
from mitigauge_agent.workloads.postgres.datasets import EMPTY_CLUSTER_BYTES, WORKING_COPY, Dataset, remove_leftovers
from mitigauge_agent.workloads.postgres.installations import (
    chosen_installation,
    find_installations,
    no_installation,
    postgres_need,
)
from mitigauge_agent.workloads.postgres.options import (
    DEFAULT_SHARED_BUFFERS,
    server_memory,
    server_options,
    server_parameters,
    wal_bytes,
)
from mitigauge_agent.workloads.postgres.server import Server, running_server
from mitigauge_agent.workloads.slices import Pause, Slices
from mitigauge_core.formats.tools.pgbench import PgbenchRun, parse_pgbench, parse_progress
from mitigauge_core.protocol import Caution, DiskTerm, DurationTerm, Measurement, Parameter, Params, WorkloadOffer
from mitigauge_core.workloads.parameters import size_in_bytes

_SCRIPTS = {"read-only": "select-only", "read-write": "simple-update", "tpcb-like": "tpcb-like"}
_WRITING_MODES = ("read-write", "tpcb-like")
BYTES_PER_SCALE = 15.7e6
_READ_EVERYTHING = """
SELECT count(abalance) FROM pgbench_accounts;
SET enable_seqscan = off;
SELECT count(aid) FROM pgbench_accounts;
"""
# Unlike a sequential scan, this keeps what it reads in PostgreSQL's own cache, which a short trial has no time to fill.
_FILL_BUFFERS = """
SET enable_seqscan = off;
SET enable_bitmapscan = off;
SET max_parallel_workers_per_gather = 0;
SELECT count(abalance) FROM pgbench_accounts WHERE aid > 0;
"""
# A slice holds at least this many of each client's transactions, so that those which it cuts short count for little.
_TRANSACTIONS_IN_A_SLICE = 20
_FOR_EVER = 365 * 86_400
_MOST_PROGRESS_SECONDS = 3600


def named_scales(shared_buffers: int, memory: int) -> dict[str, int]:
    """Returns the scales at which the data fits PostgreSQL's cache, fits only the kernel's, and fits neither."""
    sizes = {
        "buffers": shared_buffers / 2,
        "ram": max(memory / 4, shared_buffers + (memory - shared_buffers) / 4),
        "disk": 2 * memory,
    }
    return {name: max(math.floor(size / BYTES_PER_SCALE), 1) for name, size in sizes.items()}


class Pgbench(Sliced):
    name = "pgbench"
    pinning_moves_switches = True
    lengths_of_a_check: ClassVar[Params] = {"seconds": 1, "warmup": 0}

    @classmethod
    def offer(cls) -> WorkloadOffer:
        installations = find_installations()
        scales = named_scales(size_in_bytes(DEFAULT_SHARED_BUFFERS), usable_memory())
        scale_help = "Size, at 15 MB a unit; or buffers (fits shared_buffers), ram (fits memory), disk (twice memory)."
        limit_help = "Seconds past `seconds` after which it counts as hung. By default 60, or 3600 for transactions."
        return WorkloadOffer(
            name=cls.name,
            description="OLTP on PostgreSQL: throughput and latency of short transactions.",
            category="oltp",
            parameters=[
                Parameter("mode", "choice", "read-only is -S, read-write is -N.", "read-only", choices=list(_SCRIPTS)),
                Parameter("scale", "integer", scale_help, 10, 1, 1e6, list(scales), dict(scales)),
                Parameter("clients", "integer", "Sessions at once.", 4, 1, 1000),
                Parameter("threads", "integer", "Threads of pgbench itself.", 2, 1, 1000),
                Parameter(
                    "seconds",
                    "integer",
                    "How long a trial measures.",
                    30,
                    1,
                    7 * 86_400,
                    shortest=2,
                    when_sliced=1,
                    shortest_when={"mode": "read-only"},
                ),
                Parameter("transactions", "integer", "Transactions for each client.", None, 1, 1e9, replaces="seconds"),
                Parameter("protocol", "choice", "pgbench's -M.", "simple", choices=["simple", "extended", "prepared"]),
                Parameter(
                    "warmup",
                    "number",
                    "Seconds of reading first.",
                    1,
                    0,
                    3600,
                    identifies=False,
                    advanced=True,
                    when_sliced=0.2,
                ),
                Parameter("timeout", "integer", limit_help, None, 1, 30 * 86_400, identifies=False, advanced=True),
                *server_parameters(installations),
            ],
            trial_duration=[
                DurationTerm(0.35),
                DurationTerm(1, ["seconds"]),
                DurationTerm(1, ["warmup"]),
                DurationTerm(0.015, ["scale"]),
                DurationTerm(0.0001, ["transactions", "clients"]),
            ],
            preparation_duration=[DurationTerm(1.5), DurationTerm(0.15, ["scale"])],
            unavailable=None if installations else no_installation(),
            needs=[postgres_need(installations)],
            disk=[
                DiskTerm(EMPTY_CLUSTER_BYTES),
                DiskTerm(1.3 * BYTES_PER_SCALE, ["scale"]),
                *(DiskTerm(BYTES_PER_SCALE, ["scale", f"mode={mode}"]) for mode in _WRITING_MODES),
                *(DiskTerm(wal_bytes({}), [f"mode={mode}"]) for mode in _WRITING_MODES),
            ],
            # A writer's checkpoints and flushes would fall into the other trials' slices.
            sliced_when=[{"mode": "read-only"}] if can_freeze() else [],
            sliced_memory=server_memory(),
        )

    def resolve(self) -> Params:
        scales = named_scales(size_in_bytes(str(self.params["shared_buffers"])), usable_memory())
        scale = self.params.get("scale")
        return {"scale": scales[scale]} if isinstance(scale, str) else {}

    def prepare(self, bench: Bench) -> None:
        dataset = self._dataset()

        def load(server: Server) -> None:
            bench.run(server.client("pgbench", "-i", "-n", "-q", "-s", self._scale, "postgres"), dataset.time_limit)

        dataset.prepare(bench, load)

    def set_up(self, bench: Bench) -> None:
        self._data = self._dataset()
        if self._writes:
            self._data.copy_for_writing(bench, wal_bytes(self.params))

    def slices(self, bench: Bench) -> Slices[Measured]:
        data = self._data
        options = {
            "max_connections": max(100, int(self.params["clients"]) + 20),
            "default_transaction_read_only": not self._writes,  # or a script could spoil the prepared data
            **server_options(self.params),
        }
        threads = min(int(self.params["threads"]), int(self.params["clients"]))
        own_cpus, server_cpus = bench.place.pin_apart(threads)
        cluster = WORKING_COPY if self._writes else data.cluster_for_reading(bench)
        with running_server(bench, data.installation, cluster, options, server_cpus) as server:
            server.verify()
            yield Pause.MEET
            latency = self._warm_up(bench, server, own_cpus)
            yield Pause.MEET
            load, course = server.load(threads), list[float]()
            if bench.place.sliced:
                run = yield from self._run_in_slices(bench, load, server, latency, own_cpus)
            else:
                output = self._run_in_a_block(load, server)
                run, course = parse_pgbench(output)[0], parse_progress(output)
        measurements = [
            Measurement("tps", "1/s", "higher", [run.tps], course=course),
            Measurement("latency", "ms", "lower", [run.latency_ms], primary=False),
        ]
        return Measured(measurements, data.installation.version, self._cautions(), load.uses)

    def clean_up(self, bench: Bench) -> None:
        remove_leftovers(bench)

    @property
    def _scale(self) -> int:
        return int(self.params["scale"])

    @property
    def _writes(self) -> bool:
        return self.params["mode"] in _WRITING_MODES

    def _dataset(self) -> Dataset:
        return Dataset(chosen_installation(self.params), f"pgbench-{self._scale}", self._scale * BYTES_PER_SCALE)

    def _script(self) -> list[str | int]:
        return ["-b", _SCRIPTS[str(self.params["mode"])]]

    def _command(self, server: Server, *arguments: str | int) -> Command:
        shape = (
            "-c",
            int(self.params["clients"]),
            "-j",
            int(self.params["threads"]),
            "-M",
            str(self.params["protocol"]),
        )
        return server.client("pgbench", "-n", *shape, *arguments, server.database)

    def _warm_up(self, bench: Bench, server: Server, cpus: Cpus | None) -> float | None:
        """Warms up by reading only, so that the timed part starts from the same data however fast this goes.

        It returns the seconds that a transaction took, if it ran any.
        """
        self._read_into_memory(bench, server, _FILL_BUFFERS if bench.place.sliced else _READ_EVERYTHING)
        return self._run_untimed(bench, server, ["-b", "select-only"], cpus)

    def _read_into_memory(self, bench: Bench, server: Server, queries: str) -> None:
        if self._data.size_bytes < usable_memory():
            bench.run(server.psql(), self._data.time_limit, stdin=queries, quiet=True)

    def _run_untimed(self, bench: Bench, server: Server, script: list[str | int], cpus: Cpus | None) -> float | None:
        seconds = float(self.params["warmup"])
        if not seconds:
            return None
        freezer = Freezer(server.postmaster)
        pgbench = bench.start(self._command(server, *script, "-T", math.ceil(seconds)), measured=True, cpus=cpus)
        # pgbench takes only whole seconds. Once it has connected, its own alarm signal ends it sooner.
        if seconds < 1:
            deadline = time.monotonic() + 60
            while len(freezer.serving()) < int(self.params["clients"]) and time.monotonic() < deadline:
                if pgbench.wait(0.005):
                    break
            if not pgbench.wait(seconds):
                pgbench.popen.send_signal(signal.SIGALRM)
        return parse_pgbench(bench.finish(pgbench, seconds + 60))[0].latency_ms / 1000

    def _run_in_a_block(self, load: Load, server: Server) -> str:
        seconds = int(self.params.get("seconds", 0))
        length = ("-T", seconds) if seconds else ("-t", int(self.params["transactions"]))
        progress = ("-P", 1) if 0 < seconds <= _MOST_PROGRESS_SECONDS else ()
        limit = seconds + int(self.params.get("timeout", 60 if seconds else 3600))
        return load.run(self._command(server, *self._script(), *length, *progress), limit)

    def _run_in_slices(
        self, bench: Bench, load: Load, server: Server, latency: float | None, cpus: Cpus | None
    ) -> Slices[PgbenchRun]:
        """Counts the transactions against the time for which the trial ran, since pgbench's own clock never stops."""
        seconds, clients = int(self.params["seconds"]), int(self.params["clients"])
        needed = bench.place.agree("slice", _TRANSACTIONS_IN_A_SLICE * (latency or 0))
        slice_seconds = min(max(needed, bench.place.slice_seconds), seconds)
        turns = Turns(seconds, slice_seconds, clients, signal.SIGALRM, int(self.params.get("timeout", 60)))
        command = self._command(server, *self._script(), "-T", _FOR_EVER)
        output, elapsed = yield from load.run_in_slices(command, turns, cpus)
        run = parse_pgbench(output)[0]
        # Each client finished its last transaction after the time was up, and had done half of it on average.
        tps = (run.transactions - clients / 2) / elapsed
        bench.keep(f"It took turns, and ran for {elapsed:.4f} s of that time, which makes {tps:.1f} tps.")
        return replace(run, tps=tps)

    def _cautions(self) -> list[Caution]:
        if self.params["mode"] != "tpcb-like" or self._scale >= int(self.params["clients"]):
            return []
        message = "With more clients than units of scale, tpcb-like mostly measures waiting for locks."
        return [Caution("lock_waits", message, "Raise the scale, or use the mode read-write.")]
