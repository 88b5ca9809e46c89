"""Measures the file operations of unpacking, building, reading and deleting a source tree, with `c/file-tree.c`."""

from __future__ import annotations

from mitigauge_agent.host.compiler import compiler_need
from mitigauge_agent.workloads.base import Measured, Workload, bundled
from mitigauge_agent.workloads.bench import Bench
from mitigauge_agent.workloads.compiling import build_program
from mitigauge_core.errors import WorkloadError
from mitigauge_core.formats.tools.microbenchmark import parse_samples
from mitigauge_core.protocol import DiskTerm, DurationTerm, Measurement, Parameter, WorkloadOffer
from mitigauge_core.workloads.parameters import members

_PHASES = Parameter(
    "case",
    "list",
    "The phases to report; all by default. All run, since each needs the one before.",
    choices=["create", "compile", "read", "delete"],
    identifies=False,
)
_TREE = "file-tree-files"
# For one file with its share of objects, through all four phases.
_BYTES, _USUAL_SECONDS, _MOST_SECONDS = 25_000, 300e-6, 0.05


class FileTree(Workload):
    name = "file-tree"

    @classmethod
    def offer(cls) -> WorkloadOffer:
        flush_help = "Whether a phase's time includes writing its changes to the disk."
        cache_help = "cold drops the tree's own pages from the cache before compile and read."
        return WorkloadOffer(
            name=cls.name,
            description='Creates, "compiles", reads and deletes a tree of small files like the Linux sources.',
            category="file-io",
            parameters=[
                _PHASES,
                Parameter("files", "integer", "Source files, at 25 kB each with the objects.", 25_000, 100, 2e6),
                Parameter(
                    "samples",
                    "integer",
                    "Trees in a trial, one after another.",
                    5,
                    1,
                    100,
                    identifies=False,
                    shortest=1,
                ),
                Parameter("flush", "choice", flush_help, "untimed", choices=["untimed", "timed"]),
                Parameter("cache", "choice", cache_help, "warm", choices=["warm", "cold"]),
                Parameter("seed", "integer", "Decides the tree's shape and sizes.", 1, 0, 2**31, advanced=True),
            ],
            compiled=True,
            trial_duration=[
                DurationTerm(0.5),
                DurationTerm(_USUAL_SECONDS, ["files"]),
                DurationTerm(_USUAL_SECONDS, ["files", "samples"]),
            ],
            cases="case",
            needs=[compiler_need()],
            disk=[DiskTerm(_BYTES, ["files"])],
        )

    def set_up(self, bench: Bench) -> None:
        bench.remove(_TREE)
        bench.workspace.require_free(_BYTES * int(self.params["files"]), self.name)
        self._compiler_version = build_program(bench, self.name, bundled("c/file-tree.c"))

    def measure(self, bench: Bench) -> Measured:
        _warm_up, *trees = [self._one_tree(bench) for _ in range(1 + int(self.params["samples"]))]
        measurements = [
            Measurement("time", "s", "lower", [tree[phase] for tree in trees], {"case": phase})
            for phase in members(_PHASES, self.params)
        ]
        return Measured(measurements, self._compiler_version)

    def clean_up(self, bench: Bench) -> None:
        bench.remove(self.name, _TREE)

    def _one_tree(self, bench: Bench) -> dict[str, float]:
        """Runs the program once, and returns the seconds that each phase took."""
        command = [f"./{self.name}", _TREE, *(self.params[name] for name in ("files", "seed", "flush", "cache"))]
        # A flush also waits for what other programs have written.
        samples = parse_samples(bench.measure(command, 600 + _MOST_SECONDS * int(self.params["files"])).output)
        if list(samples) != _PHASES.choices:
            raise WorkloadError(f"{self.name} did not print a time for each phase.")
        return {phase: nanoseconds[0] / 1e9 for phase, nanoseconds in samples.items()}
