"""Runs sysbench's tests of the CPU, of memory and of file I/O. Parameters are named as in an imported report."""

from __future__ import annotations

from abc import abstractmethod
from dataclasses import replace

from mitigauge_agent.host.freezer import can_freeze
from mitigauge_agent.host.tools import Tool
from mitigauge_agent.state.facts import usable_memory
from mitigauge_agent.workloads.base import Measured, Sliced, cpu_count_parameter
from mitigauge_agent.workloads.bench import Bench, Command
from mitigauge_agent.workloads.direct_io import check_direct_io, direct_io_refused
from mitigauge_agent.workloads.reported import measurements_of
from mitigauge_agent.workloads.slices import Pause, Slices
from mitigauge_core.errors import WorkloadError
from mitigauge_core.protocol import DiskTerm, DurationTerm, Parameter, Scalar, WorkloadOffer
from mitigauge_core.workloads.parameters import size_in_bytes

_SYSBENCH = Tool("sysbench", dict.fromkeys(("apt", "dnf", "zypper", "pacman", "apk", "brew", "pkg"), "sysbench"))
_MB, _GB = 1024**2, 1024**3
# In bytes a second. Time limits allow for them.
_SLOWEST_MEMORY, _SLOWEST_DISK = 10 * _MB, 2 * _MB
_FILES = "sysbench-files"


class _Sysbench(Sliced):
    test: str
    # What to keep of the report. The rest repeats a parameter, or is printed with too few digits.
    metrics: tuple[str, ...]
    folder = "."
    takes_turns = True
    # A run counts as hung once it has taken this much longer than it was asked to.
    _grace_seconds: float = 60

    @classmethod
    def _offer(cls, description: str, category: str, *parameters: Parameter) -> WorkloadOffer:
        return WorkloadOffer(
            name=cls.name,
            description=description,
            category=category,
            parameters=[
                *parameters,
                cpu_count_parameter("threads", "Threads at once.", default=1),
                Parameter(
                    "seconds",
                    "integer",
                    "How long a trial measures.",
                    30,
                    1,
                    86_400,
                    identifies=False,
                    when_sliced=3 if cls.takes_turns else None,
                ),
                Parameter("warmup", "integer", "Seconds of it first.", 1, 0, 3600, identifies=False, advanced=True),
            ],
            trial_duration=[DurationTerm(0.1), DurationTerm(1, ["seconds"]), DurationTerm(1, ["warmup"])],
            needs=[_SYSBENCH.need()],
            sliced_when=[{}] if cls.takes_turns and can_freeze() else [],
        )

    @abstractmethod
    def _options(self) -> dict[str, Scalar]:
        """Returns the command-line options that only this test takes."""

    def slices(self, bench: Bench) -> Slices[Measured]:
        from mitigauge_core.formats.tools.sysbench import parse  # only here: the idle agent stays small

        if warmup := int(self.params["warmup"]):
            measurements_of(parse(self._run(bench, warmup)))
        seconds, reports = int(self.params.get("seconds", 0)), []
        for length in [1] * seconds if bench.place.sliced else [seconds]:
            yield Pause.MEET
            reports.append(parse(self._run(bench, length)))
        measurements = [each for each in measurements_of(*reports) if each.metric in self.metrics]
        return Measured(measurements, f"sysbench {reports[0].results[0].tool_version}")

    def _run(self, bench: Bench, seconds: int) -> str:
        command = self._command(f"--threads={self.params['threads']}", f"--time={seconds}", "--rand-seed=1", "run")
        return bench.measure(command, seconds + self._grace_seconds, folder=self.folder).output

    def _command(self, *last: str) -> Command:
        options = [f"--{name}={value}" for name, value in self._options().items()]
        return [_SYSBENCH.require(), self.test, *options, *last]

    def _bytes(self, name: str) -> int:
        return size_in_bytes(str(self.params[name])) if name in self.params else 0


class SysbenchCpu(_Sysbench):
    name = "sysbench-cpu"
    test = "cpu"
    metrics = ("events", "latency", "latency_p95")

    @classmethod
    def offer(cls) -> WorkloadOffer:
        return cls._offer(
            "A search for primes that hardly enters the kernel: what mitigations cost pure computation.",
            "cpu",
            Parameter("max_prime", "integer", "An event finds the primes up to this.", 10_000, 10, 1e6),
        )

    def _options(self) -> dict[str, Scalar]:
        return {"cpu-max-prime": self.params["max_prime"]}


