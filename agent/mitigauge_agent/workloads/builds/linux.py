"""Builds the Linux kernel out of tree, for the host's own architecture."""

from __future__ import annotations

import re
from pathlib import Path
from typing import ClassVar

from mitigauge_agent.host.packages import install_command
from mitigauge_agent.host.tools import Tool
from mitigauge_agent.workloads.bench import Bench
from mitigauge_agent.workloads.builds.project import MAKE, OBJECTS, Invocation, Project, build_duration
from mitigauge_agent.workloads.builds.sources import SYSTEM, SYSTEM_FOLDER, Source, any_named, digest_of
from mitigauge_agent.workloads.compiling import required_compiler
from mitigauge_agent.workloads.prepared import prepare_once
from mitigauge_core.protocol import DiskTerm, DurationTerm, Need, Parameter, Params

# Roughly, the CPU seconds and the bytes of a whole build.
_CONFIGS = {
    "defconfig": (2000, 1e9),
    "tinyconfig": (200, 1e8),
    "allnoconfig": (200, 1e8),
    "allmodconfig": (30_000, 25e9),
}
# What make is asked for, and roughly its share of the whole.
_TARGETS = {"all": ("all", 1), "vmlinux": ("vmlinux", 0.9), "kernel": ("kernel/", 0.1), "init": ("init/", 0.02)}
_SOURCE_BYTES = 1.7e9
_MANAGERS = ("apt", "dnf", "zypper", "pacman", "apk")
_TOOLS = [Tool(name, dict.fromkeys(_MANAGERS, name)) for name in ("flex", "bison", "bc", "perl")]
_XZ = Tool("xz", {**dict.fromkeys(_MANAGERS, "xz"), "apt": "xz-utils"})
_HEADERS = {
    "gelf.h": {"apt": "libelf-dev", "dnf": "elfutils-libelf-devel", "zypper": "libelf-devel"},
    "openssl/ssl.h": {"apt": "libssl-dev", "dnf": "openssl-devel", "zypper": "libopenssl-devel"},
}


def _system_source() -> Path | None:
    """Finds the newest of Debian's and Ubuntu's source tarballs, or else the tree of openSUSE or Gentoo."""
    tarballs = SYSTEM_FOLDER.glob("linux-source-*.tar.*")
    newest = max(tarballs, key=lambda path: [int(part) for part in re.findall("[0-9]+", path.name)], default=None)
    return newest or (SYSTEM_FOLDER / "linux" if (SYSTEM_FOLDER / "linux/Kbuild").exists() else None)


class Linux(Project):
    preset = "linux"
    defaults: ClassVar[Params] = {"source": SYSTEM, "config": "defconfig", "target": "all"}

    @classmethod
    def parameters(cls) -> list[Parameter]:
        target_help = "For linux: all by default; or vmlinux; or only the folder kernel, or init, which takes seconds."
        return [
            Parameter("config", "choice", "For linux: defconfig by default.", choices=list(_CONFIGS)),
            Parameter("target", "choice", target_help, choices=list(_TARGETS)),
        ]

    @classmethod
    def needs(cls) -> list[Need]:
        when: Params = {"preset": cls.preset}
        source = install_command({"apt": "linux-source", "zypper": "kernel-source"})
        return [
            Need("the Linux source", _system_source() is not None or any_named(), source, when),
            *(tool.need(preset=cls.preset) for tool in (*_TOOLS, _XZ)),
            *(
                Need(f"the header {name}", Path("/usr/include", name).exists(), install_command(packages), when)
                for name, packages in _HEADERS.items()
            ),
        ]

    @classmethod
    def trial_duration(cls) -> list[DurationTerm]:
        whole_builds = [
            term
            for config, (cpu_seconds, _) in _CONFIGS.items()
            for target, (_, share) in _TARGETS.items()
            for factors in cls.factors(config=config, target=target)
            for term in build_duration(cpu_seconds * share, factors)
        ]
        return [DurationTerm(10, [f"preset={cls.preset}"]), *whole_builds]

    @classmethod
    def preparation_duration(cls) -> list[DurationTerm]:
        return [DurationTerm(35, [f"preset={cls.preset}"])]

    @classmethod
    def disk(cls) -> list[DiskTerm]:
        objects = [DiskTerm(size, way) for name, (_, size) in _CONFIGS.items() for way in cls.factors(config=name)]
        return [DiskTerm(_SOURCE_BYTES, [f"preset={cls.preset}"]), *objects]

    def prepare(self, bench: Bench) -> None:
        def configure(draft: str) -> None:
            arguments = self._arguments(bench, draft, str(self.choices["config"]))
            bench.run([MAKE.require(), "-s", *arguments], 1800, folder=self.tree(bench))

        self._source().prepare(bench)
        prepare_once(bench, self._configured_name(bench), 1e7, configure)

    def tree(self, bench: Bench) -> Path:
        return self._source().tree(bench)

    def inputs(self) -> list[str]:
        return ["arch", "include", "scripts", self._goal] if self._goal.endswith("/") else super().inputs()

    def version(self, bench: Bench) -> str:
        head = bench.run(["head", "-n", 20, self.tree(bench) / "Makefile"], 60, quiet=True)
        parts = dict(re.findall(r"^(VERSION|PATCHLEVEL|SUBLEVEL|EXTRAVERSION) *= *(\S*)", head, re.MULTILINE))
        numbers = [parts.get(name, "?") for name in ("VERSION", "PATCHLEVEL", "SUBLEVEL")]
        return f"Linux {'.'.join(numbers)}{parts.get('EXTRAVERSION', '')}"

    def make_clean_state(self, bench: Bench) -> None:
        bench.run(["cp", "-a", self._configured_name(bench), OBJECTS], 600)

    def invocation(self, bench: Bench) -> Invocation:
        return Invocation(self._arguments(bench, OBJECTS, self._goal), self.tree(bench))

    @property
    def _goal(self) -> str:
        return _TARGETS[str(self.choices["target"])][0]

    def _source(self) -> Source:
        return Source(str(self.choices["source"]), _system_source(), landmark="Kbuild")

    def _configured_name(self, bench: Bench) -> str:
        """Names the folder of the prepared configuration. It depends on the compiler, whose abilities it records."""
        depends_on = digest_of(str(self.tree(bench)), self.version(bench), required_compiler())
        return f"linux-{self.choices['config']}-{depends_on}"

    def _arguments(self, bench: Bench, output: str, goal: str) -> list[str]:
        compiler = required_compiler().path
        return [f"O={bench.workspace.scratch / output}", f"CC={compiler}", f"HOSTCC={compiler}", goal]
