"""Measures the real, user and system time of a parallel build."""

from __future__ import annotations

from mitigauge_agent.host.compiler import compiler_need
from mitigauge_agent.workloads.base import Measured, Workload, cpu_count_parameter
from mitigauge_agent.workloads.bench import Bench, Timing
from mitigauge_agent.workloads.builds.buildworld import Buildworld
from mitigauge_agent.workloads.builds.generated import Generated
from mitigauge_agent.workloads.builds.linux import Linux
from mitigauge_agent.workloads.builds.project import MAKE, OBJECTS, Project
from mitigauge_agent.workloads.builds.sources import source_names
from mitigauge_agent.workloads.compiling import required_compiler
from mitigauge_core.errors import WorkloadError
from mitigauge_core.protocol import Measurement, Parameter, WorkloadOffer

_PRESETS: dict[str, type[Project]] = {each.preset: each for each in (Generated, Linux, Buildworld)}
_READ_FILES = 'find "$@" -name .git -prune -o -type f -exec cat {} + >/dev/null'


class Build(Workload):
    name = "build"

    @classmethod
    def offer(cls) -> WorkloadOffer:
        presets = _PRESETS.values()
        preset_help = "A C project of our own, the Linux kernel, or FreeBSD's userland."
        source_help = "For linux and buildworld: one that the host's owner has named. By default the system's."
        limit_help = "Seconds after which a build counts as hung."
        return WorkloadOffer(
            name=cls.name,
            description="A parallel build from a clean state: real, user and system time.",
            category="build",
            parameters=[
                Parameter("preset", "choice", preset_help, Generated.preset, choices=list(_PRESETS)),
                cpu_count_parameter("jobs", "make's -j."),
                *(parameter for each in presets for parameter in each.parameters()),
                Parameter("source", "choice", source_help, choices=source_names()),
                Parameter("samples", "integer", "Timed builds in a trial.", 1, 1, 100, identifies=False, shortest=1),
                Parameter("warmup", "integer", "Untimed builds first.", 0, 0, 10, identifies=False, advanced=True),
                Parameter("timeout", "integer", limit_help, 86_400, 1, 30 * 86_400, identifies=False, advanced=True),
            ],
            trial_duration=[term for each in presets for term in each.trial_duration()],
            preparation_duration=[term for each in presets for term in each.preparation_duration()],
            needs=[MAKE.need(), compiler_need(), *(need for each in presets for need in each.needs())],
            disk=[term for each in presets for term in each.disk()],
        )

    def prepare(self, bench: Bench) -> None:
        self._project().prepare(bench)

    def measure(self, bench: Bench) -> Measured:
        project = self._project()
        version = f"{project.version(bench)}, {required_compiler().version}"
        # After a reboot nothing is cached, and a whole build would be too long a warm-up.
        bench.run(["/bin/sh", "-c", _READ_FILES, "sh", *project.inputs()], 3600, folder=project.tree(bench))
        warmup, count = int(self.params["warmup"]), int(self.params["samples"])
        timings = [self._build(bench, project) for _ in range(warmup + count)][warmup:]
        # This is the format of `time -p`, so that the raw output can be imported.
        for each in timings:
            bench.keep(f"real {each.real:.6f}\nuser {each.user:.6f}\nsys {each.system:.6f}")
        measurements = [
            Measurement("real", "s", "lower", [each.real for each in timings]),
            Measurement("user", "s", "lower", [each.user for each in timings], primary=False),
            Measurement("sys", "s", "lower", [each.system for each in timings], primary=False),
        ]
        return Measured(measurements, version)

    def clean_up(self, bench: Bench) -> None:
        bench.remove(OBJECTS)

    def _project(self) -> Project:
        preset = _PRESETS[str(self.params["preset"])]
        optional = {name for each in _PRESETS.values() for name in each.defaults}
        if foreign := sorted(optional & self.params.keys() - preset.defaults.keys()):
            raise WorkloadError(f"The preset {preset.preset} takes no {' or '.join(foreign)}.")
        return preset({name: self.params.get(name, default) for name, default in preset.defaults.items()})

    def _build(self, bench: Bench, project: Project) -> Timing:
        bench.remove(OBJECTS)
        project.make_clean_state(bench)
        invocation = project.invocation(bench)
        return bench.measure(
            [MAKE.require(), "-s", "-j", int(self.params["jobs"]), *invocation.arguments],
            int(self.params["timeout"]),
            # Where cc is ccache, a second build would compile nothing.
            env={"CCACHE_DISABLE": "1", "TMPDIR": str(bench.workspace.scratch / OBJECTS), **invocation.env},
            folder=invocation.folder,
            observe_children=True,
        )