class SysbenchMemory(_Sysbench):
    name = "sysbench-memory"
    test = "memory"
    metrics = ("throughput", "operations")

    @classmethod
    def offer(cls) -> WorkloadOffer:
        scope_help = "One block for all threads, or one each."
        offer = cls._offer(
            "Reads or writes one block of memory again and again.",
            "cpu",
            Parameter("operation", "choice", "What is done to the block.", "write", choices=["read", "write"]),
            Parameter("block_size", "size", "A power of two. A small one stays in the cache.", "1kB", 1024, 4 * _GB),
            Parameter("total_size", "size", "Stop after this much.", None, _MB, 16_384 * _GB, replaces="seconds"),
            Parameter("access", "choice", "In order, or at random.", "seq", choices=["seq", "rnd"], advanced=True),
            Parameter("scope", "choice", scope_help, "global", choices=["global", "local"], advanced=True),
        )
        return replace(offer, trial_duration=[*offer.trial_duration, DurationTerm(1 / (4 * _GB), ["total_size"])])

    def set_up(self, bench: Bench) -> None:
        block, total = self._bytes("block_size"), self._bytes("total_size")
        if block & (block - 1):
            raise WorkloadError(f"block_size must be a power of two, not {self.params['block_size']}.")
        # An event is a whole block, and no time limit interrupts one.
        least = block * int(self.params["threads"])
        if 0 < total < least:
            raise WorkloadError("total_size must hold at least one block for each thread.")
        if (least if self.params["scope"] == "local" else block) > usable_memory() / 2:
            raise WorkloadError("The blocks would fill more than half of this machine's memory. Use smaller ones.")
        self._grace_seconds += max(total, least) / _SLOWEST_MEMORY

    def _options(self) -> dict[str, Scalar]:
        return {
            "memory-oper": self.params["operation"],
            "memory-block-size": self._bytes("block_size"),
            "memory-total-size": self._bytes("total_size"),  # 0 is no limit
            "memory-access-mode": self.params["access"],
            "memory-scope": self.params["scope"],
        }


class SysbenchFileio(_Sysbench):
    takes_turns = False  # its writes go on after it has ended
    name = "sysbench-fileio"
    test = "fileio"
    metrics = ("requests", "reads", "writes", "fsyncs", "throughput", "latency", "latency_p95")
    folder = _FILES

    @classmethod
    def offer(cls) -> WorkloadOffer:
        modes, flags = ["rndrw", "rndrd", "rndwr", "seqrd", "seqwr", "seqrewr"], ["none", "direct", "sync", "dsync"]
        io_modes = ["sync", "async", "mmap"]
        offer = cls._offer(
            "Reads, writes and fsyncs across a set of files, as a database might.",
            "file-io",
            Parameter("mode", "choice", "Random or sequential; read, write or both.", "rndrw", choices=modes),
            Parameter("total_size", "size", "Of all the files.", "2GB", _MB, 16_384 * _GB),
            Parameter("block_size", "size", "Of one request.", "16kB", 1024, 64 * _MB),
            Parameter("files", "integer", "How many share the total size.", 128, 1, 1000, advanced=True),
            Parameter("fsync_every", "integer", "Requests between fsyncs; 0 for none.", 100, 0, 1e9, advanced=True),
            Parameter("read_write_ratio", "number", "Reads for each write, in rndrw.", 1.5, 0.01, 100, advanced=True),
            Parameter("io_mode", "choice", "async needs Linux.", "sync", choices=io_modes, advanced=True),
            Parameter("flags", "choice", "For opening the files.", "none", choices=flags, advanced=True),
        )
        writing = DurationTerm(1 / (200 * _MB), ["total_size"])
        return replace(offer, trial_duration=[*offer.trial_duration, writing], disk=[DiskTerm(1, ["total_size"])])

    def set_up(self, bench: Bench) -> None:
        """Creates fresh files, so that every trial finds the same in the page cache, after a reboot or not."""
        total = self._total_bytes
        if not total:
            raise WorkloadError("total_size must hold at least one block for each file.")
        if (self.params["io_mode"], self.params["flags"]) == ("mmap", "direct"):
            raise WorkloadError("io_mode=mmap always goes through the page cache, so it cannot have flags=direct.")
        self._cautions = check_direct_io(bench) if self.params["flags"] == "direct" else []
        self._grace_seconds += total / _SLOWEST_DISK
        bench.remove(_FILES)
        bench.workspace.require_free(total, self.name)
        bench.run(["mkdir", _FILES], 60)
        try:
            bench.run(self._command("prepare"), self._grace_seconds, folder=_FILES, quiet=True)
        except WorkloadError as error:
            if self.params["flags"] == "direct" and "errno = 22 " in str(error):
                raise WorkloadError(direct_io_refused(bench, self.params["block_size"])) from None
            raise

    def measure(self, bench: Bench) -> Measured:
        return replace(super().measure(bench), cautions=self._cautions)

    def clean_up(self, bench: Bench) -> None:
        bench.remove(_FILES)

    @property
    def _total_bytes(self) -> int:
        """Rounds total_size down to whole blocks in each file.

        sysbench would otherwise make unaligned requests, which direct I/O refuses.
        """
        step = self._bytes("block_size") * int(self.params["files"])
        return self._bytes("total_size") // step * step

    def _options(self) -> dict[str, Scalar]:
        flags = {} if self.params["flags"] == "none" else {"file-extra-flags": self.params["flags"]}
        return {
            "file-test-mode": self.params["mode"],
            "file-total-size": self._total_bytes,
            "file-block-size": self._bytes("block_size"),
            "file-num": self.params["files"],
            "file-fsync-freq": self.params["fsync_every"],
            "file-rw-ratio": self.params["read_write_ratio"],
            "file-io-mode": self.params["io_mode"],
            **flags,
        }
