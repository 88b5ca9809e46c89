"""Builds FreeBSD's userland, with the default options."""

from __future__ import annotations

import re
from pathlib import Path
from typing import ClassVar

from mitigauge_agent.workloads.bench import Bench
from mitigauge_agent.workloads.builds.project import OBJECTS, Invocation, Project, build_duration
from mitigauge_agent.workloads.builds.sources import SYSTEM, SYSTEM_FOLDER, Source, any_named
from mitigauge_core.protocol import DiskTerm, DurationTerm, Need, Params

_LANDMARK = "Makefile.inc1"
_CPU_SECONDS = 50_000
_OBJECT_BYTES = 15e9
# The host's own options could leave out half the system, or move the objects.
_NO_SITE_OPTIONS = dict.fromkeys(("__MAKE_CONF", "SRCCONF", "SRC_ENV_CONF"), "/dev/null")


class Buildworld(Project):
    preset = "buildworld"
    defaults: ClassVar[Params] = {"source": SYSTEM}

    @classmethod
    def needs(cls) -> list[Need]:
        found = (SYSTEM_FOLDER / _LANDMARK).exists() or any_named()
        return [Need(f"FreeBSD's source in {SYSTEM_FOLDER}", found, when={"preset": cls.preset})]

    @classmethod
    def trial_duration(cls) -> list[DurationTerm]:
        return build_duration(_CPU_SECONDS, [f"preset={cls.preset}"])

    @classmethod
    def disk(cls) -> list[DiskTerm]:
        return [DiskTerm(_OBJECT_BYTES, [f"preset={cls.preset}"])]

    def prepare(self, bench: Bench) -> None:
        self._source().prepare(bench)

    def tree(self, bench: Bench) -> Path:
        return self._source().tree(bench)

    def version(self, bench: Bench) -> str:
        script = bench.run(["cat", self.tree(bench) / "sys/conf/newvers.sh"], 60, quiet=True)
        parts = dict(re.findall(r'^(REVISION|BRANCH)="(.*)"', script, re.MULTILINE))
        return f"FreeBSD {parts.get('REVISION', '?')}-{parts.get('BRANCH', '?')}"

    def invocation(self, bench: Bench) -> Invocation:
        # FreeBSD's Makefile refuses this variable on the command line.
        env = {"MAKEOBJDIRPREFIX": str(bench.workspace.scratch / OBJECTS), **_NO_SITE_OPTIONS}
        return Invocation(["buildworld"], self.tree(bench), env)

    def _source(self) -> Source:
        return Source(str(self.choices["source"]), SYSTEM_FOLDER, _LANDMARK)
